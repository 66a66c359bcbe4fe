import numpy as np
import pytest
from mahotas.features import surf as mahotas_surf
from scipy.ndimage import gaussian_filter
from skimage.color import rgb2lab

from scmfa.errors import UserError
from scmfa.features.layout import color_layout, pixel_colors
from scmfa.features.picture import Picture
from scmfa.features.surf import FLOOR, surf

RGB = np.random.default_rng(0).integers(0, 256, (3, 4, 3), np.uint8)
BLOBS = np.float32(0.5 + 4 * gaussian_filter(np.random.default_rng(0).random((150, 170)) - 0.5, 3))


@pytest.mark.parametrize("scale", [1, 2])
def test_upright_surf_sums_haar_responses(scale):
    positions, descriptors, _ = surf(BLOBS, step=10)
    row = np.flatnonzero((positions == (64.5, 44.5)).all(axis=1))[scale - 1]
    offsets = np.arange(20) - 9.5
    window = np.exp(-(offsets**2) / 98)
    window *= 4 / window.sum()
    sums = np.zeros((4, 4, 4))
    for i, j in np.ndindex(20, 20):
        y, x = int(45.5 + offsets[i] * scale), int(65.5 + offsets[j] * scale)
        patch = BLOBS[y - scale : y + scale, x - scale : x + scale].astype(float)
        dx, dy = patch[:, scale:].sum() - patch[:, :scale].sum(), patch[scale:].sum() - patch[:scale].sum()
        sums[i // 5, j // 5] += window[i] * window[j] / scale**2 * np.array([dx, dy, abs(dx), abs(dy)])
    roots = np.sign(sums.ravel()) * np.sqrt(np.abs(sums.ravel()))
    np.testing.assert_allclose(descriptors[row], roots / (np.linalg.norm(roots) + FLOOR), atol=1e-4)


def test_detected_and_turned_surf_is_mahotas_s():
    expected = mahotas_surf.surf(255 * BLOBS.astype(float), 3, 4, max_points=1500)
    positions, descriptors, strengths = surf(BLOBS, detect=True, upright=False)
    assert len(expected) > 10
    np.testing.assert_allclose(np.column_stack([positions, strengths]), expected[:, [1, 0, 3]], rtol=1e-5)
    np.testing.assert_allclose(descriptors, expected[:, 6:], atol=1e-6)
    assert len(surf(BLOBS, detect=True, max_points=5)[1]) == 5


@pytest.mark.parametrize("detect", [False, True])
@pytest.mark.parametrize("upright", [False, True])
@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (60, 60)])
def test_surf_on_thin_and_flat_pictures(shape, detect, upright):
    positions, descriptors, strengths = surf(np.full(shape, 0.3), detect=detect, upright=upright)
    assert descriptors.shape == (len(positions), 64) == (len(strengths), 64)
    assert np.isfinite(descriptors).all()


def test_layout_with_matlab_s_settings():
    colors = rgb2lab(RGB).reshape(-1, 3)
    colors /= np.linalg.norm(colors, axis=1, keepdims=True)
    x, y = np.meshgrid(np.linspace(-0.5, 0.5, 4), np.linspace(-0.5, 0.5, 3))
    picture = Picture(RGB.repeat(16, axis=0).repeat(16, axis=1))
    positions, descriptors, strengths = color_layout(picture, block=16, position=1, unit=True)
    np.testing.assert_allclose(descriptors, np.column_stack([colors, y.ravel(), x.ravel()]), atol=2e-3)
    np.testing.assert_allclose(strengths, colors.var(axis=1), atol=2e-3)
    assert positions[:2].tolist() == [[7.5, 7.5], [23.5, 7.5]]


def test_layout_tells_greys_apart():
    dark, light = (color_layout(Picture(np.full((9, 9, 3), tone, np.uint8)))[1] for tone in (40, 200))
    assert (light - dark)[:, 0].min() > 0.5


def test_pixel_colors():
    np.testing.assert_allclose(255 * pixel_colors(Picture(RGB), step=1)[1], RGB.reshape(-1, 3), atol=1e-4)
    with pytest.raises(UserError, match="step"):
        pixel_colors(Picture(RGB), step=0)
