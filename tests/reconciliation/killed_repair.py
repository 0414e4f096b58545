"""Run as a program: makes a repair, and is killed at the moment that it is given."""

import os
import signal
import sys

import django
from django.conf import settings
from django.db import transaction


def die_if(reached):
    if reached:
        os.kill(os.getpid(), signal.SIGKILL)


def main(discrepancy_id, amount, moment):
    settings.OUTBOX_WAKEUPS = False
    django.setup()
    from access.audit import SYSTEM
    from config.topics import HANDLERS, LANES
    from core import http
    from core.outbox import runner
    from reconciliation.discrepancies import repairs

    with transaction.atomic():
        repairs.repair(discrepancy_id, "accept_theirs", amount=int(amount), actor=SYSTEM, reason="Checked.")
        die_if(moment == "before commit")
    die_if(moment == "after commit")

    def deliver_and_die(frame, event, _):
        die_if(event == "return" and frame.f_code is http.send.__code__)

    sys.setprofile(deliver_and_die)
    while runner.run_next(LANES, HANDLERS):
        pass


if __name__ == "__main__":
    main(*sys.argv[1:])
