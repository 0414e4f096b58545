from typing import Any

from django.contrib import admin
from django.core.paginator import Paginator
from django.db.models import Case, Count, QuerySet, Sum, Value, When
from django.http import HttpRequest
from django.http.response import HttpResponseBase

from backoffice.forms import refund_batches as forms
from backoffice.ui import exports
from backoffice.ui.actions import form_action
from backoffice.ui.admin import BackofficeAdmin
from backoffice.ui.cells import Typed, badge, column, number, status, when
from backoffice.ui.ownership import OwnedFilter
from core.money import to_major
from payments.models import RefundBatch

PER_PAGE = 100
# Each with the badge that it looks like.
OUTCOMES = {
    "Not sent yet": "draft",
    "Under way": "pending",
    "Refunded": "succeeded",
    "Failed": "failed",
    "Came back": "failed",
    "Left out": "warning",
}
OUTCOME = Case(
    When(problem__gt="", then=Value("Left out")),
    When(refund=None, then=Value("Not sent yet")),
    When(refund__reversed=True, then=Value("Came back")),
    When(refund__status="succeeded", then=Value("Refunded")),
    When(refund__status="failed", then=Value("Failed")),
    default=Value("Under way"),
)
COLUMNS = ["Line", "Order", "Amount", "Currency", "Outcome", "Cause", "Payment id", "Refund id"]


@admin.register(RefundBatch)
class RefundBatchAdmin(BackofficeAdmin):
    says_whose = True
    made = [column("Made by", lambda batch: batch.created_by), column("Made", lambda batch: when(batch.created_at))]
    list_display = [column("Bulk refund", str), column("Status", status), "reason", *made]
    list_filter = ["status", ("merchant", OwnedFilter)]
    ordering = ["-id"]
    fields = [
        column("Merchant", lambda b: b.merchant),
        *made,
        column("Sent by", lambda b: b.requested_by),
        "approver",
        "reason",
    ]
    actions_list, actions_detail = ["add"], ["send", "stop"]

    add = form_action(forms.RefundListForm)
    send = form_action(forms.SendBatchForm)
    stop = form_action(forms.StopBatchForm)

    def change_view(self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None) -> Any:
        if "export" in request.GET:
            return _download(request, self.get_object(request, object_id))
        return super().change_view(request, object_id, form_url, extra_context)

    def get_page_context(self, request: HttpRequest, batch: RefundBatch) -> dict[str, Any]:
        sums = _rows(batch).values("outcome", currency=Case(When(problem="", then="payment__currency")))
        sums = sums.annotate(count=Count("*"), total=Sum("amount"))
        totals = sorted(sums.order_by("currency"), key=lambda one: list(OUTCOMES).index(one["outcome"]))
        counts = {name: sum(one["count"] for one in totals if one["outcome"] == name) for name in OUTCOMES}
        shown = request.GET.get("outcome", "")
        rows = _rows(batch).filter(outcome=shown) if shown in OUTCOMES else _rows(batch)
        page = Paginator(rows, PER_PAGE).get_page(request.GET.get("page"))
        open_count = counts["Not sent yet"] + counts["Under way"]
        is_under_way = batch.status != RefundBatch.Status.DRAFT and open_count
        return {
            "state": status(batch),
            "totals": [one | {"badge": _badge(one["outcome"])} for one in totals],
            "refunded_before": batch.rows.filter(problem="", refunded_before__gt=0).count(),
            "page": page,
            "rows": [(row, _badge(row.outcome), _cause(row)) for row in page],
            "progress": is_under_way and {"done": sum(counts.values()) - open_count, "of": sum(counts.values())},
            "refresh_seconds": 3 if is_under_way else 0,
        }


def _rows(batch: RefundBatch) -> QuerySet[Any]:
    rows: QuerySet[Any] = batch.rows.annotate(outcome=OUTCOME).select_related("payment", "refund")
    return rows.order_by("number")


def _badge(outcome: str) -> str:
    return badge(OUTCOMES[outcome], outcome)


def _cause(row: Any) -> str:
    if row.refund and row.refund.reversed:
        return "The provider could not pay it to the buyer."
    return str(row.problem or (row.refund.failure_message if row.refund else ""))


def _download(request: HttpRequest, batch: RefundBatch) -> HttpResponseBase:
    def cells(row: Any) -> list[object]:
        currency = row.payment.currency if row.payment else ""
        amount = Typed.of("", to_major(row.amount, currency) if row.amount else None)
        return [
            number(row.number),
            row.given,
            amount,
            currency,
            row.outcome,
            _cause(row),
            row.payment_id,
            row.refund_id,
        ]

    rows = map(cells, exports.in_batches(_rows(batch)))
    return exports.respond(
        request,
        request.GET["export"],
        str(batch),
        COLUMNS,
        rows,
        needs="payments.view_refundbatch",
        of=batch.merchant_id,
    )
