"""What a caller is told when a payment stays locked."""

from payments.models import Operation, Payment
from tests.backoffice.staff_client import on
from tests.support.races import uncommitted


def test_a_refund_of_a_payment_that_stays_locked_is_refused_and_can_be_sent_again(shop, support, settings):
    settings.LOCK_WAIT_SECONDS = 0.05
    payment = shop.captured_payment()
    path, page = f"/payments/{payment['id']}/refunds", on(payment, "refund")
    form = support.open(page) | {"amount": "2.00"}
    refunds = Operation.objects.filter(kind="refund").order_by("amount").values_list("amount", flat=True)
    support.client.raise_request_exception = False

    with uncommitted(lambda: Payment.objects.select_for_update().get(pk=payment["id"])):
        by_api = shop.post(path, {"amount": 100}, key="once")
        by_staff = support.client.post(f"/admin/{page}", form)

    assert (by_api.status_code, by_api.headers["Retry-After"], by_api.json()["code"]) == (503, "2", "unavailable")
    assert "Another change to this object is taking long" in by_api.json()["detail"]
    assert (by_staff.status_code, by_staff["Retry-After"]) == (503, "2")
    assert "This record is busy" in by_staff.text
    assert not refunds.exists()
    support.send(page, form)
    assert shop.post(path, {"amount": 100}, key="once").status_code == 202
    assert list(refunds) == [100, 200]
