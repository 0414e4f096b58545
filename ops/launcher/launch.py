"""`tillbook up` and `tillbook demo`."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ops.launcher import data_dir_lock
from ops.launcher.banner import demo_banner, up_banner
from ops.launcher.children import Children
from ops.launcher.errors import LaunchError
from ops.launcher.instance import Instance
from ops.launcher.interpreter import python_environment
from ops.launcher.interruption import Interrupted, interruptible
from ops.launcher.ports import LOOPBACK, local_url, require_free
from ops.launcher.private_files import write_private
from ops.launcher.reachability import require_database, require_redis
from ops.launcher.restarts import Restarter
from ops.launcher.supervisor import Supervisor, supervise


@dataclass(frozen=True)
class Options:
    command: str
    data_dir: Path
    host: str
    port: int
    workers: int
    empty: bool = False


def launch(options: Options) -> None:
    """Returns when asked to stop, and raises if the start fails or the private database ends."""
    directory = options.data_dir
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = data_dir_lock.claim(directory, options.command)
    if lock is None:
        owner = data_dir_lock.owner(directory)
        raise LaunchError(f"{directory} is in use by {owner}. Stop that first, or choose another --data-dir.")
    with lock, interruptible(), suppress(Interrupted):
        (directory / "demo.json").unlink(missing_ok=True)
        with supervise(directory) as supervisor:
            # Not sooner: until now the port may have been held by what a killed launcher left behind.
            require_free(options.host, options.port)
            _say(f"Starting Tillbook in {directory}")
            try:
                children, banner = _start(options, supervisor)
                _say(banner)
                Restarter(supervisor, children.restart_alert, _say).run()
            except Interrupted:
                _say("\nStopping.")


def _start(options: Options, supervisor: Supervisor) -> tuple[Children, str]:
    instance = Instance(options.data_dir, taken_ports=[options.port])
    if options.command == "demo":
        instance.mark_as_demo()
    instance.ensure_secrets()
    instance.choose_url(local_url(options.host, options.port))
    servers = instance.choose_servers()
    settings = instance.settings()
    children = Children(options.data_dir, python_environment({**settings, "TILLBOOK_DATA_DIR": str(options.data_dir)}))
    url = settings["TILLBOOK_URL"].rstrip("/")

    for server in servers:
        server.start(supervisor)
    supervisor.await_ready()
    require_database(settings["DATABASE_URL"])
    require_redis(settings["REDIS_URL"])
    instance.remember_servers()

    web = children.web(options.host, options.port, options.workers)
    if options.command == "up":
        supervisor.run(children.step("migrate", "--no-input"))
        supervisor.start(web, *children.celery())
        supervisor.await_ready()
        return children, up_banner(options.data_dir, url)

    sandbox_port, shop_port = instance.choose_port("sandbox"), instance.choose_port("shop")
    sandbox_url, shop_url = local_url(LOOPBACK, sandbox_port), local_url(LOOPBACK, shop_port)
    supervisor.start(children.sandbox(sandbox_port))
    supervisor.run(children.step("migrate", "--no-input"))
    supervisor.await_ready()
    supervisor.start(web)
    addresses = (f"--sandbox-url={sandbox_url}", f"--shop-url={shop_url}")
    preparation = children.step("prepare_demo", *addresses, *(["--empty"] if options.empty else []))
    credentials = json.loads(supervisor.output_of(preparation).splitlines()[-1])
    supervisor.start(children.shop(shop_port, url, **credentials.pop("shop")), *children.celery())
    supervisor.await_ready()
    demo = {"url": url, "shop_url": shop_url, "sandbox_url": sandbox_url, "database_url": settings["DATABASE_URL"]}
    demo |= credentials
    write_private(options.data_dir / "demo.json", json.dumps(demo, indent=2) + "\n")
    return children, demo_banner(options.data_dir, demo)


def _say(text: str) -> None:
    with suppress(OSError):  # The terminal is gone after a hang-up.
        print(text, flush=True)
