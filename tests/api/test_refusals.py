import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import redis
import requests
from django.conf import settings
from rest_framework.exceptions import Throttled

from access.api.problems import handle_exception
from access.audit import SYSTEM
from access.keys import issue_key, revoke_key
from access.models import Scope
from core import sql
from core.errors import InvalidField
from core.outbox import wakeups
from payments.commands.modifications import request_capture, request_refund
from providers.models import ProviderAccount
from tests.api.answers import ORDER, everything_stored, refusal
from tests.support.races import uncommitted, wait_until_blocked


def test_actions_that_the_state_forbids(shop, workers):
    failed = shop.create(token="pm_card_visa_chargeDeclined")
    authorized, captured, capturing = shop.authorized_payment(), shop.captured_payment(), shop.authorized_payment()
    created = shop.create()
    shop.capture(capturing)
    before = everything_stored()

    for payment in map(shop.read, [failed, authorized, captured, capturing, created]):
        for action, route in {"capture": "capture", "cancel": "cancel", "refund": "refunds"}.items():
            if action not in payment["allowed_actions"]:
                assert refusal(shop.post(f"/payments/{payment['id']}/{route}")) == (409, "invalid_state")
    assert shop.read(failed)["allowed_actions"] == []
    assert everything_stored() == before


def test_excessive_amount_is_refused_and_never_lowered(shop):
    held, paid = shop.authorized_payment(100), shop.captured_payment(100)
    refunds = f"/payments/{paid['id']}/refunds"
    shop.refund(paid, amount=60)

    assert refusal(shop.post(f"/payments/{held['id']}/capture", {"amount": 101})) == (400, "invalid_request", "amount")
    assert refusal(shop.post(refunds, {"amount": 41})) == (409, "amount_exceeds_refundable")
    assert shop.refund(paid)["amount"] == 40
    assert refusal(shop.post(refunds)) == (409, "amount_exceeds_refundable")


@pytest.mark.parametrize("amount", [0, -1])
def test_no_caller_gets_everything_by_asking_for_nothing(shop, amount):
    for ask, payment in [(request_capture, shop.authorized_payment()), (request_refund, shop.captured_payment())]:
        with pytest.raises(InvalidField, match="more than zero"):
            ask(payment["id"], amount=amount, actor=SYSTEM)


def test_merchant_without_an_account_that_fits(shop):
    ProviderAccount.objects.update(currencies=["USD"])
    assert refusal(shop.post("/payments", ORDER)) == (400, "invalid_request", "currency")
    ProviderAccount.objects.update(active=False)
    assert refusal(shop.post("/payments", ORDER)) == (409, "invalid_state")


def test_only_a_standing_key_is_let_in(shop):
    key, token = issue_key(shop.merchant, name="spare", scopes=["read"], actor=SYSTEM)

    def ask(header):
        return requests.get(f"{shop.api}/balances", headers={"Authorization": header}, timeout=30)

    assert ask(f"bearer {token.reveal()}").status_code == 200
    assert token.reveal()[8:] not in str(everything_stored())
    revoke_key(key, actor=SYSTEM, reason="Leaked")
    wrong = [token.reveal(), key.digest, shop.key[:-1], "", "é", "a\0b", "x" * 10_000]
    for header in [None, shop.key, f"Basic {shop.key}", *(f"Bearer {text}" for text in wrong)]:
        response = ask(header)
        assert (refusal(response), response.headers["WWW-Authenticate"]) == ((401, "unauthorized"), "Bearer")


@pytest.mark.parametrize("scope", Scope.values)
def test_scope_opens_its_own_routes_only(shop, scope):
    payment = shop.create()
    one = f"/payments/{payment['id']}"
    shop.key = issue_key(shop.merchant, name="narrow", scopes=[scope], actor=SYSTEM)[1].reveal()
    reads = ["/payments", one, f"/operations/{payment['operations'][0]['id']}", "/events", "/balances"]

    answers = {
        "read": [shop.get(path) for path in reads],
        "pay": [shop.post("/payments", ORDER), shop.post(f"{one}/capture"), shop.post(f"{one}/cancel")],
        "refund": [shop.post(f"{one}/refunds")],
        "books": [
            shop.get(f"/{name}") for name in ("refunds", "payouts", "journals", "discrepancies", "reports/summary")
        ],
    }

    for needed, responses in answers.items():
        assert {refusal(response) == (403, "missing_scope") for response in responses} == {needed != scope}


def test_unknown_routes_objects_and_methods(shop):
    for path in ["/", "/payments/", "/payments/pay_0", "/payments/a%00b", "/operations/%ff", "/payments/" + "x" * 999]:
        assert refusal(shop.get(path)) == (404, "not_found"), path
    for method in ["PUT", "PATCH", "DELETE", "OPTIONS"]:
        headers = {"Authorization": f"Bearer {shop.key}"}
        response = requests.request(method, f"{shop.api}/payments", headers=headers, timeout=30)
        assert (refusal(response), response.headers["Allow"]) == ((405, "method_not_allowed"), "GET, POST")


def test_throttled_request_is_told_when_to_return():
    response = handle_exception(Throttled())

    assert (response.status_code, response["Retry-After"]) == (429, "1")
    assert b'"rate_limited"' in response.content


def test_lost_database_connection_is_a_503_and_leaves_the_key_free(shop):
    with ThreadPoolExecutor(1) as pool, uncommitted(lambda: sql.rows("LOCK payments_idempotencyrecord")):
        running = pool.submit(shop.post, "/payments", ORDER, key="k")
        sql.rows("SELECT pg_terminate_backend(%(pid)s)", {"pid": wait_until_blocked(1)[0]})
        response = running.result()

    assert (refusal(response), response.headers["Retry-After"]) == ((503, "unavailable"), "2")
    assert shop.post("/payments", ORDER, key="k").status_code == 201


def test_payment_is_taken_with_redis_down(shop, workers, monkeypatch):
    nudged = threading.Event()

    def send_task(*args, **options):
        nudged.set()
        redis.from_url(settings.REDIS_URL).ping()

    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        monkeypatch.setattr(settings, "REDIS_URL", f"redis://127.0.0.1:{refusing.getsockname()[1]}")
        with monkeypatch.context() as patch:
            patch.setattr(wakeups, "current_app", SimpleNamespace(send_task=send_task))
            patch.setattr(settings, "OUTBOX_WAKEUPS", True)
            payment = shop.create(capture="automatic")
            assert nudged.wait(30)
        workers.drain()

        assert shop.refund(payment)["amount"] == 10_000
