from django.db import migrations

from core.sql import refuse

# A journal states how many entries it has, lines are unique and within that number, and all must be there at commit.
# Together that leaves no line for a later entry.
CHECK_JOURNAL = """
CREATE FUNCTION ledger_check_journal() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    entries bigint;
    balanced boolean;
BEGIN
    SELECT sum(lines), bool_and(total = 0) INTO entries, balanced
    FROM (SELECT count(*) AS lines, sum(amount) AS total FROM ledger_entry WHERE journal_id = NEW.id GROUP BY currency) c;
    IF entries IS DISTINCT FROM NEW.entry_count OR NOT balanced THEN
        RAISE check_violation USING CONSTRAINT = 'journal_balances',
            MESSAGE = 'Journal ' || NEW.source_key || ' lacks entries or does not balance';
    END IF;
    INSERT INTO ledger_unsealed VALUES (NEW.id);
    RETURN NULL;
END $$;

CREATE CONSTRAINT TRIGGER journal_balances AFTER INSERT ON ledger_journal DEFERRABLE INITIALLY DEFERRED
FOR EACH ROW EXECUTE FUNCTION ledger_check_journal();
"""

CHECK_ENTRY = """
CREATE FUNCTION ledger_check_entry() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM ledger_journal journal JOIN ledger_account account USING (merchant_id)
    WHERE journal.id = NEW.journal_id AND NEW.line BETWEEN 1 AND entry_count AND effective_date = NEW.effective_date
      AND account.id = NEW.account_id AND account.currency = NEW.currency;
    IF NOT FOUND THEN
        RAISE check_violation USING CONSTRAINT = 'entry_fits',
            MESSAGE = 'An entry must fit the lines, date and merchant of its journal, and the currency of its account';
    END IF;
    RETURN NEW;
END $$;

CREATE TRIGGER entry_fits BEFORE INSERT ON ledger_entry FOR EACH ROW EXECUTE FUNCTION ledger_check_entry();
"""

# Closing a month takes the same lock exclusively, so no posting in flight can land in it afterwards.
KEEP_MONTHS_CLOSED = """
CREATE FUNCTION ledger_keep_closed() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(hashtextextended('books:' || NEW.merchant_id, 0));
    SELECT greatest(NEW.effective_date, max(last_day) + 1) INTO NEW.effective_date
    FROM ledger_closedmonth WHERE merchant_id = NEW.merchant_id;
    RETURN NEW;
END $$;

CREATE TRIGGER keep_closed BEFORE INSERT ON ledger_journal FOR EACH ROW EXECUTE FUNCTION ledger_keep_closed();
"""

# `AT TIME ZONE` would read a zone such as CET as an abbreviation, without its summer time. The setting reads it as a
# zone, and the function's own SET clause restores the setting on return.
POST = """
CREATE FUNCTION ledger_post(
    merchant text, fact text, payment text, words text, posted timestamptz, occurred timestamptz, day date, lines jsonb
) RETURNS bigint LANGUAGE plpgsql SET timezone = 'UTC' AS $$
DECLARE
    journal bigint;
    accounts uuid[];
BEGIN
    IF day IS NULL THEN
        PERFORM set_config('timezone', time_zone, true) FROM access_merchant WHERE id = merchant;
        day := occurred::date;
    END IF;
    FOR number IN 0 .. jsonb_array_length(lines) - 1 LOOP
        accounts := accounts || (lines -> number ->> 'account')::uuid;
    END LOOP;
    IF (SELECT count(*) FROM ledger_account WHERE id = ANY(accounts)) < cardinality(accounts) THEN
        INSERT INTO ledger_account (id, merchant_id, kind, currency, scope)
        SELECT account, merchant, kind, currency, scope
        FROM jsonb_to_recordset(lines) AS given (account uuid, kind text, currency text, scope text)
        WHERE NOT EXISTS (SELECT FROM ledger_account WHERE id = account) ORDER BY account
        ON CONFLICT DO NOTHING;
    END IF;
    INSERT INTO ledger_journal (merchant_id, source_key, payment_id, description, posted_at, effective_date, entry_count)
    VALUES (merchant, fact, payment, words, posted, day, jsonb_array_length(lines))
    RETURNING id, effective_date INTO journal, day;
    INSERT INTO ledger_entry (journal_id, line, account_id, amount, currency, effective_date)
    SELECT journal, line, account, amount, currency, day
    FROM jsonb_to_recordset(lines) AS given (line int, account uuid, amount bigint, currency text);
    RETURN journal;
END $$
"""


class Migration(migrations.Migration):
    dependencies = [("ledger", "0001_initial"), ("core", "0002_refuse")]
    operations = [
        refuse("ledger_account"),
        refuse("ledger_journal"),
        refuse("ledger_entry"),
        refuse("ledger_seal"),
        refuse("ledger_closedmonth"),
        migrations.RunSQL([KEEP_MONTHS_CLOSED], "DROP FUNCTION ledger_keep_closed CASCADE"),
        migrations.RunSQL([CHECK_JOURNAL], "DROP FUNCTION ledger_check_journal CASCADE"),
        migrations.RunSQL([CHECK_ENTRY], "DROP FUNCTION ledger_check_entry CASCADE"),
        migrations.RunSQL([POST], "DROP FUNCTION ledger_post"),
    ]
