"""Prepared statements, waiting writes and compiled queries do what the ORM does."""

from contextlib import suppress
from datetime import UTC, datetime

import pytest
from django.db import DataError, IntegrityError, InternalError, connection, transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from core import outbox, sql
from core.models import Job
from core.postgres import rows
from core.postgres.rows import Parameter, Query
from core.postgres.statements import Statement
from core.secrets import Secret
from payments.models import Payment

NOON = datetime(2026, 3, 1, 12, 0, 0, 123456, UTC)
ECHO = Statement("SELECT %(text)s::text, %(texts)s::text[], 7 %% 4")
TEXTS = st.text(st.characters(codec="utf-8", exclude_characters="\0") | st.sampled_from("'\"\\%;${},"))


@pytest.fixture(autouse=True, params=[True, False], ids=["prepared", "behind PgBouncer"])
def prepares(request, db, monkeypatch):
    monkeypatch.setitem(connection.settings_dict, "PREPARES_STATEMENTS", request.param)


def add(subject):
    rows.insert([Job(topic="t", subject=subject, lane="l", due_at=NOON, wakeups=0, runs=0, failures=0, last_error="")])


def stored():
    return sorted(Job.objects.values_list("subject", flat=True))


@settings(max_examples=60)
@given(text=TEXTS)
def test_text_stays_text(text):
    assert ECHO.rows(text=text, texts=[text, "NULL"]) == [(text, [text, "NULL"], 3)]


def test_null_character_is_refused_and_cuts_nothing_short():
    with pytest.raises(DataError):
        ECHO.rows(text="a\0'; --", texts=[])


def test_waiting_write_is_seen_by_the_next_query_of_either_kind():
    by_subject = Query(lambda: Job.objects.filter(subject=Parameter("subject"), topic="t"))
    with transaction.atomic():
        add("a")
        assert stored() == ["a"]
        add("b")
        assert by_subject.get(subject="b").due_at == NOON


def test_rollback_drops_what_waits():
    with suppress(KeyError), transaction.atomic():
        add("a")
        raise KeyError
    with transaction.atomic():
        add("b")

    assert stored() == ["b"]


@pytest.mark.parametrize("was_sent", [True, False])
def test_inner_rollback_keeps_the_outer_writes(was_sent):
    with transaction.atomic():
        add("before")
        with suppress(KeyError), transaction.atomic():
            with transaction.atomic():
                add("deep")
            add("inner")
            if was_sent:
                stored()
            raise KeyError
        with suppress(KeyError), transaction.atomic():
            add("never sent")
            raise KeyError
        add("after")

    assert stored() == ["after", "before"]


def test_failed_write_surfaces_in_its_own_block_with_its_constraint():
    with transaction.atomic():
        add("a")
        with pytest.raises(IntegrityError) as caught, transaction.atomic():
            add("a")
        add("b")

    assert (sql.violated_constraint(caught.value), stored()) == ("one_job_per_subject", ["a", "b"])


def test_write_that_fails_at_commit_keeps_nothing_and_runs_no_hook():
    hooks = []

    @transaction.atomic
    def twice():
        add("a")
        transaction.on_commit(lambda: hooks.append("ran"))
        add("a")

    with pytest.raises(IntegrityError):
        twice()

    assert (stored(), hooks) == ([], [])


def test_swallowed_failure_of_an_earlier_write_cannot_pass_for_a_commit():
    @transaction.atomic
    def careless():
        add("a")
        add("a")
        with suppress(IntegrityError), transaction.atomic():
            pass

    with pytest.raises(InternalError):
        careless()

    assert stored() == []


def test_write_outside_a_transaction_is_committed_at_once():
    outbox.enqueue("t", "a", "b", lane="l")
    connection.close()

    assert stored() == ["a", "b"]


def test_rows_are_written_and_read_as_the_orm_would(shop):
    payment = Payment.objects.get(pk=shop.create()["id"])
    payment.description, payment.metadata = 'It\'s 100% "é" \\ 💳', {"a": [1.5, None, {"b": "'"}]}
    payment.capture_before, payment.action_url, payment.payment_method = NOON, Secret("https://a.example/?t='"), None
    rows.update(payment, ["description", "metadata", "capture_before", "action_url", "payment_method"])

    with_account = Payment.objects.select_related("account")
    by_orm, compiled = with_account.get(), Query(lambda: with_account.filter(pk=Parameter("id"))).get(id=payment.pk)

    def values(row):
        return [getattr(row, name) for name in rows.names(type(row))]

    assert values(by_orm) == values(compiled) == values(payment)
    assert values(by_orm.account) == values(compiled.account)
    assert "a.example" not in sql.rows("SELECT action_url FROM payments_payment")[0][0]


def test_new_row_is_what_the_model_would_make(shop):
    given = {"merchant": shop.merchant, "order_id": "1", "amount": 5, "created_at": NOON, "updated_at": NOON}
    one, other, expected = rows.new(Payment, **given), rows.new(Payment, **given), Payment(**given)

    differing = [name for name in rows.names(Payment) if vars(one)[name] != vars(expected)[name]]

    assert (differing, one.merchant, one._state.adding) == (["id"], shop.merchant, True)
    assert (one.pk != other.pk, one.metadata is not other.metadata) == (True, True)
    with pytest.raises(TypeError, match="no field amuont"):
        rows.new(Payment, amuont=5)


def test_time_is_read_in_utc():
    [(time,)] = Statement("SELECT %(time)s::timestamptz").rows(time=NOON)

    assert (time, time.isoformat()) == (NOON, NOON.isoformat())


def test_statements_go_by_index_and_leave_other_queries_to_the_planner():
    setting = "SELECT current_setting('enable_seqscan')"
    prepared = Statement(setting)

    seen = [prepared.rows(), sql.rows(setting)]
    for _ in range(2):
        with transaction.atomic():
            seen += [prepared.rows(), sql.rows(setting), prepared.rows()]
            with suppress(IntegrityError), transaction.atomic():
                stored()
                add("a")
                add("a")
            seen += [sql.rows(setting)]

    assert seen == [[("off",)], [("on",)]] * 5
