"""Metrics of the API."""

from core.metrics import Counter, Histogram

REQUESTS = Counter("tillbook_api_requests_total", "Answers of the API.", method=(), route=(), status=())
# The objective has a counter of its own, whose series exist before the first error does.
OUTCOMES = Counter("tillbook_api_outcomes_total", "Answers of the API. A 5xx is an error.", outcome=["ok", "error"])
DURATION = Histogram(
    "tillbook_api_duration_seconds",
    "Time that the application took to answer.",
    [0.005, 0.01, 0.025, 0.05, 0.1, 0.2, 0.3, 0.5, 1, 2.5, 5, 10],
    method=(),
    route=(),
)


def count_request(method: str, route: str | None, status: int, *, seconds: float) -> None:
    REQUESTS.add(method, route or "none", str(status))
    DURATION.observe(seconds, method, route or "none")
    OUTCOMES.add("error" if status >= 500 else "ok")
