"""The ready roles. Every migration resets them, so a role of your own needs a name of its own."""

from django.apps import apps
from django.contrib.auth.management import create_permissions
from django.contrib.auth.models import Group, Permission

VIEW_PAYMENTS = {
    "payments.view_payment",
    "payments.view_operation",
    "payments.view_refund",
    "payments.view_refundbatch",
    "payments.view_paymentlink",
    "payments.view_savedmethod",
    "payments.view_dispute",
    "webhooks.view_delivery",
    "webhooks.view_receipt",
    "core.view_alert",
    "access.view_approval",
}
READ_LEDGER = {
    "ledger.view_journal",
    "ledger.view_account",
    "ledger.view_hold",
    "accounting.view_exchangerate",
    "backoffice.export",
    *(
        f"reconciliation.view_{model}"
        for model in ("discrepancy", "payout", "import", "setup", "reportline", "bankaccount", "bankline")
    ),
    "reconciliation.view_layout",
    "reconciliation.view_bankrule",
}
KEEP_BOOKS = {
    "ledger.post_journal",
    "ledger.close_month",
    "reconciliation.repair_discrepancy",
    "reconciliation.add_import",
    "reconciliation.run_reconciliation",
    "reconciliation.change_setup",
    "reconciliation.add_bankaccount",
    "reconciliation.change_bankaccount",
}
REFUND = {"payments.refund_payment", "payments.operate_payment", "payments.handle_dispute", "payments.add_paymentlink"}
REPAIR = {"payments.resolve_operation", "webhooks.reprocess_receipt", "webhooks.replay_delivery", "core.resolve_alert"}
VIEW_SETTINGS = {
    "access.view_merchant",
    "access.view_apikey",
    "access.view_staff",
    "access.view_auditentry",
    "providers.view_provideraccount",
    "webhooks.view_endpoint",
    "core.view_job",
}
MANAGE = {
    f"{app}.{verb}_{model}"
    for verb in ("add", "change")
    for app, model in [
        ("access", "merchant"),
        ("access", "apikey"),
        ("access", "staff"),
        ("providers", "provideraccount"),
        ("webhooks", "endpoint"),
        ("reconciliation", "bankaccount"),
    ]
}
RUN = {"core.retry_job", "core.resolve_alert", "webhooks.reprocess_receipt", "webhooks.replay_delivery"}
PERSONAL_DATA = {"webhooks.view_payload", "payments.erase_buyer", "payments.export_buyer"}

ROLES = {
    "support": VIEW_PAYMENTS | REFUND,
    "finance": VIEW_PAYMENTS | READ_LEDGER | REFUND | REPAIR | KEEP_BOOKS,
    "approver": VIEW_PAYMENTS | READ_LEDGER | {"access.decide_approval"},
    "auditor": VIEW_PAYMENTS | READ_LEDGER | VIEW_SETTINGS | {"webhooks.view_payload"},
    "administrator": VIEW_PAYMENTS | READ_LEDGER | VIEW_SETTINGS | MANAGE | RUN | PERSONAL_DATA,
}


def install_roles(**_: object) -> None:
    for app in apps.get_app_configs():
        create_permissions(app, verbosity=0)
    known = {f"{p.content_type.app_label}.{p.codename}": p for p in Permission.objects.select_related("content_type")}
    for role, names in ROLES.items():
        Group.objects.get_or_create(name=role)[0].permissions.set([known[name] for name in names])
