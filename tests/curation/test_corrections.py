"""Corrections are what an edit to the table would be, and outlast whatever happens to the table."""

import csv
import shutil
import sqlite3
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openpyxl import load_workbook
from PIL import Image

from scmfa import Collection, Corrections, UserError, Workspace, train

HEADER = ["file", "Inventory number", "Maker", "Title", "Date", "Style"]
ROWS = [
    ["a.png", "SK-1", "Monet, Claude", "Haystacks", "1891", "Impressionism"],
    ["b.png", "SK-2", "Monet, Claude", "Poplars", "c. 1891", "Impressionism"],
    ["c.png", "SK-3", "Francisco Goya", "The Dog", "1820", "Romanticism"],
    ["d.png", "SK-4", "Anonymous", "A Lady", "", ""],
]


def write(table, rows):
    with table.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([HEADER, *rows])
    return table


def changed(row, column, value):
    return [[value if (r, c) == (row, column) else cell for c, cell in enumerate(own)] for r, own in enumerate(ROWS)]


def paint(folder, names, shade=0):
    for number, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (40, 30), (50 * number, shade, 9)).save(folder / name)
    return folder


@pytest.fixture
def table(tmp_path):
    return write(paint(tmp_path / "museum", [row[0] for row in ROWS]) / "catalogue.csv", ROWS)


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "workspace")


@pytest.fixture
def opened(workspace, table):
    """The corrections as a new process sees them."""
    return lambda data=table: Corrections(fresh := Workspace(workspace.path), fresh.collection(data))


def painters(corrections):
    return dict(zip(corrections.collection.names, corrections.collection.labels["artist"], strict=True))


@pytest.mark.parametrize(
    ("row", "column", "value"),
    [
        (2, 2, "Monet, Claude"),
        (3, 2, "FRANCISCO GOYA"),
        (0, 2, "Workshop of Francisco Goya"),
        (0, 2, "unknown"),
        (0, 2, ""),
        (3, 2, "Berthe Morisot"),
        (1, 3, "Anonymous"),
        (3, 4, "late 17th century"),
        (2, 4, ""),
        (3, 5, "impressionism"),
    ],
)
def test_a_correction_reads_as_the_same_edit_to_the_table(opened, table, row, column, value):
    opened().correct(ROWS[row][1], HEADER[column], value)
    corrected, edited = opened().collection, Collection.load(write(table, changed(row, column, value)))
    assert (corrected.labels, corrected.records) == (edited.labels, edited.records)


def test_a_painter_keeps_the_collections_spelling(opened):
    opened().correct("c.png", "painter", "claude monet")
    assert painters(opened())["c.png"] == "Monet, Claude"


STEPS = st.tuples(
    st.sampled_from(["correct", "withdraw", "undo"]), st.integers(0, 3), st.sampled_from(["A", "B", None])
)


@given(st.lists(STEPS, max_size=8))
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=15)
def test_undo_walks_back_through_any_history(opened, steps):
    corrections = opened()
    history = [list(corrections.collection.labels["style"])]
    for action, row, value in steps:
        if action == "undo" and len(history) > 1:
            corrections.undo()
            history.pop()
        elif action != "undo":
            getattr(corrections, action)(ROWS[row][0], "style", *[value] * (action == "correct"))
            history.append(list(history[-1]))
            history[-1][row] = value if action == "correct" else history[0][row]
        assert corrections.collection.labels["style"] == opened().collection.labels["style"] == history[-1]
    for _ in history[1:]:
        corrections.undo()
    assert corrections.collection == Collection.load(corrections.collection.path)
    with pytest.raises(UserError, match="nothing to undo"):
        corrections.undo()


