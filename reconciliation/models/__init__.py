from reconciliation.models.bank import BankAccount, BankLine, BankStatement, Deposit
from reconciliation.models.discrepancies import Discrepancy, DiscrepancyKind, Note, Repair, Risk
from reconciliation.models.disputes import DisputeLine
from reconciliation.models.imports import Import, ImportChunk
from reconciliation.models.reports import Cleared, Coverage, DayTotal, Match, Payout, ReportLine, Rule, Setup, State

__all__ = [
    "BankAccount",
    "BankLine",
    "BankStatement",
    "Cleared",
    "Coverage",
    "DayTotal",
    "Deposit",
    "Discrepancy",
    "DiscrepancyKind",
    "DisputeLine",
    "Import",
    "ImportChunk",
    "Match",
    "Note",
    "Payout",
    "Repair",
    "ReportLine",
    "Risk",
    "Rule",
    "Setup",
    "State",
]
