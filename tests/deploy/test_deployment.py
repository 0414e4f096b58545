"""One production-like set of processes, under the restricted role, with secrets from files."""

import signal
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest

from ops.launcher.supervisor import supervise
from sandbox.server import Sandbox
from tests.deploy.deployment import HOST, NGINX, PGBOUNCER, Deployment
from tests.invariants.statements import journal
from tests.launcher.running import eventually
from tests.support.freezing import frozen_postgres

needs_nginx = pytest.mark.skipif(not NGINX, reason="nginx is not installed")
needs_pgbouncer = pytest.mark.skipif(not PGBOUNCER, reason="pgbouncer is not installed")


@pytest.fixture(scope="module")
def deployment():
    with tempfile.TemporaryDirectory(prefix="tillbook-deployment-") as name:
        folder = Path(name)
        folder.chmod(0o711)  # Under root, PgBouncer and nginx's workers run as other users.
        sandbox = Sandbox(folder / "sandbox", background=False)
        sandbox.start()
        try:
            with supervise(folder) as supervisor:
                supervisor.run_dir.chmod(0o711)
                yield Deployment(folder, supervisor, sandbox.url)
        finally:
            sandbox.stop()


@pytest.fixture(scope="module")
def paid(deployment):
    return deployment.once(deployment.pay(capture="automatic"), "captured")


def test_a_payment_is_captured_and_refunded_once_under_two_beats(deployment, paid):
    refund = deployment.ask("POST", f"/api/v1/payments/{paid['id']}/refunds", json={"amount": 200})

    assert refund.status_code == 202
    assert deployment.once(paid, "partially_refunded")["refunded_amount"] == 200
    assert deployment.movements(paid) == ["authorize", "capture", "refund"]
    assert deployment.value("SELECT count(*) FROM ledger_journal WHERE payment_id = %s", paid["id"]) == 2


@pytest.mark.parametrize(
    "statement",
    [
        "DROP TRIGGER refuse ON ledger_entry",
        "ALTER TABLE ledger_entry DISABLE TRIGGER refuse",
        "ALTER TABLE ledger_journal DISABLE TRIGGER ALL",
        "SET session_replication_role = replica",
        "ALTER ROLE tillbook_app SET session_replication_role = replica",
        "CREATE OR REPLACE TRIGGER refuse BEFORE TRUNCATE ON ledger_entry EXECUTE FUNCTION core_refuse()",
        "CREATE OR REPLACE FUNCTION core_refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END'",
        "DROP FUNCTION core_refuse CASCADE",
        "UPDATE pg_trigger SET tgenabled = 'D'",
        "DROP TABLE ledger_entry",
        "DROP SCHEMA public CASCADE",
        "CREATE SCHEMA tillbook_app",
        "TRUNCATE ledger_entry",
        "SET ROLE tillbook_owner",
        "DELETE FROM django_migrations",
    ],
)
def test_the_application_role_cannot_remove_a_guard(deployment, statement):
    with deployment.connect() as connection, pytest.raises(psycopg.errors.InsufficientPrivilege):
        connection.execute(statement)


def test_a_temporary_table_does_not_stand_in_for_the_ledger(deployment, paid):
    decoy = (
        "CREATE TEMP TABLE ledger_entry AS SELECT -1 AS journal_id, 'EUR' AS currency, unnest('{5,-5}'::int[]) amount;"
    )

    with deployment.connect() as connection, pytest.raises(psycopg.errors.CheckViolation, match="lacks entries"):
        connection.execute(journal() + decoy)


def test_a_table_that_a_later_migration_makes_can_be_used_at_once(deployment):
    with deployment.connect("owner") as owner:
        owner.execute("CREATE TABLE later (id serial)")

    assert deployment.value("INSERT INTO later DEFAULT VALUES RETURNING id") == 1


@needs_pgbouncer
def test_sessions_share_connections_through_pgbouncer(deployment):
    url = (deployment.secrets / "pooled_url").read_text().strip()
    with psycopg.connect(url, autocommit=True) as one, psycopg.connect(url, autocommit=True) as other:
        servers = [
            {c.execute("SELECT pg_backend_pid()", prepare=False).fetchone() for _ in range(20)} for c in (one, other)
        ]

    assert servers[0] & servers[1]


def test_plain_http_is_redirected_but_probes_are_answered(deployment):
    plain = {"at": "web", "headers": {"X-Forwarded-Proto": "http", "Host": "10.1.2.3:8000"}}

    assert deployment.ask("GET", "/readyz", **plain).json() == {"status": "ok"}
    refused = deployment.ask("GET", "/admin/", at="web", headers={"X-Forwarded-Proto": "http"})
    assert (refused.status_code, refused.headers["Location"]) == (301, f"https://{HOST}/admin/")


def test_the_admin_is_served_for_https_only(deployment):
    login = deployment.ask("GET", "/admin/login/")

    assert login.status_code == 200
    assert "max-age=31536000" in login.headers["Strict-Transport-Security"]
    assert "Secure" in login.headers["Set-Cookie"]
    assert deployment.ask("GET", "/static/admin/css/base.css").status_code == 200


@needs_nginx
def test_nginx_keeps_metrics_in_and_believes_no_clients_word_on_the_scheme(deployment):
    token = (deployment.secrets / "metrics_token").read_text().strip()

    assert deployment.ask("GET", "/metrics", headers={"Authorization": f"Bearer {token}"}).status_code == 404
    assert deployment.ask("GET", "/api/v1/balances", headers={"X-Forwarded-Proto": "http"}).status_code == 200
    assert deployment.ask("GET", "/api/v1/balances", at="http").status_code == 308


