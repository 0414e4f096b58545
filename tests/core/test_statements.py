"""Prepared statements, rows as JSON and gathered writes do what the ORM does."""

from datetime import UTC, datetime

import pytest
from django.core.exceptions import FieldDoesNotExist
from django.db import DataError, IntegrityError, connection, transaction
from django.test.utils import CaptureQueriesContext
from hypothesis import given, settings
from hypothesis import strategies as st

from core import outbox, rows, sql
from core.models import Alert, Job
from core.secrets import Secret
from core.writes import Writes, insert
from payments.changes import changing
from payments.models import Payment
from payments.reads import read_payment

NOON = datetime(2026, 3, 1, 12, 0, 0, 123450, UTC)
ECHO = sql.Statement("SELECT %(text)s::text, %(texts)s::json ->> 0, 7 %% 4")
TEXTS = st.text(st.characters(codec="utf-8", exclude_characters="\0") | st.sampled_from("'\"\\%;${},"))


@pytest.fixture(autouse=True, params=[True, False], ids=["prepared", "behind PgBouncer"])
def prepares(request, db, settings):
    settings.PREPARE_STATEMENTS = request.param
    return request.param


def alert(writes, subject):
    writes.add(insert(Alert), rows.values(Alert(kind="k", subject=subject, severity="warning")))


@settings(max_examples=60)
@given(text=TEXTS)
def test_text_stays_text(text):
    assert ECHO.rows(text=text, texts=rows.to_json([text])) == [(text, text, 3)]


def test_null_character_is_refused_and_cuts_nothing_short():
    with pytest.raises(DataError):
        ECHO.rows(text="a\0'; --", texts="[]")


def test_only_statements_are_prepared_and_they_are_in_the_query_log(prepares):
    marker = f"SELECT 'marker {prepares}"
    with CaptureQueriesContext(connection) as log:
        for _ in range(8):
            sql.Statement(f"{marker} statement'").rows()
            sql.rows(f"{marker} query'")

    prepared = [text for (text,) in sql.rows("SELECT statement FROM pg_prepared_statements") if marker in text]
    assert (len(log), prepared) == (16, [f"{marker} statement'"] * prepares)


def test_gathered_writes_are_one_statement_and_all_or_nothing():
    good, bad, hooks = Writes(), Writes(), []
    for writes, subjects in [(good, "ab"), (bad, "ca")]:
        for subject in subjects:
            alert(writes, subject)
            outbox.enqueue("t", subject, subject, lane="l", writes=writes)
        writes.on_commit(lambda subjects=subjects: hooks.append(subjects))

    with CaptureQueriesContext(connection) as log:
        good.send()
    with pytest.raises(IntegrityError, match="one_open_alert"):
        bad.send()

    assert (len(log), hooks) == (1, ["ab"])
    assert [sorted(model.objects.values_list("subject", flat=True)) for model in (Alert, Job)] == [["a", "b"]] * 2


def test_violation_can_be_explained_within_a_transaction_that_goes_on():
    def explain():
        raise KeyError(Alert.objects.count())

    writes = Writes()
    alert(writes, "a"), alert(writes, "a")
    writes.on_violation("one_open_alert", explain)
    with transaction.atomic():
        with pytest.raises(KeyError, match="0"):
            writes.send(recoverable=True)
        outbox.enqueue("t", "after", lane="l")

    assert Job.objects.get().subject == "after"


def test_rows_are_written_and_read_as_the_orm_would(shop):
    with changing(shop.create()["id"]) as change:
        payment = change.payment
        payment.description, payment.metadata = 'It\'s 100% "é" \\ 💳', {"a": [1.5, None, {"b": "'"}]}
        payment.capture_before, payment.action_url = NOON, Secret("https://a.example/?t='")

    by_orm, read = Payment.objects.get(), read_payment(payment.pk)

    assert rows.values(by_orm) == rows.values(read.payment) == rows.values(payment)
    assert rows.values(by_orm.account) == rows.values(change.account)
    assert rows.values(by_orm.operations.get()) == rows.values(*read.operations)
    assert read.payment.capture_before.isoformat() == NOON.isoformat()
    assert "a.example" not in sql.rows("SELECT action_url FROM payments_payment")[0][0]


def test_new_row_is_what_the_model_would_make(shop):
    given = {"merchant": shop.merchant, "order_id": "1", "amount": 5, "created_at": NOON, "updated_at": NOON}
    one, other, expected = rows.new(Payment, **given), rows.new(Payment, **given), Payment(**given)

    assert rows.values(one) == rows.values(expected) | {"id": one.pk}
    assert (one.merchant, one._state.adding) == (shop.merchant, True)
    assert (one.pk != other.pk, one.metadata is not other.metadata) == (True, True)
    with pytest.raises(FieldDoesNotExist, match="amuont"):
        rows.new(Payment, amuont=5)
