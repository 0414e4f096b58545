"""Webhooks from providers, and events on their way to storefronts."""

import json
from datetime import datetime
from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from access import audit
from backoffice.ui.cells import code, link_to, number, status, url_of, when
from backoffice.ui.pages import Button, Facts, Notice, Page, Table, Verbatim
from backoffice.ui.records import OwnedFilter, RecordAdmin, column
from backoffice.ui.tasks import Done, Task
from core.errors import Refusal
from webhooks import deliveries, receipts
from webhooks.models import Delivery, Receipt


class Reprocess(Task):
    slug, label, permission = "reprocess", "Process again", "webhooks.reprocess_receipt"

    def run(self, **data: Any) -> Done:
        for receipt in self.subjects:
            receipts.reprocess(receipt, actor=self.actor, **data)
        return Done(f"Queued: {len(self.subjects):,}. What was booked before is not booked again.")


class ViewPayload(Task):
    slug, label, permission = "payload", "Show the raw payload", "webhooks.view_payload"
    repeatable = True

    def run(self, **data: Any) -> Done:
        receipt = self.subject
        if receipt.payload is None:
            raise Refusal("This payload is past its retention, and has been purged.")
        summary, merchant_id = f"Viewed the payload of the webhook {receipt}", receipt.account.merchant_id
        audit.record(self.actor, "payload.viewed", receipt.pk, merchant_id=merchant_id, summary=summary, **data)
        text = json.dumps(json.loads(receipt.payload.reveal()), indent=2, ensure_ascii=False)
        back = Button(str(receipt), url_of(Receipt, receipt.pk))
        return Done(
            "This view is in the audit trail.", page=Page("Raw payload", [Verbatim(receipt.type, text)], back=back)
        )


@admin.register(Receipt)
class ReceiptAdmin(RecordAdmin):
    list_display = [
        column("Webhook", str),
        column("Status", status),
        column("Payment", lambda receipt: link_to(receipt.payment)),
        column("Account", lambda receipt: receipt.account),
        column("Received", lambda receipt: when(receipt.received_at, seconds=True)),
    ]
    list_filter = ["status", ("account", OwnedFilter)]
    list_select_related = ["account", "payment"]
    ordering, listed_by = ["-id"], "account"
    tasks = [Reprocess, ViewPayload]
    bulk_tasks = [Reprocess]

    def page(self, request: HttpRequest, receipt: Receipt) -> Page:
        facts = {
            "Payment": link_to(receipt.payment),
            "Account": receipt.account,
            "Received": when(receipt.received_at, seconds=True),
            "Processed": when(receipt.processed_at, seconds=True),
            "Repeats": number(receipt.duplicates),
            "Provider's event": code(receipt.key),
        }
        return Page(f"Webhook {receipt}", [Facts("", facts)], badges=[status(receipt)])


class Replay(Task):
    slug, label, permission = "replay", "Send again", "webhooks.replay_delivery"

    def explain(self) -> list[Notice]:
        return [Notice(f"Events to send again: {len(self.subjects):,}. A storefront that has one skips it.", "info")]

    def run(self, **data: Any) -> Done:
        deliveries.replay(self.subjects, actor=self.actor, **data)
        return Done(f"Queued, each under the same event id: {len(self.subjects):,}.")


@admin.register(Delivery)
class DeliveryAdmin(RecordAdmin):
    list_display = [
        column("Event", lambda delivery: delivery.event.type),
        column("Status", status),
        column("Order", lambda delivery: (delivery.event.data["payment"] or {}).get("order_id")),
        column("Endpoint", lambda delivery: delivery.endpoint),
        column("Last answer", lambda delivery: delivery.log[-1]["outcome"] if delivery.log else ""),
        column("Started", lambda delivery: when(delivery.started_at)),
    ]
    list_filter = ["status", ("endpoint", OwnedFilter)]
    list_select_related = ["event", "endpoint"]
    ordering, listed_by = ["-id"], "endpoint"
    tasks = bulk_tasks = [Replay]

    def page(self, request: HttpRequest, delivery: Delivery) -> Page:
        event = delivery.event
        tries = [(when(datetime.fromisoformat(row["at"]), seconds=True), row["outcome"]) for row in delivery.log]
        facts = {"Payment": link_to(event.payment), "Endpoint": delivery.endpoint, "Event id": code(event.pk)}
        return Page(
            f"Event {event.type}",
            [Table("Tries", ["Time", "Outcome"], tries, empty="None yet.")],
            aside=[Facts("Details", facts)],
            badges=[status(delivery)],
        )
