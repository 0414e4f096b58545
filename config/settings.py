"""Settings, all from the environment. `docs/settings.md` lists them."""

import os
from pathlib import Path
from urllib.parse import urlsplit

import django_stubs_ext
import environ

from config import garbage_collection
from config.admin_theme import UNFOLD as UNFOLD
from config.database import database
from config.logs import logging_config
from ops.launcher.env_file import read_settings
from ops.launcher.secret_files import read_secret_files
from providers.plugins import installed_adapters

garbage_collection.collect_seldom()  # Before the imports of a start, which make many objects and free few.
django_stubs_ext.monkeypatch()

BASE_DIR = Path(__file__).resolve().parent.parent

env = environ.Env()
read_secret_files(os.environ)
if data_dir := os.environ.get("TILLBOOK_DATA_DIR"):
    for _name, _value in read_settings(Path(data_dir) / "tillbook.env").items():
        os.environ.setdefault(_name, _value)

SECRET_KEY = env.str("TILLBOOK_SECRET_KEY")
ENCRYPTION_KEYS = env.list("TILLBOOK_ENCRYPTION_KEYS")
LEDGER_KEY = env.str("TILLBOOK_LEDGER_KEY")
DEMO = env.bool("TILLBOOK_DEMO", default=False)
DEBUG = False

PUBLIC_URL = env.str("TILLBOOK_URL", default="http://127.0.0.1:8000").rstrip("/")
ALLOWED_HOSTS = [urlsplit(PUBLIC_URL).hostname, "127.0.0.1", "localhost", *env.list("TILLBOOK_EXTRA_HOSTS", default=[])]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
ALLOWED_PRIVATE_NETWORKS = env.list("TILLBOOK_ALLOWED_PRIVATE_NETWORKS", default=["127.0.0.0/8"] if DEMO else [])
API_REQUESTS_PER_SECOND = env.int("TILLBOOK_API_REQUESTS_PER_SECOND", default=0 if DEMO else 2000)
# In each process, and one fewer for any one caller. It bounds a batch, and leaves the admin two of 12 connections.
API_REQUESTS_AT_A_TIME = 10
CHECKOUT_MINUTES = env.int("TILLBOOK_CHECKOUT_MINUTES", default=60)
INBOX = env.str("TILLBOOK_INBOX", default=str(Path(data_dir) / "inbox") if data_dir else "")
METRICS_TOKEN = env.str("TILLBOOK_METRICS_TOKEN", default="")
RETENTION_DAYS = env.int("TILLBOOK_RETENTION_DAYS", default=90)
PROVIDER_ADAPTERS = installed_adapters()

# Tillbook speaks no TLS itself, so an https address means a proxy in front.
BEHIND_TLS = PUBLIC_URL.startswith("https://")
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = SECURE_HSTS_INCLUDE_SUBDOMAINS = BEHIND_TLS
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if BEHIND_TLS else None
SECURE_SSL_HOST = urlsplit(PUBLIC_URL).netloc
SECURE_REDIRECT_EXEMPT = ["^(healthz|readyz|metrics)$"]  # Probes and scrapes come from behind the proxy.
SECURE_HSTS_SECONDS = 365 * 24 * 60 * 60 if BEHIND_TLS else 0
SILENCED_SYSTEM_CHECKS = ["security.W021"]  # HSTS preloading binds a whole domain, and is for its owner to ask for.
TRUSTED_PROXIES = env.int("TILLBOOK_PROXIES", default=1 if BEHIND_TLS else 0)

DATABASES = {"default": database(env)}
DATABASE_TIMEOUT_SECONDS = env.float("TILLBOOK_DATABASE_TIMEOUT_SECONDS", default=3)
PREPARE_STATEMENTS = not env.bool("TILLBOOK_PGBOUNCER", default=False)  # Behind it, no session keeps them.
LOCK_WAIT_SECONDS = 2  # For a payment that another transaction is changing.
APP_ROLE = env.str("TILLBOOK_APP_ROLE", default="")
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
REDIS_URL = env.str("REDIS_URL")
OUTBOX_WAKEUPS = True

ALERT_EMAILS = env.list("TILLBOOK_ALERT_EMAILS", default=[])
ALERT_CHAT_URL = env.str("TILLBOOK_ALERT_CHAT_URL", default="")
DEFAULT_FROM_EMAIL = env.str("TILLBOOK_EMAIL_FROM", default="tillbook@localhost")
EMAIL_TIMEOUT = 15
vars().update(env.email("TILLBOOK_EMAIL_URL", default="smtp://localhost:25"))

INSTALLED_APPS = [
    "backoffice",
    "backoffice.login",
    "unfold.apps.BasicAppConfig",
    "unfold.contrib.filters",
    "backoffice.apps.AdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.contrib.postgres",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "core",
    "access",
    "providers",
    "ledger",
    "payments",
    "webhooks",
    "reconciliation",
    "accounting",
    "ops",
]
MIDDLEWARE = [
    "access.request_log.RequestLogMiddleware",
    "access.load_shedding.SheddingMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "access.sessionless.SessionlessMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "core.control_characters.SpellOutMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "backoffice.login.gate.SecondFactorMiddleware",
    "backoffice.ui.zones.ZoneMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "config.urls"
OUTBOX_TOPICS = "config.topics"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
FORM_RENDERER = "backoffice.ui.form_renderer.FormRenderer"

AUTH_USER_MODEL = "access.Staff"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
REQUIRE_TOTP = env.bool("TILLBOOK_TOTP", default=not DEMO)
LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"

TIME_ZONE = "UTC"
USE_TZ = True
USE_I18N = False
LANGUAGES = [("en-us", "English")]  # Unfold looks up each of them on every page.

STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["access.api.authentication.KeyAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["access.api.authentication.HasScope"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "access.api.parsing.AlwaysJson",
    "DEFAULT_SCHEMA_CLASS": "payments.api.openapi.operations.StorefrontSchema",
    "DEFAULT_METADATA_CLASS": None,
    "EXCEPTION_HANDLER": "access.api.problems.handle_exception",
    "UNAUTHENTICATED_USER": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Tillbook API",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
    "POSTPROCESSING_HOOKS": [
        "drf_spectacular.hooks.postprocess_schema_enum_id_removal",
        "payments.api.openapi.document.complete",
    ],
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
}

LOGGING = logging_config(env.str("TILLBOOK_LOG_LEVEL", default="INFO"))
