from typing import Any

from django.http import HttpRequest

# Title, icon, and the model whose list it opens or else a path and its permission.
MENU: dict[str, list[tuple[str, ...]]] = {
    "": [
        ("Home", "home", "", "payments.view_payment"),
        ("Payments", "credit_card", "payments.payment"),
        ("Refunds", "undo", "payments.refund"),
        ("Bulk refunds", "playlist_remove", "payments.refundbatch"),
        ("Payment links", "link", "payments.paymentlink"),
        ("Saved methods", "wallet", "payments.savedmethod"),
        ("Disputes", "gavel", "payments.dispute"),
        ("Approvals", "approval", "access.approval"),
        ("Alerts", "notifications", "core.alert"),
    ],
    "Triage": [
        ("Discrepancies", "difference", "reconciliation.discrepancy"),
        ("Open operations", "pending", "payments.operation"),
        ("Holds", "lock", "ledger.hold"),
    ],
    "Reconciliation": [
        ("Provider balances", "rule", "reconciliation.setup"),
        ("Imports", "upload_file", "reconciliation.import"),
        ("Payouts", "payments", "reconciliation.payout"),
        ("Report lines", "receipt_long", "reconciliation.reportline"),
        ("Bank lines", "account_balance", "reconciliation.bankline"),
    ],
    "Accounting": [
        ("Reports", "monitoring", "reports/", "ledger.view_account"),
        ("Trial balance", "balance", "ledger.account"),
        ("Journals", "menu_book", "ledger.journal"),
        ("Month end", "event_available", "month/", "ledger.view_account"),
        ("Exchange rates", "currency_exchange", "accounting.exchangerate"),
    ],
    "Traffic": [
        ("Provider webhooks", "call_received", "webhooks.receipt"),
        ("Event deliveries", "call_made", "webhooks.delivery"),
        ("Jobs", "manufacturing", "core.job"),
        ("Audit trail", "history", "access.auditentry"),
    ],
    "Settings": [
        ("Merchants", "storefront", "access.merchant"),
        ("Provider accounts", "hub", "providers.provideraccount"),
        ("Bank accounts", "savings", "reconciliation.bankaccount"),
        ("Bank rules", "filter_alt", "reconciliation.bankrule"),
        ("File layouts", "table_view", "reconciliation.layout"),
        ("API keys", "key", "access.apikey"),
        ("Event endpoints", "webhook", "webhooks.endpoint"),
        ("Staff", "group", "access.staff"),
    ],
}

# Unfold's template asks each group and item for these, and a missing key costs it far more than an empty one.
UNUSED = dict.fromkeys(["badge", "collapsible", "link_callback", "separator"])


def navigation(request: HttpRequest) -> list[dict[str, Any]]:
    groups = {title: [item for entry in entries if (item := _item(request, *entry))] for title, entries in MENU.items()}
    return [UNUSED | {"title": title, "items": items} for title, items in groups.items() if items]


def _item(request: HttpRequest, title: str, icon: str, target: str, permission: str = "") -> dict[str, Any] | None:
    if not request.user.has_perm(permission or target.replace(".", ".view_")):
        return None
    link = f"/admin/{target}" if permission else f"/admin/{target.replace('.', '/')}/"
    is_active = request.path.startswith(link) if target else request.path == link
    return UNUSED | {"title": title, "icon": icon, "link": link, "active": is_active}
