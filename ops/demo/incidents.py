"""What goes wrong, and what staff do about it.

Whatever is left open began in the last three weeks, so that the time before them can be closed.
"""

from collections.abc import Iterator
from datetime import timedelta

from access import approvals
from access.models import Approval
from ops.demo.merchants import DemoMerchant, acting, staff
from ops.demo.sandbox import CHALLENGED_CARD
from ops.demo.scheduler import Calendar, Script, later
from payments.commands.modifications import request_capture, request_refund
from reconciliation.discrepancies import repairs
from reconciliation.models import DiscrepancyKind

FEWEST_DAYS = 28


def incidents(books: DemoMerchant, outfitters: DemoMerchant, calendar: Calendar) -> Iterator[Script]:
    # Far enough back to lie in the closable time, if the history is that long.
    long_ago = min(calendar.days - 1, 48)
    yield _dispute(books, calendar, long_ago, "won")
    yield _dispute(outfitters, calendar, long_ago - 2, "lost")
    yield _dispute(books, calendar, 14, None)
    yield _dispute(outfitters, calendar, 7, None, inquiry=True)
    yield _failed_refund(outfitters, calendar)
    yield _dashboard_refund(books, calendar)
    yield _abandoned_challenge(outfitters, calendar)
    yield _lapsing_hold(books, calendar)
    yield _unknown_capture(books, calendar)
    yield _approved_repair(books, calendar)
    yield _dismissed_deposit(outfitters, calendar)
    yield _waiting_repair(outfitters, calendar)
    yield _wrong_amount(books, calendar)
    yield _payout_trouble(outfitters, calendar, 17, "short_payout", amount=1_500)
    yield _payout_trouble(books, calendar, 10, "lost_payout")
    yield _misreported(outfitters, calendar, 9, "missing")
    yield _misreported(books, calendar, 2, "duplicate")


def _dispute(
    demo_merchant: DemoMerchant, calendar: Calendar, day: int, outcome: str | None, **details: object
) -> Script:
    yield calendar.ago(day, 15.2)
    payment = demo_merchant.sell()
    yield later(days=5, hours=2)
    demo_merchant.hear_of("dispute", payment, "The provider wrote about a dispute", **details)
    if outcome:
        yield later(days=11, hours=-3)
        demo_merchant.hear_of(
            "close_dispute", payment, "The provider wrote that the dispute is decided", status=outcome
        )


def _failed_refund(demo_merchant: DemoMerchant, calendar: Calendar) -> Script:
    yield calendar.ago(13, 16.4)
    payment = demo_merchant.sell()
    yield later(days=4, hours=1)
    request_refund(payment.pk, amount=None, actor=acting("support"), reason="Wrong size")
    yield later(days=5, hours=2)
    demo_merchant.hear_of("fail_refund", payment, "The buyer says that the refund has not arrived")


def _dashboard_refund(demo_merchant: DemoMerchant, calendar: Calendar) -> Script:
    yield calendar.ago(12, 9.7)
    payment = demo_merchant.sell()
    yield later(days=2, hours=3)
    demo_merchant.hear_of(
        "refund", payment, "Refunded in the provider's dashboard", amount=demo_merchant.part_of(payment)
    )


def _abandoned_challenge(demo_merchant: DemoMerchant, calendar: Calendar) -> Script:
    yield calendar.ago(4, 19.3)
    demo_merchant.sell(card=CHALLENGED_CARD)
    yield later(hours=1)


def _lapsing_hold(demo_merchant: DemoMerchant, calendar: Calendar) -> Script:
    yield calendar.now - timedelta(days=6, hours=4)
    demo_merchant.sell(captures_itself=False)


def _unknown_capture(demo_merchant: DemoMerchant, calendar: Calendar) -> Script:
    yield calendar.ago(2, 13.6)
    payment = demo_merchant.sell(captures_itself=False)
    yield calendar.ago(1, 14.1)
    demo_merchant.sandbox.leave_next_capture_unknown()
    request_capture(payment.pk, amount=None, actor=demo_merchant.storefront)
    for seconds in (5, 60, 600):
        yield later(seconds=seconds)


def _approved_repair(demo_merchant: DemoMerchant, calendar: Calendar) -> Script:
    yield calendar.ago(23, 11.5)
    demo_merchant.sandbox.plant(
        "external_charge", amount=78_000, currency=demo_merchant.home_currency, text="Book fair stand"
    )
    yield calendar.ago(22, 10.3)
    approval = _ask_to_book_elsewhere(
        demo_merchant, "Taken on the card reader at the book fair, which has its own books."
    )
    yield calendar.ago(22, 14.8)
    approvals.approve(approval.pk, staff=staff("approver"), reason="It agrees with the card reader's receipt.")


def _waiting_repair(demo_merchant: DemoMerchant, calendar: Calendar) -> Script:
    yield calendar.ago(8, 17.5)
    demo_merchant.sandbox.plant(
        "external_charge", amount=124_000, currency=demo_merchant.home_currency, text="Invoice 2041"
    )
    yield calendar.ago(1, 15.4)
    _ask_to_book_elsewhere(demo_merchant, "A wholesale invoice, paid through a link from the invoicing system.")


def _ask_to_book_elsewhere(demo_merchant: DemoMerchant, reason: str) -> Approval:
    found = demo_merchant.discrepancy(DiscrepancyKind.EXTERNAL_ONLY)
    approval = repairs.request_repair(found, "other_system", staff=staff("finance"), reason=reason)
    assert isinstance(approval, Approval), "The amount is over the merchant's threshold."
    return approval


def _dismissed_deposit(demo_merchant: DemoMerchant, calendar: Calendar) -> Script:
    yield calendar.ago(11, 13)
    demo_merchant.sandbox.plant("stray_deposit", amount=37, currency=demo_merchant.home_currency)
    yield calendar.ago(8, 15.6)
    found = demo_merchant.discrepancy(DiscrepancyKind.STRAY_DEPOSIT)
    repairs.request_dismissal(found, staff=staff("finance"), reason="The provider's test of our bank details.")


def _wrong_amount(demo_merchant: DemoMerchant, calendar: Calendar) -> Script:
    yield calendar.ago(11, 10.9)
    demo_merchant.sandbox.plant("wrong_amount", payment_id=demo_merchant.sell().pk, amount=-450)
    yield calendar.ago(7, 9.2)
    found, finance = demo_merchant.discrepancy(DiscrepancyKind.WRONG_AMOUNT), acting("finance")
    repairs.assign(found, finance.staff, actor=finance)
    repairs.add_note(found, "The difference equals the postage. Asked the provider for the receipt.", actor=finance)


def _payout_trouble(demo_merchant: DemoMerchant, calendar: Calendar, day: int, kind: str, **details: object) -> Script:
    """The sale makes sure that there is a payout to strike."""
    yield calendar.ago(day + 3, 14.5)
    demo_merchant.sell()
    yield calendar.ago(day, 1)
    demo_merchant.sandbox.plant(kind, currency=demo_merchant.home_currency, **details)


def _misreported(demo_merchant: DemoMerchant, calendar: Calendar, day: int, kind: str) -> Script:
    yield calendar.ago(day, 18.2)
    demo_merchant.sandbox.plant(kind, payment_id=demo_merchant.sell().pk)
