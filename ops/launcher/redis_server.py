"""A private Redis. It saves nothing, because every job that it carries is also a row in PostgreSQL."""

import os
import socket
from dataclasses import dataclass

from ops.launcher.pid_files import StopOrder
from ops.launcher.ports import LOOPBACK
from ops.launcher.private_files import write_private
from ops.launcher.programs import redis_program
from ops.launcher.supervisor import Child, Supervisor

ANSWER_SECONDS = 2  # For one line over loopback.


@dataclass(frozen=True)
class RedisServer:
    port: int
    password: str

    @property
    def url(self) -> str:
        return f"redis://:{self.password}@{LOOPBACK}:{self.port}/0"

    def start(self, supervisor: Supervisor) -> None:
        # In a file, since every user of the machine can read a command line.
        config = supervisor.run_dir / "redis.conf"
        write_private(config, f'bind {LOOPBACK}\nport {self.port}\nrequirepass {self.password}\nsave ""\n')
        command = [str(redis_program()), str(config)]
        supervisor.start(Child("redis", command, {**os.environ, "LC_ALL": "C"}, StopOrder.STORAGE, self._is_ready))

    def _is_ready(self) -> bool:
        try:
            with socket.create_connection((LOOPBACK, self.port), timeout=ANSWER_SECONDS) as connection:
                connection.sendall(f"AUTH {self.password}\r\n".encode())
                return connection.recv(64).startswith(b"+OK")
        except OSError:
            return False
