import pytest

from tests.sandbox.clients import API_KEY, DAY


def paid(control):
    return [(payout["amount"], payout["currency"]) for payout in control.settle(after=2 * DAY)]


def test_external_charge_is_real_and_has_none_of_our_metadata(sdk, control):
    made = control.plant("external_charge", amount=2000, currency="GBP", text="Market stall")

    [charge] = sdk.charges.list()
    assert (charge.id, charge.captured, charge.description) == (made["id"], True, "Market stall")
    assert (charge.metadata.to_dict(), paid(control)) == ({}, [(1945, "gbp")])


@pytest.mark.parametrize(
    ("kind", "rows", "payouts"),
    [("missing", 0, []), ("duplicate", 2, [(1920, "usd")]), ("unsettled", 1, [])],
)
def test_capture_is_reported_or_paid_the_wrong_number_of_times(merchant, control, kind, rows, payouts):
    intent = merchant.captured()

    control.plant(kind, payment_id="pay_1")

    assert (len(merchant.transactions(source=intent.latest_charge)), len(control.report())) == (rows, rows)
    assert (paid(control), merchant.status(intent)) == (payouts, "succeeded")


@pytest.mark.parametrize(
    ("order", "amount", "currency", "facing"),
    [
        ({"kind": "wrong_amount", "amount": -150}, 850, "usd", "8.50"),
        ({"kind": "wrong_currency", "currency": "GBP"}, 1000, "gbp", "10.00"),
    ],
)
def test_misstated_capture_is_wrong_in_list_and_report_but_not_in_a_lookup(
    merchant, control, order, amount, currency, facing
):
    intent = merchant.captured()

    control.plant(payment_id="pay_1", **order)

    [item] = merchant.transactions(expand=["data.source.payment_intent"])
    assert item.amount == item.source.amount_captured == item.source.payment_intent.amount_received == amount
    assert item.currency == item.source.currency == currency
    [row] = control.report()
    assert (row["customer_facing_amount"], row["customer_facing_currency"]) == (facing, currency)
    assert (merchant.charge(intent).amount_captured, paid(control)) == (1000, [(amount - 40, currency)])


@pytest.mark.parametrize(
    ("kind", "category"),
    [("fee", "fee"), ("reserve", "risk_reserved_funds"), ("unknown_type", "other_adjustment")],
)
def test_deduction_has_no_source_and_lowers_the_payout(merchant, control, kind, category):
    merchant.captured(currency="eur")

    control.plant(kind, amount=200)

    _, item = merchant.transactions(expand=["data.source"])
    assert (item.reporting_category, item.net, item.source, paid(control)) == (category, -200, None, [(760, "eur")])


@pytest.mark.parametrize(
    ("kind", "arrivals"),
    [("lost_payout", []), ("short_payout", [("9.10", True)]), ("bare_payout", [("9.60", False)])],
)
def test_mishap_strikes_only_the_next_payout_in_its_currency(merchant, control, kind, arrivals):
    control.plant(kind, amount=50, currency="usd")
    merchant.captured(currency="eur")
    traces = []
    for _ in range(2):
        merchant.captured()
        traces.append(control.settle(after=2 * DAY)[-1]["trace_id"]["value"])
    control.tick(after=DAY)

    statements = control.statement()

    found = [(entry.amount, entry.text.split()[-1] in traces) for entry in statements["USD"].entries]
    assert (found, statements["EUR"].amounts) == ([*arrivals, ("9.60", True)], ["9.60"])


@pytest.mark.parametrize(("wait", "at_bank"), [(0, ["9.60"]), (DAY, ["9.60", "-9.60", "9.60"])])
def test_failed_payout_returns_to_the_balance_and_is_paid_again(sdk, merchant, control, wait, at_bank):
    merchant.captured()
    control.settle(after=2 * DAY)
    control.tick(after=wait)

    control.plant("failed_payout")

    [failed] = sdk.payouts.list({"status": "failed", "expand": ["data.failure_balance_transaction"]})
    assert (failed.failure_balance_transaction.type, merchant.balance()) == ("payout_failure", (960, 0))
    control.settle()
    control.tick(after=DAY)
    assert control.statement()["USD"].amounts == at_bank


def test_bank_lines_without_a_payout(control):
    control.plant("stray_deposit", amount=5000)
    control.plant("unrelated", amount=90_000, text="Rent & <heating>")

    stray, rent = control.statement()["EUR"].entries

    assert (stray.amount, stray.counterparty) == ("50.00", "STRIPE")
    assert (rent.amount, rent.text) == ("-900.00", "Rent & <heating>")


def test_capture_that_was_paid_out_cannot_be_changed(merchant, control):
    merchant.captured()
    control.settle(after=2 * DAY)

    response = control.send("POST", "plant", params={"api_key": API_KEY, "kind": "missing", "payment_id": "pay_1"})

    assert "Plant missing before settling" in response.json()["error"]


@pytest.mark.parametrize(
    ("call", "order", "complaint"),
    [
        ("POST plant", {"kind": "mising"}, "'kind' must be one of"),
        ("POST plant", {"kind": "missing"}, "needs a 'payment_id'"),
        ("POST plant", {"kind": "missing", "payment_id": "pay_none"}, "no captured payment"),
        ("POST plant", {"kind": "failed_payout"}, "no paid payout"),
        ("POST plant", {"kind": "fee", "currency": "CNY"}, "'currency' must be one of"),
        ("POST plant", {"kind": "fee", "amount": 1.5}, "'amount' must be"),
        ("POST plant", {"kind": "external_charge", "currency": "XXX"}, "Invalid currency"),
        ("POST settle", {"manual": {"amount": 5}}, "'manual' must be"),
        ("POST settle", {"manual": {"amount": 5, "currency": "EUR"}}, "Nothing is available"),
        ("POST settle", {"api_key": "sk_live_first"}, "not a key"),
        ("POST clock", {"offset_seconds": 0, "advance_seconds": 1}, "not both"),
        ("GET report", {"layout": "short"}, "'layout' must be one of"),
        ("GET statement", {"from": "yesterday"}, "'from' must be a day"),
        ("GET statement", {"from": "2999-01-01"}, "'from' must not be after"),
    ],
)
def test_mistaken_order_is_refused_and_changes_nothing(control, call, order, complaint):
    response = control.send(*call.split(), json={"api_key": API_KEY} | order)

    assert (response.status_code, control.report()) == (400, [])
    assert complaint in response.json()["error"]
