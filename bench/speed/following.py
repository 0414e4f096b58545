"""The time and memory that loading a followed account's history takes, and a live payment's latency meanwhile."""

import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

from bench import processes
from bench.rig import control
from bench.speed import sides
from bench.speed.load import quantiles
from bench.speed.shop import Shop
from bench.versions import Version

KEY = "sk_test_followed"
DAYS = 50
DAY_SECONDS = 86_400
FOLLOW = """
import datetime
from access.audit import SYSTEM
from access.merchants import save_merchant
from core.secrets import Secret
from ops.following import load_history
from providers.accounts import save_account
merchant = save_merchant(Merchant(name="Followed"), actor=SYSTEM)
terms = {{"provider": "stripe", "api_key": Secret("{key}"), "api_url": "{url}", "follows": True, "active": False}}
account = save_account(ProviderAccount(merchant=merchant, name="Followed", **terms), actor=SYSTEM)
load_history(account, datetime.date.fromisoformat("{since}"), actor=SYSTEM)
"""
LOADED = "SELECT count(*) FROM reconciliation_setup WHERE start_date IS NOT NULL AND pulled_until IS NOT NULL"
RECONCILED = f"{LOADED} AND reconciled_at IS NOT NULL AND NOT works_out_opening"
CAPTURED = "SELECT count(*) FROM payments_payment WHERE followed AND status = 'captured'"
OPEN = "SELECT count(*) FROM reconciliation_discrepancy WHERE status = 'open'"


def measure(version: Version, payments: int) -> None:
    """A sandbox answers one request at a time, so the followed account has one of its own."""
    with sides.running([version]) as [rig], _sandbox(rig.folder / "followed") as url:
        _trade(url, payments)
        shop = Shop(rig)
        rig.start("web", *rig.celery_processes)
        shop.live_waits(seconds=5)  # The first ones load code and open connections.
        before = shop.live_waits(seconds=30)
        since = datetime.now(UTC).date() - timedelta(days=DAYS + 1)
        rig.tillbook("shell", "-v0", "-c", FOLLOW.format(key=KEY, url=url, since=since))
        began, loaded, during = time.monotonic(), 0.0, []
        while not rig.count(RECONCILED):
            during += shop.live_waits(seconds=2)
            loaded = loaded or rig.count(LOADED) * (time.monotonic() - began)
        figures = {
            "Payments captured": rig.count(CAPTURED),
            "Seconds until all are booked": loaded,
            "Seconds until all are reconciled": time.monotonic() - began,
            "Open discrepancies": rig.count(OPEN),
            "Largest worker's peak, MB": _peak_megabytes(rig.folder),
        }
    sides.print_table(f"A history of {payments:,} payments at Stripe", {"": figures})
    label = "Create to `payment.captured` delivered"
    sides.print_table("Live payments", {"Without": quantiles(label, before), "During": quantiles(label, during)})


@contextmanager
def _sandbox(folder: Path) -> Iterator[str]:
    command = [sys.executable, "-m", "sandbox", "--port", "0", "--data-dir", str(folder)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        try:
            yield process.stdout.readline().split()[-1]
        finally:
            process.terminate()


def _trade(url: str, payments: int) -> None:
    for day in range(DAYS):
        control(url, "clock", offset_seconds=(day - DAYS) * DAY_SECONDS)
        control(url, "sell", api_key=KEY, amount=2_500, order=f"day{day}", times=payments // DAYS)
        control(url, "settle", api_key=KEY)
    control(url, "clock", offset_seconds=0)


def _peak_megabytes(folder: Path) -> int:
    workers = [pid for name, tree in processes.trees(folder).items() if name.startswith("worker") for pid in tree]
    peaks = (re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()) for pid in workers)
    return max(int(peak) for found in peaks for peak in found) // 1024