def test_they_follow_their_work_through_sorting_renaming_and_a_move(opened, table, workspace):
    opened().correct("SK-3", "painter", "Titian")
    workspace.cache.namespace("vectors").put("entry", b"content")
    assert workspace.clear_cache()
    write(table, ROWS[::-1])
    assert painters(opened())["c.png"] == "Titian"
    (table.parent / "c.png").unlink()
    paint(table.parent, ["rescan.png"], shade=200)
    write(table, changed(2, 0, "rescan.png"))
    assert painters(opened())["rescan.png"] == "Titian"  # by its number
    paint(table.parent, [row[0] for row in ROWS])
    write(table, changed(2, 1, "SK-33"))
    moved = table.parent.rename(table.parent.with_name("elsewhere")) / table.name
    assert painters(opened(moved))["c.png"] == "Titian"  # by its picture


def test_they_do_not_reach_another_collection_with_the_same_names(opened, tmp_path):
    opened().correct("SK-3", "painter", "Titian")
    other = write(paint(tmp_path / "other", [row[0] for row in ROWS], shade=99) / "catalogue.csv", ROWS)
    assert painters(opened(other))["c.png"] == "Francisco Goya" and not opened(other).entries()


def test_a_later_edit_of_the_cell_is_a_conflict_until_it_is_settled(opened, table, caplog):
    opened().correct("SK-3", "painter", "Titian")
    write(table, changed(2, 2, "Titian"))
    assert not opened().entries()[0].conflict
    write(table, changed(2, 2, "El Greco"))
    (entry,) = opened().entries()
    assert (entry.conflict, entry.was, entry.table, entry.value) == (True, "Francisco Goya", "El Greco", "Titian")
    assert painters(opened())["c.png"] == "Titian" and "SK-3 has 'El Greco'" in caplog.text
    opened().correct("SK-3", "painter", "Titian")
    assert not opened().entries()[0].conflict
    opened().withdraw("SK-3", "painter")
    assert painters(opened())["c.png"] == "El Greco" and not opened().entries()


def test_a_deleted_row_keeps_its_correction_until_it_is_withdrawn(opened, table):
    opened().correct("SK-3", "painter", "Titian")
    write(table, ROWS[:2])
    assert [(entry.key, entry.found) for entry in opened().entries()] == [("SK-3", False)]
    opened().withdraw("c.png", "artist")
    assert not opened().entries()


def test_label_folders_are_corrected_whatever_their_task_is_called(opened, workspace, tmp_path):
    folder = paint(tmp_path / "folders", ["Monet/1.png", "Monet/2.png", "Goya/3.png"])
    opened(folder).correct("Monet/2.png", "label", "Goya")
    named = workspace.named(workspace.collection(folder), "artist")
    assert named.labels == {"artist": ["Goya", "Monet", "Goya"]} and named.records[2].painter == "Goya"
    (folder / "Monet/2.png").rename(folder / "Goya/two.png")
    assert [(e.file, e.found, e.conflict) for e in opened(folder).entries()] == [("Goya/two.png", True, False)]


def test_views_of_a_work_are_corrected_together_and_copies_can_be_joined(opened, table):
    write(table, [ROWS[0], ["b.png", *ROWS[0][1:]], *ROWS[2:]])
    opened().correct("b.png", "painter", "Titian")
    assert list(painters(opened()).values()) == ["Titian", "Titian", "Francisco Goya", None]
    opened().correct(["a.png", "c.png"], "same_work")
    first, second, third, fourth = opened().collection.same_work
    assert first == second == third is not None and fourth is None


def test_bad_corrections_are_refused(opened):
    for arguments, message in [
        (("SK-9", "painter", "X"), "No work"),
        (("SK-1", "price", "X"), "no column"),
        (("SK-1", "accession number", "X"), "cannot be corrected"),
        (("SK-1", "same_work"), "two images"),
        (([], "painter", "X"), "No work"),
        (("SK-1", "title", "x" * 10_001), "at most"),
    ]:
        with pytest.raises(UserError, match=message):
            opened().correct(*arguments)
    assert opened().last_step() is None


def test_the_export_is_keyed_as_the_table_and_text_stays_text(opened, table, tmp_path):
    opened().correct("SK-3", "title", "=1+1")
    header, row = load_workbook(opened().export(tmp_path / "out.xlsx")).active.rows
    assert header[0].value == "Inventory number" and row[3].data_type == "s"
    assert [cell.value for cell in (row[0], *row[2:5])] == ["SK-3", "Title", "=1+1", "The Dog"]
    with pytest.raises(UserError, match="will not overwrite"):
        opened().export(table)


