"""Keypoints, votes and the overlay: the same work is found, and works that only share something are kept apart."""

import csv

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.fft import dctn
from scipy.ndimage import maximum_filter

from scmfa.canvas.simulate import simulate
from scmfa.dataset.decode import decode
from scmfa.retrieval import keypoints as k
from scmfa.retrieval.overlay import is_same_work, overlay
from scmfa.retrieval.votes import candidates_among, candidates_for, close_codes


def picture(seed, shape=(240, 300)):
    """Clouds of colour, with detail at every scale."""
    rng = np.random.default_rng(seed)
    layers = [
        cv2.resize(rng.normal(size=(n, n, 3)), shape[::-1], interpolation=cv2.INTER_CUBIC) for n in (4, 12, 30, 70)
    ]
    return (128 + 22 * sum(layers)).clip(0, 255).astype(np.uint8)


WORKS = [picture(seed) for seed in range(12)]
KEPT = np.stack([k.kept_keypoints(work) for work in WORKS])


def recognised(pixels, works=WORKS, kept=KEPT):
    found = candidates_for(k.query_poses(pixels), kept)
    return next(((c.work, c.mirrored) for c in found if is_same_work(pixels, works[c.work], c.mapping)), None)


def tilted(pixels, degrees):
    return cv2.warpAffine(pixels, cv2.getRotationMatrix2D((150, 120), degrees, 0.8), (300, 240))


def test_a_code_is_the_signs_of_a_patchs_cosine_transform():
    plane = np.random.default_rng(0).normal(size=(40, 40)).astype(np.float32)
    plane = np.kron(plane, np.ones((3, 3), np.float32))
    rows = np.arange(16) * 1.5 + 30.25
    patch = cv2.remap(plane, *np.meshgrid(*[rows.astype(np.float32)] * 2), cv2.INTER_LINEAR)
    bits = np.unpackbits(k._codes(plane, np.array([[41.5, 41.5]]), 0).view(np.uint8))
    assert (bits == (dctn(patch)[:8, :8].ravel() > 0)).all()


def test_peaks_are_the_strongest_maxima_of_opencvs_hessian():
    plane = k.detail(WORKS[0][:60, :80, 0].astype(np.float32))
    xx, yy, xy = (cv2.Sobel(cv2.GaussianBlur(plane, (7, 7), 1.3), -1, *order) for order in ((2, 0), (0, 2), (1, 1)))
    response = xx * yy - xy * xy
    maxima = np.where(response == maximum_filter(response, 5), response, 0)[4:-4, 4:-4]
    y, x = np.unravel_index(np.argsort(-maxima, axis=None)[:20], maxima.shape)
    np.testing.assert_allclose(k._peaks(plane, 20), np.c_[x, y] + 4, atol=0.5)


@pytest.mark.parametrize("choice", [(True, False, False), (False, True, False), (True, False, True)])
def test_reflected_keypoints_are_those_of_the_reflected_picture(choice):
    across, down, transposed = choice
    pixels = WORKS[0][:: 1 - 2 * down, :: 1 - 2 * across]
    truth = k.kept_keypoints(np.ascontiguousarray(pixels.swapaxes(0, 1) if transposed else pixels))
    posed = k.reflected(KEPT[0], *choice).keypoints
    assert np.median(np.bitwise_count(truth["code"] ^ posed["code"])) == 0
    assert np.median(np.abs(truth["place"] - posed["place"])) < 1e-3


@given(st.integers(0, 1000), st.integers(0, 60), st.sampled_from([16, 19]))
def test_close_codes_are_those_that_comparing_every_pair_finds(seed, count, bits):
    rng = np.random.default_rng(seed)
    asked = rng.integers(0, 2**64, count, np.uint64) * (rng.random(count) > 0.1)
    noise = np.packbits(rng.random((2 * count, 64)) < 0.15, axis=1).view(np.uint64).ravel()
    kept = np.repeat(asked, 2) ^ noise
    expected = [
        [i, j]
        for i, a in enumerate(asked.tolist())
        for j, b in enumerate(kept.tolist())
        if a
        and b
        and (a ^ b).bit_count() <= 12
        and any((a ^ b) >> at & (2**bits - 1) == 0 for at in (0, 16, 32, 64 - bits))
    ]
    assert close_codes(asked, kept, bits).T.tolist() == expected


@pytest.mark.parametrize("condition", ["wall", "card", "chart", "frame", "grey", "small", "blur", "detail", "cast"])
def test_a_photograph_is_recognised_even_if_it_is_not_cropped(condition):
    assert recognised(k.resized(simulate(WORKS[3], condition, 1)[0], 400)) == (3, False)


