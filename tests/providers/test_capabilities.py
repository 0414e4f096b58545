"""The manual's table of payment methods is the adapters' own."""

from pathlib import Path

from core.money import format_money
from providers.registry import adapter_class
from tests.support.provider import PROVIDERS

MANUAL = Path(__file__).resolve().parents[2] / "docs" / "payment-methods.md"
TITLES = ["Method", "Capture", "Hold", "Result", "Refunds", "Taken back by", "Currencies", "Saved", "Needs"]


def days(span, otherwise):
    return f"{span.days} days" if span else otherwise


def row(name, method):
    currencies = ", ".join(sorted(method.currencies)) or "All"
    taken_back = f"A return, for {method.returnable_for.days} days without a cause" if method.returnable_for else ""
    return [
        f"`{name}`",
        ("Later, also in part" if method.partial_capture else "Later") if method.delayed_capture else "At once",
        days(method.authorization_lasts, "None"),
        "Before the funds are checked" if method.confirms_before_funds else days(method.result_takes, "Seconds"),
        days(method.refund_window, "No known limit"),
        taken_back or ("A dispute" if method.can_be_disputed else "Nothing"),
        f"Up to {format_money(method.largest_amount, currencies)}" if method.largest_amount else currencies,
        "Yes" if method.can_be_saved else "No",
        ", ".join(f"`{field}`" for field in method.needs),
    ]


def table(provider):
    known = adapter_class(provider).capabilities
    rows = [TITLES, ["---"] * len(TITLES), *(row(name.value, known.methods[name]) for name in known.payment_methods)]
    return f"### {adapter_class(provider).label}\n\n" + "".join(f"| {' | '.join(cells)} |\n" for cells in rows)


def test_the_manual_has_each_providers_table():
    for provider in PROVIDERS:
        assert table(provider) in MANUAL.read_text(), f"Put this in {MANUAL.name}:\n{table(provider)}"
