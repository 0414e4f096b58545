"""Seal committed journals into the hash chain, and add them to the checkpoints.

This runs in the background so that a posting updates no shared row. The chain is keyed: someone who can edit the
database but does not hold the key cannot forge a seal. They can cut the chain short and have the rest sealed afresh, so
each seal is also logged, and `ledger.chain_heads` exports the newest, to be kept outside the database.
"""

import hmac
from collections.abc import Sequence

import structlog
from django.conf import settings
from django.db import transaction

from core import sql
from ledger.models import Checkpoint, Seal

JOURNALS_PER_SEAL = 2_000

log = structlog.get_logger(__name__)

TAKE_UNSEALED = """
    DELETE FROM ledger_unsealed
    WHERE journal_id = ANY(ARRAY(SELECT journal_id FROM ledger_unsealed ORDER BY journal_id LIMIT %(most)s))
    RETURNING journal_id
"""

# What a seal covers. Changing this text breaks every stored seal.
CONTENT = """
    SELECT jsonb_build_array(
        journal.id, journal.merchant_id, source_key, payment_id, description,
        (extract(epoch FROM posted_at) * 1000000)::bigint, journal.effective_date, entry_count,
        (SELECT jsonb_agg(jsonb_build_array(
                    line, amount, entry.currency, entry.effective_date,
                    account.id, account.merchant_id, account.kind, account.currency, account.scope) ORDER BY line)
         FROM ledger_entry entry LEFT JOIN ledger_account account ON account.id = entry.account_id
         WHERE journal_id = journal.id)
    )::text
    FROM ledger_journal journal WHERE id = ANY(%(ids)s::bigint[]) ORDER BY id
"""

# An account that has no checkpoints gets them from all its sealed entries, so dropped ones come back by themselves.
ADD_TO_CHECKPOINTS = """
    WITH batch AS MATERIALIZED (
        SELECT account_id, effective_date, amount FROM ledger_entry WHERE journal_id = ANY(%(ids)s::bigint[])
    ), bare AS MATERIALIZED (
        SELECT id FROM ledger_account account
        WHERE (%(everything)s OR id IN (SELECT account_id FROM batch))
          AND NOT EXISTS (SELECT FROM ledger_checkpoint WHERE account_id = account.id)
    ), entries AS (
        SELECT * FROM batch WHERE account_id NOT IN (SELECT id FROM bare)
        UNION ALL
        SELECT id, effective_date, amount FROM bare, ledger_entries_of(id) entry
        WHERE NOT EXISTS (SELECT FROM ledger_unsealed WHERE journal_id = entry.journal_id)
    )
    INSERT INTO ledger_checkpoint AS checkpoint (account_id, day, debits, credits)
    SELECT account_id, effective_date, sum(greatest(amount, 0)), sum(greatest(-amount, 0)) FROM entries GROUP BY 1, 2
    ON CONFLICT (account_id, day)
    DO UPDATE SET debits = checkpoint.debits + excluded.debits, credits = checkpoint.credits + excluded.credits
"""


def seal_journals(*, wait: bool = True) -> None:
    """Without `wait`, it leaves the work to another who is at it."""
    while _seal_batch(wait) == JOURNALS_PER_SEAL:
        pass


@transaction.atomic
def rebuild_checkpoints() -> None:
    sql.lock_name("sealing")
    Checkpoint.objects.all().delete()
    sql.rows(ADD_TO_CHECKPOINTS, {"ids": [], "everything": True})


def digest_of(number: int, previous_digest: str, journal_ids: Sequence[int]) -> str:
    lines = [str(number), previous_digest, *(text for (text,) in sql.rows(CONTENT, {"ids": list(journal_ids)}))]
    return hmac.digest(settings.LEDGER_KEY.encode(), "\n".join(lines).encode(), "sha256").hex()


@transaction.atomic
def _seal_batch(wait: bool) -> int:
    if wait:
        sql.lock_name("sealing")
    elif not sql.try_lock_name("sealing"):
        return 0
    ids = sorted(journal_id for (journal_id,) in sql.rows(TAKE_UNSEALED, {"most": JOURNALS_PER_SEAL}))
    if ids:
        last_number, last_digest = Seal.objects.values_list("number", "digest").order_by("number").last() or (0, "")
        seal = Seal.objects.create(
            number=last_number + 1, journal_ids=ids, digest=digest_of(last_number + 1, last_digest, ids)
        )
        sql.rows(ADD_TO_CHECKPOINTS, {"ids": ids, "everything": False})
        transaction.on_commit(lambda: log.info("journals sealed", seal=seal.number, digest=seal.digest))
    return len(ids)
