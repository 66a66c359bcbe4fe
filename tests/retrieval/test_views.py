"""Views that a table names need no comparing."""

from PIL import Image, ImageOps

from scmfa import Collection, Workspace
from scmfa.embedding import same_work
from scmfa.embedding.dataset import scan


def test_views_are_compared_only_once_the_table_no_longer_names_them(paintings, tmp_path, monkeypatch):
    images, compared, compare = paintings.parent / "images", [], same_work.is_same_work
    monkeypatch.setattr(same_work, "is_same_work", lambda *pair: compared.append(pair) or compare(*pair))
    with Image.open(images / "tiler-a-01.jpg") as work, Image.open(images / "stippler-a-01.jpg") as other:
        for name, picture in {"a": work, "b": ImageOps.mirror(work), "c": other}.items():
            picture.save(tmp_path / f"{name}.png")

    def groups(said):
        (table := tmp_path / "works.csv").write_text(f"file,same_work\na.png,{said}\nb.png,{said}\nc.png,alone\n")
        with (workspace := Workspace(tmp_path / "workspace")).writing():
            return scan(workspace, Collection.load(table), 300).groups.tolist()

    assert groups("one") == groups("one") == [0, 0, 1] and not compared
    assert groups("") == [0, 0, 1] and compared
    compared.clear()
    assert groups("") == [0, 0, 1] and not compared
