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
from backoffice.disputes import BY_DEADLINE
from backoffice.operations import UNDELIVERED
from backoffice.ui.cells import url_of
from backoffice.ui.choosers import MerchantChooser, chosen_merchant, merchants_of, today_of
from backoffice.ui.ownership import staff_of
from backoffice.ui.rendering import render_page
from backoffice.views.charts import charts
from core.models import Alert
from ops.unattended_work import unattended_lanes
from payments.follow_up.expiring_authorizations import WARN_BEFORE
from payments.models import Dispute, Operation, Origin, Payment
from providers.models import ProviderAccount
from reconciliation.models import Discrepancy, Payout

CHART_DAYS = 30
COUNTED_AT_MOST = 1_000
LISTED_AT_MOST = 8
OWED, DISPUTES, DISCREPANCIES = "Buyers owed money", "Open disputes", "Open discrepancies"


@dataclass(frozen=True)
class Tile:
    label: str
    count: int
    url: str
    tone: str


def home(request: HttpRequest) -> HttpResponse:
    staff, merchants = staff_of(request), merchants_of(request)
    if not staff.has_perm("payments.view_payment"):
        text = "You have no role yet. Ask an administrator for one."
        return render_page(request, "backoffice/message.html", "Home", text=text)

    def own(model: Any, *conditions: Q, **values: Any) -> QuerySet[Any]:
        return visible_to(staff, model.objects.filter(*conditions, **values))

    accounts = own(ProviderAccount).select_related("setup", "merchant")
    paused = [account.name for account in accounts if account.sending_paused]
    lanes = unattended_lanes()
    notices = {"paused": paused, "unattended": sorted(lanes), "unattended_since": min(lanes.values(), default=None)}
    if not own(Payment).exists():
        done = {model._meta.model_name: own(model).exists() for model in (Merchant, ProviderAccount, ApiKey)}
        return render_page(request, "backoffice/welcome.html", "Welcome to Tillbook", done=done, **notices)
    tiles = _needs_me(staff)
    context: dict[str, Any] = {**notices, "tiles": tiles, "reconciled": accounts}
    waiting = {tile.label for tile in tiles if tile.count}
    if OWED in waiting:
        mine = own(Operation, UNDELIVERED, origin=Origin.STAFF, requested_by=staff.username, payment__owed_amount__gt=0)
        refunds = Prefetch("operations", Operation.objects.filter(UNDELIVERED).order_by("-id"), to_attr="undelivered")
        owed = own(Payment, owed_amount__gt=0).prefetch_related(refunds)
        context["my_refunds"] = mine.select_related("payment").order_by("-id")[:LISTED_AT_MOST]
        context["owed"] = owed.order_by("owed_since")[:LISTED_AT_MOST]
    if DISPUTES in waiting:
        disputes = own(Dispute, status="open").select_related("payment", "assignee")
        context["disputes"] = disputes.order_by(*BY_DEADLINE)[:LISTED_AT_MOST]
    if DISCREPANCIES in waiting:
        context["discrepancies"] = own(Discrepancy, status="open").order_by("risk", "created_at")[:5]
    if staff.has_perm("reconciliation.view_discrepancy"):
        merchant = chosen_merchant(request, merchants)
        days = [today_of(merchant) - timedelta(days=ago) for ago in reversed(range(CHART_DAYS))]
        context |= {
            "chooser": MerchantChooser(request, merchants, merchant) if len(merchants) > 1 else None,
            "days": days,
            "charts": charts(figures.SERIES, days, figures.daily(merchant, days[0], now=timezone.now())),
        }
    return render_page(request, "backoffice/home.html", "What needs you today", **context)


def lapsing(payments: QuerySet[Payment]) -> QuerySet[Payment]:
    return payments.filter(status=Payment.Status.AUTHORIZED, capture_before__lt=timezone.now() + WARN_BEFORE)


def overdue(payouts: QuerySet[Payout]) -> QuerySet[Payout]:
    """Past the day on which the provider expected it. It is a discrepancy only after some days more."""
    today = timezone.now().date()
    waiting = payouts.filter(is_before_start=False, has_failed=False, deposits=None).exclude(outstanding=0)
    return waiting.filter(arrives_on__lt=today) | waiting.filter(
        arrives_on=None, created_at__date__lt=today - timedelta(days=3)
    )


def _needs_me(staff: Staff) -> list[Tile]:
    queues: list[tuple[str, QuerySet[Any], str, str]] = [
        (OWED, Payment.objects.filter(owed_amount__gt=0), "?needs=refund", "bad"),
        (DISPUTES, Dispute.objects.filter(status="open"), "", "bad"),
        ("Approvals waiting", Approval.objects.filter(status="waiting"), "?status__exact=waiting", "busy"),
        (DISCREPANCIES, Discrepancy.objects.filter(status="open"), "", "bad"),
        ("Unknown outcomes", Operation.objects.filter(status="unknown"), "?outcome=unknown", "bad"),
        ("Holds about to lapse", lapsing(Payment.objects.all()), "?needs=capture", "busy"),
        ("Overdue payouts", overdue(Payout.objects.all()), "?state=overdue", "busy"),
        ("Open alerts", Alert.objects.filter(resolved_at=None), "?resolved_at__isempty=1", "bad"),
    ]
    return [
        Tile(label, visible_to(staff, rows).values("pk")[:COUNTED_AT_MOST].count(), url_of(rows.model) + query, tone)
        for label, rows, query, tone in queues
        if staff.has_perm(f"{rows.model._meta.app_label}.view_{rows.model._meta.model_name}")
    ]
