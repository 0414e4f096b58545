"""A refund that does not reach the buyer leaves a sum that is owed, until it is refunded again or settled."""

import pytest

from access.audit import SYSTEM
from core.errors import Refusal
from core.models import Alert
from payments.calls import lookups
from payments.commands.staff_refunds import request_staff_refund
from payments.follow_up import owed_refunds
from payments.models import Payment
from tests.scenarios.outcomes import open_alerts
from tests.support.provider import only_with


def owed_on(payment):
    return Payment.objects.get(pk=payment["id"]).owed_amount


def settle(payment, amount, method="paid"):
    owed_refunds.settle(payment["id"], amount=amount, method=method, actor=SYSTEM, reason="By bank transfer.")


@pytest.fixture
def refund(shop, workers):
    def ask(payment, amount):
        operation = shop.refund(payment, amount=amount)
        workers.drain()
        return operation

    return ask


@pytest.fixture
def returned(provider, workers, finance):
    """The newest refund comes back, and nobody waits for the provider to send it again."""

    def come_back(payment, operation):
        workers.clock.advance(seconds=5)
        provider.in_dashboard("fail_refund", payment)
        workers.drain()
        if provider.capabilities.retries_reversals:
            finance.unreserve(operation)

    return come_back


def test_refused_twice_is_owed_once_until_it_goes_through(shop, provider, refund):
    payment = shop.captured_payment()
    provider.fail_next("refund", "bad_request", times=2)

    for _ in range(2):
        refund(payment, 3_000)
        assert (owed_on(payment), open_alerts()) == (3_000, [owed_refunds.OWED])
    refund(payment, 3_000)

    assert (owed_on(payment), open_alerts()) == (0, [])
    assert shop.heard(payment).count("refund.failed") == 2


def test_pending_refund_that_fails_is_owed_and_its_requester_is_told(shop, provider, workers, finance, mailoutbox):
    payment = shop.captured_payment(token=provider.SLOW_REFUNDS, order_id="A-9")
    finance.asker.email = "asker@shop.test"
    finance.asker.save()
    request_staff_refund(payment["id"], amount=2_500, version=payment["version"], staff=finance.asker, reason="Late.")
    workers.run_jobs()

    provider.in_dashboard("fail_refund", payment)
    workers.drain()

    [mail] = mailoutbox
    assert (owed_on(payment), mail.to) == (2_500, ["asker@shop.test"])
    assert "Your refund of 25.00 EUR on order A-9 did not reach the buyer" in mail.subject


def test_two_that_come_back_add_up_and_each_new_refund_takes_off_its_amount(shop, refund, returned):
    payment = shop.captured_payment(order_id="A-9")
    refunds = [refund(payment, amount) for amount in (3_000, 2_000)]

    for operation in reversed(refunds):
        returned(payment, operation)

    alert = Alert.objects.get(resolved_at=None)
    assert (owed_on(payment), alert.title) == (5_000, "The buyer of order A-9 is owed 50.00 EUR")
    refund(payment, 3_000)
    assert (owed_on(payment), Alert.objects.get(resolved_at=None).title[-9:]) == (2_000, "20.00 EUR")
    refund(payment, 4_000)
    assert (owed_on(payment), open_alerts()) == (0, [])


def test_refund_asked_for_before_the_loss_does_not_make_it_good(shop, provider, workers, refund):
    payment = shop.captured_payment()
    refund(payment, 3_000)
    refund(payment, 3_000)

    provider.in_dashboard("fail_refund", payment, refund=provider.refund_references(payment)[0])
    workers.drain()

    assert owed_on(payment) == 3_000


def test_it_stays_owed_and_cannot_be_settled_while_the_new_refund_is_under_way(shop, provider, workers, refund):
    payment = shop.captured_payment(token=provider.SLOW_REFUNDS)
    provider.fail_next("refund", "bad_request")
    refund(payment, 3_000)

    refund(payment, 3_000)

    assert owed_on(payment) == 3_000
    with pytest.raises(Refusal, match="being refunded again"):
        settle(payment, 3_000)
    workers.wait(seconds=10, steps=2)
    assert owed_on(payment) == 0


