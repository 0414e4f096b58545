import pytest
from django.core.management import CommandError, call_command

from ops.deploy_checks import database_is_guarded, settings_are_safe
from ops.launcher.instance import new_secrets
from ops.settings_checks import require_safe_settings, unsafe_settings

GOOD = new_secrets()
FERNET, ZEROS = GOOD["TILLBOOK_ENCRYPTION_KEYS"], "A" * 43 + "="


@pytest.fixture
def production(settings):
    settings.PUBLIC_URL, settings.REQUIRE_TOTP, settings.DEMO = "https://pay.example.com", True, False
    return settings


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"SECRET_KEY": "hunter2"}, "TILLBOOK_SECRET_KEY must be at least 32"),
        ({"SECRET_KEY": "ab" * 40}, "TILLBOOK_SECRET_KEY must be at least 32"),
        ({"SECRET_KEY": ""}, "TILLBOOK_SECRET_KEY must be at least 32"),
        ({"LEDGER_KEY": "hunter2"}, "TILLBOOK_LEDGER_KEY must be at least 32"),
        ({"SECRET_KEY": FERNET, "LEDGER_KEY": FERNET}, "must differ"),
        ({"ENCRYPTION_KEYS": []}, "TILLBOOK_ENCRYPTION_KEYS"),
        ({"ENCRYPTION_KEYS": [FERNET, "hunter2"]}, "TILLBOOK_ENCRYPTION_KEYS"),
        ({"ENCRYPTION_KEYS": [ZEROS]}, "TILLBOOK_ENCRYPTION_KEYS"),
        ({"PUBLIC_URL": "http://pay.example.com"}, "must start with https://"),
        ({"PUBLIC_URL": "http://192.168.1.5:8000"}, "must start with https://"),
        ({"PUBLIC_URL": "pay.example.com"}, "a scheme and a host"),
        ({"PUBLIC_URL": "https://example.com/pay"}, "a scheme and a host"),
        ({"PUBLIC_URL": "https://me:hunter2@pay.example.com"}, "a scheme and a host"),
        ({"ALLOWED_HOSTS": ["*"]}, "TILLBOOK_EXTRA_HOSTS"),
        ({"ALLOWED_PRIVATE_NETWORKS": ["0.0.0.0/0"]}, "metadata service"),
        ({"ALLOWED_PRIVATE_NETWORKS": ["fc00::/7"]}, "metadata service"),
        ({"ALLOWED_PRIVATE_NETWORKS": ["10.0.0.1/8"]}, "is not a network"),
        ({"REQUIRE_TOTP": False}, "TILLBOOK_TOTP"),
        ({"METRICS_TOKEN": "hunter2"}, "TILLBOOK_METRICS_TOKEN"),
    ],
)
def test_an_unsafe_setting_is_named_without_its_secret(production, changes, words):
    for name, value in changes.items():
        setattr(production, name, value)

    [fault] = unsafe_settings()

    assert words in fault
    assert "hunter2" not in fault
    assert [message.msg for message in settings_are_safe()] == [fault]


@pytest.mark.parametrize(
    "changes",
    [
        {"ALLOWED_PRIVATE_NETWORKS": ["10.0.0.0/8", "fd12::/16"]},
        {"ENCRYPTION_KEYS": [FERNET, ZEROS]},
        *({"PUBLIC_URL": f"http://{host}:8000", "REQUIRE_TOTP": False} for host in ("127.0.0.1", "localhost", "[::1]")),
    ],
)
def test_safe_settings_pass(production, changes):
    for name, value in changes.items():
        setattr(production, name, value)

    assert unsafe_settings() == []


@pytest.mark.parametrize("command", ["serve", "worker", "beat"])
def test_no_process_starts_and_every_fault_is_given_at_once(production, command):
    production.LEDGER_KEY, production.REQUIRE_TOTP = "short", False

    with pytest.raises(CommandError, match=r"does not start.*\n  TILLBOOK_LEDGER_KEY.*\n  TILLBOOK_TOTP"):
        call_command(command)


def test_the_demo_starts_regardless_but_does_not_pass_for_a_deployment(production):
    production.DEMO, production.LEDGER_KEY = True, "short"

    require_safe_settings()

    assert [message.id for message in settings_are_safe()] == ["tillbook.W001"]


def test_a_superuser_on_a_database_without_fsync_is_warned_of(services):
    role, durability = database_is_guarded(databases=["default"])

    assert "tillbook is a superuser" in role.msg
    assert "fsync is off" in durability.msg