def test_a_correction_does_not_wait_for_a_running_command(opened, workspace):
    with workspace.writing():
        opened().correct("SK-3", "painter", "Titian")
    assert painters(opened())["c.png"] == "Titian"


def test_a_database_from_before_corrections_is_read_as_it_is_and_then_gains_their_tables(opened, workspace):
    shutil.copytree(Path(__file__).parents[1] / "fixtures" / "format-2", workspace.path)
    before, settings = workspace.database.path.read_bytes(), workspace.state()
    assert b"decisions" not in before and not opened().entries() and workspace.database.path.read_bytes() == before
    opened().correct("SK-3", "painter", "Titian")
    assert painters(opened())["c.png"] == "Titian" and workspace.state() == settings
    connection = sqlite3.connect(workspace.database.path)
    assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    connection.close()


def test_every_command_uses_them_and_knows_its_results_are_stale(cli, own_paintings, tiny):
    cli("train", own_paintings, "--task", "artist", "--config", tiny)
    cli("index")
    (doubt, *others), query = cli("audit", "--json").json["doubtful"], own_paintings.parent / "images" / "copy.jpg"
    corrections = Corrections(Workspace(), collection := Collection.load(own_paintings))

    corrections.dismiss(doubt["file"], "doubt", "artist", doubt["suggested"])
    corrections.dismiss(cli("audit", "--json").json["duplicates"][0], "copies")
    audited = cli("audit", "--json")
    assert audited.json["doubtful"] == others
    assert not (audited.json["duplicates"] or "changed after" in audited.err)

    work = cli("recommend", query, "--where", "artist=Tiler A", "--json").json[0]["results"]
    work = next(each["file"] for each in work if collection.names.index(each["file"]) in collection.training)
    corrections.correct(work, "artist", "Newcomer")
    assert "changed after" in cli("predict", query).err
    (found,) = cli("recommend", query, "--where", "artist=Newcomer", "--json").json[0]["results"]
    assert found["file"] == work
    assert "Newcomer" in train(Workspace(), collection).models[0].classes  # from a collection read without them
    assert "changed after" not in cli("predict", query).err
    corrections.undo()
    assert "changed after" in cli("predict", query).err


def test_they_stay_with_their_number_when_two_rows_exchange_their_images(opened, table):
    opened().correct("SK-3", "title", "Saturn")
    write(table, [*ROWS[:2], ["d.png", *ROWS[2][1:]], ["c.png", *ROWS[3][1:]]])
    assert [(entry.key, entry.file, entry.conflict) for entry in opened().entries()] == [("SK-3", "d.png", False)]


def test_without_numbers_they_follow_their_picture_when_an_export_numbers_the_files_anew(opened, tmp_path):
    folder = paint(tmp_path / "folders", ["Monet/1.png", "Monet/2.png", "Goya/3.png"])
    Image.effect_noise((40, 30), 50).save(folder / "Monet/2.png")
    opened(folder).correct("Monet/2.png", "label", "Goya")
    (folder / "Monet/2.png").rename(folder / "Monet/3.png")
    paint(folder, ["Monet/2.png"], shade=200)
    assert [entry.file for entry in opened(folder).entries()] == ["Monet/3.png"]
    (folder / "Monet/3.png").unlink()  # so the other is a new photograph of it
    assert [entry.file for entry in opened(folder).entries()] == ["Monet/2.png"]


def test_columns_that_are_read_as_part_of_another(opened, table):
    header = "file,Qualifier,First name,Surname,Date,End date"
    table.write_text(f"{header}\na.png,Circle of,Francisco,Goya,1820,1823\nb.png,,,Titian,,1550")
    opened().correct("a.png", "painter", "Titian")
    assert opened().collection.labels["qualifier"] == [None, None]
    for column in "First name", "End date":
        with pytest.raises(UserError, match="cannot be corrected"):
            opened().correct("b.png", column, "1560")
