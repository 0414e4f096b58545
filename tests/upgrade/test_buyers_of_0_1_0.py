"""A buyer whom 0.1.0 stored in events and the audit trail can be erased."""

SETTLED_BUYER = """
    SELECT merchant_id, customer_email FROM payments_payment WHERE customer_email <> '' GROUP BY 1, 2
    HAVING bool_and(status = 'captured' AND disputed_amount = 0 AND pending_refund_amount = 0 AND owed_amount = 0)
       AND customer_email IN (SELECT customer_email FROM payments_payment GROUP BY 1
                              HAVING count(DISTINCT merchant_id) = 1)
    ORDER BY 1, 2 LIMIT 1
"""
ERASE = """
from django.core.management import call_command
from access.models import AuditEntry
from tests.support.everything_stored import tables_with
merchant, email = {!r}
def reasons():
    return {{entry.full_reason for entry in AuditEntry.objects.filter(summary="Checked")}}
assert {{"payments_event", "payments_payment"}} <= tables_with(email), tables_with(email)
assert email + " and a@shop.test wrote." in reasons()
call_command("erase_customer", merchant, email=email, reason="Asked.")
assert tables_with(email) == set(), tables_with(email)
assert "[erased] and a@shop.test wrote." in reasons()
call_command("verify")
"""


def test_nothing_of_the_buyer_is_left(upgrade):
    database = upgrade()
    [buyer] = database.rows(SETTLED_BUYER)

    assert "Payments erased" in database.run("shell", "-c", ERASE.format(buyer))
