"""What each of PayPal's movements is. The API names it by an event code, and a download in the user's language."""

import re
from dataclasses import dataclass, replace
from datetime import datetime

from core.tables.cells import normalize_name
from providers.reports import Category, Purpose, ReportRow


@dataclass(frozen=True)
class Kind:
    """`codes` and `words` are patterns. The words are in lower case, without spaces or accents."""

    name: str
    category: Category | None
    codes: str
    words: str


# The first that fits counts. One without a category moves no money.
KINDS = [
    Kind("Authorization", None, "T13..", "^(general|allgemeine)?(authori[sz]ation|autorisierung|autorisation)"),
    Kind("Conversion", Category.OTHER, "T02..", "currencyconversion|wahrungsumrechnung|conversiondedevise"),
    Kind(
        "Hold",
        Category.RESERVE,
        "T1105|T111[01]|T15..|T210[1-8]",
        "hold|release|reserve|einbehalt|freigabe|suspension|blocage|retenue|liberation",
    ),
    Kind("Fee", Category.FEE, "T01..|T110[89]", "fee$|^fee|gebuhr|^frais"),
    Kind(
        "Withdrawal reversal",
        Category.PAYOUT_REVERSAL,
        "T1101",
        "reversalof.*withdrawal|(ruckbuchung|stornierung).*abbuchung|annulation.*(retrait|virement)",
    ),
    Kind("Refund", Category.REFUND, "T1107", "refund|ruckzahlung|remboursement"),
    Kind(
        "Chargeback",
        Category.CHARGEBACK,
        "T1106|T120[1258]",
        "chargeback|paymentreversal|ruckbuchung|zahlungsstornierung|rejetde|annulationdepaiement|oppositionsurcarte",
    ),
    Kind("Card funding", Category.OTHER, "T07..", "carddeposit|gutschriftaufkreditkarte|virementparcarte"),
    Kind("Bank funding", Category.OTHER, "T03..", "bankdeposit|bankgutschrift|virementbancairesurlecompte"),
    Kind("Withdrawal", Category.PAYOUT, "T04..", "withdrawal|abbuchung|retrait|virementstandard"),
    Kind("Payment", Category.CAPTURE, "T00..", "payment|(?<!ein)(?<!aus)zahlung|paiement"),
]
PURCHASE = Kind("Purchase", Category.OTHER, "", "")
LINE_PURPOSES: dict[Purpose | Category, str] = {
    Purpose.CONVERSION: "Conversion",
    Purpose.EXPENSE: "Purchase",
    Purpose.TOP_UP: "BankFunding",
    Purpose.TRANSFER: "CardFunding",
}


def by_code(code: str) -> Kind:
    return next((kind for kind in KINDS if re.fullmatch(kind.codes, code)), Kind(code, Category.OTHER, "", ""))


def by_words(words: str) -> Kind:
    name = normalize_name(words)
    return next((kind for kind in KINDS if re.search(kind.words, name)), Kind(words, Category.OTHER, "", ""))


def movement(
    kind: Kind, id: str, *, at: datetime, currency: str, gross: int, fee: int, parent: str, invoice: str, custom: str
) -> ReportRow:
    """`fee` is negative when it is charged, as PayPal writes it. An id is not unique: a hold's release may share it."""
    if (kind.category is Category.CAPTURE and gross < 0) or (kind.category is Category.REFUND and gross > 0):
        kind = PURCHASE  # The merchant has bought something, or has that money back.
    elif kind.category is Category.PAYOUT and gross > 0:
        kind = replace(kind, category=Category.PAYOUT_REVERSAL)
    assert kind.category
    is_a_buyers = kind.category in (Category.CAPTURE, Category.REFUND, Category.CAPTURE_REVERSAL, Category.CHARGEBACK)
    is_ours = invoice.startswith("op_")
    later = parent if is_a_buyers or kind.category is Category.RESERVE else ""
    return ReportRow(
        key=f"{id}:{currency}:{gross + fee}",
        category=kind.category,
        type=kind.name,
        occurred_at=at,
        currency=currency,
        gross=gross,
        fee=-fee,
        net=gross + fee,
        payment_amount=gross if is_a_buyers else None,
        payment_currency=currency if is_a_buyers else "",
        operation_id=invoice if is_ours else "",
        order_id="" if is_ours else invoice,
        payment_reference=id if kind.category is Category.CAPTURE else later,
        reference=parent or id if kind.category is Category.PAYOUT_REVERSAL else id,
        payout_reference=id if kind.category is Category.PAYOUT else "",
        description=custom,
    )
