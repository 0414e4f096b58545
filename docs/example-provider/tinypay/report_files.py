"""TinyPay's settlement report, as CSV or as a workbook. Imports nothing that needs Django's settings."""

from core.tables.amounts import currency_code
from core.tables.headers import Header
from core.tables.options import ReadOptions
from core.tables.rows import Progress
from core.tables.time_zones import zone_named
from providers.reports import Category, ProviderFile, ReportRow

COLUMNS = ("TinyPay ID", "Type", "Created", "Currency", "Gross", "Fee", "Charge", "Operation")
CATEGORIES = {"capture": Category.CAPTURE, "refund": Category.REFUND}


def recognises(header: Header) -> bool:
    return header.has("TinyPay ID")


def read(header: Header, options: ReadOptions, progress: Progress) -> ProviderFile:
    header.require("TinyPay report", *COLUMNS)
    amounts, dates = header.amounts(options, "Gross", "Fee"), header.dates(options, "Created")
    zone = zone_named(options.time_zone)

    def convert(
        id: str, type: str, created: str, currency: str, gross: str, fee: str, charge: str, operation: str
    ) -> ReportRow:
        currency = currency_code(currency)
        gross_amount, fee_amount = amounts.required(gross, currency), amounts.minor(fee, currency)
        return ReportRow(
            key=id,
            category=CATEGORIES.get(type, Category.OTHER),
            type=type,
            occurred_at=dates.instant(created, zone),
            currency=currency,
            gross=gross_amount,
            fee=fee_amount,
            net=gross_amount - fee_amount,
            operation_id=operation,
            payment_reference=charge,
            reference=id,
        )

    return ProviderFile(format="tinypay", rows=header.records(convert, COLUMNS, dated_by="Created", progress=progress))
