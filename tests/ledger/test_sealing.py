from django.conf import settings
from structlog.testing import capture_logs

from core import sql
from ledger import sealing
from ledger.balances import merchant_balances
from ledger.models import Checkpoint, Seal, Unsealed
from ledger.sealing import rebuild_checkpoints, seal_journals
from tests.support.races import at_once, uncommitted
from tests.support.verification import find_faults


def chain():
    return list(Seal.objects.order_by("number").values_list("journal_ids", flat=True))


def payable(merchant):
    return merchant_balances(merchant.pk)[0].payable


def test_journal_that_commits_late_is_sealed_late(merchant, book):
    first = book(1)
    with uncommitted(lambda: book(10)) as late:
        early = book(100)
        seal_journals()
        assert (payable(merchant), find_faults()) == (101, [])
    assert payable(merchant) == 111

    seal_journals()

    assert late < early
    assert (chain(), payable(merchant), find_faults()) == ([[first, early], [late]], 111, [])


def test_rival_sealers_make_one_chain_of_bounded_links(merchant, book, monkeypatch):
    monkeypatch.setattr(sealing, "JOURNALS_PER_SEAL", 2)
    ids = [book(10) for _ in range(5)]

    at_once(seal_journals, seal_journals, rebuild_checkpoints, behind="LOCK ledger_unsealed")

    assert chain() == [ids[:2], ids[2:4], ids[4:]]
    assert (Unsealed.objects.count(), payable(merchant), find_faults()) == (0, 50, [])


def test_dropped_checkpoints_change_no_balance_and_come_back(merchant, book):
    book(1, 1)
    seal_journals()
    book(10, 2)

    sql.rows("TRUNCATE ledger_checkpoint")
    assert (payable(merchant), find_faults()) == (11, [])
    seal_journals()

    assert (Checkpoint.objects.count(), payable(merchant), find_faults()) == (4, 11, [])


def test_rebuilding_mends_wrong_checkpoints_and_leaves_out_the_unsealed(merchant, book):
    book(1)
    seal_journals()
    book(10)
    Checkpoint.objects.update(credits=999)

    rebuild_checkpoints()

    assert (sum(Checkpoint.objects.values_list("credits", flat=True)), payable(merchant), find_faults()) == (1, 11, [])


def test_chain_holds_only_under_its_key(book, monkeypatch):
    book(1)
    seal_journals()

    monkeypatch.setattr(settings, "LEDGER_KEY", "another")

    [fault] = find_faults()
    assert fault.startswith("Seal 1 ")


def test_seal_is_logged_outside_the_database(book):
    book(1)

    with capture_logs() as logs:
        seal_journals()

    assert [(line["seal"], line["digest"]) for line in logs] == list(Seal.objects.values_list("number", "digest"))
