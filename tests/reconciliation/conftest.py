import pytest


@pytest.fixture
def shop(open_shop, request):
    """On Stripe, unless the test's module names another `PROVIDER`."""
    return open_shop("Corner Shop", provider=getattr(request.module, "PROVIDER", "stripe"))
