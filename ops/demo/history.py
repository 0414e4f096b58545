"""Set up the demo and, on its first start, live through its sample history."""

from datetime import timedelta
from typing import Any

from django.test import override_settings
from django.utils import timezone

from accounting import totals
from ledger import sealing
from ops.demo import clock, fixtures, past_webhooks, scheduler
from ops.demo.catalogue import BOOKSHOP, OUTFITTERS, POTTERY
from ops.demo.followed_shop import FollowedShop
from ops.demo.incidents import FEWEST_DAYS, incidents
from ops.demo.merchants import DemoMerchant
from ops.demo.routine import routine
from ops.demo.sandbox import CHALLENGED_CARD, control
from ops.demo.scheduler import Calendar
from payments.follow_up import expiring_authorizations

DAYS = 60
# The played past stops this long before the present, so that no step of it runs into the future.
MARGIN = timedelta(minutes=2)


def prepare_demo(sandbox_url: str, *, empty: bool, days: int = DAYS) -> dict[str, Any]:
    """Only the start that makes the merchants gives them a history, so one that was cut short is never added to."""
    clock.leave_the_past(sandbox_url)
    if not empty and not fixtures.exists():
        with override_settings(OUTBOX_WAKEUPS=False):  # No worker runs yet, and wake-ups would pile up in Redis.
            _make_history(sandbox_url, Calendar(timezone.now(), max(days, FEWEST_DAYS)))
    credentials = fixtures.create_fixtures(sandbox_url)
    fixtures.connect_webhooks()
    return credentials


def _make_history(sandbox_url: str, calendar: Calendar) -> None:
    with clock.turned_back(sandbox_url, calendar.start) as move_on, past_webhooks.serving() as past_url:
        fixtures.create_fixtures(sandbox_url)
        books, outfitters = DemoMerchant(BOOKSHOP), DemoMerchant(OUTFITTERS)
        outfitters.sandbox.send_webhooks(to=past_url)
        scripts = [*routine(books, calendar), *routine(outfitters, calendar), *incidents(books, outfitters, calendar)]
        pottery = FollowedShop(POTTERY, calendar)
        scheduler.play([*scripts, *pottery.trading()], move_on, until=calendar.now - MARGIN)
    # Not sooner: the web process keeps real time, and would date every webhook of the past today.
    fixtures.connect_webhooks()
    for demo_merchant in (books, outfitters):
        _today(demo_merchant)
    pottery.load_history()
    books.sell(card=CHALLENGED_CARD)
    control(sandbox_url, "tick")
    expiring_authorizations.watch_expiring(now=timezone.now())
    scheduler.run_jobs()
    sealing.seal_journals()
    totals.add_up(now=timezone.now())


def _today(demo_merchant: DemoMerchant) -> None:
    demo_merchant.sandbox.pay_out()
    scheduler.run_jobs()
    demo_merchant.import_statement()
    demo_merchant.reconcile()
    for currency in demo_merchant.profile.currencies:
        demo_merchant.sell(currency=currency)
