"""Puts the sandbox together, for its own process or inside a test."""

import logging
import threading
from pathlib import Path

from sandbox import control
from sandbox.adyen.provider import Adyen
from sandbox.listener import Listener
from sandbox.paypal.provider import PayPal
from sandbox.store import StoreClosed
from sandbox.stripe.provider import Stripe
from sandbox.wire import Request, Responder, Response, json_response
from sandbox.world import Provider, World

# The longest that a due timer or webhook waits. An idle pass is two index probes.
POLL_SECONDS = 0.05

log = logging.getLogger(__name__)


class Sandbox:
    """With `background=False`, timers and webhooks wait for a `tick`, so a test decides every order."""

    def __init__(self, data_dir: Path, port: int = 0, background: bool = True) -> None:
        self.data_dir = data_dir
        self.port = port
        self._background = background
        self._responders: dict[str, Responder] = {}
        self._running: tuple[Listener, World] | None = None
        self.url = ""

    def start(self) -> None:
        listener = Listener(self.port, self._respond)
        try:
            world = World(self.data_dir, listener.url)
        except BaseException:
            listener.server_close()
            raise
        providers: list[Provider] = [Stripe(world), Adyen(world), PayPal(world)]
        self._responders = {prefix: provider.respond for provider in providers for prefix in provider.path_prefixes}
        self._responders[control.PREFIX] = control.Control(world, providers).respond
        self.port, self.url = listener.server_port, listener.url
        self._running = listener, world
        listener.start()
        if self._background:
            threading.Thread(target=_keep_time, args=[world], name="sandbox-clock", daemon=True).start()

    def stop(self) -> None:
        if self._running is None:
            return
        (listener, world), self._running = self._running, None
        world.stopping.set()
        listener.stop()
        world.store.close()

    def tick(self) -> int:
        """As `POST /_control/tick`. A sandbox that is stopped sends nothing."""
        return self._running[1].tick() if self._running else 0

    def _respond(self, request: Request) -> Response:
        if prefixes := [prefix for prefix in self._responders if request.path.startswith(prefix)]:
            return self._responders[max(prefixes, key=len)](request)
        return json_response({"error": f"The sandbox serves only {', '.join(self._responders)}."}, 404)


def _keep_time(world: World) -> None:
    while not world.stopping.wait(POLL_SECONDS):
        try:
            world.timers.fire_due()
            world.sender.start_due()
        except StoreClosed:
            return
        except Exception:
            log.exception("Background work failed and will be tried again")
            world.stopping.wait(1)
