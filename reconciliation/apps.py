from importlib import import_module

from django.apps import AppConfig


class ReconciliationConfig(AppConfig):
    name = "reconciliation"

    def ready(self) -> None:
        import_module("reconciliation.discrepancies.repairs")  # Registers its approval actions.
