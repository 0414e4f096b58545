"""Whole payments: create, authorize, capture, journal, webhooks in and events out."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from bench.receiver import Receiver
from bench.rig import WORKERS, Rig, http
from bench.speed import orders, usage
from bench.speed.load import offer

PROVIDER_LATENCY_SECONDS = 0.3
IDLE_PAYMENTS = 50
READS_PER_SECOND = 5
SAMPLES = 5
DRAIN_SECONDS = 120


def measure(rig: Rig, per_second: float, seconds: float) -> None:
    receiver = Receiver(rig, [next(iter(rig.api_keys))])
    rig.start("web", *WORKERS)
    waits = [_wait_for_authorization(rig, number) for number in range(IDLE_PAYMENTS)]
    print(f"Idle, create to authorized: p50 {1000 * statistics.median(waits):.0f} ms", flush=True)
    rig.control("latency", seconds=PROVIDER_LATENCY_SECONDS)
    cpu = usage.cpu_milliseconds(rig.folder)
    with ThreadPoolExecutor() as beside:
        samples = beside.submit(_sample, rig, seconds)
        reads = beside.submit(offer, rig.url, orders.reading(rig), per_second=READS_PER_SECOND, seconds=seconds)
        creates = offer(rig.url, orders.creating(rig, capture="automatic"), per_second=per_second, seconds=seconds)
        shipped, ended = receiver.shipped.total(), time.monotonic()
    while receiver.shipped.total() < creates.accepted and time.monotonic() < ended + DRAIN_SECONDS:
        time.sleep(0.1)
    print(f"Whole life, {per_second:g}/s offered, {seconds:g} s: shipped {shipped / creates.seconds:.1f}/s")
    print(f"  Create: {creates}. Status read: {reads.result()}.")
    print(f"  Jobs owed, and PSS in MB without PostgreSQL, at each fifth: {samples.result()}")
    print(f"  Unshipped {time.monotonic() - ended:.0f} s after the end: {creates.accepted - receiver.shipped.total()}")
    print(f"  CPU ms each: {usage.cpu_each(rig.folder, cpu, receiver.shipped.total())}", flush=True)


def _sample(rig: Rig, seconds: float) -> list[tuple[int, int]]:
    began, samples = time.monotonic(), []
    for number in range(1, SAMPLES + 1):
        time.sleep(max(0, began + seconds * number / SAMPLES - time.monotonic()))
        [(jobs,)] = rig.query("SELECT count(*) FROM core_job WHERE due_at <= now()")
        samples.append((jobs, sum(usage.pss_megabytes(rig.folder).values())))
    return samples


def _wait_for_authorization(rig: Rig, number: int) -> float:
    url, name = f"{rig.url}/api/v1/payments", f"idle-{number}"
    headers, began = {"Authorization": f"Bearer {orders.api_key(rig)}", "Idempotency-Key": name}, time.monotonic()
    payment = http.request("POST", url, body=orders.order(name), headers=headers).json()
    while payment["status"] != "authorized" and time.monotonic() < began + DRAIN_SECONDS:
        time.sleep(0.01)
        payment = http.request("GET", f"{url}/{payment['id']}", headers=headers).json()
    waited = time.monotonic() - began
    time.sleep(0.5)
    return waited
