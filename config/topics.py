"""Which function runs each outbox topic, and how much of each kind of work may run at once."""

from datetime import timedelta

from access import approvals
from backoffice import daily_email
from core import alerts, notifications
from core.outbox.runner import Handler, Lane
from ops import provider_checks
from ops.buyers import erasure, retention
from payments import topics
from payments.calls import driver, lookups, removals
from payments.commands import refund_batches
from payments.disputes import handling as disputes
from payments.events import feed
from payments.follow_up import expiring_authorizations, owed_refunds
from reconciliation import runs
from reconciliation import topics as reconciliation
from reconciliation.corrections import withdrawals
from reconciliation.discrepancies import review
from reconciliation.intake import announced_reports, held_files, import_jobs
from webhooks import deliveries, receipts

LONG = timedelta(minutes=30)

# A width is per provider account, endpoint or merchant, and holds across all workers.
LANES = {
    "calls": Lane(queue="calls", width=96),
    "receipts": Lane(queue="calls", width=32),
    "deliveries": Lane(queue="calls", width=24, is_apart=True),
    "refunds": Lane(queue="calls", width=1),
    "erasures": Lane(queue="background", width=1),
    "retention": Lane(queue="background", width=1),
    "events": Lane(queue="background", width=1),
    "reports": Lane(queue="background", width=1),
    "reconciliation": Lane(queue="background", width=1),
    "previews": Lane(queue="background", width=1),
    "approvals": Lane(queue="background", width=1),
    "alerts": Lane(queue="background", width=2),
}

HANDLERS = {
    topics.DRIVE_OPERATION: Handler(driver.drive_operation, may_retry=True, loads=driver.PAYMENT_IDS),
    topics.CHECK_PAYMENT: Handler(lookups.check_payment, may_retry=True),
    topics.WATCH_PARKED: Handler(lookups.watch_parked, may_retry=True),
    topics.WATCH_AUTHORIZATION: Handler(expiring_authorizations.watch_authorization, may_retry=True),
    topics.WATCH_DISPUTE: Handler(disputes.watch, may_retry=True),
    topics.TELL_REQUESTER: Handler(owed_refunds.tell_requester, may_retry=True),
    topics.REMOVE_SAVED: Handler(removals.remove_at_provider, may_retry=True),
    refund_batches.RUN: Handler(refund_batches.run, may_retry=True),
    erasure.WHEN_SETTLED: Handler(erasure.erase_when_settled, may_retry=True, time_limit=LONG),
    retention.RUN: Handler(retention.run, may_retry=True, time_limit=LONG),
    approvals.REVIEW: Handler(approvals.review, may_retry=True),
    receipts.PROCESS: Handler(receipts.process_receipt, may_retry=True, loads=receipts.RECEIPTS),
    topics.EVENTS_CREATED: Handler(feed.place_events, may_retry=True),
    deliveries.RESUME: Handler(deliveries.resume, may_retry=True),
    deliveries.DELIVER: Handler(deliveries.deliver, may_retry=True, loads=deliveries.DELIVERIES),
    reconciliation.IMPORT: Handler(import_jobs.run_job, may_retry=True, time_limit=LONG),
    reconciliation.PREVIEW: Handler(held_files.preview_job, may_retry=True, time_limit=LONG),
    reconciliation.WITHDRAW: Handler(withdrawals.run_job, may_retry=True, time_limit=LONG),
    reconciliation.TRY_WITHDRAWAL: Handler(withdrawals.trial_job, may_retry=True, time_limit=LONG),
    reconciliation.ADOPT: Handler(import_jobs.adopt_job, may_retry=True, time_limit=LONG),
    reconciliation.RUN: Handler(runs.run_job, may_retry=True, time_limit=LONG),
    receipts.REPORT_ANNOUNCED: Handler(announced_reports.fetch_report, may_retry=True, time_limit=LONG),
    topics.PAYMENT_HELD: Handler(review.review_after_hold, may_retry=True, time_limit=LONG),
    provider_checks.RUN: Handler(provider_checks.run_check, may_retry=True),
    daily_email.SEND: Handler(daily_email.send, may_retry=True),
    alerts.SEND_EMAIL: Handler(notifications.send_email, may_retry=True),
    alerts.SEND_CHAT: Handler(notifications.send_chat, may_retry=True),
}
