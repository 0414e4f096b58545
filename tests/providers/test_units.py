import pytest

from core.money import MAX_AMOUNT
from providers.stripe.constants import UNITS
from providers.units import Units
from tests.api.answers import ORDER, everything_stored, refusal


@pytest.mark.parametrize(
    ("currency", "ours", "on_the_wire"),
    [
        ("EUR", 100, 100),
        ("JPY", 100, 100),
        ("KWD", 100, 100),
        ("HUF", 10_000, 10_000),
        ("ISK", 1, 100),
        ("MGA", 100, 1),
    ],
)
def test_amounts_on_the_wire(shop, provider, workers, currency, ours, on_the_wire):
    payment = shop.authorized_payment(9 * ours, currency)
    shop.capture(payment, amount=7 * ours)
    workers.drain()
    shop.refund(payment, amount=2 * ours)
    workers.drain()
    shop.create(5 * ours, currency, token=None)
    workers.drain()

    create, _, capture, refund, page = (one["params"] for one in provider.requests() if one["method"] == "POST")
    price = page["line_items"][0]["price_data"]
    sent = [create["amount"], capture["amount_to_capture"], refund["amount"], price["unit_amount"]]
    assert sent == [str(count * on_the_wire) for count in (9, 7, 2, 5)]
    assert create["currency"] == price["currency"] == currency.lower()
    now = shop.read(payment)
    assert [now[f"{name}_amount"] for name in ("authorized", "captured", "refunded")] == [9 * ours, 7 * ours, 2 * ours]


def test_amount_that_stripe_cannot_carry_is_refused_at_once(shop):
    held, paid = shop.authorized_payment(1000, "KWD"), shop.captured_payment(1000, "MGA")
    before = everything_stored()
    cases = [("KWD", 1001), ("MGA", 150), ("ISK", MAX_AMOUNT), ("UGX", 1000), ("IQD", 1000), ("CLF", 1000)]

    answers = [shop.post("/payments", ORDER | {"currency": code, "amount": amount}) for code, amount in cases]
    answers.append(shop.post(f"/payments/{held['id']}/capture", {"amount": 995}))
    answers.append(shop.post(f"/payments/{paid['id']}/refunds", {"amount": 50}))

    fields = ["amount"] * 3 + ["currency"] * 3 + ["amount"] * 2
    assert list(map(refusal, answers)) == [(400, "invalid_request", field) for field in fields]
    assert everything_stored() == before


@pytest.mark.parametrize(
    ("currency", "theirs", "ours"), [("ISK", 500, 5), ("ISK", 550, 0), ("MGA", 5, 500), ("", 5, 0)]
)
def test_reported_amount_is_never_rounded(currency, theirs, ours):
    assert UNITS.from_provider(theirs, currency) == ours


def test_currency_that_iso_has_withdrawn_is_not_supported():
    assert Units("Old", {"DEM": 2}).from_provider(100, "DEM") == 0
