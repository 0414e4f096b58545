"""The fields in which a person answers what a file leaves open, for one file or for a saved layout."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django import forms

from access.models import validate_time_zone
from backoffice.ui.forms import ActionForm
from core.money import EXPONENTS
from core.tables.options import ReadOptions
from reconciliation.formats import mapped_reports
from reconciliation.formats.document import COLUMN_ROLES
from reconciliation.intake.refused_files import OPTION

AUTOMATIC = "Automatic"
ROLES = {role: role.capitalize() for role in (*COLUMN_ROLES, "account")}
ROLES |= {"debit": "Money out", "credit": "Money in", "direction": "In or out", "unused": "Not used"}
REPORT_ROLES = {role: role.capitalize() for role in mapped_reports.TITLES}
REPORT_ROLES |= {"payment": "Id of the original payment", "unused": "Not used"}
REPORT_MEANINGS = {meaning: meaning.capitalize() for meaning in mapped_reports.MEANINGS}
REPORT_MEANINGS |= {"other": "Other, to be held in suspense", "not-booked": "Moves no money"}
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western European (Windows)",
    "iso-8859-15": "Western European (ISO 8859-15)",
    "cp850": "Western European (DOS)",
    "mac-roman": "Western European (Mac)",
    "cp1250": "Central European (Windows)",
    "iso-8859-2": "Central European (ISO 8859-2)",
    "cp1257": "Baltic",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp874": "Thai",
    "cp932": "Japanese (Shift JIS)",
    "gb18030": "Chinese, simplified",
    "cp950": "Chinese, traditional",
    "cp949": "Korean",
}
CHOICES: dict[str, tuple[str, dict[str, str]]] = {
    "signs": ("Signs", {"as-written": "As written", "inverted": "Inverted"}),
    "currency": ("Currency", {code: code for code in sorted(EXPONENTS)}),
    "date_order": ("Order of dates", {"dmy": "01/02 is 1 February", "mdy": "01/02 is January 2"}),
    "decimal_mark": ("Decimal mark", {".": "Point: 1,234.50", ",": "Comma: 1.234,50"}),
    "encoding": ("Encoding", ENCODINGS),
}
MEANINGS = {"booked": "Booked", "not-booked": "Not booked", "debit": "Money out", "credit": "Money in"}
MINOR_UNITS, TIME_ZONE = "Amounts are in minor units, such as cents", "Time zone"
LABELS = {name: label for name, (label, _) in CHOICES.items()} | {"minor_units": MINOR_UNITS, "time_zone": TIME_ZONE}


def naming_fields(message: str) -> str:
    """A reader's message names a flag of the command line, and a page has a field for each."""

    def place(flag: re.Match[str]) -> str:
        if label := LABELS.get(flag[1].replace("-", "_")):
            return f" in the field “{label}”"
        return " in the lists above the table's columns" if flag[1] == "columns" else " in that word's field"

    return OPTION.sub(place, message)


class AnswerFields(ActionForm):
    needs_reason = False
    is_for_a_report = False

    def add_answer_fields(
        self, given: ReadOptions, titles: Sequence[str], roles: Sequence[str] = (), words: Sequence[str] = ()
    ) -> None:
        """`roles` are what the columns are taken for now, and `words` those whose meaning is open."""
        for name, (label, choices) in CHOICES.items():
            value = getattr(given, name)
            self._add_choice(name, label, value, {**choices, value: choices.get(value, value)} if value else choices)
        self.fields["minor_units"] = forms.BooleanField(label=MINOR_UNITS, required=False, initial=given.minor_units)
        self.fields["time_zone"] = forms.CharField(
            label=TIME_ZONE,
            required=False,
            initial=given.time_zone.removeprefix("UTC"),
            validators=[validate_time_zone],
            help_text="For times that name none, such as Europe/Berlin.",
        )
        meanings, labels = (REPORT_MEANINGS, REPORT_ROLES) if self.is_for_a_report else (MEANINGS, ROLES)
        offered = {role: label for role, label in labels.items() if self.is_for_a_report or role in COLUMN_ROLES}
        self._words = list(dict.fromkeys([*given.meanings, *words]))
        for number, word in enumerate(self._words):
            self._add_choice(
                f"word_{number}", f"“{word[:40]}” means", given.meanings.get(word, ""), meanings, "Not said"
            )
        self._width, answered = len(titles), {at: role for role, found in given.mapped.items() for at in found}
        for column, title in enumerate(titles):
            blank = f"{(ROLES | REPORT_ROLES)[roles[column]]} (auto)" if roles and column not in answered else AUTOMATIC
            self._add_choice(f"column_{column}", title or f"Column {column + 1}", answered.get(column), offered, blank)

    def column_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name.startswith("column_")]

    def other_fields(self) -> list[forms.BoundField]:
        return [field for field in self.visible_fields() if not field.name.startswith("column_")]

    def in_words(self) -> list[tuple[object, object]]:
        """The label and the answer of each column, and of each other field that has one."""
        columns = self.column_fields()
        shown = [*columns, *(field for field in self.other_fields() if field.initial and field.name != "name")]
        return [
            (field.label, dict(getattr(field.field, "choices", ())).get(field.initial or "", "Yes")) for field in shown
        ]

    def answers(self) -> ReadOptions:
        data, columns = self.cleaned_data, defaultdict(list)
        for column in range(self._width):
            if role := data[f"column_{column}"]:
                columns[role].append(column)
        meanings = {word: meaning for n, word in enumerate(self._words) if (meaning := data[f"word_{n}"])}
        plain: dict[str, Any] = {name: data[name] for name in LABELS if data.get(name)}
        mapping = {role: found if len(found) > 1 else found[0] for role, found in columns.items()}
        return ReadOptions(**plain, columns=mapping, meanings=meanings)

    def _add_choice(self, name: str, label: str, initial: Any, choices: dict[str, str], blank: str = AUTOMATIC) -> None:
        self.fields[name] = forms.ChoiceField(
            label=label, choices={"": blank} | choices, initial=initial, required=False
        )
