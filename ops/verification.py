"""`tillbook verify`: every invariant, checked again from the rows, on one snapshot of the database."""

from collections.abc import Iterator, Sequence
from itertools import islice

from django.db import transaction

from core import sql
from core.checks import MOST_FAULTS, Check, by_query
from ledger import verification as ledger
from ledger.chain_heads import ChainHead, lost_heads
from payments import verification as payments
from reconciliation import verification as reconciliation

GUARDS = {
    "access_auditentry": ["refuse"],
    "access_merchant": ["fixed_mode"],
    "accounting_revision": ["refuse"],
    "ledger_account": ["refuse"],
    "ledger_entry": ["refuse", "entry_fits"],
    "ledger_journal": ["refuse", "journal_balances", "keep_closed"],
    "ledger_closedmonth": ["refuse"],
    "ledger_seal": ["refuse"],
    "payments_operation": ["refuse", "fixed_terms", "stays_finished"],
    "payments_payment": ["refuse", "fixed_terms", "stays_closed"],
    "reconciliation_bankline": ["refuse"],
    "reconciliation_importchunk": ["refuse"],
    "reconciliation_repair": ["refuse"],
    "reconciliation_repairreversal": ["refuse"],
    "reconciliation_reportline": ["refuse"],
    "reconciliation_undonematch": ["refuse"],
    "reconciliation_withdrawnline": ["refuse"],
}
ENABLED_TRIGGERS = "SELECT tgrelid::regclass::text, tgname FROM pg_trigger WHERE tgenabled IN ('O', 'A')"
SELF_APPROVED = "SELECT id FROM access_approval WHERE status = 'approved' AND decided_by_id = requested_by_id"


def missing_guards() -> Iterator[str]:
    enabled = set(sql.rows(ENABLED_TRIGGERS))
    for table, triggers in GUARDS.items():
        yield from (
            f"The trigger {name} on {table} is missing or off." for name in triggers if (table, name) not in enabled
        )


CHECKS: dict[str, Check] = {
    "The database's guards are on": missing_guards,
    **payments.CHECKS,
    **ledger.CHECKS,
    **reconciliation.CHECKS,
    "Approvers are not requesters": by_query("Approval {0} was given by the person who asked.", SELF_APPROVED),
}


def run_checks(heads: Sequence[ChainHead] = ()) -> dict[str, list[str]]:
    """The first faults of each check. It can run beside live traffic. `heads` were exported earlier."""
    checks = CHECKS | ({"The chain has its exported heads": lambda: lost_heads(heads)} if heads else {})
    with transaction.atomic():
        sql.rows("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        return {name: list(islice(check(), MOST_FAULTS)) for name, check in checks.items()}
