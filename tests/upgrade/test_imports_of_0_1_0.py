"""What 0.1.0 imported, matched and repaired can be taken back."""

from tests.launcher.running import tillbook
from tests.upgrade import sample

MAPPED = """
    UPDATE reconciliation_import SET options = '{"columns": {"date": 0, "amount": 1}}',
        preview = '[["Bank of Elsewhere"], ["Tag", "Summe"], ["02.03.2026", "9,00"]]'
    WHERE id = (SELECT min(id) FROM reconciliation_import WHERE bank_account_id IS NOT NULL);
    UPDATE reconciliation_bankaccount bank SET mapping = jsonb_build_object('width', 2, 'options', options)
    FROM reconciliation_import WHERE bank_account_id = bank.id AND preview <> '[]';
"""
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


def test_its_mapping_is_a_layout_and_its_files_can_be_withdrawn(upgrade, services, empty_database):
    query = upgrade(MAPPED)
    settings = sample.SETTINGS | {"DATABASE_URL": empty_database, "REDIS_URL": services.redis_url}
    assert query("SELECT titles::text FROM reconciliation_layout") == {('["Tag", "Summe"]',)}

    for command in (["shell", "-c", WITHDRAW.format([pk for (pk,) in query(MATCHED_FILES)])], ["verify"]):
        done = tillbook(*command, **settings)
        assert done.returncode == 0, done.stdout + done.stderr

    [(in_the_ledger, matched)] = query(BANK)
    assert (in_the_ledger, query(WITHDRAWN)) == (matched, {(True, True, True)})
