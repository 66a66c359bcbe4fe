import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image
from sklearn.base import clone
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline

from scmfa import FisherEncoder
from scmfa.encoders.block import Block
from scmfa.errors import UserError
from scmfa.features import registry
from scmfa.features.picture import Picture

LUMA, SMALL = ("ycbcr.y",), {"components": 8, "dimensions": 12, "intra": 0.5}


def stripes(seed, upright=True, shape=(60, 80)):
    rng = np.random.default_rng(seed)
    wave = 128 + 80 * np.sin(np.indices(shape)[int(upright)] * rng.uniform(0.4, 0.9))
    return (wave[..., None] + rng.uniform(-40, 40, (*shape, 3))).astype(np.uint8)


def fitted(block, pictures):
    block.check()
    return block.encoder_for(block.fit(np.concatenate([block.sample(picture, 200, 0) for picture in pictures]), 0))


AWKWARD = [Picture(stripes(0, shape=shape)) for shape in [(1, 1), (1, 300), (300, 2), (14, 200)]]
AWKWARD += [Picture(np.full((50, 50, 3), level, np.uint8)) for level in (0, 200)]


@pytest.mark.parametrize("encoder", ["fisher", "mean"])
@pytest.mark.parametrize("descriptor", ["sift", "daisy", "weber_sift", "color_statistics", "patches"])
@pytest.mark.parametrize("training", [[Picture(stripes(1))], AWKWARD[:1], AWKWARD[-1:]])
def test_any_picture_gets_a_finite_vector_of_one_length(descriptor, encoder, training):
    block = Block(descriptor, ("lab.l", "hsv.h"), encoder, encoding=SMALL if encoder == "fisher" else {}, mirror=True)
    vectors = np.stack(list(map(fitted(block, training), [*AWKWARD, Picture(stripes(2))])))
    assert vectors.dtype == np.float32
    assert np.isfinite(vectors).all()


def test_mirror_pooling_brings_a_picture_close_to_its_mirror_image():
    ramp = (np.indices((90, 90, 3))[1] % 30 * 6 + stripes(0, shape=(90, 90)) // 8).astype(np.uint8)
    picture, likeness = Picture(ramp), []
    for mirror in (False, True):
        encode = fitted(Block("sift", LUMA, encoding=SMALL, mirror=mirror), [Picture(stripes(i)) for i in range(4)])
        likeness.append(encode(picture) @ encode(picture.mirrored))
    assert likeness[0] < 0.8 < 0.9 < likeness[1]


def test_intra_normalisation_takes_a_power_of_each_components_length():
    picture = Picture(stripes(0))
    plain, evened = (
        fitted(Block("sift", LUMA, encoding=SMALL | {"intra": intra}), [Picture(stripes(1))])(picture).reshape(2, 8, 12)
        for intra in (0, 0.5)
    )
    expected = plain / np.sqrt(np.linalg.norm(plain, axis=(0, 2), keepdims=True) + 1e-9)
    np.testing.assert_allclose(evened, expected / np.linalg.norm(expected), atol=1e-4)


def test_threads_get_the_same_vectors():
    pictures = [Picture(stripes(seed)) for seed in range(12)]
    encode = fitted(Block("sift", LUMA, encoding=SMALL), pictures)
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(encode, pictures)), list(map(encode, pictures)))


def test_a_descriptor_plugs_in_from_outside(monkeypatch):
    def rows(channel, *, every=2):
        y = np.arange(0, len(channel), every)
        return np.column_stack([0 * y, y]), channel[y, :5]

    monkeypatch.setattr(registry, "DESCRIPTORS", dict(registry.DESCRIPTORS))
    registry.register_descriptor("rows", rows)
    picture = Picture(stripes(0))
    vector = fitted(Block("rows", LUMA, options={"every": 3}, encoding=SMALL), [picture])(picture)
    assert vector.shape == (2 * 8 * 7,)


@pytest.mark.parametrize(
    ("block", "message"),
    [
        (Block("swift", LUMA), "unknown descriptor 'swift'"),
        (Block("sift"), "needs channels"),
        (Block("layout", LUMA), "remove its channels"),
        (Block("sift", ("luma",)), "unknown channel"),
        (Block("sift", LUMA, "vlad"), "unknown encoder"),
        (Block("sift", LUMA, options={"stride": 2}), "no option 'stride'"),
        (Block("sift", LUMA, options={"step": "2"}), "a value like 4"),
        (Block("sift", LUMA, options={"shrink": 0}), "shrink must be"),
        (Block("sift", LUMA, encoding={"components": 0}), "components must be"),
    ],
)
def test_mistakes_are_named(block, message):
    with pytest.raises(UserError, match=message):
        block.check()


def test_fisher_encoder_works_in_a_pipeline():
    images, labels = [stripes(seed, seed % 2) for seed in range(16)], np.arange(16) % 2
    pipeline = make_pipeline(FisherEncoder(n_components=1, n_dimensions=8, size=80), RidgeClassifier())
    model = pickle.loads(pickle.dumps(clone(pipeline).fit(images[:8], labels[:8])))
    assert model.score(images[8:], labels[8:]) == 1


def test_fisher_encoder_treats_files_and_arrays_alike_on_any_number_of_threads(tmp_path):
    grey = stripes(0)[..., 0]
    Image.fromarray(grey).save(tmp_path / "a.png")
    forms = [tmp_path / "a.png", grey, grey / 255, grey.astype(np.uint16) * 257, np.dstack([grey] * 3)]
    one, many = (FisherEncoder(n_components=4, size=100, n_jobs=jobs).fit_transform(forms) for jobs in (1, 3))
    np.testing.assert_array_equal(one, many)
    np.testing.assert_array_equal(one, np.tile(one[0], (5, 1)))


@pytest.mark.parametrize("images", ["a.png", [], [np.zeros((9, 9, 5))], [np.full((9, 9), 255.0)], [np.zeros((1, 99))]])
def test_fisher_encoder_refuses_what_it_cannot_use(images):
    with pytest.raises(UserError):
        FisherEncoder().fit(images)
