"""The native kernels against VLFeat and scikit-image, on real paintings."""

import sys
from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import cross_val_score

from scmfa import FisherEncoder, daisy, dense_sift, fisher_vector
from scmfa.dataset.decode import decode
from scmfa.encoders import reference
from scmfa.encoders.block import Block
from scmfa.encoders.fisher import Fisher
from scmfa.encoders.mixture import Mixture, fit_mixture
from scmfa.errors import UserError
from scmfa.features.picture import Picture

SIFT = Block("sift", ("ycbcr.y",), options={"root": True})


@pytest.fixture(scope="module")
def images(shared_data):
    pytest.importorskip("cyvlfeat")
    return shared_data / "Paintings91" / "Images"


@pytest.fixture(scope="module")
def pictures(images):
    return [Picture(decode(path, 300)) for path in sorted(images.glob("[A-D]*_1*.jpg"))[::6]]


def cosines(a, b):
    lengths = np.linalg.norm(a, axis=1) * np.linalg.norm(b, axis=1)
    return np.einsum("ij,ij->i", a, b)[lengths > 0] / lengths[lengths > 0]


@pytest.mark.parametrize(
    ("ours", "theirs", "options", "least"),
    [
        (dense_sift, reference.dense_sift, {"step": 4, "bin_size": 4}, 0.999),
        (dense_sift, reference.dense_sift, {"step": 5, "bin_size": 3, "root": True, "floor": 0.02}, 0.999),
        (daisy, reference.daisy, {"step": 4, "radius": 15}, 0.995),
        (daisy, reference.daisy, {"step": 7, "radius": 8, "root": True}, 0.995),
    ],
)
def test_descriptors_agree_in_number_place_and_value(pictures, ours, theirs, options, least):
    for picture in pictures[:4]:
        (positions, found), (places, expected) = (f(picture.channel("ycbcr.y"), **options) for f in (ours, theirs))
        np.testing.assert_array_equal(positions, places)
        assert np.quantile(cosines(found, expected), 0.01) > least
        assert np.linalg.norm(found) == pytest.approx(np.linalg.norm(expected), rel=0.01)


@pytest.mark.parametrize(
    "block", [SIFT, replace(SIFT, descriptor="daisy"), Block("color_statistics", ("lab.l", "lab.a", "lab.b"))]
)
def test_fisher_vectors_agree_with_vlfeats_soft_assignment(pictures, block):
    from cyvlfeat.fisher import fisher

    state = block.fit(np.concatenate([block.sample(picture, 1000, 0) for picture in pictures[4:]]), 0)
    weights, means, variances = (state[name] for name in Mixture._fields)
    for picture in pictures[:4]:
        points = Fisher().project(state, block.view(picture))
        expected = fisher(points, means, variances, weights, improved=True)
        assert fisher_vector(points, weights, means, variances) @ expected > 0.995


def test_the_mixture_is_no_less_likely_than_vlfeats(pictures):
    samples = np.concatenate([SIFT.sample(picture, 500, 0) for picture in pictures])
    fisher = reference.ReferenceFisher(components=32)
    state = Fisher(components=1).fit(samples, 0)
    points = np.concatenate([fisher.project(state, SIFT.view(picture))[::8] for picture in pictures])

    def likelihood(mixture):
        model = GaussianMixture(32, covariance_type="diag")
        model.weights_, model.means_, model.precisions_cholesky_ = *mixture[:2], mixture.variances**-0.5
        return model.score(points)

    assert likelihood(fit_mixture(points, 32)) > likelihood(fisher.fit_mixture(points, 0)) - 0.1


def test_the_engines_attribute_paintings_equally_well(images):
    painters = ["CLAUDE_MONET", "CARAVAGGIO", "ALBRECHT_DURER", "PAUL_CEZANNE"]
    works = [(path, painter) for painter in painters for path in sorted(images.glob(f"{painter}_*.jpg"))[:25]]
    paths, labels = zip(*works, strict=True)
    accuracies = []
    for engine in ("native", "reference"):
        encoder = FisherEncoder(options={"step": 6, "root": True}, n_components=24, n_dimensions=32, engine=engine)
        accuracies.append(
            cross_val_score(RidgeClassifier(0.1), encoder.fit(paths[::3]).transform(paths), labels).mean()
        )
    assert min(accuracies) > 0.7
    assert abs(accuracies[0] - accuracies[1]) < 0.08  # Two standard errors on 100 works.


@pytest.mark.parametrize("descriptor", ["sift", "daisy"])
def test_the_reference_engine_takes_a_strip(descriptor):
    pytest.importorskip("cyvlfeat")
    block, strip = replace(SIFT, descriptor=descriptor, engine="reference"), Picture(np.zeros((2, 300, 3), np.uint8))
    assert not block.encoder_for(block.fit(block.sample(strip, 10, 0), 0))(strip).any()


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "cyvlfeat", None)
    with pytest.raises(UserError, match="pip install --no-build-isolation cyvlfeat"):
        replace(SIFT, engine="reference").check()
