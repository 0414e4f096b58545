"""Each model names its merchant in `owner_path`, and every view reaches rows through one of these two filters.

`owner_path = None` marks a model that belongs to the installation. A model that says nothing cannot be served.
"""

from typing import Any, TypeVar

from django.db.models import Model, QuerySet

from access.models import Staff

Row = TypeVar("Row", bound=Model)


def owned_by(merchant_id: str, rows: QuerySet[Row]) -> QuerySet[Row]:
    model: Any = rows.model
    return rows.filter(**{model.owner_path: merchant_id}) if model.owner_path else rows.none()


def visible_to(staff: Staff, rows: QuerySet[Row]) -> QuerySet[Row]:
    model: Any = rows.model
    path = model.owner_path
    if staff.all_merchants:
        return rows
    return rows.filter(**{f"{path}__in": staff.merchants.values("pk")}) if path else rows.none()
