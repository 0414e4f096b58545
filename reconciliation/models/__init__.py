from reconciliation.models.bank import (
    BankAccount,
    BankLine,
    BankSighting,
    BankStatement,
    Deposit,
    Layout,
    UndoneMatch,
    WithdrawnLine,
)
from reconciliation.models.classifications import BankRule, Classification, LineClass
from reconciliation.models.discrepancies import (
    Discrepancy,
    DiscrepancyKind,
    Note,
    Repair,
    RepairReversal,
    Risk,
    standing_repairs,
)
from reconciliation.models.disputes import DisputeLine
from reconciliation.models.imports import API, STANDING, Import, ImportChunk, Preview, PreviewPage
from reconciliation.models.payouts import Payout, PayoutMention
from reconciliation.models.reports import Cleared, DayTotal, Match, ReportLine, ReportSighting, State
from reconciliation.models.setups import Coverage, Rule, Setup

__all__ = [
    "API",
    "STANDING",
    "BankAccount",
    "BankLine",
    "BankRule",
    "BankSighting",
    "BankStatement",
    "Classification",
    "Cleared",
    "Coverage",
    "DayTotal",
    "Deposit",
    "Discrepancy",
    "DiscrepancyKind",
    "DisputeLine",
    "Import",
    "ImportChunk",
    "Layout",
    "LineClass",
    "Match",
    "Note",
    "Payout",
    "PayoutMention",
    "Preview",
    "PreviewPage",
    "Repair",
    "RepairReversal",
    "ReportLine",
    "ReportSighting",
    "Risk",
    "Rule",
    "Setup",
    "State",
    "UndoneMatch",
    "WithdrawnLine",
    "standing_repairs",
]
