import pytest

from tests.scenarios.outcomes import (
    AUTHORIZED,
    CANCELED,
    CANCELED_UNAUTHORIZED,
    CAPTURED,
    TOO_LATE_TO_CANCEL,
    open_alerts,
    released,
)
from tests.support.provider import only_with

each_capture = pytest.mark.parametrize("capture", ["manual", "automatic"])


def end_of_race(provider, capture, outcome):
    """`outcome` is how a cancel ends if the provider can be read back, and an authorization only holds."""
    if not provider.capabilities.lookup:
        return CANCELED
    took_the_money = outcome is CANCELED and capture == "automatic" and provider.capabilities.captures_at_once
    return TOO_LATE_TO_CANCEL if took_the_money else outcome


def test_cancel_before_anything_was_sent_calls_nobody(shop, provider, workers):
    payment = shop.create()

    shop.cancel(payment)
    workers.wait(seconds=5, steps=2)

    assert provider.requests() == []
    shop.assert_outcome(payment, **CANCELED_UNAUTHORIZED)


@pytest.mark.parametrize(("fault", "outcome"), [("lose_request", CANCELED_UNAUTHORIZED), ("lose_response", CANCELED)])
@each_capture
def test_cancel_settles_an_unknown_authorization(shop, provider, workers, silence, capture, fault, outcome):
    """With no lookup, the request is repeated first, to learn what there is to cancel."""
    silence.begin()
    provider.fail_next("authorize", fault)
    payment = shop.create(capture=capture)
    workers.drain()

    shop.cancel(payment)
    workers.drain()
    workers.wait(minutes=1)
    silence.end(payment)

    shop.assert_outcome(payment, **end_of_race(provider, capture, outcome))


@pytest.mark.parametrize("token", ["pm_card_threeDSecure2Required", None])
def test_cancel_while_waiting_for_the_buyer_leaves_no_hold(shop, provider, workers, token):
    payment = shop.create(token=token)
    workers.drain()
    page = provider.page_of(payment)

    shop.cancel(payment)
    workers.drain()
    provider.pass_challenge(payment, page=page)
    provider.pay_on_page(payment, provider.GOOD, page=page)
    workers.drain()

    shop.assert_outcome(payment, **CANCELED_UNAUTHORIZED if provider.CLOSES_PAGES else released(CANCELED_UNAUTHORIZED))


def test_cancel_of_a_hosted_page_that_was_just_paid_voids_the_hold(shop, provider, workers):
    payment = shop.create(token=None, capture="automatic")
    workers.drain()
    provider.lose_webhooks()
    provider.pay_on_page(payment, provider.GOOD)

    shop.cancel(payment)
    workers.drain()

    voided_unheard = CANCELED_UNAUTHORIZED | {"movements": CANCELED["movements"]}
    shop.assert_outcome(payment, **CANCELED if provider.capabilities.lookup else voided_unheard)


@only_with(lookup=False)
@pytest.mark.parametrize("why", ["canceled", "abandoned"])
def test_hold_that_overtakes_the_reply_to_a_void_is_canceled_too(shop, provider, workers, why):
    payment = shop.create(token=provider.CHALLENGED, capture="automatic")
    workers.drain()
    page = provider.page_of(payment)
    if why == "canceled":
        shop.cancel(payment)

    with workers.at_call("void", after=lambda: (provider.pass_challenge(payment, page=page), workers.drain())):
        workers.wait(minutes=61)
    workers.wait(minutes=1)

    shop.assert_outcome(payment, **CANCELED)


@only_with(lookup=False)
def test_hold_that_follows_a_void_whose_reply_was_lost_is_canceled_too(shop, provider, workers):
    payment = shop.create(token=provider.CHALLENGED)
    workers.drain()
    page = provider.page_of(payment)
    provider.fail_next("cancel", "lose_response")
    shop.cancel(payment)
    workers.drain()

    provider.pass_challenge(payment, page=page)
    workers.deliver_webhooks()
    workers.drain()
    workers.wait(minutes=1)

    shop.assert_outcome(payment, **CANCELED)


@pytest.mark.parametrize(("moment", "outcome"), [("before", CANCELED_UNAUTHORIZED), ("after", CANCELED)])
@each_capture
def test_authorization_racing_cancel_leaves_no_hold(shop, provider, workers, capture, moment, outcome):
    payment = shop.create(capture=capture)

    with workers.at_call("send", **{moment: lambda: (shop.cancel(payment), workers.run_jobs())}):
        workers.drain()

    shop.assert_outcome(payment, **end_of_race(provider, capture, outcome))


def test_authorization_that_arrives_after_we_gave_up_is_released(shop, provider, workers):
    provider.fail_next("authorize", "rate_limit", times=100)
    payment = shop.create(capture="manual" if provider.capabilities.captures_at_once else "automatic")
    workers.drain()
    shop.cancel(payment)
    workers.drain()
    provider.recover()

    provider.authorize_by_itself(payment)
    workers.drain()

    shop.assert_outcome(payment, **released(CANCELED_UNAUTHORIZED))


def days_until_warning(provider):
    return provider.capabilities.method("visa").authorization_lasts.days - 1


def test_hold_is_warned_of_and_then_lapses(shop, provider, workers, silence):
    payment = shop.authorized_payment()
    silence.begin()

    workers.wait(days=days_until_warning(provider), hours=1)
    shop.assert_outcome(payment, **AUTHORIZED | {"alerts": ["authorization_lapsing"]})
    workers.wait(days=provider.HOLD_DAYS - days_until_warning(provider))
    silence.end()
    workers.wait(hours=1)

    assert shop.heard(payment) == ["payment.authorized", "payment.expiring", "payment.canceled"]
    assert shop.assert_outcome(payment, **CANCELED)["failure"]["code"] == "authorization_expired"


def test_capture_ends_the_warning(shop, provider, workers):
    payment = shop.authorized_payment()
    workers.wait(days=days_until_warning(provider), hours=1)
    assert open_alerts() == ["authorization_lapsing"]

    shop.capture(payment)
    workers.wait(minutes=1, steps=2)

    shop.assert_outcome(payment, **CAPTURED)
