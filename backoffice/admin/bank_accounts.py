"""The bank accounts that statements go into, the layouts of their files, and the rules for their other lines."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from backoffice.forms.bank_accounts import AddBankAccountForm, BankAccountForm, DeleteLayoutForm, LayoutForm
from backoffice.forms.bank_lines import AddBankRuleForm, RemoveBankRuleForm
from backoffice.ui.actions import form_action
from backoffice.ui.admin import BackofficeAdmin
from backoffice.ui.cells import code, column, link_to
from reconciliation.intake import coverage
from reconciliation.models import BankAccount, BankRule, Layout


@admin.register(BankAccount)
class BankAccountAdmin(BackofficeAdmin):
    list_display = ["name", "merchant", "number"]
    list_select_related = ["merchant"]
    fields = [
        column("Merchant", lambda bank: bank.merchant),
        "number",
        column("Watched subfolder", lambda bank: code(bank.pk)),
    ]
    actions_list, actions_detail = ["add"], ["edit"]

    add = form_action(AddBankAccountForm)
    edit = form_action(BankAccountForm)

    def get_page_context(self, request: HttpRequest, bank: BankAccount) -> dict[str, Any]:
        return {"title": bank.name, "spans": dict(coverage.statement_spans(bank))}


@admin.register(Layout)
class LayoutAdmin(BackofficeAdmin):
    list_display = ["name", "bank_account"]
    list_select_related, says_whose = ["bank_account"], True
    ordering = ["name"]
    fields = [
        column("Bank account", lambda layout: link_to(layout.bank_account)),
        column("Saved with", lambda layout: link_to(layout.source)),
    ]
    actions_detail = ["edit", "remove"]

    edit = form_action(LayoutForm)
    remove = form_action(DeleteLayoutForm)

    def get_page_context(self, request: HttpRequest, layout: Layout) -> dict[str, Any]:
        return {"answers": LayoutForm(request=request, subject=layout).in_words()}


@admin.register(BankRule)
class BankRuleAdmin(BackofficeAdmin):
    list_display = ["text", "kind", "merchant"]
    list_select_related = ["merchant"]
    ordering = ["id"]
    fields = ["merchant", "text", "kind", column("Lines classified", lambda rule: rule.classifications.count())]
    actions_list, actions_detail = ["add"], ["remove"]

    add = form_action(AddBankRuleForm)
    remove = form_action(RemoveBankRuleForm)
