import re

import pytest

from ops.launcher.interpreter import CODE_ROOT


@pytest.mark.parametrize("page", ["glossary.md", "tour.md"])
def test_files_that_a_guide_names_exist(page):
    paths = re.findall(r"`(\w+/[\w/]*(?:\.py)?)`", (CODE_ROOT / "docs" / page).read_text())

    assert paths
    assert [path for path in paths if not (CODE_ROOT / path).exists()] == []
