import csv
import json
from pathlib import Path

import pytest


@pytest.fixture
def edit(own_paintings):
    """Rewrites the test's own table, with a function from its rows to the new ones."""

    def rewrite(change):
        rows = list(change(list(csv.DictReader(own_paintings.read_text(encoding="utf-8").splitlines()))))
        with own_paintings.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([rows[0].keys(), *(row.values() for row in rows)])
        return rows

    return rewrite


@pytest.fixture
def report(cli):
    """Writes the report, and returns the data that its page shows."""

    def write(*arguments):
        script = Path(cli("report", *arguments, "--json").json["report"]).with_name("data.js").read_text()
        return json.loads(json.loads(script.removeprefix("const REPORT = JSON.parse(").removesuffix(");\n")))

    return write


@pytest.fixture
def trained(cli, own_paintings, tiny):
    """The test's own table, with a model of its painters in the workspace."""
    cli("train", own_paintings, "--task", "artist", "--config", tiny)
    return own_paintings