@pytest.mark.parametrize(
    ("change", "mirrored"),
    [(np.fliplr, True), (np.rot90, False), (lambda p: tilted(p, 17), False), (lambda p: p[20:150, 130:], False)],
)
def test_a_mirrored_turned_or_cut_picture_is_recognised(change, mirrored):
    assert recognised(np.ascontiguousarray(change(WORKS[5]))) == (5, mirrored)


def test_the_overlay_corrects_a_rough_alignment():
    seen = cv2.warpPerspective(WORKS[0], np.array([[1.02, 0.01, -4], [0, 0.99, 3], [1e-4, 0, 1]]), (300, 240))
    laid = overlay(seen, WORKS[0], np.eye(3))
    assert np.median(np.abs(laid.work.astype(int) - laid.picture)[laid.shown]) < 3


@pytest.mark.parametrize(("share", "plain"), [(0.8, False), (0.45, False), (0.22, False), (0.8, True), (0.45, True)])
def test_two_works_in_one_frame_are_not_the_same(share, plain):
    framed = [WORKS[0].copy(), WORKS[0].copy()]
    inside = tuple(slice(round(n * (1 - share) / 2), round(n * (1 + share) / 2)) for n in (240, 300))
    framed[0][inside], framed[1][inside] = (90, 140) if plain else (WORKS[1][inside], WORKS[2][inside])
    assert not is_same_work(*framed, np.eye(3))


def test_a_series_stays_apart():
    repainted = cv2.addWeighted(cv2.GaussianBlur(WORKS[0], (0, 0), 5), 1, WORKS[1], 0.4, -50)
    squares = [np.full((300, 300, 3), 60, np.uint8), np.full((300, 300, 3), 70, np.uint8)]
    for step in 1, 2, 3:
        for square, tone in zip(squares, (40, 50), strict=True):
            square[40 * step : -20 * step, 30 * step : -30 * step] += tone
    assert not is_same_work(repainted, WORKS[0], np.eye(3))
    assert not is_same_work(*squares, np.eye(3))


def test_another_colourway_is_another_work():
    other = cv2.cvtColor(WORKS[0], cv2.COLOR_RGB2YCrCb)
    other[..., 1:] = 255 - other[..., 1:]
    assert not is_same_work(cv2.cvtColor(other, cv2.COLOR_YCrCb2RGB), WORKS[0], np.eye(3))


@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (300, 7), (200, 300)])
def test_a_blank_or_thin_picture_matches_nothing(shape):
    blank = np.full((*shape, 3), 200, np.uint8)
    assert not k.kept_keypoints(blank)["code"].any()
    assert recognised(blank) is None and recognised(picture(99, shape)) is None


def test_a_collection_is_searched_for_crops_and_mirror_images():
    works = [*WORKS, k.resized(WORKS[2][30:220, 10:250], 300), np.ascontiguousarray(WORKS[7][:, ::-1])]
    found = candidates_among(np.stack([k.kept_keypoints(work) for work in works]), np.arange(len(works)))
    pairs = {frozenset((row, c.work)) for row, c in found if is_same_work(works[row], works[c.work], c.mapping)}
    assert pairs == {frozenset((2, 12)), frozenset((7, 13))}


def test_votes_that_are_counted_in_parts_give_the_same_candidates(monkeypatch):
    views = [k.resized(work[edge:, edge:], 300) for work in WORKS[:4] for edge in (0, 10, 20)]
    kept = np.stack([k.kept_keypoints(view) for view in views])

    def found():
        return [(row, each.work, each.inliers) for row, each in candidates_among(kept, np.arange(len(kept)))]

    whole = found()
    monkeypatch.setattr("scmfa.retrieval.votes._PAIRS_AT_ONCE", 37)
    assert len(whole) >= 8 and found() == whole


def test_real_photographs_are_recognised_among_their_references(shared_data):
    paths = sorted((shared_data / "gallery" / "references").iterdir())
    works = [decode(path, 300) for path in paths]
    kept, right = np.stack([k.kept_keypoints(work) for work in works]), 0
    for row in list(csv.DictReader((shared_data / "gallery" / "photos.csv").read_text().splitlines()))[:20]:
        if found := recognised(decode(shared_data / "gallery" / row["photo"], 300), works, kept):
            assert paths[found[0]].name == row["reference"]
            right += 1
    assert right >= 13
