"""An instance whose processes die, and one that is stopped. `tests/shop/test_stopping.py` kills a whole one."""

import os
import signal

import psycopg
import redis

from ops.launcher.children import answers
from ops.launcher.env_file import read_settings
from tests.launcher.running import eventually, http_session, launched, living_processes, survivors


def test_dead_children_are_started_again_with_alerts_and_a_stop_spares_the_users_own_servers(
    tmp_path, own_database, services
):
    redis_url = f"{services.redis_url.rpartition('/')[0]}/1"
    with (
        psycopg.connect(own_database, autocommit=True) as database,
        launched("up", tmp_path, DATABASE_URL=own_database, REDIS_URL=redis_url) as launcher,
    ):
        assert http_session().get(f"{launcher.url}/readyz").status_code == 200
        assert "create_staff" in launcher.output
        processes = launcher.descendants()
        spared = {launcher.child("worker-calls"), launcher.child("beat")}
        webs_workers = {pid for pid, parent in living_processes().items() if parent == launcher.child("web")}

        for name in ("web", "worker-background"):
            os.kill(launcher.child(name), signal.SIGKILL)
        database.execute(
            "INSERT INTO core_job (topic, subject, lane, created_at, due_at) "
            "VALUES ('alert.send_chat', 'alr_gone', 'alerts:chat', now(), now())"
        )

        alerts = "SELECT title FROM core_alert WHERE kind = 'process_restarted' ORDER BY 1"
        eventually(lambda: database.execute(alerts).rowcount == 2)
        eventually(lambda: not survivors(webs_workers) and answers(f"{launcher.url}/readyz"))
        eventually(
            lambda: not database.execute("SELECT FROM core_job WHERE subject = 'alr_gone' AND runs = 0").rowcount
        )
        assert database.execute(alerts).fetchall() == [
            (f"The process {name} was killed by signal 9 (Killed)",) for name in ("web", "worker-background")
        ]
        assert survivors(spared) == spared
        assert "web was killed by signal 9" in launcher.output
        assert "Listening at" in launcher.output
        assert "Traceback" not in launcher.output
        processes |= launcher.descendants()

    assert (launcher.wait(), survivors(processes)) == (0, set())
    assert not {"postgres.log", "redis.log"} & {log.name for log in (tmp_path / "logs").iterdir()}
    with psycopg.connect(read_settings(tmp_path / "tillbook.env")["DATABASE_URL"]) as connection:
        assert connection.execute("SELECT count(*) FROM django_migrations").fetchone()[0] > 0
    with redis.from_url(redis_url) as queue:
        assert queue.flushdb()
