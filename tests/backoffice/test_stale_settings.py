from tests.backoffice.staff_client import StaffClient

# The record, its form, a colleague's change, and one's own.
CHANGES = [
    ("access/merchant", "edit", {"name": "Theirs"}, {"time_zone": "Asia/Tokyo"}),
    ("access/merchant", "thresholds", {"refund": "5 EUR"}, {"journal": "7 EUR"}),
    ("access/staff", "access", {"email": "theirs@shop.test"}, {"email": "mine@shop.test"}),
    ("providers/provideraccount", "edit", {"priority": "7"}, {"name": "Mine"}),
    ("reconciliation/bankaccount", "edit", {"name": "Theirs"}, {"date_order": "dmy"}),
    ("reconciliation/setup", "edit", {"payout_days": "9"}, {"settlement_days": "8"}),
    ("webhooks/endpoint", "edit", {"event_types": "payment.captured"}, {"event_types": "refund.failed"}),
]


def test_a_form_that_was_opened_before_a_colleagues_change_does_not_undo_it(sample):
    me, colleague = StaffClient("me", "superuser"), StaffClient("colleague", "superuser")

    for prefix, action, theirs, mine in CHANGES:
        path = f"{prefix}/{sample.row(prefix).pk}/{action}/"
        opened = me.open(path)
        colleague.do(path, **theirs)
        saved = me.open(path)["seen"]

        assert "Someone has changed this" in me.send(path, opened, **mine), path
        assert me.open(path)["seen"] == saved != opened["seen"], path
        me.do(path, **mine)
        assert me.open(path).items() >= {name: text for name, text in mine.items() if "EUR" not in text}.items(), path
