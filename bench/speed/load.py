"""Open-loop load. A request is due at a fixed time, and its latency counts from then, however late it is sent."""

import asyncio
import math
import re
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import count, islice
from urllib.parse import urlsplit

CONNECTIONS = 400
# How long after the end a request that was due before it is still sent.
LATE_SECONDS = 1
LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


@dataclass
class Outcome:
    latencies: list[float] = field(default_factory=list)
    refusal_latencies: list[float] = field(default_factory=list)
    statuses: Counter[int] = field(default_factory=Counter)
    seconds: float = 0

    @property
    def accepted(self) -> int:
        return len(self.latencies)

    @property
    def refused(self) -> int:
        return len(self.refusal_latencies)

    @property
    def per_second(self) -> float:
        return self.accepted / self.seconds

    def __add__(self, other: "Outcome") -> "Outcome":
        return Outcome(
            self.latencies + other.latencies,
            self.refusal_latencies + other.refusal_latencies,
            self.statuses + other.statuses,
            self.seconds + other.seconds,
        )


def quantiles(title: str, seconds: Sequence[float]) -> dict[str, float]:
    ordered = sorted(seconds)
    ranks = (50, 99) if ordered else ()
    return {f"{title}, p{rank} ms": 1000 * ordered[math.ceil(rank * len(ordered) / 100) - 1] for rank in ranks}


def request(method: str, path: str, api_key: str, key: str = "", body: str = "") -> bytes:
    head = (
        f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {api_key}\r\nIdempotency-Key: {key}\r\n"
    )
    return f"{head}Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()


def offer(
    url: str,
    make: Callable[[int], bytes],
    *,
    per_second: float,
    seconds: float,
    connections: int = CONNECTIONS,
    most: int | None = None,
    gives_up: Callable[[], bool] = lambda: False,
) -> Outcome:
    """Sending stops on time. A server that is too slow shows as a lower rate, and as latencies that keep growing.

    At an infinite rate, each connection sends as soon as it has its answer, which measures capacity.
    """
    numbers = islice(count(), most if math.isinf(per_second) else int(per_second * seconds))
    outcome, began, address = Outcome(), time.monotonic(), urlsplit(url)
    ends_at = began + seconds + (0 if math.isinf(per_second) else LATE_SECONDS)

    async def connection() -> None:
        stream = None
        for number in numbers:
            if (now := time.monotonic()) > ends_at or gives_up():
                break
            due = now if math.isinf(per_second) else began + number / per_second
            if due > now:
                await asyncio.sleep(due - now)
            if stream is None or stream[0].at_eof():
                stream = await asyncio.open_connection(address.hostname, address.port)
            head = await _exchange(*stream, make(number))
            status = int(head[9:12])
            outcome.statuses[status] += 1
            (outcome.latencies if status < 300 else outcome.refusal_latencies).append(time.monotonic() - due)
            if b"connection: close" in head.lower():
                stream[1].close()
                stream = None
        if stream:
            stream[1].close()

    async def together() -> None:
        await asyncio.gather(*(connection() for _ in range(math.ceil(min(per_second, connections)))))

    asyncio.run(together())
    outcome.seconds = time.monotonic() - began
    return outcome


async def _exchange(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, sent: bytes) -> bytes:
    writer.write(sent)
    head = await reader.readuntil(b"\r\n\r\n")
    if length := LENGTH.search(head):
        await reader.readexactly(int(length[1]))
    else:
        await reader.readuntil(b"\r\n0\r\n\r\n")
    return head
