"""The second factor: time-based codes (RFC 6238) and recovery codes, each good once."""

import hashlib
import hmac
import re
import secrets
from base64 import b32decode, b32encode
from collections.abc import Callable
from datetime import timedelta
from textwrap import wrap
from urllib.parse import quote, urlencode, urlsplit

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django_otp.oath import hotp

from access.audit import Actor
from access.models import Staff
from backoffice.login import throttle, trail
from backoffice.login.models import Device, RecoveryCode
from core.errors import Refusal
from core.secrets import Secret

STEP_SECONDS = 30
DRIFT_STEPS = 1  # For a phone whose clock is a little off, and for slow typing.
KEY_BYTES = 20
RECOVERY_CODES = 10
RECOVERY_CODE_BYTES = 10  # Too many to search, so a fast digest is enough.
REPEATED_WITHIN = timedelta(seconds=30)
WRONG_CODE = "That code is wrong or has been used. Wait for the next one, and try again."


def confirmed_device(staff: Staff) -> Device | None:
    return Device.objects.filter(staff=staff, confirmed_at__isnull=False).first()


@transaction.atomic
def begin_enrolment(staff: Staff) -> Device:
    """Always a new key: one that another browser has seen must never become the real one."""
    Staff.objects.select_for_update(no_key=True).get(pk=staff.pk)
    earlier = Device.objects.select_for_update().filter(staff=staff).first()
    if earlier and earlier.confirmed_at:
        raise Refusal(f"{staff} already has an authenticator.")
    if earlier:
        earlier.delete()
    return Device.objects.create(staff=staff, key=Secret(_random_text(KEY_BYTES)))


def confirm_enrolment(device: Device, code: str) -> list[Secret]:
    """Returns the recovery codes."""

    def confirm() -> bool:
        unconfirmed = Device.objects.filter(pk=device.pk, confirmed_at=None)
        if is_right := unconfirmed.exists() and _spend_timed_code(device, _tidy(code)):
            unconfirmed.update(confirmed_at=timezone.now())
            _record(device, "login.enrolled", "Set up two-factor login")
        return is_right

    if not (codes := _issue_recovery_codes(device, code, confirm)):
        raise Refusal("That code is wrong. Check that your app has the key on this page, and that its clock is right.")
    return codes


def check_code(device: Device, code: str) -> None:
    """Takes a code from the app or a recovery code, and spends it."""
    if not throttle.guess(device.staff.username, throttle.ANYWHERE, lambda: _spend(device, code)):
        raise Refusal(WRONG_CODE)


def renew_recovery_codes(device: Device, code: str) -> list[Secret]:
    """Takes a code, so that an unattended browser cannot be turned into a lasting second factor."""

    def renew() -> bool:
        if is_right := _spend(device, code):
            _record(device, "login.recovery_codes_renewed", "Made new recovery codes")
        return is_right

    if not (codes := _issue_recovery_codes(device, code, renew)):
        raise Refusal(WRONG_CODE)
    return codes


def has_just_got_codes(device: Device) -> bool:
    return Device.objects.filter(pk=device.pk, codes_made_at__gt=timezone.now() - REPEATED_WITHIN).exists()


def key_of(device: Device) -> str:
    assert device.key is not None
    return device.key.reveal()


def setup_uri(device: Device) -> str:
    account = quote(f"{device.staff.username}@{urlsplit(settings.PUBLIC_URL).hostname}", safe="@")
    return f"otpauth://totp/Tillbook:{account}?{urlencode({'secret': key_of(device), 'issuer': 'Tillbook'})}"


def _spend(device: Device, code: str) -> bool:
    return _spend_timed_code(device, _tidy(code)) or _spend_recovery_code(device, _tidy(code))


def _step_of(device: Device, code: str) -> int:
    """Zero for a code that is not of this time."""
    key, now = b32decode(key_of(device)), int(timezone.now().timestamp()) // STEP_SECONDS
    steps = range(now + DRIFT_STEPS, now - DRIFT_STEPS - 1, -1)
    return next((step for step in steps if hmac.compare_digest(f"{hotp(key, step):06}".encode(), code.encode())), 0)


def _spend_timed_code(device: Device, code: str) -> bool:
    step = _step_of(device, code)
    return bool(Device.objects.filter(pk=device.pk, last_step__lt=step).update(last_step=step))


def _spend_recovery_code(device: Device, code: str) -> bool:
    spent, _ = device.recovery_codes.filter(digest=_digest(code)).delete()
    if spent:
        _record(device, "login.recovery_code_used", f"Used a recovery code, leaving {device.recovery_codes.count()}")
    return bool(spent)


def _issue_recovery_codes(device: Device, code: str, is_right: Callable[[], bool]) -> list[Secret]:
    """They follow from the device's key and the typed code, so the second of two clicks is given the same ones."""
    seeds = (f"{key_of(device)} {_tidy(code)} {number}" for number in range(RECOVERY_CODES))
    codes = [b32encode(salted_hmac(__name__, seed).digest()[:RECOVERY_CODE_BYTES]).decode() for seed in seeds]

    def issue() -> bool:
        if has_just_got_codes(device) and device.recovery_codes.filter(digest=_digest(codes[0])).exists():
            return True
        if not is_right():
            return False
        device.recovery_codes.all().delete()
        RecoveryCode.objects.bulk_create(RecoveryCode(device=device, digest=_digest(one)) for one in codes)
        Device.objects.filter(pk=device.pk).update(codes_made_at=timezone.now())
        return True

    was_issued = throttle.guess(device.staff.username, throttle.ANYWHERE, issue)
    return [Secret("-".join(wrap(one, 4))) for one in codes] if was_issued else []


def _random_text(size_bytes: int) -> str:
    return b32encode(secrets.token_bytes(size_bytes)).decode()


def _tidy(code: str) -> str:
    return re.sub(r"[\s-]", "", code).upper()


def _digest(code: str) -> str:
    return hashlib.sha256(code.encode()).hexdigest()


def _record(device: Device, action: str, summary: str) -> None:
    trail.record(Actor.of_staff(device.staff), action, device.staff, summary)
