from django.contrib import admin
from django.urls import include, path, re_path
from django.views.generic import RedirectView
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView
from rest_framework.negotiation import DefaultContentNegotiation

import core.routes  # noqa: F401  # Registers the `id` converter.
from access.api.problems import no_such_route
from accounting.api import views as books
from backoffice.views import refusals
from ops import error_pages, health
from ops.metrics.view import metrics
from payments.api import customers, saved_methods, views, writes
from payments.checkout import link_page
from payments.checkout import views as checkout
from webhooks import intake

api = [
    path("payments", views.PaymentsView.as_view()),
    path("payments/<id:id>", views.PaymentView.as_view()),
    path("payments/<id:id>/capture", writes.CaptureView.as_view()),
    path("payments/<id:id>/cancel", writes.CancelView.as_view()),
    path("payments/<id:id>/refunds", writes.RefundsView.as_view()),
    path("operations/<id:id>", views.OperationView.as_view()),
    path("refunds", views.RefundsView.as_view()),
    path("refunds/<id:id>", views.RefundView.as_view()),
    path("disputes", views.DisputesView.as_view()),
    path("disputes/<id:id>", views.DisputeView.as_view()),
    path("saved_methods", saved_methods.SavedMethodsView.as_view()),
    path("saved_methods/<id:id>", saved_methods.SavedMethodView.as_view()),
    path("saved_methods/<id:id>/remove", saved_methods.RemovalView.as_view()),
    path("events", views.EventsView.as_view()),
    path("balances", views.BalancesView.as_view()),
    path("payouts", books.PayoutsView.as_view()),
    path("payouts/<id:id>", books.PayoutView.as_view()),
    path("journals", books.JournalsView.as_view()),
    path("journals/<id:id>", books.JournalView.as_view()),
    path("discrepancies", books.DiscrepanciesView.as_view()),
    path("discrepancies/<id:id>", books.DiscrepancyView.as_view()),
    path("reports/summary", books.SummaryView.as_view()),
    path("customer_tokens", customers.CustomerTokensView.as_view()),
    path("provider/webhooks/<id:account_id>", intake.receive),
    re_path("", no_such_route),
]

urlpatterns = [
    path("api/v1/", include(api)),
    path("api/schema", SpectacularAPIView.as_view(content_negotiation_class=DefaultContentNegotiation), name="schema"),
    path("api/docs", SpectacularSwaggerSplitView.as_view(url_name="schema")),
    path("checkout/<id:token>", checkout.start),
    path("checkout/<id:token>/return", checkout.come_back),
    path("checkout/<id:token>/status", checkout.status),
    path("checkout/<id:token>/confirm", checkout.confirm),
    path("checkout/<id:token>/link", link_page.show),
    path("healthz", health.alive),
    path("readyz", health.ready),
    path("metrics", metrics),
    path("admin/", include("backoffice.login.urls")),
    path("admin/", include("backoffice.urls")),
    path("admin/", admin.site.urls),
    path("", RedirectView.as_view(url="/admin/")),
]

handler403, handler404 = refusals.forbidden, refusals.not_found
handler500 = error_pages.server_error
