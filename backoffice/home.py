"""What needs me today."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import Prefetch, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from access.models import ApiKey, Approval, Merchant, Staff
from access.ownership import visible_to
from backoffice import figures
from backoffice.disputes import BY_DEADLINE, deadline, standing
from backoffice.operations import requester
from backoffice.pauses import pause_notice
from backoffice.ui.cells import age, badge, link, link_to, money, url_of, when
from backoffice.ui.charts import Charts
from backoffice.ui.choosers import choose, chosen_merchant, merchant_field, merchants_of, today_of
from backoffice.ui.pages import Block, Notice, Page, Table
from backoffice.ui.tasks import staff_of
from core.models import Alert
from core.money import format_money
from payments.follow_up.expiring_authorizations import WARN_BEFORE
from payments.models import Dispute, Kind, Operation, Origin, Payment
from providers.models import ProviderAccount
from reconciliation.models import Discrepancy, Payout

CHART_DAYS = 30
COUNTED_AT_MOST = 1_000
LISTED_AT_MOST = 8
UNDELIVERED = Q(kind=Kind.REFUND) & (Q(status="failed") | Q(reversed=True))


@dataclass(frozen=True)
class Tile:
    label: str
    count: int
    url: str
    tone: str


@dataclass
class Tiles(Block):
    template = "backoffice/blocks/tiles.html"
    tiles: list[Tile]


class SearchBox(Block):
    template = "backoffice/search.html"


def home(request: HttpRequest) -> HttpResponse:
    staff, merchants = staff_of(request), merchants_of(request)
    if not staff.has_perm("payments.view_payment"):
        return Page("Home", [Notice("You have no role yet. Ask an administrator for one.")]).render(request)
    paused = pause_notice(visible_to(staff, ProviderAccount.objects.filter(sending_paused=True)))
    if not visible_to(staff, Payment.objects.all()).exists():
        return Page("Welcome to Tillbook", [paused, _first_steps(staff)]).render(request)
    blocks: list[Block | None] = [paused, *_my_refunds(staff), SearchBox(), _needs_me(staff), _owed(staff)]
    if staff.has_perm("payments.view_dispute"):
        blocks.append(_disputes(staff))
    if staff.has_perm("reconciliation.view_discrepancy"):
        blocks += [_discrepancies(staff), *_charts(request, merchants), _reconciled(staff)]
    return Page("What needs you today", blocks).render(request)


def lapsing(payments: QuerySet[Payment]) -> QuerySet[Payment]:
    return payments.filter(status=Payment.Status.AUTHORIZED, capture_before__lt=timezone.now() + WARN_BEFORE)


def overdue(payouts: QuerySet[Payout]) -> QuerySet[Payout]:
    """Past the day on which the provider expected it. It is a discrepancy only after some days more."""
    today = timezone.now().date()
    waiting = payouts.filter(is_before_start=False, has_failed=False, deposits=None).exclude(outstanding=0)
    return waiting.filter(arrives_on__lt=today) | waiting.filter(
        arrives_on=None, created_at__date__lt=today - timedelta(days=3)
    )


def _needs_me(staff: Staff) -> Tiles:
    queues: list[tuple[str, QuerySet[Any], str, str]] = [
        ("Buyers owed money", Payment.objects.filter(owed_amount__gt=0), "?needs=refund", "bad"),
        ("Open disputes", Dispute.objects.filter(status="open"), "", "bad"),
        ("Approvals waiting", Approval.objects.filter(status="waiting"), "?status__exact=waiting", "busy"),
        ("Open discrepancies", Discrepancy.objects.filter(status="open"), "", "bad"),
        ("Unknown outcomes", Operation.objects.filter(status="unknown"), "?outcome=unknown", "bad"),
        ("Holds about to lapse", lapsing(Payment.objects.all()), "?needs=capture", "busy"),
        ("Overdue payouts", overdue(Payout.objects.all()), "?state=overdue", "busy"),
        ("Open alerts", Alert.objects.filter(resolved_at=None), "?resolved_at__isempty=1", "bad"),
    ]
    return Tiles(
        [
            Tile(
                label, visible_to(staff, rows).values("pk")[:COUNTED_AT_MOST].count(), url_of(rows.model) + query, tone
            )
            for label, rows, query, tone in queues
            if staff.has_perm(f"{rows.model._meta.app_label}.view_{rows.model._meta.model_name}")
        ]
    )


def _my_refunds(staff: Staff) -> list[Notice]:
    mine = Operation.objects.filter(UNDELIVERED, origin=Origin.STAFF, requested_by=staff.get_username())
    mine = visible_to(staff, mine.filter(payment__owed_amount__gt=0)).select_related("payment")
    return [
        Notice(
            link_to(
                refund.payment,
                f"Your refund of {format_money(refund.amount, refund.payment.currency)} on order "
                f"{refund.payment.order_id} {'came back' if refund.reversed else 'failed'}.",
            ),
            "bad",
        )
        for refund in mine.order_by("-id")[:LISTED_AT_MOST]
    ]


def _owed(staff: Staff) -> Table | None:
    undelivered = Prefetch("operations", Operation.objects.filter(UNDELIVERED).order_by("id"), to_attr="undelivered")
    payments: Any = visible_to(staff, Payment.objects.filter(owed_amount__gt=0)).prefetch_related(undelivered)
    rows = [
        (
            link_to(payment),
            payment.customer_email or payment.customer_id,
            _what_happened(payment.undelivered[-1]),
            requester(payment.undelivered[-1]),
            money(payment.owed_amount, payment.currency),
            age(payment.owed_since),
        )
        for payment in payments.order_by("owed_since")[:LISTED_AT_MOST]
    ]
    headers = ["Payment", "Buyer", "The refund", "Asked by", ">Still owed", ">For"]
    return Table("Buyers who are owed money, longest first", headers, rows) if rows else None


def _what_happened(refund: Operation) -> str:
    return (
        "Came back; the provider may try again" if refund.awaits_retry else "Came back" if refund.reversed else "Failed"
    )


def _disputes(staff: Staff) -> Table | None:
    found = visible_to(staff, Dispute.objects.filter(status="open")).select_related("payment", "assignee")
    rows = [
        (link_to(row), standing(row), deadline(row), row.assignee or "", money(row.amount, row.payment.currency))
        for row in found.order_by(*BY_DEADLINE)[:LISTED_AT_MOST]
    ]
    return (
        Table("Disputes, by deadline", ["Dispute", "Status", "Answer by", "Assigned", ">Amount"], rows)
        if rows
        else None
    )


def _discrepancies(staff: Staff) -> Table | None:
    found = visible_to(staff, Discrepancy.objects.filter(status="open")).order_by("risk", "created_at")[:5]
    rows = [
        (badge(row.get_risk_display().lower()), link_to(row), money(row.amount, row.currency), age(row.created_at))
        for row in found
    ]
    return Table("Discrepancies, by risk and age", ["Risk", "What", ">Amount", ">Age"], rows) if rows else None


def _charts(request: HttpRequest, merchants: list[Merchant]) -> list[Block | None]:
    merchant = chosen_merchant(request, merchants)
    chooser, _ = choose(request, merchant=merchant_field(merchants, merchant))
    days = [today_of(merchant) - timedelta(days=ago) for ago in reversed(range(CHART_DAYS))]
    charts = Charts(figures.SERIES, days, figures.daily(merchant, days[0], now=timezone.now()))
    return [chooser if len(merchants) > 1 else None, charts]


def _reconciled(staff: Staff) -> Table:
    accounts = visible_to(staff, ProviderAccount.objects.all()).values_list("name", "setup", "setup__reconciled_at")
    rows = [
        (link(f"/admin/reconciliation/setup/{setup}/change/", name) if setup else name, when(at) or "Not yet")
        for name, setup, at in accounts
    ]
    return Table("Reconciliation", ["Provider account", "Last reconciled"], rows)


def _first_steps(staff: Staff) -> Table:
    def step(model: Any, text: str, detail: str) -> tuple[object, object, str]:
        is_done = visible_to(staff, model.objects.all()).exists()
        may = staff.has_perm(f"{model._meta.app_label}.add_{model._meta.model_name}")
        return (
            badge("succeeded", "Done") if is_done else badge("waiting", "To do"),
            (link(f"{url_of(model)}add/", text) if may and not is_done else text),
            detail,
        )

    steps = [
        step(Merchant, "Add a merchant", "Start with a test one."),
        step(ProviderAccount, "Connect a provider account", "“Check the set-up” on its page proves the keys."),
        step(ApiKey, "Issue an API key", "Your storefront sends it with each request."),
        (badge("waiting", "To do"), link("/api/docs", "Take a payment"), "POST /api/v1/payments, from the API's page."),
    ]
    return Table("Four steps to a first payment", ["", "Step", ""], steps)
