"""The chaos run's auditor passes the product, and fails it once a classic fault is patched in."""

import pytest

from bench.chaos import sabotage
from bench.chaos.auditor import Chargebacks, Observations, Planted, audit
from payments.models import Operation


@pytest.fixture
def faults_after_lost_replies(open_shop, workers, services):
    def run(fault="lose_response", webhook_seconds=30):
        shop = open_shop(provider="adyen")
        shop.provider.fail_next("authorize", fault)
        shop.provider.fail_next("webhook", "delay", seconds=webhook_seconds)
        told = [shop.create(capture="automatic")["id"] for _ in range(2)]
        workers.drain()
        workers.wait(seconds=20, steps=4)
        workers.wait(seconds=webhook_seconds)
        planted = Planted()
        for paid in [payment for payment in (shop.read({"id": pk}) for pk in told) if payment["captured_amount"]][:1]:
            shop.provider.in_dashboard("dispute", paid, amount=4_000)
            shop.provider.in_dashboard("close_dispute", paid, status="reversed")
            planted.chargebacks[paid["id"]] = Chargebacks(4_000, 1)
            workers.drain()
            shop.post(f"/payments/{paid['id']}/refunds")
            workers.drain()
        movements = shop.provider.control("movements", "GET")
        witnesses = Observations(told, [], movements, shop.events, shop.shipped, planted)
        return {fault.partition(":")[0] for fault in audit(services.database_url, witnesses)}

    return run


def test_product_passes(faults_after_lost_replies):
    assert faults_after_lost_replies() == set()


def test_hold_that_is_heard_of_after_we_voided_it_is_no_false_failure(faults_after_lost_replies):
    assert faults_after_lost_replies("error_after_effect", webhook_seconds=400) == set()
    assert Operation.objects.filter(kind="authorize", status="succeeded", follows__giving_up=True).count() == 1


@pytest.mark.parametrize(("name", "fault"), sabotage.SABOTAGES.items())
def test_sabotage_is_caught(faults_after_lost_replies, monkeypatch, name, fault):
    monkeypatch.setattr(*sabotage.patch(name))

    assert fault in faults_after_lost_replies()
