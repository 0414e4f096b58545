"""Send an alert by email or to a chat webhook. Each is its own job, so one failing does not repeat the other."""

import html
import json
from collections.abc import Callable
from datetime import datetime, timedelta

import structlog
from django.conf import settings
from django.core.mail import send_mail
from django.utils import timezone

from core import http
from core.backoff import retry_at
from core.control_characters import spelled_out
from core.models import Alert, Job

# The outage that an alert is about may well have cut off mail and chat too. After this long the job is parked.
RETRY_FOR = timedelta(days=1)

log = structlog.get_logger(__name__)


def send_email(job: Job) -> datetime | None:
    alert = Alert.objects.get(pk=job.subject)
    return email(job, settings.ALERT_EMAILS, _headline(alert), _body(alert))


def send_chat(job: Job) -> datetime | None:
    return _keep_trying(lambda: _chat(Alert.objects.get(pk=job.subject)), job)


def email(job: Job, to: list[str], subject: str, body: str) -> datetime | None:
    """Returns when the job should try again, if the mail did not get through."""
    return _keep_trying(lambda: send_mail(" ".join(spelled_out(subject).split()), spelled_out(body), None, to), job)


def _keep_trying(send: Callable[[], object], job: Job) -> datetime | None:
    try:
        send()
    except (OSError, http.NotSent, http.NoAnswer) as error:
        if timezone.now() > job.created_at + RETRY_FOR:
            raise
        log.warning("alert not sent; it will be tried again", error=str(error))
        return retry_at(job.runs, first_seconds=2, longest_seconds=300)
    return None


def _chat(alert: Alert) -> None:
    """`{"text": …}` is understood by Slack, Mattermost, Rocket.Chat and Google Chat."""
    # Escaped, so that an order id such as `<!channel>` stays text.
    text = html.escape(spelled_out(f"{_headline(alert)}\n{_body(alert)}"), quote=False)
    response = http.send(
        "POST",
        settings.ALERT_CHAT_URL,
        headers={"Content-Type": "application/json"},
        body=json.dumps({"text": text}).encode(),
    )
    if response.status // 100 != 2:
        raise ConnectionError(f"The chat webhook answered {response.status}.")


def _headline(alert: Alert) -> str:
    return f"[Tillbook {alert.severity}] {alert.title}"


def _body(alert: Alert) -> str:
    return f"{alert.advice}\n{settings.PUBLIC_URL}/admin/core/alert/{alert.pk}/change/"
