"""What the admin bench asks from inside an instance. Each function prints one line of JSON."""

import json
import re
import statistics
import time
import uuid
from collections.abc import Callable
from dataclasses import asdict
from datetime import timedelta
from functools import partial

from django.conf import settings
from django.db import transaction
from django.test import Client
from django.urls import resolve
from django.utils import timezone

from access.models import Staff
from bench.speed.admin.pages import VIEWERS, visits
from bench.speed.admin.seeding import sellers
from config.celery import app
from core import sql
from core.models import Job
from ledger import posting
from ledger.models import AccountKind
from providers.models import ProviderAccount
from reconciliation import runs

TASK_RUNS = 3
# Ten seconds' worth, at five million payments a day.
JOURNALS_TO_SEAL = 580

BLOCKS = "SELECT blks_hit + blks_read FROM pg_stat_database WHERE datname = current_database()"


def list_pages(only: str) -> None:
    accounts = _accounts()
    clients = {viewer: _log_in(viewer, accounts.get(viewer)) for viewer in VIEWERS}
    # No worker runs here, and the home page takes a second look, 0.3 s later, at work that nobody has taken.
    Job.objects.update(due_at=timezone.now() + timedelta(days=1))
    found = []
    for visit in visits(accounts):
        if re.search(only, visit.label):
            client = clients[visit.viewer]
            cookie = client.cookies[settings.SESSION_COOKIE_NAME].OutputString(attrs=[])
            # A form's address has its token, and the request that only fetches one is not timed.
            is_list = resolve(f"/admin/{visit.path}".partition("?")[0]).view_name.endswith("_changelist")
            path = visit.path if is_list else f"{visit.path}{'&' if '?' in visit.path else '?'}form={uuid.uuid4().hex}"
            _, blocks = _cost(partial(client.get, f"/admin/{path}"))
            found.append(asdict(visit) | {"path": path, "cookie": cookie, "blocks": blocks})
    print(json.dumps(found))


def time_tasks(only: str) -> None:
    """Beat's tasks, and the daily job that one of them schedules."""
    app.loader.import_default_modules()
    busy = _accounts()["busy"]
    tasks = {entry["task"]: app.tasks[entry["task"]].run for entry in app.conf.beat_schedule.values()}
    tasks["daily reconciliation"] = partial(runs.reconcile, busy.merchant)
    found = {}
    for name in (name for name in tasks if re.search(only, name)):
        costs = []
        for _ in range(TASK_RUNS):
            if name == "seal_journals":
                _post_journals(busy)
            costs.append(_cost(tasks[name]))
        found[name] = [statistics.median(column) for column in zip(*costs, strict=True)]
    print(json.dumps(found))


def _accounts() -> dict[str, ProviderAccount]:
    return dict(zip(["idle", "busy"], sellers(), strict=True))


def _log_in(name: str, account: ProviderAccount | None) -> Client:
    flags = {"is_staff": True, "is_superuser": True, "all_merchants": account is None}
    staff, _ = Staff.objects.get_or_create(username=name, defaults=flags)
    staff.merchants.set([account.merchant] if account else [])
    client = Client(headers={"Host": "127.0.0.1"})
    client.force_login(staff)
    return client


@transaction.atomic
def _post_journals(account: ProviderAccount) -> None:
    lines = posting.transfer(1, "EUR", debit=AccountKind.BANK_FEES, credit=AccountKind.WRITE_OFFS, scope=account.pk)
    for _ in range(JOURNALS_TO_SEAL):
        key = f"operation:{uuid.uuid4()}"
        posting.post(key, lines, merchant_id=account.merchant_id, description="To seal", effective=timezone.now())


def _cost(work: Callable[[], object]) -> tuple[float, int]:
    """Seconds, and the blocks that PostgreSQL touched, which do not depend on how busy the machine is."""
    before, began = _blocks(), time.perf_counter()
    work()
    return time.perf_counter() - began, _blocks() - before


def _blocks() -> int:
    sql.rows("SELECT pg_stat_force_next_flush()")
    return int(sql.rows(BLOCKS)[0][0])
