"""What a line is booked as, where its category does not say.

A stored line never changes, so its type is looked up when it is booked and not when it is read. A type that is added
here thus also takes the earlier lines of that type out of suspense.
"""

from providers.registry import adapter_class
from providers.reports import Category
from reconciliation.models import ReportLine


def by_type(provider: str) -> dict[str, str]:
    """For lines of the category `other`. The keys are in lower case, without spaces or underscores."""
    types = adapter_class(provider).line_purposes
    return {name.lower().replace("_", ""): purpose for purpose, names in types.items() for name in names.split()}


def of_line(line: ReportLine) -> str:
    """As matching works it out."""
    known = by_type(line.account.provider) if line.category == Category.OTHER else {}
    return known.get(line.type.lower().replace(" ", "").replace("_", ""), line.category)
