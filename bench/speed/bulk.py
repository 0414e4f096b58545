"""A live payment's latency while a bulk refund is being sent, beside the same without one."""

import time

from bench.speed import orders, sides
from bench.speed.load import quantiles
from bench.speed.shop import Shop
from bench.versions import Version

AT_ONCE = 500
SEND = """
import time
from access.audit import SYSTEM
from access.models import Merchant, Staff
from payments.commands import refund_batches as batches
from payments.models import Payment
Merchant.objects.update(thresholds={{}})
payments = list(Payment.objects.order_by("pk")[:{count}])
lines = [batches.RequestedRefund(number, one.order_id, one) for number, one in enumerate(payments, 1)]
began = time.monotonic()
batch = batches.draft(payments[0].merchant, lines, actor=SYSTEM)
print(time.monotonic() - began)
batches.send(batch, staff=Staff.objects.get(username="finance"), reason="A benchmark.")
"""
REFUNDED = "SELECT count(*) FROM payments_operation WHERE kind = 'refund' AND status = 'succeeded'"


def measure(version: Version, refunds: int, provider_seconds: float) -> None:
    with sides.running([version]) as [rig]:
        shop = Shop(rig)
        rig.start("web", *rig.celery_processes)
        for done in range(0, refunds, AT_ONCE):
            shop.sell_at_once(orders.AUTOMATIC, min(AT_ONCE, refunds - done))
            shop.finish()
        rig.control("latency", seconds=provider_seconds)
        before = shop.live_waits(seconds=60)
        drafting = float(rig.tillbook("shell", "-v0", "-c", SEND.format(count=refunds)).split()[-1])
        began, during = time.monotonic(), []
        while rig.count(REFUNDED) < refunds:
            during += shop.live_waits(seconds=10)
        took = time.monotonic() - began
        made = sum(movement["kind"] == "refund" for movement in rig.control("movements", "GET"))
    label = "Create to `payment.captured` delivered"
    sides.print_table(
        f"{refunds:,} refunds: previewed in {drafting:.1f} s, {made:,} made at the provider within {took:.0f} s",
        {"Without": quantiles(label, before), "During": quantiles(label, during)},
    )
