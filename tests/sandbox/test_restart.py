import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.sandbox.clients import API_KEY, HOUR, PATIENCE_SECONDS, Control, Merchant, http, sdk_for

CHECKOUT = Path(__file__).resolve().parents[2]


def restart(sandbox):
    sandbox.stop()
    sandbox.start()


@contextmanager
def own_process(data_dir, port=0):
    command = [sys.executable, "-m", "sandbox", "--data-dir", str(data_dir), "--port", str(port)]
    with subprocess.Popen(command, cwd=CHECKOUT, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def url_of(process):
    return process.stdout.readline().split()[-1]


def test_timers_deliveries_and_the_clock_survive_but_faults_do_not(sandbox_server, merchant, control, inbox):
    control.tick(after=HOUR)
    merchant.refund(merchant.captured("pm_card_refundFail"))
    control.fault("any", "unavailable")

    restart(sandbox_server)
    control.tick(after=3)

    assert control.pending_faults() == []
    assert control.moved("refund_reversal") == [1000]
    assert inbox.types() == merchant.event_types()


def test_open_session_can_be_paid_after_a_restart(sandbox_server, merchant, control):
    session = merchant.session()

    restart(sandbox_server)

    assert http("POST", session.url, data={"payment_method": "pm_card_visa"}).status_code == 303
    assert control.movements() == [("authorize", 1000)]


def test_money_and_keys_survive_a_kill_and_sigterm_ends_it_cleanly(tmp_path):
    with own_process(tmp_path) as process:
        merchant = Merchant(sdk_for(url_of(process)))
        intent = merchant.captured()
        refund = merchant.refund(intent, amount=100, key="op_1")

    with own_process(tmp_path) as process:
        url = url_of(process)
        assert url.startswith("http://127.0.0.1:")
        assert Merchant(sdk_for(url)).refund(intent, amount=100, key="op_1").id == refund.id
        assert Control(url).movements() == [("authorize", 1000), ("capture", 1000), ("refund", 100)]

        process.terminate()
        assert (process.wait(PATIENCE_SECONDS), process.stderr.read()) == (0, "")

    assert API_KEY.encode() not in b"".join(file.read_bytes() for file in tmp_path.iterdir())


def test_taken_port_is_reported_in_one_line(sandbox_server, tmp_path):
    with own_process(tmp_path / "second", sandbox_server.port) as process:
        assert process.wait(PATIENCE_SECONDS) == 1
        [line] = process.stderr.readlines()

    assert f"cannot start on port {sandbox_server.port}" in line