def test_person_settles_it_in_parts_and_never_for_more(shop, refund, returned):
    payment = shop.captured_payment()
    returned(payment, refund(payment, 3_000))

    settle(payment, 1_000)
    with pytest.raises(Refusal, match=r"Only 20\.00 EUR"):
        settle(payment, 2_001)
    with pytest.raises(Refusal, match=r"can settle only 0\.00 EUR"):
        settle(payment, 2_000, "chargeback")
    settle(payment, 2_000, "not_owed")

    assert (owed_on(payment), open_alerts()) == (0, [])


@only_with(retries_reversals=True)
def test_it_is_owed_while_the_provider_may_retry_and_after_we_stop_waiting(shop, provider, workers, finance, refund):
    payment = shop.captured_payment()
    operation = refund(payment, 3_000)
    provider.in_dashboard("fail_refund", payment)
    workers.drain()
    with pytest.raises(Refusal, match="paid twice"):
        settle(payment, 3_000)

    finance.unreserve(operation)
    assert (owed_on(payment), open_alerts()) == (3_000, [owed_refunds.OWED])

    provider.in_dashboard("retry_refund", payment)
    workers.drain()
    assert (owed_on(payment), open_alerts()) == (0, [])


@only_with(retries_reversals=True)
@pytest.mark.parametrize("how", ["refund", "settle"])
def test_providers_retry_of_what_was_made_good_is_not_silent(shop, provider, workers, refund, returned, how):
    payment = shop.captured_payment()
    returned(payment, refund(payment, 3_000))
    {"refund": refund, "settle": settle}[how](payment, 3_000)

    provider.in_dashboard("retry_refund", payment)
    workers.drain()

    assert Alert.objects.get(resolved_at=None).title.endswith("got 30.00 EUR twice")


def test_chargeback_settles_only_its_amount_and_only_while_the_buyer_has_it(shop, provider, workers, refund, returned):
    payment = shop.captured_payment()
    returned(payment, refund(payment, 3_000))
    provider.in_dashboard("dispute", payment, amount=2_000)
    workers.wait(seconds=60)

    with pytest.raises(Refusal, match=r"can settle only 20\.00 EUR"):
        settle(payment, 3_000, "chargeback")
    settle(payment, 2_000, "chargeback")
    settle(payment, 1_000)
    assert owed_on(payment) == 0
    provider.in_dashboard("close_dispute", payment, status="won")
    workers.drain()

    assert (owed_on(payment), open_alerts()) == (2_000, [owed_refunds.OWED])


@only_with(lookup=True)
def test_dashboard_refund_from_before_the_loss_does_not_make_it_good_by_being_heard_late(
    shop, provider, workers, refund
):
    payment = shop.captured_payment()
    provider.lose_webhooks()
    provider.in_dashboard("refund", payment, amount=3_000)
    provider.recover()
    workers.clock.advance(hours=1)
    provider.fail_next("refund", "bad_request")
    refund(payment, 3_000)

    lookups.try_fetch_payment(payment["id"])

    assert (owed_on(payment), shop.read(payment)["refunded_amount"]) == (3_000, 3_000)


@only_with(lookup=True)
@pytest.mark.parametrize(("where", "still_owed"), [("dashboard", 0), ("storefront", 3_000)])
def test_only_the_dashboard_knows_of_a_loss_before_we_do(shop, provider, workers, refund, where, still_owed):
    payment = shop.captured_payment()
    refund(payment, 3_000)
    workers.clock.advance(minutes=1)
    provider.lose_webhooks()
    provider.in_dashboard("fail_refund", payment)
    workers.clock.advance(minutes=1)
    if where == "dashboard":
        provider.in_dashboard("refund", payment, amount=3_000)
    else:
        refund(payment, 3_000)
    workers.clock.advance(hours=1)

    lookups.try_fetch_payment(payment["id"])

    assert (owed_on(payment), shop.read(payment)["refunded_amount"]) == (still_owed, 3_000)


@only_with(retries_reversals=True)
def test_being_paid_twice_does_not_hide_a_later_loss(shop, provider, workers, refund, returned):
    payment = shop.captured_payment()
    returned(payment, refund(payment, 3_000))
    settle(payment, 3_000)
    provider.in_dashboard("retry_refund", payment)
    workers.wait(seconds=60)

    provider.fail_next("refund", "bad_request")
    refund(payment, 2_000)

    assert (owed_on(payment), open_alerts()) == (2_000, [owed_refunds.PAID_TWICE, owed_refunds.OWED])
