from access.api.views import MerchantView
from core import rows
from payments import reads
from payments.models import Operation, Payment

PAYMENT = f"SELECT {reads.SETTLED_PAYMENT} FROM (SELECT asked.id AS payment_id) wanted"


class FindsPayment(MerchantView):
    """For a route with a payment's id. The statement that finds the key reads it too, with its operations."""

    model = Payment
    read_with_key = dict.fromkeys(["GET", "POST"], PAYMENT)
    operations: list[Operation]

    def find(self, id: str) -> Payment | None:
        if (whole := reads.load(*rows.parse(self.caller.also_read or "[]"))) is None:
            return None
        payment, self.operations = whole
        is_own = payment.merchant_id == self.merchant.pk and self.caller.customer_id in (None, payment.customer_id)
        return payment if is_own else None
