import base64
import csv
import io
import re
import shutil
from pathlib import Path

import pytest
from PIL import Image

from scmfa import Corrections, Shortlists, UserError, Workspace

MARKUP = '<script>alert("x")</script>'
FIXTURE = Path(__file__).parents[1] / "fixtures" / "curated-1"


def photograph():
    exif, content = Image.Exif(), io.BytesIO()
    exif[0x010E] = "taken in the vault"
    Image.effect_mandelbrot((200, 150), (-2, -1, 1, 1), 50).save(content, "JPEG", exif=exif)
    return content.getvalue()


@pytest.fixture
def table(tmp_path):
    for name in "ab":
        Image.new("RGB", (40, 30), (ord(name), 0, 0)).save(tmp_path / f"{name}.png")
    rows = [f"{tmp_path}/a.png,Goya,<b>Dog</b>,9000000", f"{tmp_path}/b.png,Monet,Poplars,7000000"]
    (tmp_path / "table.csv").write_text("\n".join(["file,artist,title,insured", *rows]))
    return tmp_path / "table.csv"


@pytest.fixture
def opened(table, tmp_path):
    return lambda: Shortlists(fresh := Workspace(tmp_path / "workspace"), fresh.collection(table))


def test_lists_are_made_changed_and_deleted(opened):
    opened().add("Loans", "b.png", "fragile")
    opened().add("Loans", "a.png")
    opened().add("Loans", "b.png")
    opened().add("Loans", "a.png", "ask")
    opened().save("Loans", "for May", rename="Spring")
    opened().save("Autumn")
    spring, autumn = opened().all()
    assert (spring.name, spring.note, autumn.items) == ("Spring", "for May", [])
    assert [(item.file, item.note) for item in spring.items] == [("b.png", "fragile"), ("a.png", "ask")]
    with pytest.raises(UserError, match="already"):
        opened().save("Autumn", rename="Spring")
    with pytest.raises(UserError, match="needs a name"):
        opened().save(" ")
    with pytest.raises(UserError, match="Cannot read"):
        opened().add("Junk", b"no picture")
    opened().remove("Spring", "b.png")
    opened().delete("Autumn")
    assert [(each.name, len(each.items)) for each in opened().all()] == [("Spring", 1)]


def test_a_picture_is_kept_until_it_is_removed_and_then_nothing_of_it_stays(opened, tmp_path):
    opened().add("Offers", photograph(), file=r"C:\Users\me\offer.jpg")
    (item,) = opened().items("Offers")
    assert opened().picture(item.digest) == ("offer.jpg", photograph())
    opened().remove("Offers", item.digest)
    assert b"taken in the vault" not in (tmp_path / "workspace" / "scmfa-workspace.sqlite").read_bytes()


def test_an_export_holds_only_what_was_chosen_and_text_stays_text(opened, tmp_path):
    opened().add(MARKUP, "a.png", MARKUP)
    opened().add(MARKUP, photograph(), "=cmd()")
    page = opened().export(MARKUP, tmp_path / "out.html").read_text("utf-8")
    pictures = [base64.b64decode(text) for text in re.findall(r'src="data:image/jpeg;base64,([^"]+)"', page)]
    assert [Image.open(io.BytesIO(each)).size for each in pictures] == [(40, 30), (200, 150)]
    assert b"vault" not in pictures[1] and page.count("src=") == 2
    assert "&lt;b&gt;Dog" in page and not any(text in page for text in ("<script", "<b>", "9000000", str(tmp_path)))
    sheet = opened().export(MARKUP, tmp_path / "out.csv", show="insured").read_text("utf-8-sig")
    assert list(csv.reader(sheet.splitlines())) == [
        ["artist", "title", "insured", "file", "shortlist note"],
        ["Goya", "<b>Dog</b>", "9000000", "a.png", MARKUP],
        ["", "", "", "picture", "'=cmd()"],
    ]


def test_a_work_that_leaves_the_collection_keeps_its_note(opened, table, tmp_path):
    opened().add("Loans", "b.png", "fragile")
    table.write_text(table.read_text().rpartition("\n")[0])
    opened().add("Loans", "b.png", "sold")
    assert [(item.missing, item.note) for item in opened().items("Loans")] == [(True, "sold")]
    assert "no longer in the collection" in opened().export("Loans", tmp_path / "out.html").read_text("utf-8")
    opened().remove("Loans", "b.png")
    assert not opened().items("Loans")


def test_stored_corrections_and_shortlists_keep_opening(tmp_path):
    """Never regenerate the fixture: add another. It was made in a folder that no longer exists."""
    folder = shutil.copytree(FIXTURE, tmp_path / "moved")
    workspace = Workspace(folder / "workspace")
    corrections = Corrections(workspace, collection := workspace.collection(folder / "catalogue.csv"))
    assert collection.labels["artist"] == ["Tiler A", None, "Stippler A"] and collection.records[2].years == (
        1650,
        1650,
    )
    assert collection.same_work[0] == collection.same_work[1] and collection.is_dismissed(
        "3.png", "doubt", "artist", "Tiler A"
    )
    assert [(each.key, each.column, each.conflict) for each in corrections.entries()] == [
        ("N-1", "artist", False),
        ("N-2", "artist", True),
        ("N-3", "date", False),
        ("N-1", "same_work", False),
        ("N-2", "same_work", False),
    ]
    (shortlist,) = (shortlists := Shortlists(workspace, collection)).all()
    assert (shortlist.name, shortlist.note) == ("Prêts", "For May")
    assert [(item.file, item.note, item.missing) for item in shortlist.items] == [
        ("2.png", "Fragile", False),
        ("offer.png", "On offer", False),
    ]
    assert shortlists.picture(shortlist.items[1].digest)[1] == (folder / "1.png").read_bytes()
    corrections.undo()
    assert not corrections.collection.dismissed
