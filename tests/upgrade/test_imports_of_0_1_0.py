"""What 0.1.0 imported, matched and repaired can be taken back."""

MATCHED_FILES = """
    SELECT max(line.source_id) FROM reconciliation_deposit JOIN reconciliation_bankline line ON line.id = line_id
    UNION ALL
    SELECT min(id) FROM reconciliation_import WHERE format = 'adyen'
"""
BANK = """
    SELECT (SELECT sum(amount) FROM ledger_entry JOIN ledger_account a ON a.id = account_id WHERE kind = 'bank'),
           (SELECT sum(amount) FROM reconciliation_deposit)
"""
WITHDRAWN = """
    SELECT (SELECT count(*) > 0 FROM reconciliation_match WHERE state = 'withdrawn'),
           (SELECT count(*) FROM reconciliation_payout WHERE is_withdrawn) > 0,
           (SELECT count(*) > 0 FROM reconciliation_undonematch)
"""
WITHDRAW = """
from access.audit import SYSTEM
from reconciliation.corrections.withdrawals import WithdrawImport
for pk in {}:
    WithdrawImport(pk).carry_out(actor=SYSTEM, reason="A slip.")
"""


def test_its_mapping_is_a_layout_and_its_files_can_be_withdrawn(upgrade):
    database = upgrade()
    assert database.rows("SELECT titles::text FROM reconciliation_layout") == {('["Tag", "Summe"]',)}

    database.run("shell", "-c", WITHDRAW.format([pk for (pk,) in database.rows(MATCHED_FILES)]))
    database.run("verify")

    [(in_the_ledger, matched)] = database.rows(BANK)
    assert (in_the_ledger, database.rows(WITHDRAWN)) == (matched, {(True, True, True)})
