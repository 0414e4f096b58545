import pytest

from tests.launcher.running import launched
from tests.shop.demo import Demo


@pytest.fixture(scope="package")
def running(tmp_path_factory):
    """Starts are slow, so the tests share one. It logs all that it can, for the scan to read.

    It is under a private directory, on a long path with spaces, and is started beside folders named like our packages.
    """
    home = tmp_path_factory.mktemp("home")
    home.chmod(0o700)
    for package in ("config", "core", "sandbox"):
        (home / package).mkdir()
        (home / package / "__init__.py").write_text("raise SystemExit('imported from the working directory')")
    directory = home / ("a long name " * 10).strip() / "my data"
    with launched("demo", directory, "--empty", cwd=home, TILLBOOK_LOG_LEVEL="DEBUG") as launcher:
        yield launcher


@pytest.fixture
def demo(running):
    demo = Demo(running)
    yield demo
    demo.http.delete(f"{demo.sandbox_url}/_control/faults")
