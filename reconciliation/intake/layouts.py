"""Save the answers for a bank's table or a mapped report, so that its next file needs none."""

import msgspec
from django.db import transaction

from access import audit, differences
from access.audit import Actor
from core.tables.options import ReadOptions
from reconciliation.formats.document import SavedLayout, TableView
from reconciliation.models import BankAccount, Import, Layout, Setup


def saved_for(bank: BankAccount) -> list[SavedLayout]:
    return [SavedLayout(one.name, one.titles, ReadOptions(**one.options)) for one in bank.layouts.order_by("-pk")]


def saved_for_reports(setup: Setup) -> list[SavedLayout]:
    saved = setup.layout
    return [SavedLayout(f"{setup} report", saved["titles"], ReadOptions(**saved["options"]))] if saved else []


def save_for_reports(source: Import, table: TableView, *, actor: Actor) -> None:
    """An account has one, which is that of the last report that was imported."""
    layout = {"titles": list(table.titles), "options": answers_in(table.options)}
    setups = Setup.objects.filter(pk=source.account_id or "")
    if setups.get().layout != layout:
        setups.update(layout=layout)
        summary = f"Saved how the reports of {source.account} are read, as in {source}"
        audit.record(actor, "layout.saved", source.account_id or "", merchant_id=source.merchant_id, summary=summary)


def answers_in(options: ReadOptions) -> dict[str, object]:
    """For storing."""
    blank = msgspec.to_builtins(ReadOptions())
    return {name: value for name, value in msgspec.to_builtins(options).items() if value != blank[name]}


def save(source: Import, table: TableView, name: str, *, actor: Actor) -> None:
    """It takes the place of one with the same titles."""
    found = Layout.objects.filter(bank_account=source.bank_account_id or "", titles=list(table.titles)).first()
    layout = found or Layout(bank_account=source.bank_account, titles=list(table.titles))
    if layout.name != name or layout.options != answers_in(table.options):
        layout.source = source
        change(layout, name, table.options, actor=actor)


@transaction.atomic
def change(layout: Layout, name: str, options: ReadOptions, *, actor: Actor) -> None:
    before = {} if layout._state.adding else _settings(layout)
    layout.name, layout.options = name[:100], answers_in(options)
    layout.save()
    changes = differences.describe(before, _settings(layout))
    _audit(layout, actor, "saved", f"Saved the layout {layout} of {layout.bank_account}. {changes}")


@transaction.atomic
def delete(layout: Layout, *, actor: Actor) -> None:
    _audit(layout, actor, "deleted", f"Deleted the layout {layout} of {layout.bank_account}")
    layout.delete()


def _settings(layout: Layout) -> dict[str, object]:
    settings: dict[str, object] = {"Name": layout.name}
    for name, answer in layout.options.items():
        label = name.replace("_", " ").capitalize()
        settings |= (
            {f"{label}, {key}": one for key, one in answer.items()} if isinstance(answer, dict) else {label: answer}
        )
    return settings


def _audit(layout: Layout, actor: Actor, verb: str, summary: str) -> None:
    bank = layout.bank_account
    audit.record(actor, f"layout.{verb}", bank.pk, merchant_id=bank.merchant_id, summary=summary)
