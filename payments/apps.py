from importlib import import_module

from django.apps import AppConfig


class PaymentsConfig(AppConfig):
    name = "payments"

    def ready(self) -> None:
        # They register approval actions.
        for module in ("commands.resolutions", "commands.staff_refunds", "disputes.handling"):
            import_module(f"payments.{module}")