def test_after_the_database_crashes_the_first_requests_succeed_and_the_workers_go_on(deployment):
    with ThreadPoolExecutor(8) as clients:  # Fills the pool, with connections that are about to die.
        list(clients.map(lambda _: deployment.ask("GET", "/api/v1/payments", at="web-direct"), range(24)))

    deployment.crash_and_restart_postgres()

    payments = [deployment.pay(at="web-direct", capture="automatic")]
    eventually(lambda: deployment.ask("GET", "/readyz", at="web").ok)
    payments.append(deployment.pay(at="web", capture="automatic"))
    for payment in payments:
        deployment.once(payment, "captured")
        assert deployment.movements(payment) == ["authorize", "capture"]


def test_while_the_database_is_frozen_everything_answers_503_and_afterwards_goes_on(deployment):
    link = deployment.pay(payment_method=None)["checkout_url"].removeprefix(f"https://{HOST}")
    order = {"order_id": "frozen", "amount": 700, "currency": "EUR", "payment_method": "pm_card_visa"}
    create = {"json": order | {"capture": "automatic"}, "headers": {"Idempotency-Key": "frozen"}}
    login = {
        "data": {"username": "someone", "password": "a guess", "csrfmiddlewaretoken": "a" * 32},
        "headers": {"Cookie": f"csrftoken={'a' * 32}", "Origin": f"https://{HOST}"},
    }
    requests = [
        ("POST", "/api/v1/payments", create),
        ("GET", "/api/v1/payments", {"headers": {"Authorization": "Bearer tb_test_not_seen_before"}}),
        ("POST", f"/api/v1/provider/webhooks/{deployment.value('SELECT id FROM providers_provideraccount')}", {}),
        ("GET", link, {}),
        ("GET", "/admin/", {"headers": {"Cookie": f"sessionid={'a' * 32}"}}),
        ("POST", "/admin/login/", login),
        ("GET", "/readyz", {}),
    ]
    both = [(at, *request) for at in ("web", "web-direct") for request in requests]

    def ask(at, method, path, options):
        return deployment.ask(method, path, at=at, timeout=60, **options)

    with ThreadPoolExecutor(len(both)) as clients, frozen_postgres(deployment.postgres.url):
        answers = list(clients.map(lambda request: ask(*request), both))
        assert deployment.ask("GET", "/healthz", at="web").ok

    assert [(answer.url, answer.status_code) for answer in answers] == [(answer.url, 503) for answer in answers]
    assert "The database does not answer" in answers[4].text
    for at in ("web", "web-direct"):
        eventually(lambda at=at: deployment.ask("GET", "/readyz", at=at).ok)
    payment = deployment.once(ask("web", *requests[0]).json(), "captured")
    assert deployment.value("SELECT count(*) FROM payments_payment WHERE order_id = 'frozen'") == 1
    assert deployment.movements(payment) == ["authorize", "capture"]


@needs_nginx
def test_a_web_server_can_stop_unnoticed_and_nginx_logs_no_token_or_query(deployment):
    deployment.supervisor.crash("web-direct", signal.SIGTERM)

    payments = [deployment.pay(payment_method=None), deployment.pay(payment_method=None)]  # One meets each server.
    link = payments[0]["checkout_url"].removeprefix(f"https://{HOST}")
    token = link.rpartition("/")[2]
    for path in (link, f"{link}/return", f"/{link}", f"/%63heckout/{token}", f"/Checkout/{token}", "/api/v1/payments"):
        for at in ("http", "https"):
            deployment.ask("GET", f"{path}?order_id=private", at=at, headers={"Referer": f"https://{HOST}{link}"})
    deployment.ask("GET", "/the-end")

    log = eventually(lambda: "/the-end" in deployment.log("nginx") and deployment.log("nginx"))
    assert '"path": "/checkout/<token>/return"' in log
    assert '"upstream_status": "502, 201"' in log
    assert token not in log
    assert "order_id" not in log


def test_a_worker_told_to_stop_records_the_answer_to_its_call_first(deployment):
    payment = deployment.once(deployment.pay(), "authorized")
    deployment.control("POST", "faults", call="capture", fault="delay", seconds=3, times=1)
    capture = deployment.ask("POST", f"/api/v1/payments/{payment['id']}/capture", json={}).json()
    attempts = "SELECT count(*) FROM payments_attempt WHERE operation_id = %s"
    eventually(lambda: deployment.value(attempts, capture["id"]))

    assert deployment.supervisor.crash("worker-calls", signal.SIGTERM) == 0

    assert deployment.ask("GET", f"/api/v1/operations/{capture['id']}").json()["status"] == "succeeded"
    assert deployment.value(attempts, capture["id"]) == 1
    assert deployment.movements(payment) == ["authorize", "capture"]


def test_the_books_verify_and_the_deployment_checks_find_nothing(deployment, paid):
    eventually(lambda: deployment.value("SELECT count(*) FROM ledger_seal"))
    commands = [("verify",), ("check", "--deploy", "--database=default", "--fail-level=WARNING")]

    with ThreadPoolExecutor() as side_by_side:
        verified, checked = side_by_side.map(lambda command: deployment.tillbook("web", *command), commands)

    assert "FAULT" not in verified
    assert "no issues" in checked
    assert deployment.value("SELECT count(*) FROM core_job WHERE topic = 'reconciliation.run'") <= 1
    assert "permission denied" not in deployment.log("worker-calls") + deployment.log("worker-background")
