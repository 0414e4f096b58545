"""Code that was written from the manual of an earlier version still imports."""

from pkgutil import resolve_name

import pytest

NAMES = [
    "access.api.views:MerchantView",
    "access.sessionless:SessionlessMiddleware",
    "backoffice.roles",
    "config.topics",
    "core.http",
    "core.sql",
    "ledger.posting:post",
    "payments.changes:changing",
    "payments.evidence:apply_evidence",
    "providers.adapter:Adapter",
    "providers.evidence:Evidence",
    "sandbox.server:Sandbox",
    "sandbox.world:Provider",
]
ALIASES = {
    "sandbox.shop.till:Till": "sandbox.shop.tillbook_client:TillbookClient",
    "sandbox.shop.till:Unanswered": "sandbox.shop.tillbook_client:NoAnswer",
}


@pytest.mark.parametrize("name", NAMES)
def test_name_is_where_it_was(name):
    assert resolve_name(name)


@pytest.mark.parametrize(("old", "new"), ALIASES.items())
def test_old_name_is_an_alias_of_the_new(old, new):
    assert resolve_name(old) is resolve_name(new)
