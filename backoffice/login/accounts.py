"""Every change to a staff member, and the rules on who may make it."""

from collections.abc import Iterable, Sequence

from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import Group, Permission
from django.contrib.auth.password_validation import validate_password
from django.contrib.sessions.models import Session
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.utils import timezone

from access.audit import Actor
from access.models import Merchant, Staff
from backoffice.login import throttle, trail
from backoffice.login.models import Device
from core.errors import InvalidField, Refusal
from core.secrets import Secret


def objection(manager: Staff | None, staff: Staff) -> str:
    """Why `manager` may not change `staff`, or nothing. The command line has no manager, and may do anything."""
    if manager is None:
        return ""
    if not manager.all_merchants:
        return "Staff who are limited to some merchants cannot manage staff."
    if staff.pk == manager.pk:
        return "You cannot change your own access. Ask another administrator."
    if staff.is_superuser and not manager.is_superuser:
        return "Only a superuser can change a superuser."
    return ""


@transaction.atomic
def create_staff(
    username: str,
    *,
    password: Secret,
    roles: Sequence[Group],
    all_merchants: bool = True,
    merchants: Sequence[Merchant] = (),
    superuser: bool = False,
    email: str = "",
    actor: Actor,
    reason: str = "",
) -> Staff:
    staff = Staff(username=username, email=email, is_staff=True, is_superuser=superuser, all_merchants=all_merchants)
    if problem := objection(actor.staff, staff):
        raise Refusal(problem)
    _check_merchants(all_merchants, merchants)
    _give_password(staff, password)
    staff.full_clean(validate_unique=False)
    # Two names that differ only in case would read as one person in the audit trail.
    taken = InvalidField("username", f"The username {staff} is taken.")
    if Staff.objects.filter(username__iexact=staff.username).exists():
        raise taken
    try:
        staff.save()
    except IntegrityError:
        raise taken from None
    staff.groups.set(roles)
    staff.merchants.set(merchants)
    kind = "superuser" if superuser else "staff member"
    trail.record(actor, "staff.created", staff, f"Added the {kind} {staff}. {_describe(_access_of(staff))}", reason)
    return staff


@transaction.atomic
def change_access(
    staff: Staff,
    *,
    roles: Sequence[Group],
    permissions: Sequence[Permission],
    all_merchants: bool,
    merchants: Sequence[Merchant],
    active: bool,
    email: str,
    actor: Actor,
    reason: str,
) -> None:
    staff = _lock(staff, actor)
    _check_merchants(all_merchants, merchants)
    before = _access_of(staff)
    if active != staff.is_active:
        _end_sessions(staff)
    staff.all_merchants, staff.is_active, staff.email = all_merchants, active, email
    staff.save(update_fields=["all_merchants", "is_active", "email"])
    staff.groups.set(roles)
    staff.user_permissions.set(permissions)
    staff.merchants.set(merchants)
    changes = {name: f"{now} (was {before[name]})" for name, now in _access_of(staff).items() if now != before[name]}
    if not changes:
        raise Refusal("Nothing was changed.")
    trail.record(actor, "staff.changed", staff, f"Changed the access of {staff}. {_describe(changes)}", reason)


@transaction.atomic
def set_password(staff: Staff, *, password: Secret, actor: Actor, reason: str) -> None:
    """Django ends the sessions that were opened with the old one."""
    staff = _lock(staff, actor)
    _give_password(staff, password)
    staff.save(update_fields=["password"])
    trail.record(actor, "staff.password_set", staff, f"Set the password of {staff}", reason)


@transaction.atomic
def reset_second_factor(staff: Staff, *, actor: Actor, reason: str) -> None:
    """Ends their sessions. They enrol again after their next password."""
    staff = _lock(staff, actor)
    throttle.clear(staff)
    Device.objects.filter(staff=staff).delete()
    trail.record(actor, "login.reset", staff, f"Reset the two-factor login of {staff}, and unlocked them", reason)


@transaction.atomic
def unlock(staff: Staff, *, actor: Actor, reason: str) -> None:
    staff = _lock(staff, actor)
    throttle.clear(staff)
    trail.record(actor, "login.unlocked", staff, f"Unlocked {staff}", reason)


def in_words(permission: Permission) -> str:
    text = permission.name.removeprefix("Can ")
    return text[:1].upper() + text[1:]


def _lock(staff: Staff, actor: Actor) -> Staff:
    staff = Staff.objects.select_for_update(no_key=True).get(pk=staff.pk)
    if problem := objection(actor.staff, staff):
        raise Refusal(problem)
    return staff


def _end_sessions(staff: Staff) -> None:
    """Django only ignores an inactive person's sessions, so they would work again with the person."""
    for session in Session.objects.filter(expire_date__gt=timezone.now()).iterator():
        if session.get_decoded().get(SESSION_KEY) == str(staff.pk):
            session.delete()


def _check_merchants(all_merchants: bool, merchants: Sequence[Merchant]) -> None:
    if all_merchants and merchants:
        raise InvalidField("merchants", "To limit them to these merchants, clear “All merchants”.")
    if not all_merchants and not merchants:
        raise InvalidField("merchants", "Choose at least one merchant, or tick “All merchants”.")


def _give_password(staff: Staff, password: Secret) -> None:
    try:
        validate_password(password.reveal(), staff)
    except ValidationError as error:
        raise InvalidField("password", " ".join(error.messages)) from None
    staff.set_password(password.reveal())


def _access_of(staff: Staff) -> dict[str, str]:
    return {
        "Roles": _listed(staff.groups.all()),
        "Extra permissions": _listed(map(in_words, staff.user_permissions.all())),
        "Merchants": "all" if staff.all_merchants else _listed(f"“{m}”" for m in staff.merchants.all()),
        "Email": staff.email or "none",
        "Active": "yes" if staff.is_active else "no",
    }


def _listed(things: Iterable[object]) -> str:
    return ", ".join(sorted(map(str, things))) or "none"


def _describe(access: dict[str, str]) -> str:
    return " ".join(f"{name}: {value}." for name, value in access.items())
