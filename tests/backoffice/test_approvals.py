import pytest

from access.models import Approval, AuditEntry, Staff
from payments.models import Operation
from tests.backoffice.staff_client import StaffClient, limit, on, text_of
from tests.support.races import at_once

NOBODY_ELSE = "Nobody else may approve"


@pytest.fixture
def payment(shop):
    limit(shop, refund=5_000)
    return shop.captured_payment()


def refunds():
    return sorted(Operation.objects.filter(kind="refund").values_list("amount", flat=True))


def waiting(action="approve"):
    return f"access/approval/{Approval.objects.get(status='waiting').pk}/{action}/"


def test_a_refund_waits_above_the_threshold_even_in_parts_or_another_currency(shop, payment, support, approver):
    assert "requested" in support.do(on(payment, "refund"), amount="50.00")
    answer = support.do(on(payment, "refund"), amount="0.01")
    support.do(on(shop.captured_payment(500, "USD"), "refund"), amount="1")

    assert "Waiting for a second person" in answer
    assert NOBODY_ELSE not in answer
    assert (refunds(), Approval.objects.count()) == ([5_000], 2)


def test_a_superuser_waits_too_and_is_warned_when_nobody_can_approve(payment, open_shop):
    root = StaffClient("superuser")
    StaffClient("elsewhere", "approver", only=open_shop().merchant)
    form = root.open(on(payment, "refund"))

    assert [NOBODY_ELSE in root.send(on(payment, "refund"), form) for _ in range(2)] == [True, True]
    assert "Nobody but the requester" in root.read(waiting("change"))
    assert "Another person has to approve" in root.do(waiting())
    assert refunds() == []


def test_two_approvers_at_once_run_it_once(payment, support, approver):
    support.do(on(payment, "refund"), amount="50.01")
    path = waiting()
    forms = [(staff_client, staff_client.open(path)) for staff_client in (approver, StaffClient("second", "approver"))]

    answers = at_once(
        *(
            lambda staff_client=staff_client, form=form: staff_client.client.post(f"/admin/{path}", form, follow=True)
            for staff_client, form in forms
        ),
        behind="SELECT FROM access_approval FOR UPDATE",
    )

    assert sorted("already approved" in text_of(answer) for answer in answers) == [False, True]
    assert refunds() == [5_001]
    assert AuditEntry.objects.filter(action="approval.approved").count() == 1


def test_bulk_approval_carries_out_what_fits_and_leaves_the_rest_waiting(shop, payment, support, approver):
    overtaken = shop.captured_payment()
    for each in (payment, overtaken):
        support.do(on(each, "refund"), amount="80")
    shop.refund(overtaken, amount=3_000)
    selection = {"action": "approve", "_selected_action": list(Approval.objects.values_list("pk", flat=True))}

    confirmation = approver.client.post("/admin/access/approval/", selection).headers["Location"]
    answer = approver.do(confirmation.removeprefix("/admin/"))

    assert "Approved and carried out 1 request." in answer
    assert "Only 70.00 EUR of this payment is left" in answer
    assert refunds() == [3_000, 8_000]
    assert Approval.objects.get(status="waiting").subject == overtaken["id"]


@pytest.mark.parametrize("change", [{"is_active": False}, {"all_merchants": False}])
def test_a_request_of_someone_who_has_left_cannot_be_approved(payment, support, approver, change):
    support.do(on(payment, "refund"))
    Staff.objects.filter(pk=support.staff.pk).update(**change)

    assert "no longer works for this merchant" in approver.do(waiting())
    assert (refunds(), Approval.objects.get().status) == ([], "waiting")


def test_only_the_requester_or_an_approver_may_reject(payment, support, finance):
    support.do(on(payment, "refund"))

    assert "You may not decide" in finance.do(waiting("reject"))
    assert "Nothing was done" in support.do(waiting("reject"))
    assert (refunds(), Approval.objects.get().status) == ([], "rejected")


def test_a_threshold_is_typed_in_major_units_and_is_not_negative(shop):
    staff_client, path = StaffClient("administrator"), f"access/merchant/{shop.merchant.pk}/thresholds/"

    assert "cannot be negative" in staff_client.do(path, refund="-5 EUR")
    staff_client.do(path, refund="500 EUR; 60000 jpy; 1.500 KWD", journal="0 EUR")

    shop.merchant.refresh_from_db()
    assert shop.merchant.thresholds == {
        "refund": {"EUR": 50_000, "JPY": 60_000, "KWD": 1_500},
        "repair": {},
        "journal": {"EUR": 0},
    }
