import numpy as np

from scmfa import Collection
from scmfa.dataset.copies import copy_groups, perceptual_hash
from scmfa.dataset.decode import decode
from scmfa.dataset.synthetic import paint_collection


def test_the_demo_collection_has_just_the_planted_copy(tmp_path):
    collection = Collection.load(paint_collection(tmp_path))
    assert (len(collection), list(collection.labels)) == (146, ["artist", "style", "year"])
    assert [len(set(collection.labels[column])) for column in ("artist", "style")] == [9, 3]
    assert len(set(zip(collection.labels["artist"], collection.split, strict=True))) == 18
    groups = copy_groups(np.array([perceptual_hash(decode(path, 300)) for path in collection.paths]))
    copies = [name for name, group in zip(collection.names, groups, strict=True) if (groups == group).sum() > 1]
    assert copies == ["images/stippler-a-01.jpg", "images/copy.jpg"]


def test_the_seed_decides(tmp_path):
    def painted(name, seed):
        table = paint_collection(tmp_path / name, works_per_painter=1, painters=3, flaws=False, seed=seed)
        return [path.read_bytes() for path in Collection.load(table).paths]

    assert painted("a", 0) == painted("b", 0) != painted("c", 1)
