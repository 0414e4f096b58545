"""What a bank writes above and below its entries: balances, the account, the currency and the period."""

import re
from collections.abc import Sequence
from datetime import date

from core.money import EXPONENTS
from core.tables.amounts import currency_in
from core.tables.cells import BadCell, normalize_name, normalize_names
from core.tables.dates import Dates

_BALANCES = {
    "opening": normalize_names(
        "opening balance,beginning balance,starting balance,start balance,previous balance,balance at start of period,"
        "balance brought forward,brought forward,anfangssaldo,alter kontostand,alter saldo,solde initial,ancien solde,"
        "solde précédent,beginsaldo,saldo inicial,saldo anterior,saldo iniziale,saldo początkowe,期初余额"
    ),
    "closing": normalize_names(
        "closing balance,ending balance,end balance,final balance,new balance at end,balance at end of period,"
        "balance carried forward,carried forward,endsaldo,schlusssaldo,neuer kontostand,neuer saldo,solde final,"
        "nouveau solde,eindsaldo,saldo final,saldo finale,saldo końcowe,期末余额"
    ),
}
_LABELS = {label: side for side, labels in _BALANCES.items() for label in labels}
_OTHER_BALANCE = re.compile(r"\b(balance|saldo|solde|kontostand)\b", re.IGNORECASE)
_AS_OF = re.compile(r"\s(as of|as at|on|am|vom|per|au|al)\s.*|[0-9].*", re.IGNORECASE)
_CURRENCY = re.compile(r"(?:^|[:(]\s*|\bin |(?i:currency|währung|devise)\W+)([A-Z]{3})\)?$")
_ACCOUNT = re.compile(
    r"(?:iban|account(?: number| no)?|konto(?:nummer)?|(?:numéro de )?compte|rekening)\W+"
    r"((?:[A-Z]{2})?[0-9][0-9A-Z -]{3,40})(?:\t|$)",
    re.IGNORECASE,
)
_PERIOD = re.compile(r"\b(period|from|start date|end date|zeitraum|von|bis|période|periode)\b", re.IGNORECASE)
_DAY = re.compile(r"\b[0-9]{1,4}[-./][0-9]{1,2}[-./][0-9]{2,4}\b")


def balance_side(cells: Sequence[str]) -> str:
    """`opening` or `closing` if a cell is such a label and nothing more."""
    return next(filter(None, (_LABELS.get(normalize_name(_AS_OF.sub("", cell[:100]))) for cell in cells if cell)), "")


def mentions_balance(cells: Sequence[str]) -> bool:
    return any(_OTHER_BALANCE.search(cell) for cell in cells)


def stated_currency(notes: Sequence[Sequence[str]]) -> str:
    cells = [cell[:200] for cells in notes for cell in cells]
    codes = {match[1] for cell in cells if (match := _CURRENCY.search(cell))} | set(map(currency_in, cells))
    # Above a table, ALL is a filter far more often than it is the lek.
    codes = (codes & EXPONENTS.keys()) - {"ALL"}
    return codes.pop() if len(codes) == 1 else ""


def stated_account(notes: Sequence[Sequence[str]]) -> str:
    matches = (_ACCOUNT.match("\t".join(filter(None, cells))) for cells in notes)
    return next((match[1].replace(" ", "").upper() for match in matches if match), "")


def stated_period(notes: Sequence[Sequence[str]], dates: Dates) -> tuple[date, date] | None:
    lines = [line for cells in notes if _PERIOD.search(line := " ".join(cells))]
    try:
        days = [dates.written(day).date() for line in lines for day in _DAY.findall(line)]
    except BadCell:
        return None
    return (min(days), max(days)) if len(days) == 2 else None
