"""The pages that are not about one model. They come before the admin's own, whose index they replace."""

from django.contrib import admin
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import path

from backoffice.forms.months import AccountCodesForm, CloseMonthForm, ExportSettingsForm, ReviseForm
from backoffice.views import figure_rows, home, month_end, reports

protect = admin.site.admin_view


def absent(request: HttpRequest, **_: str) -> HttpResponse:
    """Covers the stock views that look records up by rules of their own. No screen uses them."""
    raise Http404


urlpatterns = [
    path("search/", protect(absent)),
    path("autocomplete/", protect(absent)),
    path("r/<path:content_type_id>/<path:object_id>/", protect(absent)),
    path("", protect(home.home)),
    path("month/", protect(month_end.month_end)),
    path("month/close/", protect(month_end.month_action), {"form_class": CloseMonthForm}),
    path("month/codes/", protect(month_end.month_action), {"form_class": AccountCodesForm}),
    path("month/settings/", protect(month_end.month_action), {"form_class": ExportSettingsForm}),
    path("month/revise/", protect(month_end.month_action), {"form_class": ReviseForm}),
    path("reports/", protect(reports.reports)),
    path("reports/rows/", protect(figure_rows.rows)),
    path("preferences/", protect(home.preferences)),
]
