import os
import sys

import numpy as np
import pytest
from scipy.io import savemat

from scmfa import Collection, UserError
from scmfa.dataset.painting91 import is_official

MANET = "\u00c3\u0089DOUARD_MANET_1.jpg"


def archive(parent, initial="E", dtype=np.uint8):
    root = parent / "Paintings91"
    tasks = {
        ("Labels", ""): (
            ["VINCENT_VAN_GOGH_1.jpg", MANET, "Picasso_1.JPG", "Picasso_2.jpg"],
            [0, 1, 2, 2],
            [1, 0, 1, 0],
        ),
        ("Labels_Style", "_style"): (["Picasso_1.JPG", MANET], [3, 4], [1, 0]),
    }
    for (folder, suffix), (names, columns, train) in tasks.items():
        (root / folder).mkdir(parents=True)
        train = np.array(train, dtype)[:, None]
        variables = {"image_names": np.array(names, object)[:, None], "labels": np.eye(13, dtype=dtype)[columns]}
        for name, value in (variables | {"trainset": train, "testset": 1 - train}).items():
            savemat(root / folder / f"{name}{suffix}.mat", {name + suffix: value})
    (root / "Images").mkdir()
    for name in ("VINCENT_VAN_GOGH_1.jpg", f"{initial}DOUARD_MANET_1.jpg", "Picasso_1.JPG"):
        (root / "Images" / name).touch()
    return root


@pytest.mark.parametrize("dtype", [np.uint8, float])
@pytest.mark.parametrize(
    "initial", ["E", "É", "E\u0301", MANET[:2], *[os.fsdecode(b"\xc9")] * (sys.platform == "linux")], ids=ascii
)
def test_layout(tmp_path, initial, dtype):
    for path in (archive(tmp_path, initial, dtype), tmp_path):
        collection = Collection.load(path)
        assert collection.kind == "painting91" and not is_official(collection)
        assert collection.labels == {
            "artist": ["Vincent van Gogh", "Edouard Manet", "Pablo Picasso"],
            "style": [None, "Impressionism", "Cubism"],
        }
        assert collection.split == ["train", "test", "train"]
        assert [item.file for item in collection.skipped] == ["Picasso_2.jpg"]


def test_damaged_labels(tmp_path):
    (archive(tmp_path) / "Labels" / "labels.mat").write_bytes(b"junk")
    with pytest.raises(UserError, match="missing or damaged"):
        Collection.load(tmp_path)


def test_the_real_set_and_its_table(shared_data):
    collection = Collection.load(shared_data / "Paintings91")
    assert len(set(collection.labels["artist"])) == 91 and collection.split.count("train") == 2275
    styled = collection.subset(i for i, style in enumerate(collection.labels["style"]) if style)
    assert (styled.split.count("train"), styled.split.count("test")) == (1250, 1088)
    assert is_official(collection) and not is_official(styled)
    table = Collection.load(shared_data / "painting91-labels.csv", images=shared_data / "Paintings91" / "Images")
    assert is_official(table)
    table.split[:2] = table.split[1::-1]
    assert not is_official(table)
