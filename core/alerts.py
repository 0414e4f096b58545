"""Raise and resolve alerts, in the transaction that finds or ends their cause."""

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from core import outbox, sql
from core.ids import new_id
from core.models import Alert, Severity

SEND_EMAIL = "alert.send_email"
SEND_CHAT = "alert.send_chat"

RAISE = """
    INSERT INTO core_alert AS alert
        (id, kind, subject, merchant_id, severity, title, advice, link, count, created_at, last_raised_at)
    VALUES (%(id)s, %(kind)s, %(subject)s, %(merchant_id)s, %(severity)s, %(title)s, %(advice)s, %(link)s, 1,
            %(now)s, %(now)s)
    ON CONFLICT (subject, kind) WHERE resolved_at IS NULL
    DO UPDATE SET count = alert.count + 1, last_raised_at = excluded.last_raised_at,
                  title = excluded.title, advice = excluded.advice
    RETURNING id, count
"""


@transaction.atomic(savepoint=False)
def raise_alert(
    kind: str,
    subject: str,
    *,
    title: str,
    advice: str,
    severity: Severity = Severity.WARNING,
    merchant_id: str = "",
    link: str = "",
    notify: bool = True,
) -> None:
    """People are told the first time only. Raising it again while it is open just counts."""
    [(alert_id, count)] = sql.rows(
        RAISE,
        {
            "id": new_id("alr"),
            "kind": kind,
            "subject": subject,
            "merchant_id": merchant_id,
            "severity": severity.value,
            "title": title,
            "advice": advice,
            "link": link,
            "now": timezone.now(),
        },
    )
    if count == 1 and notify:
        for topic, configured in [(SEND_EMAIL, settings.ALERT_EMAILS), (SEND_CHAT, settings.ALERT_CHAT_URL)]:
            if configured:
                outbox.enqueue(topic, alert_id, lane=f"alerts:{topic}")


def retitle(kind: str, subject: str, title: str) -> None:
    """Keeps an open alert true without raising one that a person has resolved."""
    Alert.objects.filter(kind=kind, subject=subject, resolved_at=None).update(title=title)


def resolve(kind: str, subject: str) -> None:
    Alert.objects.filter(kind=kind, subject=subject, resolved_at=None).update(resolved_at=timezone.now())
