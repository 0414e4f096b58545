"""Each morning, what the home page would show, for those who have asked."""

from datetime import datetime
from zoneinfo import ZoneInfo

from django.conf import settings
from django.db import transaction
from django.db.models import Q

from access import approvals
from access.models import Staff
from backoffice.queues import needs
from core import notifications, outbox
from core.models import Job

SEND = "staff.daily_email"
HOUR = 7


@transaction.atomic
def send_due(*, now: datetime) -> None:
    for staff in Staff.objects.filter(daily_email=True, is_active=True).exclude(email=""):
        local = now.astimezone(ZoneInfo(staff.time_zone))
        not_yet = Staff.objects.filter(~Q(emailed_on__gte=local.date()), pk=staff.pk)
        if local.hour >= HOUR and not_yet.update(emailed_on=local.date()):
            outbox.enqueue(SEND, str(staff.pk), lane="alerts:email")


def send(job: Job) -> datetime | None:
    """It gives counts and links, so no buyer's details leave by email."""
    staff, site = Staff.objects.get(pk=job.subject), settings.PUBLIC_URL
    lines = [f"{tile.label}: {tile.count:,}\n{site}{tile.url}" for tile in needs(staff) if tile.count]
    if refused := approvals.unseen_refusals(staff).count():
        lines.append(f"Your requests that were not approved: {refused:,}\n{site}/admin/")
    if not (lines and staff.is_active and staff.daily_email):
        return None
    body = "\n\n".join([*lines, f"To stop these emails: {site}/admin/preferences/"])
    return notifications.email(job, [staff.email], "[Tillbook] What needs you today", body)
