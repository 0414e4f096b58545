from importlib.metadata import EntryPoint

import pytest

from providers import adapter, plugins
from providers.adapter import Adapter, Reply, Result
from providers.adyen.adapter import AdyenAdapter
from providers.models import ProviderAccount
from providers.registry import adapter_for, provider_choices


@pytest.fixture
def install(monkeypatch):
    ours = list(plugins.entry_points(group=plugins.GROUP))

    def add(name, value):
        monkeypatch.setattr(plugins, "entry_points", lambda group: [EntryPoint(name, value, group), *ours])

    return add


def test_installed_provider_is_listed_after_ours(install):
    install("acme", "acme.adapter:Acme")

    assert list(plugins.installed_adapters().items()) == [
        ("stripe", "providers.stripe.adapter.StripeAdapter"),
        ("adyen", "providers.adyen.adapter.AdyenAdapter"),
        ("paypal", "providers.paypal.adapter.PayPalAdapter"),
        ("report", "providers.by_report.adapter.ReportAdapter"),
        ("acme", "acme.adapter.Acme"),
    ]


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [("stripe", "acme:Acme", "Two packages provide stripe"), ("acme", "acme.Acme", "must name a class")],
)
def test_unusable_entry_point_is_refused(install, name, value, message):
    install(name, value)

    with pytest.raises(plugins.PluginError, match=message):
        plugins.installed_adapters()


def test_installation_from_before_the_entry_points_says_what_to_do(monkeypatch):
    monkeypatch.setattr(plugins, "entry_points", lambda group: [])

    with pytest.raises(plugins.PluginError, match="Install it again"):
        plugins.installed_adapters()


def test_setting_still_decides_which_adapters_are_used(settings):
    settings.PROVIDER_ADAPTERS = {"other": "providers.adyen.adapter.AdyenAdapter"}

    assert provider_choices() == [("other", "Adyen")]
    assert isinstance(adapter_for(ProviderAccount(provider="other")), AdyenAdapter)


def test_adapter_written_with_the_earlier_names_works():
    unchanged = dict.fromkeys(Adapter.__abstractmethods__ - {"fetch_payment", "read_webhook_event"})
    earlier = {"survey": lambda self, reference: reference, "read_notice": lambda self, payload: payload}

    written = type("Earlier", (Adapter,), unchanged | earlier)(ProviderAccount())

    assert (written.fetch_payment("a"), written.read_webhook_event("b")) == ("a", "b")
    assert (adapter.Notice, adapter.Finding) == (adapter.WebhookEvent, adapter.SetupCheck)


def test_subclass_of_ours_may_extend_a_method_by_its_earlier_name():
    class Extended(AdyenAdapter):
        def survey(self, payment_reference):
            return Reply(super().survey(payment_reference).result, note="extended")

    assert Extended(ProviderAccount()).fetch_payment("a") == Reply(Result.ANSWERED, note="extended")
