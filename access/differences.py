"""What a change of settings did, in words for the audit trail."""

from collections.abc import Mapping

from django.db.models import Model
from django.utils.text import capfirst

from core.secrets import Secret

Settings = Mapping[str, object]


def describe(before: Settings, after: Settings) -> str:
    """Both are by label. For example: `Name: “B” (was “A”). API key: changed.` A new record has nothing `before`."""
    sentences = []
    for label in {**after, **before}:
        was, now = before.get(label), after.get(label)
        if isinstance(was, Secret) or isinstance(now, Secret):
            sentences += (
                [f"{label}: {'changed' if was and now else 'set' if now else 'removed'}."] if was != now else []
            )
        elif _in_words(was) != _in_words(now):
            sentences.append(f"{label}: {_in_words(now)}" + (f" (was {_in_words(was)})." if before else "."))
    return " ".join(sentences) or "Nothing differs."


def settings_of(row: Model | None, *names: str) -> dict[str, object]:
    """These fields by their labels. Nothing for a row that is not there."""
    return {capfirst(row._meta.get_field(name).verbose_name): getattr(row, name) for name in names} if row else {}  # type: ignore[union-attr,misc]


def describe_row(row: Model, *names: str) -> str:
    """Of these fields, against what is stored. Call it before saving."""
    stored = type(row)._default_manager.filter(pk=row.pk).first()
    return describe(settings_of(stored, *names), settings_of(row, *names))


def _in_words(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        value = ", ".join(map(str, value))
    return "empty" if value in (None, "") else f"“{value}”"
