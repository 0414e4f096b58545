"""The judgements that the speed bench makes of what it has counted."""

from dataclasses import replace

import pytest

from bench.speed import sides
from bench.speed.database import StatementKind, kind_of, shape_of
from bench.speed.lifecycle import Trial
from bench.speed.load import quantiles
from bench.speed.sharing import repeated_calls

STEADY = Trial(
    per_second=20, not_accepted=0, unshipped=[20, 26, 19, 30, 24], waits=[1, 1.3, 1, 1.4, 1.2], finish_seconds=1
)


@pytest.mark.parametrize(
    ("statement", "kind"),
    [
        ("WITH new AS (INSERT INTO a VALUES ($1) RETURNING id) SELECT new.id FROM new", StatementKind.QUERY),
        ("UPDATE core_job SET lease = $1", StatementKind.QUERY),
        ("SELECT set_config($1, $2, $3), id FROM payments_payment", StatementKind.QUERY),
        ("SELECT set_config($1, $2, $3), set_config($4, $5, $6)", StatementKind.SETTING),
        ("SET LOCAL jit = off", StatementKind.SETTING),
        ("COMMIT", StatementKind.TRANSACTION),
        ('RELEASE SAVEPOINT "s1_x2"', StatementKind.TRANSACTION),
        ('SELECT $2 FROM ONLY "public"."payments_payment" x WHERE "id" = $1', StatementKind.DEFERRED),
        ("INSERT INTO ledger_unsealed VALUES (NEW.id)", StatementKind.DEFERRED),
    ],
)
def test_statements_are_told_apart(statement, kind):
    assert kind_of(shape_of(statement)) is kind


def test_batches_of_any_size_are_one_statement():
    one, two = "INSERT INTO a VALUES ($1, $2)", "INSERT INTO a\n  VALUES ($1, $2), ($3, $4)"

    assert shape_of(one) == shape_of(two) != shape_of(one.replace(" a ", " b "))


@pytest.mark.parametrize(
    ("change", "faults"),
    [
        ({}, []),
        ({"not_accepted": 1}, ["not all accepted"]),
        ({"unshipped": [20, 25, 30, 35, 40]}, ["backlog grew"]),
        ({"waits": [1, 1.2, 1.5, 1.8, 2]}, ["latency grew"]),
        ({"finish_seconds": 30}, ["work was left over"]),
    ],
)
def test_rate_is_held_only_while_nothing_piles_up(change, faults):
    assert list(replace(STEADY, **change).faults()) == faults


def test_call_that_is_made_twice_is_counted():
    confirm = "POST /v1/payment_intents/pi_3Nq8Zk2eZvKYlo2C/confirm"
    calls = {"POST /v1/payment_intents": 2, confirm: 1, "POST /v71/payments": 2}

    assert repeated_calls(calls, payments=2) == 0
    assert repeated_calls(calls | {confirm: 2}, payments=2) == 1
    assert repeated_calls(calls | {"POST /v1/payment_intents": 4}, payments=2) == 2


def test_p99_of_few_is_the_slowest():
    assert quantiles("Create", [0.003, 0.001, 0.002]) == {"Create, p50 ms": 2, "Create, p99 ms": 3}


def test_neither_side_always_goes_first():
    assert "".join(sides.in_turns("AB", 4)) == "ABBAABBA"


def test_ratio_says_how_the_second_side_differs(capsys):
    sides.print_table("Cost", {"old": {"CPU": 100.0, "Rate": 200}, "new": {"CPU": 40.0, "Rate": 320}})

    assert [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()[-2:]] == [
        "CPU 100.0 40.0 2.50x less",
        "Rate 200 320 1.60x more",
    ]
