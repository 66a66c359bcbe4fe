import csv
import json
import shutil
from dataclasses import replace

import networkx as nx
import pytest
from typer.testing import CliRunner

from scmfa import analyze_influence
from scmfa.cli.main import app
from scmfa.embedding.embedders import BlockEmbedder
from scmfa.errors import UserError
from scmfa.maps.files import write_influence

RANKINGS = "nearest.csv", "influences.csv", "timeline.png"


def run(studio, *arguments):
    command = ["influence", str(studio.collection.path), "--workspace", str(studio.workspace.path), *arguments]
    return CliRunner().invoke(app, command, catch_exceptions=False).stdout


def test_json_graphml_and_csv_agree_and_nothing_is_encoded_again(studio, monkeypatch):
    monkeypatch.setattr(BlockEmbedder, "embed", None)
    result = json.loads(run(studio, "--threshold", "-1", "--clusters", "2", "--json"))
    assert result["artists"]["clusters"] == [sorted(studio.labels)]
    assert len(result["styles"]["clusters"]) == 2

    folder = studio.workspace.path / "influence"
    graph = nx.read_graphml(folder / "graph.graphml")
    assert sum(works for _, works in graph.nodes(data="works")) == len(studio.collection)
    assert sorted(map(list, graph.edges(data="correlation"))) == sorted(result["artists"]["edges"])
    assert all(graph.nodes[a]["year"] <= graph.nodes[b]["year"] for a, b in graph.edges)
    with (folder / "correlations.csv").open(encoding="utf-8-sig") as file:
        header, *rows = csv.reader(file)
    assert "'=SUM(A1)" in header and "=SUM(A1)" not in header
    assert min(float(cell) for row in rows for cell in row[1:]) == round(result["artists"]["edges"][-1][2], 4)


def test_with_no_edge_it_names_the_strongest_correlation(studio):
    first, second, best = analyze_influence(studio.workspace, studio.collection, threshold=-1).summary()["artists"][
        "edges"
    ][0]
    line = run(studio, "--threshold", "1").splitlines()[0]
    assert f"{best:.3f}" in line and first in line and second in line


@pytest.mark.parametrize(
    ("kept", "files"),
    [
        ("artist", {"graph.png", "graph.graphml", "edges.csv", "nodes.csv", "correlations.csv", *RANKINGS}),
        ("style", {"styles.png", "styles.csv"}),
    ],
)
def test_one_label_column_is_enough(studio, kept, files):
    found = analyze_influence(
        studio.workspace, replace(studio.collection, labels={kept: studio.collection.labels[kept]})
    )
    assert {path.name for path in write_influence(studio.workspace, found).iterdir()} == files
    assert json.dumps(found.summary()) and found.headline()


def test_folders_are_compared_whatever_they_are(studio, tmp_path):
    for number, path in enumerate(studio.collection.paths[:48:6]):
        (tmp_path / f"room {number // 2}").mkdir(exist_ok=True)
        shutil.copy(path, tmp_path / f"room {number // 2}")
    found = analyze_influence(studio.workspace, studio.workspace.collection(tmp_path))
    assert list(found.graph) == [f"room {number}" for number in range(4)]


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ({}, {}, "no labels"),
        ({"artist": ["Monet"] * 74}, {}, "at least two"),
        (None, {"task": "genre"}, "no column"),
        (None, {"threshold": 70}, "between -1 and 1"),
        (None, {"threshold": float("nan")}, "between -1 and 1"),
        (None, {"clusters": 0}, "1 or more"),
    ],
)
def test_mistakes_are_named(studio, labels, options, message):
    collection = studio.collection if labels is None else replace(studio.collection, labels=labels)
    with pytest.raises(UserError, match=message):
        analyze_influence(studio.workspace, collection, **options)
