"""The rules, the dashboard and the two manuals, held against what the product really exposes."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from django.core.management import get_commands
from django.test import Client

from ops.launcher.children import PROCESSES
from ops.metrics.readings import READINGS
from ops.metrics.scrape import INSTRUMENTS
from tests.support.factories import SuperuserFactory

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "deploy/monitoring"
MANUAL, RUNBOOK = ((ROOT / "docs" / name).read_text() for name in ("monitoring.md", "runbook.md"))
DASHBOARD = json.loads((FOLDER / "dashboard.json").read_text())
QUERIES = [target["expr"] for panel in DASHBOARD["panels"] for target in panel.get("targets", [])]
RULES = [
    rule
    for path in FOLDER.glob("*.rules.yml")
    for group in yaml.safe_load(path.read_text())["groups"]
    for rule in group["rules"]
]
ALERTS = {rule["alert"]: rule for rule in RULES if "alert" in rule}
RECORDED = {rule["record"]: rule["expr"] for rule in RULES if "record" in rule}
EXPRESSIONS = [*QUERIES, *(rule["expr"] for rule in RULES)]
METRIC = r"\b(?:job:)?tillbook_[\w:]+"

needs_promtool = pytest.mark.skipif(not shutil.which("promtool"), reason="promtool, from Prometheus, is not installed")


def promtool(*arguments, text=None):
    done = subprocess.run(["promtool", *arguments], input=text, capture_output=True, text=True, cwd=FOLDER, check=False)
    return done.stdout + done.stderr if done.returncode else "ok"


def declared(found):
    return dict(re.findall(r"^# TYPE (\S+) (\S+)$", found.text, re.MULTILINE))


def test_every_metric_that_is_named_exists_and_every_one_is_in_the_manual(scrape):
    types = declared(scrape())
    buckets = {f"{name}_bucket" for name, kind in types.items() if kind == "histogram"}
    texts = [*EXPRESSIONS, json.dumps(DASHBOARD["templating"]), (FOLDER / "rules.test.yml").read_text(), RUNBOOK]

    assert set(re.findall(METRIC, " ".join(texts))) - {*types, *buckets, *RECORDED} == set()
    assert set(re.findall(METRIC, MANUAL)) - set(RECORDED) == set(types)
    assert set(RECORDED) - set(re.findall(METRIC, " ".join(EXPRESSIONS))) == set()


def test_every_label_that_a_query_selects_by_exists_with_that_value(scrape):
    """A misspelt one would select nothing, and its alert would never fire."""
    known = {one.name: {label: set() for label in one.label_names} for one in INSTRUMENTS}
    known |= {name: {label: set() for label in one.labels} for one in READINGS for name in one.gauges}
    for sample in scrape().samples:
        for label, value in sample.labels.items():
            known.setdefault(sample.name.removesuffix("_bucket"), {}).setdefault(label, set()).add(value)
    wrong = []
    for name, selector in re.findall(rf"({METRIC})\{{(.*?)\}}", " ".join(EXPRESSIONS)):
        while name in RECORDED:
            name = re.findall(METRIC, RECORDED[name])[0]
        labels = known[name.removesuffix("_bucket")] | {"job": set()}
        for label, values in re.findall(r'(\w+)[=!~]+"(.*?)"', selector):
            if label not in labels or (labels[label] and "$" not in values and set(values.split("|")) - labels[label]):
                wrong.append((name, label, values))

    assert wrong == []


def test_no_query_adds_up_currencies():
    about_money = [expression for expression in EXPRESSIONS if "_minor_units" in expression]

    assert about_money == [one for one in about_money if one.startswith("sum by (currency) (max without (inst")] != []


def test_every_alert_has_a_runbook_entry_and_a_test_in_which_it_fires():
    tested = re.findall(r'alertname="(\w+)"', (FOLDER / "rules.test.yml").read_text())

    assert set(ALERTS) == set(re.findall(r"^### (\w+)$", RUNBOOK, re.MULTILINE)) == set(tested)
    for name, rule in ALERTS.items():
        assert rule["annotations"]["runbook"] == f"docs/runbook.md#{name.lower()}"
        assert rule["labels"]["severity"] in ("page", "ticket")


def test_the_runbooks_commands_and_pages_exist(db):
    commands = set(re.findall(r"`tillbook (run [\w-]+|\w+)", RUNBOOK))
    pages = set(re.findall(r"`(/admin/\S*)`", RUNBOOK))
    browser = Client()
    browser.force_login(SuperuserFactory())

    assert commands - {"up", *get_commands(), *(f"run {name}" for name in PROCESSES)} == set()
    assert {page: browser.get(page).status_code for page in pages} == dict.fromkeys(pages, 200) != {}


@needs_promtool
def test_promtool_accepts_the_scrape_the_sample_and_the_dashboards_queries(scrape, tmp_path):
    folder = shutil.copytree(FOLDER, tmp_path / "monitoring")
    (folder / "metrics_token").write_text("a token")
    rules = [{"record": f"query{number}", "expr": query} for number, query in enumerate(QUERIES)]
    (folder / "queries.yml").write_text(yaml.safe_dump({"groups": [{"name": "dashboard", "rules": rules}]}))

    assert promtool("check", "metrics", text=scrape().text) == "ok"
    assert promtool("check", "config", folder / "prometheus.yml") == "ok"
    assert promtool("check", "rules", folder / "queries.yml") == "ok"


@needs_promtool
def test_alerts_fire_when_they_should_and_only_then():
    assert promtool("test", "rules", "rules.test.yml") == "ok"
