"""The product's settings, with throwaway secrets. The fixtures point them at private servers."""

import os

from ops.launcher.instance import new_secrets

_outside = dict(os.environ)
for _name in [name for name in os.environ if name.startswith("TILLBOOK_")]:
    del os.environ[_name]
os.environ.update(new_secrets(), DATABASE_URL="postgresql:///unset", REDIS_URL="redis://unset")

from config.settings import *  # noqa: E402, F403

os.environ.clear()
os.environ.update(_outside)

ALLOWED_HOSTS = ["127.0.0.1", "localhost", "testserver"]
ALLOWED_PRIVATE_NETWORKS = ["127.0.0.0/8"]
API_REQUESTS_AT_A_TIME = 40  # One process stands in for several, so that requests can race.
DATABASE_TIMEOUT_SECONDS = 30  # The tests share their process, and its pool, with the web server.
OUTBOX_WAKEUPS = False
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
DATABASES["default"]["OPTIONS"]["pool"].update(max_size=40, timeout=DATABASE_TIMEOUT_SECONDS)  # noqa: F405
REQUIRE_TOTP = False
WHITENOISE_AUTOREFRESH = True  # Otherwise each test client scans all static files before its first request.
LOCK_WAIT_SECONDS = 30
