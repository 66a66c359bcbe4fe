import csv
import json
import shutil
from dataclasses import replace

import networkx as nx
import pytest
from typer.testing import CliRunner

from scmfa import analyze_influence
from scmfa.cli.explore import print_influence
from scmfa.cli.main import app
from scmfa.embedding.embedders import BlockEmbedder
from scmfa.errors import UserError
from scmfa.maps.choices import choices_key
from scmfa.maps.embeddings import compute_embeddings
from scmfa.maps.files import write_influence
from scmfa.maps.view import influence_view

RANKINGS = "nearest.csv", "influences.csv", "timeline.png"


def run(studio, *arguments):
    command = [
        "influence",
        str(studio.collection.path),
        "--workspace",
        str(studio.workspace.path),
        *map(str, arguments),
    ]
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


@pytest.fixture
def undated(studio):
    return replace(studio.collection, records=[replace(r, date=None, years=None) for r in studio.collection.records])


@pytest.fixture
def lives(studio, tmp_path):
    """Each painter is born after the one listed above. The workspace then forgets the table."""
    with (tmp_path / "lives.csv").open("w", encoding="utf-8", newline="") as file:
        rows = ([name.upper(), 1840 + 11 * n, 1950] for n, name in enumerate(studio.labels))
        csv.writer(file).writerows([["Painter", "Born", "Died"], *rows])
    yield tmp_path / "lives.csv"
    run(studio, "--lifetimes", "none")


def test_each_source_comes_with_works_and_the_earlier_is_first(studio):
    artists = json.loads(run(studio, "--json"))["artists"]
    records = dict(zip(studio.collection.names, studio.collection.records, strict=True))
    links = [(name, source) for name, sources in artists["influences"].items() for source in sources]
    assert artists["dated"] and links and all(source["works"] and 0 < source["score"] <= 1 for _, source in links)
    for name, source in links:
        for earlier, later in ((records[a], records[b]) for a, b in source["works"]):
            assert (earlier.painter, later.painter) == (source["name"], name) and earlier.years <= later.years

    name, source = links[0]
    assert f"{source['score']:.2f}  {source['name']}" in run(studio, "--painter", name.upper()).split("Followers")[0]
    painter = json.loads(run(studio, "--painter", source["name"], "--json"))["painter"]
    assert source | {"name": name} in painter["followers"]


def test_with_no_dates_it_says_so_and_calls_nothing_negative_alike(studio, undated, capsys):
    found = analyze_influence(studio.workspace, undated, threshold=1)
    assert not found.dated and found.influences == found.nearest and not found.painter(studio.labels[0])["sources"]
    number = found.resemblance.names.index
    pairs = [(number(name), number(each["name"])) for name, own in found.nearest.items() for each in own]
    assert pairs and all(found.resemblance.correlations[pair] > 0 for pair in pairs)
    assert not (write_influence(studio.workspace, found) / "timeline.png").exists()
    print_influence(found)
    out = capsys.readouterr().out
    assert "no dates" in out and all(name in out for name in studio.labels) and out.count("no proof") == 1


def test_lifetimes_give_the_direction_and_are_read_again_until_they_are_gone(studio, undated, lives, caplog):
    def directions(**options):
        found = analyze_influence(studio.workspace, undated, **options)
        place = studio.labels.index
        return {place(each["name"]) < place(name) for name, own in found.influences.items() for each in own}

    assert directions(lifetimes=lives) == directions() == {True}
    header, *rows = lives.read_text("utf-8").splitlines()
    rows = [f"{row.rsplit(',', 2)[0]},{1760 - 11 * n},1800" for n, row in enumerate(rows)]
    before = choices_key(studio.workspace, undated)
    lives.write_text("\n".join([header, *rows]), "utf-8")
    assert choices_key(studio.workspace, undated) != before and directions() == {False}
    lives.unlink()
    assert directions() == {False, True} and "Going on without it" in caplog.text
    with pytest.raises(UserError, match="cannot be read"):
        directions(lifetimes=lives)


@pytest.mark.parametrize("options", [("--threshold", "-0.3"), ("--threshold", "0.114"), ("--where", "date<1915")])
def test_the_view_has_exactly_what_the_command_gave(studio, lives, options):
    artists = json.loads(run(studio, *options, "--lifetimes", lives, "--json"))["artists"]
    view = influence_view(compute_embeddings(studio.workspace, studio.collection))["influence"]
    names = [node["name"] for node in view["nodes"]]
    assert [[names[e["source"]], names[e["target"]], e["correlation"]] for e in view["edges"]] == artists["edges"]
    assert all(0 < edge["correlation"] < view["threshold"] for edge in view["weaker"])
    sources = {node["name"]: [names[each["node"]] for each in node["sources"]] for node in view["nodes"]}
    assert sources == {name: [each["name"] for each in own] for name, own in artists["influences"].items()}
    assert (len(names) < len(studio.labels)) == ("--where" in options) and lives.name not in json.dumps(view)


def test_a_repeat_comes_from_the_cache_and_a_changed_label_does_not(studio, monkeypatch):
    first = analyze_influence(studio.workspace, studio.collection).summary()
    labels = studio.collection.labels | {"artist": [studio.labels[-1], *studio.collection.labels["artist"][1:]]}
    with monkeypatch.context() as patch:
        patch.setattr("scmfa.maps.influence.likeness", None)
        assert analyze_influence(studio.workspace, studio.collection).summary() == first
    changed = analyze_influence(studio.workspace, replace(studio.collection, labels=labels))
    assert changed.nearest != first["artists"]["nearest"]


def test_an_undated_painter_is_named_and_left_off_the_timeline(studio):
    name = studio.labels[1]
    records = [replace(r, date=None, years=None) if r.painter == name else r for r in studio.collection.records]
    found = analyze_influence(studio.workspace, replace(studio.collection, records=records))
    assert name in found.summary()["artists"]["notes"][0] and len(found.relations.timeline()[0]) == 5
    assert not found.painter(name)["sources"] and not found.painter(name)["followers"]
    assert (write_influence(studio.workspace, found) / "timeline.png").is_file()
