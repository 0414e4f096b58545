"""Metrics of the outbox's jobs."""

from core.metrics import Counter

RUNS = Counter("tillbook_job_runs_total", "Runs of outbox jobs.", topic=(), outcome=())
