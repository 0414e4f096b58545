"""One JSON object per line on standard error, from our loggers and the libraries' alike."""

import logging
import re
from contextlib import suppress
from sys import stderr
from typing import Any

import structlog

BUYERS_LINK = re.compile(r"/checkout/[^/\s]+")


def hide_buyers_link(_logger: Any, _method: str, line: structlog.typing.EventDict) -> structlog.typing.EventDict:
    """Django logs the path of a request that crashed, and a buyer's path is a token."""
    line["event"] = BUYERS_LINK.sub("/checkout/<token>", str(line["event"]))
    return line


COMMON: list[structlog.typing.Processor] = [
    structlog.contextvars.merge_contextvars,
    structlog.stdlib.add_log_level,
    structlog.stdlib.add_logger_name,
    structlog.processors.TimeStamper(fmt="iso"),
    structlog.processors.format_exc_info,
]


class Direct:
    """Our own lines go past the `logging` module, which formats each a second time."""

    def __init__(self, name: str = "") -> None:
        self.name = name

    def write(self, line: str) -> None:
        with suppress(OSError, ValueError):  # A full disk or a closed stream must not fail a payment.
            stderr.write(f"{line}\n")

    debug = info = warning = error = critical = write


def logging_config(level: str) -> dict[str, Any]:
    logging.captureWarnings(True)
    structlog.configure(
        processors=[*COMMON, structlog.processors.JSONRenderer()],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=Direct,
        cache_logger_on_first_use=True,
    )
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {
            "json": {
                "()": structlog.stdlib.ProcessorFormatter,
                "processor": structlog.processors.JSONRenderer(),
                "foreign_pre_chain": [*COMMON, hide_buyers_link],
            }
        },
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
        "root": {"handlers": ["stderr"], "level": level},
        "loggers": {
            "django": {"handlers": [], "level": "ERROR"},
            "celery": {"level": "WARNING"},
            # It logs URLs, which hold secrets.
            "urllib3": {"level": "ERROR"},
        },
    }
