"""A merchant's ordinary days: orders, payouts and the bookkeeping that follows them."""

from collections.abc import Iterator
from datetime import datetime
from itertools import cycle

from ops.demo.merchants import DemoMerchant, acting
from ops.demo.sandbox import DECLINED_CARDS
from ops.demo.scheduler import Calendar, Script, later
from payments.commands.modifications import request_cancel, request_capture, request_refund

# Orders a day, from Monday to Sunday, before growth.
WEEK = (1.1, 0.9, 0.9, 1.0, 1.3, 1.8, 1.5)
GROWTH = (0.6, 1.3)
# In days ago. The incidents are timed to fall between these.
PAYOUT_DAYS = (52, 45, 38, 31, 24, 17, 10, 5)
BOOKKEEPING_DAYS = (43, 36, 29, 22, 15, 8, 3)
PAYOUT_HOUR, BOOKKEEPING_HOUR = 5, 8
RETURN_REASONS = ("Returned unused", "Arrived damaged", "Wrong item sent")


def routine(demo_merchant: DemoMerchant, calendar: Calendar) -> Iterator[Script]:
    yield _payouts(demo_merchant, calendar)
    yield _bookkeeping(demo_merchant, calendar)
    # Dealt from a deck and not drawn, so that even a short history has each of them.
    fates = [_paid] * 7 + [_paid_another_way] * 4 + [_shipped, _declined] * 2
    fates += [_shipped_in_part, _canceled, _returned, _returned_in_part]
    currencies = [currency for currency, share in demo_merchant.profile.currencies.items() for _ in range(share)]
    demo_merchant.random.shuffle(fates)
    demo_merchant.random.shuffle(currencies)
    for moment, fate, currency in zip(_order_times(demo_merchant, calendar), cycle(fates), cycle(currencies)):
        yield _from(moment, fate(demo_merchant, currency))


def _order_times(demo_merchant: DemoMerchant, calendar: Calendar) -> Iterator[datetime]:
    due = 1.0
    for day in range(calendar.days, -1, -1):
        growth = GROWTH[1] - (GROWTH[1] - GROWTH[0]) * day / calendar.days
        orders, due = divmod(due + WEEK[calendar.ago(day, 0).weekday()] * growth, 1)
        for _ in range(int(orders)):
            yield calendar.ago(day, demo_merchant.random.uniform(*demo_merchant.profile.opening_hours_utc))


def _from(moment: datetime, script: Script) -> Script:
    yield moment
    yield from script


def _payouts(demo_merchant: DemoMerchant, calendar: Calendar) -> Script:
    for day in PAYOUT_DAYS:
        if day < calendar.days:
            yield calendar.ago(day, PAYOUT_HOUR)
            demo_merchant.sandbox.pay_out()


def _bookkeeping(demo_merchant: DemoMerchant, calendar: Calendar) -> Script:
    for day in BOOKKEEPING_DAYS:
        if day < calendar.days:
            yield calendar.ago(day, BOOKKEEPING_HOUR)
            demo_merchant.import_statement()
            demo_merchant.reconcile()


def _paid(demo_merchant: DemoMerchant, currency: str) -> Script:
    demo_merchant.sell(currency=currency)
    yield from ()


def _paid_another_way(demo_merchant: DemoMerchant, currency: str) -> Script:
    methods = ["apple_pay", "google_pay", *["ideal", "ideal", "ideal", "bancontact"] * (currency == "EUR")]
    demo_merchant.sell(currency=currency, method=demo_merchant.random.choice(methods))
    yield from ()


def _declined(demo_merchant: DemoMerchant, currency: str) -> Script:
    demo_merchant.sell(currency=currency, card=demo_merchant.random.choice(DECLINED_CARDS))
    yield from ()


def _shipped(demo_merchant: DemoMerchant, currency: str) -> Script:
    payment = demo_merchant.sell(currency=currency, captures_itself=False)
    yield later(hours=demo_merchant.random.uniform(14, 40))
    request_capture(payment.pk, amount=None, actor=demo_merchant.storefront)


def _shipped_in_part(demo_merchant: DemoMerchant, currency: str) -> Script:
    payment = demo_merchant.sell(currency=currency, captures_itself=False)
    yield later(hours=demo_merchant.random.uniform(14, 40))
    request_capture(
        payment.pk, amount=demo_merchant.part_of(payment), actor=demo_merchant.storefront, reason="Partly sold out"
    )


def _canceled(demo_merchant: DemoMerchant, currency: str) -> Script:
    payment = demo_merchant.sell(currency=currency, captures_itself=False)
    yield later(hours=demo_merchant.random.uniform(1, 6))
    request_cancel(payment.pk, actor=demo_merchant.storefront, reason="The buyer withdrew the order")


def _returned(demo_merchant: DemoMerchant, currency: str) -> Script:
    payment = demo_merchant.sell(currency=currency)
    yield later(days=demo_merchant.random.uniform(2, 5))
    request_refund(
        payment.pk, amount=None, actor=demo_merchant.storefront, reason=demo_merchant.random.choice(RETURN_REASONS)
    )


def _returned_in_part(demo_merchant: DemoMerchant, currency: str) -> Script:
    payment = demo_merchant.sell(currency=currency)
    yield later(days=demo_merchant.random.uniform(1, 4))
    reason = demo_merchant.random.choice(RETURN_REASONS)
    request_refund(payment.pk, amount=demo_merchant.part_of(payment), actor=acting("support"), reason=reason)
