"""The merchant's account codes. `ACCOUNT:SCOPE` is one provider or bank account's, and `ACCOUNT` the general one."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from accounting.figures import REFUNDS, SALES
from accounting.general_ledger.summaries import Summary
from ledger.models import AccountKind as Kind

GAINS, LOSSES, ROUNDING = "exchange_gains", "exchange_losses", "rounding"
LABELS: dict[str, str] = {
    SALES: "Sales",
    REFUNDS: "Refunds",
    **{kind.value: kind.label for kind in Kind},
    GAINS: "Exchange gains",
    LOSSES: "Exchange losses",
    ROUNDING: "Rounding",
}
OF_EACH_PROVIDER = [Kind.RECEIVABLE, Kind.IN_TRANSIT, Kind.RESERVE, SALES, REFUNDS, Kind.FEES, Kind.CHARGEBACKS]
CHARTS = {"english": "Plain English", "skr03": "SKR03", "skr04": "SKR04"}
# As a DATEV file's header names them.
DATEV_CHARTS = {"english": "", "skr03": "03", "skr04": "04"}


class StandardAccount(NamedTuple):
    """An account's name in hledger and beancount, and its code in each starting chart."""

    name: str
    english: int
    skr03: int
    skr04: int


# Sales and refunds have accounts on which DATEV works out no VAT by itself.
STANDARD_ACCOUNTS: dict[str, StandardAccount] = {
    Kind.BANK: StandardAccount("Assets:Bank", 1000, 1200, 1800),
    Kind.RECEIVABLE: StandardAccount("Assets:Provider", 1110, 1361, 1461),
    Kind.IN_TRANSIT: StandardAccount("Assets:PayoutsInTransit", 1100, 1360, 1460),
    Kind.RESERVE: StandardAccount("Assets:Reserve", 1150, 1500, 1300),
    Kind.EXTERNAL: StandardAccount("Assets:ExternalAcquirers", 1160, 1500, 1300),
    Kind.SUSPENSE: StandardAccount("Assets:Suspense", 1190, 1590, 1370),
    Kind.CONVERSION: StandardAccount("Equity:Conversion", 1195, 1792, 3630),
    Kind.OPENING: StandardAccount("Equity:OpeningBalance", 3900, 9000, 9000),
    Kind.PAYABLE: StandardAccount("Liabilities:Merchant", 2100, 1792, 3630),
    Kind.OTHER_SYSTEM: StandardAccount("Liabilities:OtherSystem", 2110, 1792, 3630),
    Kind.UNCLEARED_REFUNDS: StandardAccount("Liabilities:UnclearedRefunds", 2120, 1700, 3500),
    Kind.CUSTOMER_FUNDS: StandardAccount("Liabilities:Customers", 2130, 1700, 3500),
    Kind.LOANS: StandardAccount("Liabilities:ProviderLoans", 2500, 1705, 3560),
    SALES: StandardAccount("Income:Sales", 4000, 8200, 4200),
    REFUNDS: StandardAccount("Income:Refunds", 4100, 8700, 4700),
    Kind.PLATFORM_INCOME: StandardAccount("Income:Platform", 4800, 2700, 4830),
    GAINS: StandardAccount("Income:ExchangeGains", 4900, 2660, 4840),
    Kind.FEES: StandardAccount("Expenses:ProviderFees", 6100, 4970, 6855),
    Kind.BANK_FEES: StandardAccount("Expenses:BankFees", 6110, 4970, 6855),
    Kind.CHARGEBACKS: StandardAccount("Expenses:Chargebacks", 6200, 2400, 6930),
    Kind.WRITE_OFFS: StandardAccount("Expenses:WrittenOff", 6210, 2400, 6930),
    Kind.CARD_SPENDING: StandardAccount("Expenses:CardSpending", 6700, 4900, 6300),
    Kind.OTHER_EXPENSES: StandardAccount("Expenses:Other", 6800, 4900, 6300),
    LOSSES: StandardAccount("Expenses:ExchangeLosses", 6900, 2150, 6880),
    ROUNDING: StandardAccount("Expenses:Rounding", 6990, 4900, 6300),
}


def code_of(codes: Mapping[str, str], account: str, scope: str) -> str:
    return codes.get(f"{account}:{scope}") or codes.get(account, "")


def starting_chart(chart: str, provider_ids: Sequence[str], bank_ids: Sequence[str]) -> dict[str, str]:
    """Each provider's clearing account, and each bank account, gets the next number."""
    codes = {str(account): getattr(standard, chart) for account, standard in STANDARD_ACCOUNTS.items()}
    for kind, ids in [(Kind.RECEIVABLE, provider_ids), (Kind.BANK, bank_ids)]:
        codes |= {f"{kind}:{pk}": codes[kind] + place for place, pk in enumerate(ids)}
    return {account: str(code) for account, code in codes.items()}


def label(account: str, scope: str, names: Mapping[str, str]) -> str:
    return f"{LABELS[account]} ({names[scope]})" if scope in names else LABELS[account]


def missing(summaries: Iterable[Summary], codes: Mapping[str, str], names: Mapping[str, str]) -> list[str]:
    used = {posting.place[:2] for summary in summaries for posting in summary.postings}
    return sorted({label(*place, names) for place in used if not code_of(codes, *place)})
