"""With small stand-in children, for the cases that would each cost a start of the real ones."""

import os
import signal
import subprocess
import sys
import time

import pytest

from ops.launcher import pid_files
from ops.launcher.errors import LaunchError
from ops.launcher.interruption import Interrupted, interruptible
from ops.launcher.pid_files import StopOrder
from ops.launcher.restarts import Restarter
from ops.launcher.supervisor import Child, supervise
from tests.launcher.running import eventually, survivors


def stand_in(tmp_path, name, tier=StopOrder.APPLICATION, on_stop="exit"):
    ready = tmp_path / f"{name}.ready"
    script = (
        f"trap 'echo {name} >> ../stopped; {on_stop}' TERM INT; echo $$ > ../{ready.name}; while :; do sleep 1; done"
    )
    return Child(name, ["sh", "-c", script], os.environ, tier, lambda: ready.exists() and bool(ready.read_text()))


def test_users_of_a_service_stop_before_it(tmp_path):
    with supervise(tmp_path) as supervisor:
        supervisor.start(*(stand_in(tmp_path, tier.name, tier) for tier in reversed(StopOrder)))
        supervisor.await_ready()

    assert (tmp_path / "stopped").read_text().split() == ["APPLICATION", "PROVIDER", "STORAGE"]


def test_a_child_that_will_not_stop_is_killed(tmp_path, monkeypatch):
    monkeypatch.setitem(pid_files.GRACE_SECONDS, StopOrder.APPLICATION, 0.2)
    with supervise(tmp_path) as supervisor:
        supervisor.start(stand_in(tmp_path, "stubborn", on_stop=":"))
        supervisor.await_ready()

    assert not survivors({int((tmp_path / "stubborn.ready").read_text())})


def test_a_failed_step_shows_only_what_it_logged_this_time(tmp_path):
    with supervise(tmp_path) as supervisor:
        supervisor.run(Child("step", ["echo", "long ago"], os.environ))
        with pytest.raises(LaunchError, match=r"step exited with status 3\. .*step\.log:\n  no room$"):
            supervisor.run(Child("step", ["sh", "-c", "echo no room; exit 3"], os.environ))


def test_a_start_stops_the_orphans_of_a_launcher_that_died_with_its_watchdog(tmp_path):
    (tmp_path / "run").mkdir()
    with pid_files.create_pid_file(tmp_path / "run", "orphan", StopOrder.APPLICATION) as entry:
        orphan = subprocess.Popen(["sleep", "60"], pass_fds=[entry.fileno()], start_new_session=True)
        entry.write(b"%d" % orphan.pid)

    with orphan, supervise(tmp_path):
        assert eventually(orphan.poll) == -signal.SIGTERM


def test_a_process_id_that_has_passed_to_a_stranger_is_left_alone(tmp_path):
    (tmp_path / "run").mkdir()
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE, start_new_session=True) as stranger:
        with pid_files.create_pid_file(tmp_path / "run", "gone", StopOrder.APPLICATION) as entry:
            entry.write(b"%d" % stranger.pid)

        with supervise(tmp_path):
            stranger.communicate(b"\n")

    assert stranger.returncode == 0


def lines(path):
    return path.read_text().splitlines() if path.exists() else []


def shell(name, script, **options):
    return Child(name, ["sh", "-c", script], os.environ, **options)


def test_a_child_that_keeps_dying_waits_longer_each_time_until_it_has_lived_a_while(tmp_path):
    said = []
    with supervise(tmp_path) as supervisor:
        restarter = Restarter(supervisor, lambda name, ending: shell("alert", "true"), said.append)
        supervisor.start(shell("frail", "echo >> ../starts; echo no room; exit 3"))

        def next_death(*, after_seconds=0):
            before = len(said)
            eventually(lambda: restarter.look(now=time.monotonic() + after_seconds) or len(said) > before)
            pause = float(said[-1].split()[-2])
            restarter.look(now=time.monotonic() + after_seconds + pause / 2)
            assert len(lines(tmp_path / "starts")) == len(said)
            restarter.look(now=time.monotonic() + after_seconds + pause)
            return pause

        pauses = [next_death() for _ in range(8)] + [next_death(after_seconds=60)]

    assert pauses == [1, 2, 4, 8, 16, 32, 60, 60, 1]
    assert "frail exited with status 3" in said[0]
    assert "no room" in said[0]


def test_a_restart_ends_what_the_child_left_behind_and_its_alert_is_repeated_until_it_is_stored(tmp_path, monkeypatch):
    monkeypatch.setattr("ops.launcher.restarts.FIRST_PAUSE_SECONDS", 0)

    def alert(name, ending):
        return shell("alert", f"echo '{name} {ending}' >> ../alerts; test $(wc -l < ../alerts) -eq 3")

    with supervise(tmp_path) as supervisor:
        restarter = Restarter(supervisor, alert, lambda text: None)
        supervisor.start(shell("parent", "sleep 600 & echo $$ $! >> ../pids; wait"))
        parent, forked = map(int, eventually(lambda: lines(tmp_path / "pids"))[0].split())

        os.kill(parent, signal.SIGKILL)
        eventually(lambda: restarter.look(now=time.monotonic()) or len(lines(tmp_path / "alerts")) == 3)

        assert eventually(lambda: lines(tmp_path / "pids")[1:])
        assert not survivors({forked})
    assert lines(tmp_path / "alerts") == ["parent was killed by signal 9 (Killed)"] * 3


def test_the_death_of_a_child_that_is_not_restarted_ends_the_run(tmp_path):
    with supervise(tmp_path) as supervisor:
        supervisor.start(shell("database", "exit 1", restarts=False))

        with pytest.raises(LaunchError, match="database exited with status 1"):
            Restarter(supervisor, alert=None, say=None).run()


@pytest.mark.parametrize("request_to_stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_only_the_first_request_to_stop_interrupts(request_to_stop):
    previous = signal.signal(request_to_stop, signal.SIG_DFL)
    try:
        with interruptible():
            with pytest.raises(Interrupted):
                signal.raise_signal(request_to_stop)
            signal.raise_signal(request_to_stop)
    finally:
        signal.signal(request_to_stop, previous)
