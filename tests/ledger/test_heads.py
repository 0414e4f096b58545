import pytest
from django.core.management import CommandError
from django.db import transaction

from core import sql
from ledger.sealing import rebuild_checkpoints, seal_journals
from tests.maintenance.commands import tillbook

CUT = """
    SET LOCAL session_replication_role = replica;
    DELETE FROM ledger_entry WHERE journal_id = {journal};
    DELETE FROM ledger_journal WHERE id = {journal};
    DELETE FROM ledger_seal WHERE {journal} = ANY(journal_ids)
"""


def test_a_tail_that_was_cut_off_shows_only_against_an_exported_head(book, tmp_path):
    heads, lines = tmp_path / "heads", [tillbook("chain_head")]
    book(1)
    lines.append(tillbook("chain_head"))
    last = book(2)
    heads.write_text("\n".join([*lines, tillbook("chain_head")]))
    assert "ok    The chain has its exported heads" in tillbook("verify", "--heads", heads)

    with transaction.atomic():
        sql.rows(CUT.format(journal=last))
    rebuild_checkpoints()

    assert "FAULT" not in tillbook("verify")
    with pytest.raises(CommandError, match="Seal 2 is gone"):
        tillbook("verify", "--heads", heads)
    book(3)
    seal_journals()
    with pytest.raises(CommandError, match="Seal 2 is not the one that was exported"):
        tillbook("verify", "--heads", heads)


@pytest.mark.parametrize(("content", "words"), [(None, "cannot be read"), ("\n", "no head"), ("7:abc", "not a head")])
def test_a_file_without_heads_does_not_pass(db, tmp_path, content, words):
    if content:
        (tmp_path / "heads").write_text(content)

    with pytest.raises(CommandError, match=words):
        tillbook("verify", "--heads", tmp_path / "heads")
