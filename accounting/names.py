from typing import Any

from providers.models import ProviderAccount
from reconciliation.models import BankAccount


def scope_names(merchant_id: str) -> dict[str, str]:
    """The names of the merchant's provider and bank accounts, by id."""
    models: list[Any] = [ProviderAccount, BankAccount]
    return {
        pk: name
        for model in models
        for pk, name in model.objects.filter(merchant=merchant_id).values_list("pk", "name")
    }
