"""Verify PayPal's webhooks. The request names the certificate to check it with, so that address is not trusted."""

import base64
import re
import threading
import zlib
from collections.abc import Mapping, Sequence
from functools import lru_cache

from cryptography import x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from cryptography.hazmat.primitives.hashes import SHA256
from django.utils import timezone

from core import http
from core.secrets import Secret
from providers import bodies
from providers.adapter import BadWebhook, WebhookEvent, WebhookUnverifiable
from providers.models import ProviderAccount

CERTIFICATE_PATH = r"/v1/notifications/certs/[A-Za-z0-9-]{1,100}"
MOST_CERTIFICATE_BYTES = 20_000
DOWNLOAD_SECONDS = 5
# Anyone can name a new certificate, and must not tie up the web server's threads by that.
_downloading = threading.BoundedSemaphore(2)


def verify(account: ProviderAccount, headers: Mapping[str, str], body: bytes, ids: Sequence[Secret]) -> WebhookEvent:
    """`ids` are the webhook's ids at PayPal, which tie a signature to this account."""
    if not ids or headers.get("PayPal-Auth-Algo") != "SHA256withRSA":
        raise BadWebhook("It is not signed with SHA256withRSA, or the account has no webhook id.")
    key = _public_key(account, headers.get("PayPal-Cert-Url", ""))
    sent = f"{headers.get('PayPal-Transmission-Id')}|{headers.get('PayPal-Transmission-Time')}"
    signed = [f"{sent}|{webhook_id.reveal()}|{zlib.crc32(body)}" for webhook_id in ids]
    if not any(_has_signed(key, text, headers.get("PayPal-Transmission-Sig", "")) for text in signed):
        raise BadWebhook("The signature is wrong, or is for another webhook id.")
    try:
        event = bodies.decode(body)
        return WebhookEvent(str(event["id"]), str(event["event_type"]), Secret(body.decode()))
    except (ValueError, KeyError, TypeError, RecursionError):
        raise BadWebhook("The body is not a PayPal event.") from None


def _public_key(account: ProviderAccount, url: str) -> rsa.RSAPublicKey:
    """A certificate comes without its chain, so it is trusted for having come from PayPal's own host, over TLS."""
    domain = f"{'' if account.livemode else 'sandbox.'}paypal.com"
    origins = [account.api_url] if account.api_url else [f"https://{host}.{domain}" for host in ("api", "api-m")]
    if not any(re.fullmatch(re.escape(origin) + CERTIFICATE_PATH, url) for origin in origins):
        raise BadWebhook("The certificate's address is not PayPal's.")
    certificate = _download(url)
    names = [name.value for name in certificate.subject.get_attributes_for_oid(x509.NameOID.COMMON_NAME)]
    is_current = certificate.not_valid_before_utc <= timezone.now() <= certificate.not_valid_after_utc
    key = certificate.public_key()
    if names != [f"messageverificationcerts.{domain}"] or not is_current or not isinstance(key, rsa.RSAPublicKey):
        raise BadWebhook("The certificate is not the one for PayPal's messages, or is out of date.")
    return key


@lru_cache(maxsize=16)
def _download(url: str) -> x509.Certificate:
    if not _downloading.acquire(timeout=1):
        raise WebhookUnverifiable("Other certificates are being downloaded.")
    try:
        with http.deadline(DOWNLOAD_SECONDS):
            response = http.send("GET", url, headers={})
    except (http.NotSent, http.NoAnswer) as error:
        raise WebhookUnverifiable(f"PayPal's certificate cannot be downloaded: {error}.") from error
    finally:
        _downloading.release()
    if response.status >= 500 or response.status == 429:
        raise WebhookUnverifiable(f"PayPal answered {response.status} for its certificate.")
    try:
        if response.status == 200 and len(response.body) <= MOST_CERTIFICATE_BYTES:
            return x509.load_pem_x509_certificate(response.body)
    except ValueError:
        pass
    raise BadWebhook("PayPal has no such certificate.")


def _has_signed(key: rsa.RSAPublicKey, text: str, signature: str) -> bool:
    try:
        key.verify(base64.b64decode(signature), text.encode(), padding.PKCS1v15(), SHA256())
    except (InvalidSignature, ValueError):
        return False
    return True
