"""What PostgreSQL itself counts: statements, growth, updates and lock waits."""

import re
from collections import Counter
from dataclasses import dataclass
from enum import StrEnum

from bench.rig import Rig

# An idle connection reports the rows that it has updated within this time.
STATISTICS_LAG_SECONDS = 11

STATEMENTS = """
    SELECT query, calls, (total_exec_time * 1000)::bigint FROM pg_stat_statements
    WHERE toplevel AND dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
"""
# A table counts with its TOAST table and that one's index. The maps that a vacuum adds are left out.
SIZES = """
    SELECT owner.relname, coalesce(index.relname, ''),
           CASE WHEN index.oid IS NOT NULL THEN pg_relation_size(index.oid)
                ELSE pg_relation_size(owner.oid) + coalesce(pg_relation_size(owner.reltoastrelid), 0)
                     + coalesce(pg_indexes_size(owner.reltoastrelid), 0) END
    FROM pg_class owner
    CROSS JOIN LATERAL (SELECT indexrelid FROM pg_index WHERE indrelid = owner.oid UNION ALL SELECT NULL) part
    LEFT JOIN pg_class index ON index.oid = part.indexrelid
    WHERE owner.relkind = 'r' AND owner.relnamespace = 'public'::regnamespace
"""
UPDATES = "SELECT relname, n_tup_upd, n_tup_hot_upd FROM pg_stat_user_tables"
LOCK_WAIT = re.compile(r"process \d+ acquired \w+ on (\w+).* after ([\d.]+) ms")


class StatementKind(StrEnum):
    QUERY = "SQL statements"
    TRANSACTION = "Besides: BEGIN, COMMIT and savepoints"
    SETTING = "Besides: SET"
    DEFERRED = "Besides: checks that PostgreSQL runs at commit"


def kind_of(statement: str) -> StatementKind:
    """PostgreSQL 15 takes the query of a deferred foreign key or trigger for a client's. Its text gives it away."""
    if re.match(r"\s*(BEGIN|START|COMMIT|END|ROLLBACK|SAVEPOINT|RELEASE)\b", statement, re.IGNORECASE):
        return StatementKind.TRANSACTION
    if re.match(r"\s*(SET\b|RESET\b|SELECT( set_config\([^()]*\),?)+\s*$)", statement, re.IGNORECASE):
        return StatementKind.SETTING
    if re.search(r'^SELECT \S+ FROM ONLY "|\b(NEW|OLD)\.', statement):
        return StatementKind.DEFERRED
    return StatementKind.QUERY


def shape_of(statement: str) -> str:
    """One text for statements that differ only in the length of a list, or in a savepoint's name."""
    text = re.sub(r"\$\d+(::\w+(\(\d+\))?)?|(?<=SAVEPOINT )\S+", "?", " ".join(statement.split()))
    text = re.sub(r"\?(, ?\?)+", "?", re.sub(r"^PREPARE \w+ AS ", "", text))
    return re.sub(r"(\([^()]*\))(, ?\1)+", r"\1", text)


@dataclass(frozen=True)
class Counts:
    calls: Counter[str]
    microseconds: Counter[str]
    # By table and index. The table's own rows have no index name.
    sizes: Counter[tuple[str, str]]
    updates: Counter[str]
    hot_updates: Counter[str]
    wal_bytes: int

    def __sub__(self, earlier: "Counts") -> "Counts":
        return Counts(**{name: value - getattr(earlier, name) for name, value in vars(self).items()})

    def rows(self, payments: int) -> dict[str, float]:
        calls = Counter[StatementKind]()
        for statement, count in self.calls.items():
            calls[kind_of(statement)] += count
        return {
            **{kind.value: calls[kind] / payments for kind in StatementKind},
            "Database growth, kB": self.sizes.total() / payments / 1000,
            "WAL, kB": self.wal_bytes / payments / 1000,
        }


def size_in_bytes(rig: Rig) -> int:
    return sum(size for _, _, size in rig.query(SIZES))


def start_counting(rig: Rig) -> None:
    rig.restart_postgres({"shared_preload_libraries": "pg_stat_statements"})
    rig.query("CREATE EXTENSION pg_stat_statements")


def counts(rig: Rig) -> Counts:
    calls, microseconds = Counter[str](), Counter[str]()
    for statement, count, time in rig.query(STATEMENTS):
        calls[shape := shape_of(statement)] += count
        microseconds[shape] += time
    updates = rig.query(UPDATES)
    return Counts(
        calls,
        microseconds,
        Counter({(table, index): size for table, index, size in rig.query(SIZES)}),
        Counter({table: count for table, count, _ in updates}),
        Counter({table: count for table, _, count in updates}),
        rig.count("SELECT pg_current_wal_insert_lsn() - '0/0'"),
    )


def log_lock_waits(rig: Rig) -> None:
    """Those of a millisecond or more, which is the least that PostgreSQL can be told to log."""
    rig.restart_postgres({"log_lock_waits": "on", "deadlock_timeout": "1"})


def lock_waits(rig: Rig) -> list[tuple[str, float]]:
    """What each was for, and its milliseconds."""
    log = (rig.folder / "logs" / "postgres.log").read_text(errors="replace")
    return [(target, float(milliseconds)) for target, milliseconds in LOCK_WAIT.findall(log)]
