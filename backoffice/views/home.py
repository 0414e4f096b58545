"""What needs me today."""

from datetime import timedelta
from typing import Any

from django.db.models import Prefetch, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase

from access import approvals
from access.models import Staff
from access.ownership import visible_to
from accounting.reports import daily
from accounting.reports.selection import Selection
from backoffice import set_up
from backoffice.disputes import BY_DEADLINE
from backoffice.forms.preferences import PreferencesForm
from backoffice.operations import UNDELIVERED
from backoffice.queues import DISCREPANCIES, DISPUTES, OWED, needs
from backoffice.ui.actions import ActionView
from backoffice.ui.choosers import MerchantChooser, chosen_merchant, merchants_of, today_of
from backoffice.ui.ownership import staff_of
from backoffice.ui.rendering import render_page
from backoffice.views.charts import charts
from ops.unattended_work import unattended_lanes
from payments.models import Dispute, Operation, Origin, Payment
from providers.models import ProviderAccount
from reconciliation.models import Discrepancy

CHART_DAYS = 30
LISTED_AT_MOST = 8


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
    if not merchants:
        return render_page(request, "backoffice/welcome.html", "Welcome to Tillbook", **notices)
    tiles = needs(staff)
    context: dict[str, Any] = {**notices, "tiles": tiles, "reconciled": accounts}
    context["guides"] = set_up.guides(merchants) if staff.has_perm("providers.view_provideraccount") else []
    context["refused"] = approvals.unseen_refusals(staff).order_by("-decided_at")[:LISTED_AT_MOST]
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
            "charts": charts(
                daily.SERIES,
                days,
                daily.series(Selection(merchant, days[0], days[-1])),
                caption=f"last {CHART_DAYS} days",
            ),
        }
    return render_page(request, "backoffice/home.html", "What needs you today", **context)


def preferences(request: HttpRequest) -> HttpResponseBase:
    staff = Staff.objects.get(pk=staff_of(request).pk)
    return ActionView.as_view(form_class=PreferencesForm, subject=staff, back_url="/admin/", back_label="Home")(request)
