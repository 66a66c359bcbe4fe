"""`ImageIndex` from Python."""

import numpy as np
import pytest
from PIL import Image

from scmfa import BagOfFeatures, FisherEncoder, ImageIndex, UserError
from scmfa.config import Config
from scmfa.embedding.dataset import scan
from scmfa.search.evaluate import evaluate_retrieval
from scmfa.storage.workspace import Workspace


@pytest.fixture(scope="module")
def files(paintings):
    return sorted((paintings.parent / "images").glob("*-0[12].jpg"))


@pytest.fixture(scope="module")
def bag(files):
    return BagOfFeatures("layout", levels=2, branches=12, size=96).fit(files)


def ranking(index, image, **options):
    return [(match.id, round(match.score, 5)) for match in index.search(image, top=99, **options)]


def test_ids_stay_as_images_come_and_go(bag, files):
    index = ImageIndex(bag)
    assert index.search(files[0]) == [] == index.recommend(files[0])
    assert index.add(files[:1]) == [0]
    assert ranking(index, files[0]) == [(0, 1)]
    assert index.add(files[1:5]) == [1, 2, 3, 4]
    index.remove([1, 4])
    assert index.add([np.asarray(Image.open(files[5]))]) == [5]
    fresh = ImageIndex(bag)
    fresh.add([*(files[number] for number in (0, 2, 3)), Image.open(files[5])], ids=[0, 2, 3, 5])
    for metric in ("cosine", "l1"):
        assert ranking(index, files[2], metric=metric) == ranking(fresh, files[2], metric=metric)
    assert {match.id for match in index.recommend(files[2])} == {0, 3, 5}

    for mistake in (
        lambda: index.remove([1]),
        lambda: index.add(files[:1], ids=[2]),
        lambda: index.add(files[0]),
        lambda: index.search(files[0], top=0),
        lambda: index.search(files[0], color_weight=1),
    ):
        with pytest.raises(UserError):
            mistake()
    index.remove(index.ids)
    assert len(index) == 0


def test_one_bare_array_is_not_taken_for_a_list_of_its_rows(bag, files):
    pixels, encoder = np.asarray(Image.open(files[0])), FisherEncoder(n_components=2, size=64).fit(files)
    for take in (ImageIndex(bag).add, bag.transform, encoder.transform, encoder.fit):
        with pytest.raises(UserError, match="put a single image in a list"):
            take(pixels)
    assert len(encoder.transform(np.stack([pixels] * 2))) == len(encoder.transform(np.stack([pixels[..., 0]] * 2))) == 2


def test_average_precision(bag, files):
    index = ImageIndex(bag)
    index.add(files)
    first, _, third, *_ = (match.id for match in index.search(files[0]))
    assert index.average_precision(files[0], [first, third]) == pytest.approx((1 + 2 / 3) / 2)
    assert index.average_precision(files[0], [first, third], top=2) == 0.5


def test_a_saved_index_answers_as_before(bag, files, tmp_path):
    def colours(rgb):
        return rgb[::4, ::4].reshape(-1, 3)

    for own, extractor in ((bag, None), (BagOfFeatures(colours, branches=30, size=64).fit(files), colours)):
        index = ImageIndex(own)
        index.add(files)
        index.save(tmp_path / "index")
        assert ranking(ImageIndex.load(tmp_path / "index", extractor=extractor), files[3]) == ranking(index, files[3])
    with pytest.raises(UserError, match="extractor"):
        ImageIndex.load(tmp_path / "index")


@pytest.mark.parametrize("by", ["embedding", "keypoints", "layout"])
def test_an_index_grows_from_one_picture(files, tiny, tmp_path, by):
    folder, workspace = tmp_path / "wall", tmp_path / "workspace"
    folder.mkdir()
    Image.new("RGB", (1, 1), "red").save(folder / "dot.png")
    index = ImageIndex.build(folder, workspace, by=by, config=Config.load(tiny))
    assert index.recommend(folder / "dot.png") == []
    assert np.isfinite(index.recommend(files[0])[0].score)
    for file in files[:4]:
        (folder / file.name).write_bytes(file.read_bytes())
    ImageIndex.build(workspace=workspace, by=by)
    index = ImageIndex.open(workspace, by)
    best, second = index.search(files[2], top=2)
    assert (best.file, best.score) == (files[2].name, pytest.approx(1, abs=1e-3)) and second.score < 0.9
    index.remove([best.id])
    assert index.add([files[2]]) == [5] == [index.search(files[2])[0].id]


def test_precision_on_real_pictures(shared_data, tmp_path):
    workspace = Workspace(tmp_path)
    scores = evaluate_retrieval(workspace, workspace.collection(shared_data / "flowers"), by="layout").summary()
    assert scores["label"]["precision_at_5"] > 0.37


def test_a_layout_index_does_not_change_which_views_a_later_scan_recognises(tmp_path):
    (folder := tmp_path / "wall").mkdir()
    rng = np.random.default_rng(0)
    layers = [Image.fromarray(rng.integers(0, 85, (n, n, 3), np.uint8)).resize((300, 300)) for n in (12, 30, 70)]
    whole = sum(map(np.asarray, layers))
    for name, pixels in ("whole", whole), ("part", whole[40:280, 10:250]):
        Image.fromarray(pixels).save(folder / f"{name}.png")
    ImageIndex.build(folder, workspace := Workspace(tmp_path / "workspace"), by="layout")
    assert scan(workspace, workspace.collection(), 32, "none").recognised.tolist() == [0, 1]
    assert scan(workspace, workspace.collection(), 300, "none").recognised.tolist() == [0, 0]
