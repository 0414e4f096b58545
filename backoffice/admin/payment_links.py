from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from backoffice.forms.payment_links import CancelLinkForm, MakeLinkForm
from backoffice.ui.actions import form_action
from backoffice.ui.admin import BackofficeAdmin
from backoffice.ui.cells import badge, column, money, when
from backoffice.ui.ownership import OwnedFilter
from payments.checkout.links import link_url
from payments.commands.payment_links import LinkStatus, status_of
from payments.models import PaymentLink
from providers.capabilities import label_of


def state(link: PaymentLink) -> str:
    status = status_of(link)
    looks = {LinkStatus.UNDER_WAY: "pending", LinkStatus.TAKEN_BACK: "lost"}
    return badge(looks.get(status, status), status.label)


@admin.register(PaymentLink)
class PaymentLinkAdmin(BackofficeAdmin):
    says_whose = True
    dates = [column("Expires", lambda link: when(link.expires_at)), column("Made", lambda link: when(link.created_at))]
    list_display = [
        column("Reference", lambda link: link.reference),
        column("Amount", lambda link: money(link.amount, link.currency)),
        column("Status", state),
        "created_by",
        *dates,
    ]
    list_filter = [("merchant", OwnedFilter)]
    search_fields, search_help_text = ["reference"], "A reference"
    ordering = ["-id"]
    fields = [
        column("Merchant", lambda link: link.merchant),
        "description",
        column("Offers", lambda link: ", ".join(map(label_of, link.methods))),
        "created_by",
        *dates,
    ]
    actions_list, actions_detail = ["add"], ["cancel"]

    add = form_action(MakeLinkForm)
    cancel = form_action(CancelLinkForm)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).prefetch_related("payments")

    def get_page_context(self, request: HttpRequest, link: PaymentLink) -> dict[str, Any]:
        return {
            "amount": money(link.amount, link.currency),
            "state": state(link),
            "to_copy": {"Link": link_url(link)} if status_of(link) is LinkStatus.OPEN else {},
            "payments": sorted(link.payments.all(), key=lambda payment: payment.pk, reverse=True),
        }
