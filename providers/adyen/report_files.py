"""Adyen's Settlement details report, and its External settlement detail report, which has no batches."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from hashlib import blake2b
from unicodedata import normalize

from core.tables.amounts import currency_code
from core.tables.cells import BadCell, quote_cell
from core.tables.errors import UnreadableFile
from core.tables.headers import Header
from core.tables.options import ReadOptions
from core.tables.rows import Progress
from core.tables.time_zones import zone_abbreviated, zone_named
from providers.reports import Category, ProviderFile, ReportRow

_TYPES = {
    Category.CAPTURE: "Settled",
    Category.CAPTURE_REVERSAL: "SettledReversed CaptureFailed",
    Category.REFUND: "Refunded",
    Category.REFUND_REVERSAL: "RefundedReversed RefundFailed",
    Category.CHARGEBACK: "Chargeback SecondChargeback ChargebackReversed",
    Category.FEE: "Fee MiscCosts PaymentCost InvoiceDeduction",
    Category.RESERVE: "DepositCorrection ReserveAdjustment",
    Category.PAYOUT: "MerchantPayout",
    Category.PAYOUT_REVERSAL: "BankInstructionReturned MerchantPayoutReversed",
    Category.CARRY: "Balancetransfer",
}
_KINDS = {name.lower(): (name, category) for category, types in _TYPES.items() for name in types.split()}
_EXTERNAL_TYPES = {
    Category.CAPTURE: "Settled SettledInstallment",
    Category.REFUND: "Refunded RefundedInstallment",
    Category.CHARGEBACK: _TYPES[Category.CHARGEBACK],
    Category.FEE: "AdvancementCommission",
}
_EXTERNAL_KINDS = {
    (name + suffix).lower(): (name + suffix, category)
    for category, types in _EXTERNAL_TYPES.items()
    for name in types.split()
    for suffix in ("Externally", "ExternallyWithInfo")
}
# Each by a column that Settlement details does not have.
_OTHER_REPORTS = {
    "Dispute Reason,Dispute Amount": "Dispute",
    "Record Type,Main Amount": "Payment accounting",
    "Journal Type,Batch Close Date,Batch Closed Date": "Aggregate settlement details",
    "Acquirer Response,Risk Scoring": "Received payment details",
    "Transfer Id": "Balance platform accounting",
}
_NET = ("Net Debit (NC),Net Debit", "Net Credit (NC),Net Credit")
_GROSS = ("Gross Debit (GC),Gross Debit", "Gross Credit (GC),Gross Credit")
_FEES = tuple(f"{name} (NC),{name}" for name in ("Commission", "Markup", "Scheme Fees", "Interchange", "Payment Fees"))
_BATCH = "Batch Number"
_REQUIRED = (
    *("Merchant Account", _BATCH, "Type", "Creation Date", "Psp Reference", "Modification Reference"),
    *("Net Currency", *_NET),
)
_OPTIONAL = ("TimeZone", "Merchant Reference", "Modification Merchant Reference", "Gross Currency", *_GROSS, *_FEES)
# The text by which a payout is found on a bank statement.
BANK_TEXT = re.compile("TX[0-9]+XT", re.IGNORECASE)
_AS_NUMBER = re.compile(r"([0-9]+|[0-9]{1,3}(?:[.,'\s][0-9]{3})+)(?:[.,]00?)?").fullmatch
_ROUNDED = re.compile(r"[0-9][.,][0-9]+[eE]\+[0-9]+").fullmatch


def recognises(header: Header) -> bool:
    return (
        header.has("Merchant Account", "Psp Reference,Company Account")
        or header.has("Psp Reference", _NET[0])
        or header.has("Balance Platform", "Transfer Id")
    )


def read(header: Header, options: ReadOptions, progress: Progress) -> ProviderFile:
    if not header.has("Type", ",".join(_NET)):
        name = next((name for columns, name in _OTHER_REPORTS.items() if header.has(columns)), None)
        report = f"Adyen's {name} report" if name else "an Adyen report without Type, Net Debit and Net Credit"
        raise UnreadableFile(f"Row {header.number}: this is {report}. Download the Settlement details report instead.")
    is_external = not header.has(_BATCH) and header.has("Acquirer,MID,Acquirer Reference")
    if is_external:
        header.require("Adyen External settlement detail report", *(name for name in _REQUIRED if name != _BATCH))
    else:
        header.require("Adyen Settlement details report", *_REQUIRED, ",".join(_FEES))
    return ProviderFile(format="adyen", rows=_rows(header, options, progress, is_external))


def _rows(header: Header, options: ReadOptions, progress: Progress, is_external: bool) -> Iterator[ReportRow]:
    minor = header.amounts(options, *_NET, *_GROSS, *_FEES, "Exchange Rate").minor
    dates = header.dates(options, "Creation Date", "Booking Date")
    given_zone = zone_named(options.time_zone)
    keys = _Keys()

    def convert(
        account: str,
        batch: str,
        kind: str,
        created: str,
        payment: str,
        modification: str,
        currency: str,
        debit: str,
        credit: str,
        zone: str,
        merchant_reference: str,
        operation: str,
        gross_currency: str,
        gross_debit: str,
        gross_credit: str,
        *fees: str,
    ) -> ReportRow:
        local = dates.written(created)
        has_amount = debit or credit or any(fees) or gross_debit or gross_credit
        if not (kind and has_amount and (is_external or (account and batch))):
            raise BadCell("the merchant account, batch number, type or amount is missing. Download the report again.")
        if not payment.isalnum():
            payment = _reference(payment)
        if not modification.isalnum():
            modification = _reference(modification)
        if is_external and not (debit or credit or any(fees)):  # The acquirer has told Adyen nothing of its own.
            currency, debit, credit = gross_currency, gross_debit, gross_credit
        currency = currency_code(currency)
        taken, given = minor(debit, currency), minor(credit, currency)
        if taken < 0 or given < 0:
            raise BadCell("Net Debit or Net Credit has a sign, and Adyen writes none. Use the original download.")
        net = given - taken
        fee = 0
        for part in filter(None, fees[:-1] if any(fees[:-1]) else fees):
            fee += minor(part, currency)
        gross = net + fee
        paid: int | None = None
        if gross_currency and (gross_debit or gross_credit):
            gross_currency = currency_code(gross_currency)
            is_debit = gross < 0 if gross_debit and gross_credit and gross else bool(gross_debit)
            paid = -abs(minor(gross_debit, gross_currency)) if is_debit else minor(gross_credit, gross_currency)
        kind, category = _kind(kind, is_external)
        moment = local
        if local.tzinfo is None:
            moment = datetime.combine(local, local.time(), zone_abbreviated(zone, local, given_zone))
        if not batch.isdigit():
            batch = _reference(batch)
        bank_text = BANK_TEXT.search(modification) if category is Category.PAYOUT else None
        is_ours = merchant_reference.startswith("pay_")
        # To the minute, because a spreadsheet drops the seconds when it saves.
        minute = local.toordinal() * 1440 + local.hour * 60 + local.minute
        return ReportRow(
            key=keys.next(f"{account}|{batch}|{kind}|{minute}|{payment}|{modification}|{currency}|{net}|{fee}"),
            category=category,
            type=kind,
            occurred_at=moment.astimezone(UTC),
            currency=currency,
            gross=gross,
            fee=fee,
            net=net,
            payment_amount=paid,
            payment_currency="" if paid is None else gross_currency,
            operation_id=operation if operation.startswith("op_") else "",
            payment_id=merchant_reference if is_ours else "",
            order_id="" if is_ours else str(merchant_reference),
            payment_reference=str(payment),
            reference=str(modification),
            payout_reference="" if is_external else f"{account} batch {batch}",
            bank_reference=bank_text[0].upper() if bank_text else "",
            account_code=str(account),
            description="" if payment else str(modification),
            is_external=is_external,
        )

    return header.records(convert, _REQUIRED + _OPTIONAL, dated_by="Creation Date", progress=progress)


def _kind(written: str, is_external: bool) -> tuple[str, Category]:
    name = written.lower().replace(" ", "")
    if is_external and name in _KINDS:
        raise BadCell(
            f"{quote_cell(written)} belongs in a Settlement details report, and this file has no column {_BATCH}. "
            "Export it again with that added."
        )
    return (_EXTERNAL_KINDS if is_external else _KINDS).get(name) or (written, Category.OTHER)


def _reference(text: str) -> str:
    """Undoes what a spreadsheet does to a reference that is all digits."""
    if _ROUNDED(text):
        raise BadCell(f"a spreadsheet has rounded the reference to {quote_cell(text)}. Use the original download.")
    if number := _AS_NUMBER(text):
        return re.sub("[^0-9]", "", number[1])
    return " ".join(normalize("NFC", text).split())


class _Keys:
    """Numbers identical rows. The digests are packed into byte strings, at a fifth of the memory of a set."""

    def __init__(self) -> None:
        self._seen: defaultdict[bytes, bytearray] = defaultdict(bytearray)
        self._repeats: Counter[bytes] = Counter()

    def next(self, values: str) -> str:
        digest = blake2b(values.casefold().encode(), digest_size=16).digest()
        bucket = self._seen[digest[:2]]
        if digest in bucket:
            self._repeats[digest] += 1
            return f"{digest.hex()}-{self._repeats[digest] + 1}"
        bucket += digest
        return f"{digest.hex()}-1"
