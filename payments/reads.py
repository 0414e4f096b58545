"""Read payments with their operations in one statement, so that `status` and `processing` agree."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from core import rows
from core.sql import Statement
from payments.models import Operation, Payment
from payments.models.payment import Settlement

# What `load` takes, for the payment whose id is in the column `payment_id` of a table called `wanted`.
WHOLE_PAYMENT = """json_build_array(
    (SELECT payment FROM payments_payment payment WHERE id = wanted.payment_id),
    (SELECT json_agg(operation ORDER BY created_at, id) FROM payments_operation operation
     WHERE payment_id = wanted.payment_id),
    (SELECT json_build_array(provider, NOT read_only) FROM providers_provideraccount
     WHERE id = (SELECT account_id FROM payments_payment WHERE id = wanted.payment_id))
)"""
# The same with its fee and net, by a function that `reconciliation` installs.
SETTLED_PAYMENT = WHOLE_PAYMENT.removesuffix(")") + ", reconciliation_settlement_of(wanted.payment_id))"
ONE = Statement(f"SELECT {WHOLE_PAYMENT}::text FROM (SELECT %(id)s::text AS payment_id) wanted")
OF_OPERATION = Statement(f"SELECT {WHOLE_PAYMENT}::text FROM payments_operation wanted WHERE id = %(id)s")
MANY = Statement(f"SELECT {SETTLED_PAYMENT}::text FROM json_array_elements_text(%(ids)s::json) wanted (payment_id)")


class WholePayment(NamedTuple):
    payment: Payment
    operations: list[Operation]

    @classmethod
    def of(cls, payment: dict[str, Any], operations: list[dict[str, Any]] | None) -> "WholePayment":
        return cls(rows.load(Payment, payment), [rows.load(Operation, one) for one in operations or ()])


def read_payment(payment_id: str) -> WholePayment | None:
    [(stored,)] = ONE.rows(id=payment_id)
    return load(*rows.parse(stored))


def read_payment_of(operation_id: str) -> WholePayment | None:
    return next((load(*rows.parse(stored)) for (stored,) in OF_OPERATION.rows(id=operation_id)), None)


def read_payments(payment_ids: Iterable[str]) -> dict[str, WholePayment]:
    found = (load(*rows.parse(stored)) for (stored,) in MANY.rows(ids=rows.to_json(set(payment_ids))))
    return {whole.payment.pk: whole for whole in found if whole}


def load(
    payment: dict[str, Any] | None = None,
    operations: list[dict[str, Any]] | None = None,
    account: Sequence[Any] = ("", None),
    settlement: list[Any] | None = None,
) -> WholePayment | None:
    if payment is None:
        return None
    whole = WholePayment.of(payment, operations)
    whole.payment.read_provider, whole.payment.read_key_may_write = account
    whole.payment.settlement = Settlement(*settlement) if settlement else None
    return whole


def operations_of(payment_id: str) -> list[Operation]:
    return list(Operation.objects.filter(payment=payment_id).order_by("created_at", "id"))
