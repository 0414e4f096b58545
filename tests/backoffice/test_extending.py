"""What the manuals of Django and Unfold say works on a Tillbook admin, and is scoped without asking."""

from types import ModuleType

import pytest
from django.contrib import admin, messages
from django.shortcuts import redirect
from django.urls import path
from unfold.admin import TabularInline
from unfold.contrib.filters.admin import FieldTextFilter, RangeNumericFilter
from unfold.decorators import action

from backoffice.admin.payments import PaymentAdmin
from config import urls
from payments.models import Operation, Payment
from tests.backoffice.staff_client import StaffClient, on

LIST = "payments/payment/"


class OperationInline(TabularInline):
    model, fields, verbose_name_plural = Operation, ["kind", "attempt_count"], "Inline operations"


class ExtendedAdmin(PaymentAdmin):
    list_display = [*PaymentAdmin.list_display, "description", "shouted"]
    list_filter = [
        *PaymentAdmin.list_filter,
        "currency",
        ("amount", RangeNumericFilter),
        ("description", FieldTextFilter),
    ]
    list_filter_submit = True
    date_hierarchy = "created_at"
    fieldsets = [*PaymentAdmin.fieldsets, ("More", {"fields": ["version", "shouted"]})]
    readonly_fields = ["shouted"]
    inlines = [OperationInline]
    actions = ["count"]
    actions_detail = [*PaymentAdmin.actions_detail, {"title": "More", "items": ["greet"]}]
    actions_row, actions_list = ["peek"], ["overview"]

    @admin.display(description="Loud order")
    def shouted(self, payment):
        return payment.order_id.upper()

    @admin.action(description="Count them")
    def count(self, request, queryset):
        self.message_user(request, f"There are {queryset.count()}.")

    @action(description="Greet the buyer", url_path="greet")
    def greet(self, request, object_id):
        messages.info(request, f"Hello, {Payment.objects.get(pk=object_id).order_id}.")
        return redirect("admin:index")

    @action(description="Peek at it")
    def peek(self, request, object_id):
        return redirect("admin:payments_payment_change", object_id)

    @action(description="Go to the overview")
    def overview(self, request):
        return redirect("admin:index")


@pytest.fixture(autouse=True)
def extended(monkeypatch, settings):
    monkeypatch.setitem(admin.site._registry, Payment, ExtendedAdmin(Payment, admin.site))
    routes = ModuleType("routes")
    routes.urlpatterns = [
        path("admin/", admin.site.urls) if getattr(route, "app_name", "") == "admin" else route
        for route in urls.urlpatterns
    ]
    settings.ROOT_URLCONF = routes


def test_columns_filters_and_list_actions(shop, finance):
    euros = shop.create(order_id="in-euros", description="A teapot")
    shop.create(order_id="in-dollars", currency="USD")

    listed = finance.read(LIST, currency="EUR")

    assert ExtendedAdmin(Payment, admin.site).check() == []
    assert [text for text in ("IN-EUROS", "A teapot", "Peek at it", "Go to the overview") if text not in listed] == []
    assert "in-dollars" not in listed
    assert [(row["Description"], row["Loud order"]) for row in finance.csv(LIST, currency="EUR")] == [
        ("A teapot", "IN-EUROS")
    ]
    assert "There are 1." in finance.send(LIST, {"action": "count", "_selected_action": euros["id"]})


def test_unfolds_filters_and_a_date_hierarchy_take_their_own_parameters_and_no_others(shop, finance):
    shop.create(order_id="the-teapot", amount=5000, description="A teapot")
    shop.create(order_id="the-spoon", amount=100)

    def orders(**query):
        listed = finance.read(LIST, **query)
        return [order for order in ("the-teapot", "the-spoon") if order in listed]

    assert orders(amount_from="1000", amount_to="") == ["the-teapot"]
    assert orders(description__icontains="TEA") == ["the-teapot"]
    assert orders(created_at__year="2001") == []
    for query in ("description__regex=A", "customer_email__icontains=a", "pk__gte=p", "merchant__name__gte=a"):
        assert finance.client.get(f"/admin/{LIST}?{query}").status_code == 400, query


def test_fieldsets_inlines_and_detail_actions(shop, open_shop, support):
    payment = shop.create(order_id="a-1")
    stranger = StaffClient("stranger", "support", only=open_shop().merchant)

    page = support.read(on(payment))

    assert [text for text in ("Loud order A-1", "Inline operations", "Greet the buyer") if text not in page] == []
    assert "Hello, a-1." in support.read(on(payment, "greet"))
    assert [stranger.client.get(f"/admin/{on(payment, name)}").status_code for name in ("greet", "peek")] == [404, 404]
