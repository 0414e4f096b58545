"""The certificate, and the signature that PayPal puts on a webhook."""

import base64
import time
import uuid
import zlib
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding

from sandbox.endpoints import Endpoint
from sandbox.paypal.account import written

CERTIFICATES = "/v1/notifications/certs/"
NAME = "messageverificationcerts.sandbox.paypal.com"
# Each process has a key of its own, so its certificates have addresses of their own, as after a rotation.
CURRENT = f"CERT-{uuid.uuid4()}"
# By address: the name in it, and the year in which it ends. The last two are for trying a receiver's checks.
ISSUED = {CURRENT: (NAME, 2199), f"{CURRENT}-expired": (NAME, 2001), f"{CURRENT}-other": ("shop.example", 2199)}


@cache
def _key() -> rsa.RSAPrivateKey:
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def certificate(id: str) -> bytes | None:
    if id not in ISSUED:
        return None
    common_name, last_year = ISSUED[id]
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, common_name)])
    first, last = (datetime(year, 1, 1, tzinfo=UTC) for year in (2000, last_year))
    builder = x509.CertificateBuilder(name, name, _key().public_key(), x509.random_serial_number(), first, last)
    return builder.sign(_key(), SHA256()).public_bytes(Encoding.PEM)


def sign(url: str, body: bytes, endpoint: Endpoint) -> tuple[bytes, Mapping[str, str]]:
    """The endpoint's first secret is the webhook's id."""
    transmission, sent_at = str(uuid.uuid4()), written(time.time())
    signed = f"{transmission}|{sent_at}|{endpoint.secrets[0]}|{zlib.crc32(body)}".encode()
    return body, {
        "Content-Type": "application/json",
        "PAYPAL-AUTH-ALGO": "SHA256withRSA",
        "PAYPAL-CERT-URL": f"{url}{CERTIFICATES}{CURRENT}",
        "PAYPAL-TRANSMISSION-ID": transmission,
        "PAYPAL-TRANSMISSION-TIME": sent_at,
        "PAYPAL-TRANSMISSION-SIG": base64.b64encode(_key().sign(signed, padding.PKCS1v15(), SHA256())).decode(),
    }
