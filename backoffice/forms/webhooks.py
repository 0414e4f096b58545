import json

from access import audit
from backoffice.ui.forms import ActionForm, Done
from backoffice.ui.rendering import render_page
from core.errors import Refusal
from webhooks import deliveries, receipts


class ReprocessForm(ActionForm):
    url_path, title, permission = "reprocess", "Process again", "webhooks.reprocess_receipt"

    def perform(self) -> Done:
        for receipt in self.subjects:
            receipts.reprocess(receipt, actor=self.actor, **self.cleaned_data)
        return Done(f"Queued: {len(self.subjects):,}. What was booked before is not booked again.")


class ViewPayloadForm(ActionForm):
    url_path, title, permission, is_repeatable = "payload", "Show the raw payload", "webhooks.view_payload", True

    def perform(self) -> Done:
        receipt = self.subject
        if receipt.payload is None:
            raise Refusal("This payload is past its retention, and has been purged.")
        details = {
            "merchant_id": receipt.account.merchant_id,
            "summary": f"Viewed the payload of the webhook {receipt}",
        }
        audit.record(self.actor, "payload.viewed", receipt.pk, **details, **self.cleaned_data)
        text = json.dumps(json.loads(receipt.payload.reveal()), indent=2, ensure_ascii=False)
        page = render_page(self.request, "backoffice/verbatim.html", "Raw payload", about=receipt, text=text)
        return Done("This view is in the audit trail.", response=page)


class ReplayForm(ActionForm):
    url_path, title, permission = "replay", "Send again", "webhooks.replay_delivery"

    def set_up_fields(self) -> None:
        self.notice = f"Events to send again: {len(self.subjects):,}. A storefront that has one skips it."

    def perform(self) -> Done:
        deliveries.replay(self.subjects, actor=self.actor, **self.cleaned_data)
        return Done(f"Queued, each under the same event id: {len(self.subjects):,}.")
