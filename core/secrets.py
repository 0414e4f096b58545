"""Values that must not be printed by accident, and the column that stores them encrypted."""

import hmac
import zlib
from functools import cache
from typing import Any

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings
from django.db import models
from django.utils.crypto import salted_hmac

# PostgreSQL cannot compress what is encrypted, so a long value is compressed first. No UTF-8 begins with this byte.
COMPRESSED = b"\xff"
COMPRESS_ABOVE_BYTES = 256
# zlib's preset dictionary, which more than halves a stored answer. Stored values need it, so it must never change.
USUAL_WORDS = (
    b'{"id":"pay_","order_id":"","status":"created","processing":true,"amount":0,"currency":"EUR",'
    b'"authorized_amount":0,"captured_amount":0,"refunded_amount":0,"pending_refund_amount":0,"refundable_amount":0,'
    b'"disputed_amount":0,"fulfillment_hold":false,"livemode":false,"allowed_actions":["cancel"],"next_action":null,'
    b'"checkout_url":"https://checkout/","capture":"automatic","capture_before":null,"card":null,"failure":null,'
    b'"customer_id":null,"customer_email":null,"description":null,"metadata":{},"return_url":null,"created_at":"20",'
    b'"version":1,"origin":"api","provider":"","provider_reference":null,"payment_method_type":"card","fee":null,'
    b'"operations":[{"id":"op_","payment_id":"pay_","kind":"authorize","status":"pending","amount":0,"failure":null,'
    b'"origin":"storefront","reason":null,"follows":null,"reversed":false,"created_at":"20"}]}'
)


class Secret:
    """Prints masked in logs, tracebacks and templates. The clear value takes a call to `reveal`."""

    __slots__ = ("_value",)

    def __init__(self, value: str) -> None:
        self._value = value

    def reveal(self) -> str:
        return self._value

    reveal.alters_data = True  # type: ignore[attr-defined]  # Templates refuse to call it.

    def __repr__(self) -> str:
        return "********"

    def __bool__(self) -> bool:
        return bool(self._value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Secret) and hmac.compare_digest(self._value.encode(), other._value.encode())

    def __hash__(self) -> int:
        return hash(self._value)


class UnknownKey(Exception):
    def __init__(self) -> None:
        super().__init__("A stored secret is under none of TILLBOOK_ENCRYPTION_KEYS. Put its key back in the list.")


@cache
def _cipher(*keys: str) -> MultiFernet:
    return MultiFernet([Fernet(key) for key in keys])


def encrypt(secret: Secret) -> str:
    if isinstance(secret, Sealed):
        return secret.stored
    clear = secret.reveal().encode()
    if len(clear) > COMPRESS_ABOVE_BYTES:
        packer = zlib.compressobj(wbits=12, memLevel=4, zdict=USUAL_WORDS)  # The default sizes are slow to set up.
        clear = COMPRESSED + packer.compress(clear) + packer.flush()
    return _cipher(*settings.ENCRYPTION_KEYS).encrypt(clear).decode()


def decrypt(stored: str) -> Secret:
    try:
        clear = _cipher(*settings.ENCRYPTION_KEYS).decrypt(stored)
    except InvalidToken:
        raise UnknownKey from None
    if clear.startswith(COMPRESSED):
        clear = zlib.decompressobj(zdict=USUAL_WORDS).decompress(clear[1:])
    return Secret(clear.decode())


class Sealed(Secret):
    """Decrypted when it is first used. Most rows are read without a look at their secrets."""

    __slots__ = ("stored",)

    def __init__(self, stored: str) -> None:
        self.stored = stored

    def __getattr__(self, name: str) -> str:
        if name != "_value":
            raise AttributeError(name)
        self._value = decrypt(self.stored).reveal()
        return self._value


def fingerprint(secret: Secret | None) -> str:
    """Tells one secret from another, and tells nothing else without TILLBOOK_SECRET_KEY."""
    return salted_hmac(__name__, secret.reveal(), algorithm="sha256").hexdigest()[:16] if secret else ""


def is_under_first_key(stored: str) -> bool:
    """A Fernet token does not name its key, so this checks its signature, which costs less than decrypting it."""
    try:
        _cipher(settings.ENCRYPTION_KEYS[0]).extract_timestamp(stored)
    except InvalidToken:
        return False
    return True


class SecretField(models.Field[Secret | None, Secret | None]):
    """Encrypted under the first of the encryption keys, and readable under any of them."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        kwargs = {"null": True, "blank": True, "editable": False} | kwargs
        super().__init__(*args, **kwargs)

    def get_internal_type(self) -> str:
        return "TextField"

    def from_db_value(self, value: str | None, *_: object) -> Secret | None:
        return None if value is None else decrypt(value)

    def get_prep_value(self, value: Secret | None) -> str | None:
        return None if value is None else encrypt(value)
