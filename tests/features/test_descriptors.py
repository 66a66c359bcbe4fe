import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage
from skimage.feature import daisy as skimage_daisy

from scmfa import daisy, dense_sift
from scmfa.errors import UserError
from scmfa.features.color_statistics import color_statistics
from scmfa.features.patches import patches
from scmfa.features.weber import excitation, weber_sift

shapes = st.tuples(st.integers(20, 60), st.integers(20, 60))
steps = st.integers(1, 9)


def texture(shape):
    return ndimage.gaussian_filter(np.random.default_rng(shape).random(shape), 0.8).astype(np.float32)


def textbook_sift(turns, weights, step, size, bins=8):
    """Unnormalised (rows, columns, 4, 4, bins) histograms of angles, given in turns, computed at every pixel."""
    distance = np.abs((turns[..., None] * bins - np.arange(bins) + bins / 2) % bins - bins / 2)
    field, offsets = weights[..., None] * np.maximum(1 - distance, 0), np.arange(1 - size, size)
    for axis in (0, 1):
        field = ndimage.convolve1d(field, 1 - np.abs(offsets) / size, axis, mode="nearest")
    window = [np.exp(-0.5 * ((offsets - (cell - 1.5) * size) / (2 * size)) ** 2).mean() for cell in range(4)]
    cells = sliding_window_view(field, (3 * size + 1,) * 2, (0, 1))[::step, ::step, :, ::size, ::size]
    return np.moveaxis(cells * np.outer(window, window), 2, -1)


def clipped(histograms):
    rows = histograms.reshape(-1, 128)
    rows = np.minimum(rows / np.linalg.norm(rows, axis=1, keepdims=True), 0.2)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


@given(shapes, steps, st.integers(1, 6))
def test_sift_matches_its_definition(shape, step, size):
    channel = texture(shape)
    dy, dx = np.gradient(channel)
    expected = clipped(textbook_sift(np.arctan2(dy, dx) / (2 * np.pi), np.hypot(dx, dy), step, size))
    positions, found = dense_sift(channel, step=step, bin_size=size)
    np.testing.assert_allclose(found, expected, atol=0.03)
    np.testing.assert_array_equal(positions[0], [1.5 * size] * 2)
    rooted = dense_sift(channel, step=step, bin_size=size, root=True)[1]
    np.testing.assert_allclose(rooted**2, found / found.sum(axis=1, keepdims=True), atol=1e-6)


def test_a_gradient_at_the_floor_halves_a_descriptor_and_none_gives_zero():
    ramp = 0.01 * np.indices((30, 30))[1]
    np.testing.assert_allclose(np.linalg.norm(dense_sift(ramp, floor=0.01)[1], axis=1), 0.5, atol=1e-3)
    assert not dense_sift(0 * ramp)[1].any()


@given(shapes, steps, st.integers(1, 5))
def test_weber_sift_matches_its_definition(shape, step, size):
    channel = texture(shape)
    rise = ndimage.convolve(channel.astype(float), [[1, 1, 1], [1, -8, 1], [1, 1, 1]], mode="nearest")
    xi, half_turns = np.arctan(rise / (channel + 0.02)), np.arctan2(*np.gradient(channel)) / np.pi
    np.testing.assert_allclose(excitation(channel), xi, atol=1e-4)
    halves = [textbook_sift(half_turns, np.maximum(sign * xi, 0), step, size, bins=4) for sign in (1, -1)]
    found = weber_sift(channel, step=step, bin_size=size)[1]
    np.testing.assert_allclose(found, clipped(np.concatenate(halves, axis=-1)), atol=0.03)
    np.testing.assert_array_equal(weber_sift(channel, terms="excitation")[1], dense_sift(excitation(channel))[1])


@given(shapes, steps, st.integers(3, 30))
def test_daisy_matches_scikit_image(shape, step, radius):
    channel = texture((shape[0] + 2 * radius - 19, shape[1] + 2 * radius - 19))
    expected = skimage_daisy(channel, step=step, radius=radius).reshape(-1, 200)
    positions, found = daisy(channel, step=step, radius=radius)
    assert found.shape == expected.shape
    np.testing.assert_array_equal(positions[0], [radius, radius])
    assert np.linalg.norm(found - expected) < 0.08 * np.linalg.norm(expected)


@given(shapes, steps, st.integers(1, 5), st.integers(1, 4))
def test_color_statistics_match_numpy(shape, step, size, cells):
    channel = texture(shape)
    squares = sliding_window_view(channel, (cells * size,) * 2)[::step, ::step].reshape(-1, cells, size, cells, size)
    expected = np.stack([squares.mean(axis=(2, 4)), np.sqrt(squares.std(axis=(2, 4))) / 2], axis=-1)
    found = color_statistics(channel, step=step, bin_size=size, cells=cells)[1]
    np.testing.assert_allclose(found, expected.reshape(len(squares), -1), atol=1e-4)


@given(shapes, steps, st.integers(2, 8))
def test_patches_match_numpy(shape, step, size):
    channel = texture(shape)
    squares = sliding_window_view(channel, (size, size))[::step, ::step].reshape(-1, size * size)
    squares = squares - squares.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(squares, axis=1, keepdims=True)
    expected = squares / lengths * np.log1p(lengths / 0.02)
    np.testing.assert_allclose(patches(channel, step=step, size=size)[1], expected, atol=1e-4)


@pytest.mark.parametrize("describe", [dense_sift, weber_sift, daisy, color_statistics, patches])
def test_any_array_layout_works_and_bad_input_is_named(describe):
    channel = texture((40, 50))
    expected = describe(channel)[1]
    np.testing.assert_array_equal(
        describe(np.asfortranarray(channel, float), step=np.int32(describe.__kwdefaults__["step"]))[1], expected
    )
    for shape in [(0, 0), (1, 1), (2, 50), (40, 2)]:
        positions, found = describe(channel[: shape[0], : shape[1]])
        assert (positions.shape, found.shape) == ((0, 2), (0, expected.shape[1]))
    for bad, options in [(channel[None], {}), (channel * np.nan, {}), (channel, {"step": 0}), (channel, {"step": 1.5})]:
        with pytest.raises(UserError):
            describe(bad, **options)
