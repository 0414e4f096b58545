from collections import defaultdict
from collections.abc import Sequence

from core.postgres import rows
from core.postgres.statements import Statement
from payments.changes import changing
from payments.models import Operation, Payment

OPERATIONS = Statement(f"""
    SELECT (SELECT version FROM payments_payment WHERE id = payment_id), {rows.columns(Operation)}
    FROM payments_operation WHERE payment_id = ANY(%(payments)s::text[]) ORDER BY created_at, id
""")


def with_operations(payments: Sequence[Payment]) -> list[tuple[Payment, list[Operation]]]:
    """Each payment with its operations as they were at one moment, so that `status` and `processing` agree."""
    operations: dict[str, list[Operation]] = defaultdict(list)
    versions = {}
    for version, *values in OPERATIONS.rows(payments=[payment.pk for payment in payments]):
        operation = rows.load(Operation, values)
        operations[operation.payment_id].append(operation)
        versions[operation.payment_id] = version
    return [
        (payment, operations[payment.pk]) if versions.get(payment.pk) == payment.version else _read_locked(payment.pk)
        for payment in payments
    ]


def _read_locked(payment_id: str) -> tuple[Payment, list[Operation]]:
    with changing(payment_id) as change:
        return change.payment, change.operations
