import json
import os
import sys

import pytest

from scmfa import Collection, UserError
from scmfa.dataset.folders import find_images


def make(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def labelled(collection):
    return dict(zip(collection.names, collection.labels["label"], strict=True))


def test_a_folder_per_label(tmp_path):
    expected = {"Monet/1.JPG": "Monet", "Monet/late/2.Jpeg": "Monet", "monet /3.TIF": "Monet", "007/1.JPG": "007"}
    expected |= {"Unknown/4.png": None, "loose.png": None}
    collection = Collection.load(make(tmp_path, *expected))
    assert (collection.kind, collection.split, labelled(collection)) == ("folders", None, expected)
    assert collection.paths == [tmp_path / name for name in collection.names]


def test_litter_is_ignored_quietly(tmp_path, caplog):
    litter = ["._a.jpg", ".DS_Store", "Thumbs.db", "__MACOSX/x/a.jpg", "@eaDir/a.jpg/t.jpg", "notes.txt", "out/a.jpg"]
    make(tmp_path, "a.jpg", *litter, "w/scmfa-workspace.json", "w/report/a.jpg")
    collection = Collection.load(tmp_path, exclude=[tmp_path / "out"])
    assert (collection.kind, collection.names, collection.labels) == ("plain", ["a.jpg"], {})
    assert not collection.skipped and not caplog.text


def test_pictures_that_cannot_be_read_are_named(tmp_path):
    make(tmp_path, "a.jpg", "b.psd")
    (tmp_path / "c.jpg").symlink_to("nowhere.jpg")
    (tmp_path / "d.jpg").symlink_to("d.jpg")
    assert [item.file for item in Collection.load(tmp_path).skipped] == ["b.psd", "c.jpg", "d.jpg"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_awkward_names_are_printable_and_unique(tmp_path):
    raw = os.fsdecode(b"\xc9")
    names = ['"it\'s" [1] #2 100%.jpg', "é🎨.jpg", f"{raw}.jpg", "\\xc9.jpg", "two\nlines\x1b.jpg"]
    collection = Collection.load(make(tmp_path, *(f"{raw}cole/{name}" for name in names)))
    assert len(set(collection.names)) == len(names) and all(path.exists() for path in collection.paths)
    assert all(name.isprintable() for name in collection.names)
    json.dumps([collection.names, collection.labels], ensure_ascii=False).encode()


def test_links_are_followed_once_and_nothing_is_written(tmp_path):
    root = make(tmp_path, "data/monet/a.jpg", "elsewhere/b.jpg", "neighbour/c.jpg") / "data"
    for link, target in {"monet/loop": root, "monet/up": tmp_path, "alias": "monet", "degas": "../elsewhere"}.items():
        (root / link).symlink_to(target)
    root.chmod(0o555)
    before = list(os.walk(tmp_path))
    assert labelled(Collection.load(root)) == {"degas/b.jpg": "degas", "monet/a.jpg": "monet"}
    assert list(os.walk(tmp_path)) == before


@pytest.mark.parametrize("wrapper", ["", "archive/"])
@pytest.mark.parametrize("held_out", ["Test", "val"])
def test_train_and_test_folders_are_a_split(tmp_path, wrapper, held_out):
    names = ["train/a/1.jpg", "train/b/1.jpg", f"{held_out}/a/1.jpg", f"{held_out}/2.jpg"]
    collection = Collection.load(make(tmp_path, *(wrapper + name for name in names)))
    ordered = collection.subset(collection.names.index(wrapper + name) for name in names)
    assert (ordered.labels, ordered.split) == ({"label": ["a", "b", "a", None]}, ["train", "train", "test", "test"])


def test_a_class_may_be_called_train(tmp_path):
    collection = Collection.load(make(tmp_path, "boat/1.jpg", "train/1.jpg"))
    assert (collection.labels, collection.split) == ({"label": ["boat", "train"]}, None)


def test_one_class_loads(tmp_path):
    assert labelled(Collection.load(make(tmp_path, "monet/1.jpg"))) == {"monet/1.jpg": "monet"}


def test_mistakes_name_their_cause(tmp_path):
    with pytest.raises(UserError, match="No images"):
        Collection.load(tmp_path)
    with pytest.raises(UserError, match="does not exist"):
        Collection.load(tmp_path / "absent")
    with pytest.raises(UserError, match="describe a table"):
        Collection.load(tmp_path, file_column="id")


def test_find_images(tmp_path):
    make(tmp_path, "scan.dat", "f/b.jpg", "f/a.png", "f/notes.txt")
    found, _ = find_images([tmp_path / "scan.dat", tmp_path / "f"])
    assert [path.name for path in found] == ["scan.dat", "a.png", "b.jpg"]
    with pytest.raises(UserError, match="does not exist"):
        find_images([tmp_path / "absent.jpg"])
