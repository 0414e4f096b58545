from importlib import import_module

from django.apps import AppConfig


class PaymentsConfig(AppConfig):
    name = "payments"

    def ready(self) -> None:
        # They register approval actions.
        for module in ("resolutions", "staff_refunds", "refund_batches"):
            import_module(f"payments.commands.{module}")
        import_module("payments.disputes.handling")
