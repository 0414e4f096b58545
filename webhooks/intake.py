"""Take in a provider's webhook: verify it, store it, answer. If it has news, a job applies that later."""

from copy import copy

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.views.decorators.csrf import csrf_exempt

from access.api.parsing import read_body
from access.api.problems import handle_exception, problem
from core import alerts, health, rows, sql
from core.errors import Refusal
from core.ids import first_id
from core.models import Alert
from core.outbox.wakeups import wake_relay
from core.secrets import Secret
from providers.adapter import Adapter, BadWebhook, WebhookEvent, WebhookUnverifiable
from providers.health import webhooks_of
from providers.models import ProviderAccount
from providers.registry import adapter_for
from webhooks import metrics, receipts
from webhooks.models import Receipt

MAX_BODY_BYTES = 1024 * 1024
REFUSED = "webhooks_refused"
# One is a scanner. This many in a day is more likely a wrong secret.
REFUSALS_TO_ALERT = 10

ACCOUNT = sql.Statement("SELECT to_json(account)::text FROM providers_provideraccount account WHERE id = %(id)s")
STORE = sql.Statement("""
    WITH stored AS (
        INSERT INTO webhooks_receipt AS receipt
        SELECT * FROM json_populate_record(NULL::webhooks_receipt, %(receipt)s::json)
        ON CONFLICT (account_id, key) DO UPDATE SET duplicates = receipt.duplicates + 1
        RETURNING id, status, duplicates, received_at
    ), job AS (
        INSERT INTO core_job (topic, subject, lane, created_at, due_at)
        SELECT %(topic)s, id, %(lane)s, received_at, received_at FROM stored WHERE status = 'waiting' AND duplicates = 0
    )
    SELECT duplicates FROM stored
""")
COUNT_REFUSAL = """
    INSERT INTO webhooks_refusalcount AS tally (account_id, day, cause, count)
    VALUES (%(account)s, %(day)s, %(cause)s, 1)
    ON CONFLICT (account_id, day, cause) DO UPDATE SET count = tally.count + 1
    RETURNING count
"""


@csrf_exempt
def receive(request: HttpRequest, account_id: str) -> HttpResponse:
    if request.method != "POST":
        response = problem(405, "method_not_allowed", "Providers POST their webhooks here.")
        response["Allow"] = "POST"
        return response
    try:
        return _receive(request, account_id)
    except (OperationalError, InterfaceError) as error:
        return handle_exception(error)


def _receive(request: HttpRequest, account_id: str) -> HttpResponse:
    if not (found := ACCOUNT.rows(id=account_id)):
        return problem(404, "not_found", "There is no such provider account.")
    account = rows.load(ProviderAccount, rows.parse(found[0][0]))
    adapter = adapter_for(account)
    try:
        body = read_body(request, most_bytes=MAX_BODY_BYTES)
        events = adapter.verify_webhook(request.headers, body)
    except BadWebhook as error:
        _count_refusal(account, "signature", str(error))
        return problem(400, "invalid_signature", str(error))
    except WebhookUnverifiable as error:
        health.note_in_passing(webhooks_of(account, account.webhook_secret), str(error))
        return problem(503, "unavailable", str(error))
    except Refusal as error:
        _count_refusal(account, "size", str(error))
        return handle_exception(error)
    for event in events:
        _store(adapter, event)
    health.note_in_passing(webhooks_of(account, _signer(account, request, body)))
    return HttpResponse(adapter.webhook_response, content_type="text/plain")


def _signer(account: ProviderAccount, request: HttpRequest, body: bytes) -> Secret | None:
    """The secret that a verified webhook needs: the previous one only if the current one does not do."""
    if account.previous_webhook_secret:
        without_previous = copy(account)
        without_previous.previous_webhook_secret = None
        try:
            adapter_for(without_previous).verify_webhook(request.headers, body)
        except BadWebhook:
            return account.previous_webhook_secret
    return account.webhook_secret


def _store(adapter: Adapter, event: WebhookEvent) -> None:
    account = adapter.account
    receipt = rows.new(Receipt, account=account, key=event.key[:255], type=event.type[:100], payload=event.payload)
    facts = receipts.close_if_no_news(receipt, adapter)
    lane = receipts.lane(account.pk)
    [(duplicates,)] = STORE.rows(receipt=rows.to_json(rows.values(receipt)), topic=receipts.PROCESS, lane=lane)
    metrics.count_accepted(account, is_duplicate=bool(duplicates))
    if duplicates:
        return
    metrics.time_arrival(receipt, facts)
    if receipt.processed_at:
        metrics.time_processing(receipt)
    else:
        wake_relay(lane)


def _count_refusal(account: ProviderAccount, cause: str, why: str) -> None:
    metrics.count_refused(account, cause)
    health.note_in_passing(webhooks_of(account, account.webhook_secret), why)
    [(count,)] = sql.rows(COUNT_REFUSAL, {"account": account.pk, "day": timezone.now().date(), "cause": cause})
    if count == REFUSALS_TO_ALERT:
        alerts.raise_alert(
            REFUSED,
            account.pk,
            merchant_id=account.merchant_id,
            title=f"Webhooks for {account} are being refused",
            advice=f"{why} The account's webhook secret may differ from the provider's, or this server's clock be off. "
            "The provider sends them again.",
            link=f"/admin/providers/provideraccount/{account.pk}/change/",
        )


def resolve_refusals() -> None:
    """The cause has ended once a webhook has been accepted since the alert."""
    for alert in Alert.objects.filter(kind=REFUSED, resolved_at=None):
        if Receipt.objects.filter(account=alert.subject, pk__gt=first_id("rcp", alert.last_raised_at)).exists():
            alerts.resolve(REFUSED, alert.subject)
