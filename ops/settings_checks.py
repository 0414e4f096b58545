"""The settings that a real instance refuses to start with. No message quotes a secret."""

from collections.abc import Iterator
from ipaddress import ip_address, ip_network
from urllib.parse import urlsplit

from cryptography.fernet import Fernet
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management.base import CommandError

SHORTEST_SECRET = 32
# Below this a secret is a pattern. Random hexadecimal of the shortest length misses it once in millions of times.
FEWEST_DIFFERENT_CHARACTERS = 7
# Where clouds hand out a machine's credentials.
METADATA_NETWORKS = (ip_network("169.254.0.0/16"), ip_network("fd00:ec2::254/128"))
MAKE_ONE = "Make one with `openssl rand -hex 32`."


def require_safe_settings() -> None:
    if not settings.DEMO and (faults := unsafe_settings()):
        raise CommandError("\n  ".join(["Tillbook does not start with unsafe settings:", *faults]))


def unsafe_settings() -> list[str]:
    return [*_keys(), *_address(), *_networks(), *(_exposure() if is_public() else ())]


def is_public() -> bool:
    """Whether the instance's address is one that other machines can use."""
    host = urlsplit(settings.PUBLIC_URL).hostname or "localhost"
    try:
        return not ip_address(host).is_loopback
    except ValueError:
        return host != "localhost"


def _keys() -> Iterator[str]:
    for name, key in {"TILLBOOK_SECRET_KEY": _secret_key(), "TILLBOOK_LEDGER_KEY": settings.LEDGER_KEY}.items():
        if _is_guessable(key):
            yield f"{name} must be at least {SHORTEST_SECRET} random characters. {MAKE_ONE}"
    if _secret_key() == settings.LEDGER_KEY:
        yield "TILLBOOK_LEDGER_KEY must differ from TILLBOOK_SECRET_KEY: that one can be replaced, and this one cannot."
    keys = settings.ENCRYPTION_KEYS
    # A weak key may stay behind the first, or what it encrypted could never be moved to a better one.
    if not keys or not all(map(_is_fernet_key, keys)) or _is_guessable(keys[0]):
        yield (
            "TILLBOOK_ENCRYPTION_KEYS must be random Fernet keys, separated by commas. "
            "Make one with `openssl rand -base64 32 | tr +/ -_`."
        )


def _address() -> Iterator[str]:
    url = urlsplit(settings.PUBLIC_URL)
    if url.scheme not in ("http", "https") or not url.hostname or url.username or any(url[2:]):
        yield "TILLBOOK_URL must be a scheme and a host, with no path, such as https://pay.example.com."
    elif is_public() and not settings.PUBLIC_URL.startswith("https://"):
        yield "TILLBOOK_URL must start with https://, or API keys and logins would travel in clear. Use a TLS proxy."
    if "*" in settings.ALLOWED_HOSTS:
        yield "TILLBOOK_EXTRA_HOSTS must name each host, and not `*`."


def _networks() -> Iterator[str]:
    for text in settings.ALLOWED_PRIVATE_NETWORKS:
        try:
            network = ip_network(text)
        except ValueError:
            yield f"TILLBOOK_ALLOWED_PRIVATE_NETWORKS has “{text}”, which is not a network such as 10.0.0.0/8."
            continue
        if any(network.overlaps(metadata) for metadata in METADATA_NETWORKS):
            yield (
                f"TILLBOOK_ALLOWED_PRIVATE_NETWORKS has {network}, which would let an event endpoint be a cloud's "
                "metadata service. Name only the networks of your storefronts."
            )


def _exposure() -> Iterator[str]:
    if not settings.REQUIRE_TOTP:
        yield "TILLBOOK_TOTP may be off only while TILLBOOK_URL is on loopback: a password alone could refund."
    if settings.METRICS_TOKEN and _is_guessable(settings.METRICS_TOKEN):
        yield f"TILLBOOK_METRICS_TOKEN must be at least {SHORTEST_SECRET} random characters. {MAKE_ONE}"


def _secret_key() -> str:
    try:
        return str(settings.SECRET_KEY)
    except ImproperlyConfigured:  # Django's way of saying that it is empty.
        return ""


def _is_guessable(secret: str) -> bool:
    return len(secret) < SHORTEST_SECRET or len(set(secret)) < FEWEST_DIFFERENT_CHARACTERS


def _is_fernet_key(key: str) -> bool:
    try:
        Fernet(key)
    except ValueError:
        return False
    return True
