from importlib import import_module

from django.apps import AppConfig


class PaymentsConfig(AppConfig):
    name = "payments"

    def ready(self) -> None:
        for module in ("resolutions", "staff_refunds", "disputes.handling"):  # They register approval actions.
            import_module(f"payments.{module}")
