import numpy as np
import pytest
from coloraide.everything import ColorAll
from skimage import color

from scmfa.errors import UserError
from scmfa.features.picture import CHANNELS, SPACES, Picture, canonical_channel

CORNERS = 255 * np.indices((2, 2, 2)).reshape(3, -1).T
RGB = np.vstack([CORNERS, np.random.default_rng(0).integers(0, 256, (392, 3))]).astype(np.uint8).reshape(16, 25, 3)


def planes(space):
    return np.stack([Picture(RGB).channel(f"{space}.{name}") for name in SPACES[space]], axis=-1)


@pytest.mark.parametrize("space", ["rgb", "ycbcr", "yiq", "yuv", "xyz", "hsv"])
def test_channels_are_those_of_scikit_image_stretched_to_the_unit_range(space):
    expected = RGB / 255 if space == "rgb" else getattr(color, f"rgb2{space}")(RGB)
    if space != "hsv":
        expected = (expected - expected.min(axis=(0, 1))) / np.ptp(expected, axis=(0, 1))
    np.testing.assert_allclose(planes(space), expected, atol=2e-4)


def test_lab_matches_scikit_image():
    np.testing.assert_allclose(planes("lab") * [100, 255, 255] - [0, 128, 128], color.rgb2lab(RGB), atol=0.02)


def test_orgb_matches_coloraide():
    expected = [ColorAll("srgb", pixel / 255).convert("orgb").coords() for pixel in RGB.reshape(-1, 3)]
    np.testing.assert_allclose(planes("orgb").reshape(-1, 3) * [1, 2, 2] - [0, 1, 1], expected, atol=1e-3)


@pytest.mark.parametrize("name", CHANNELS)
def test_a_channel_is_float32_in_the_unit_range_and_mirrors(name):
    picture = Picture(RGB)
    channel = picture.channel(name)
    assert channel.dtype == np.float32
    assert channel.min() >= -1e-6 and channel.max() <= 1.06
    np.testing.assert_allclose(picture.mirrored.channel(name), channel[:, ::-1], atol=1e-6)


def test_the_24_channels_are_19_distinct_ones():
    assert (len(CHANNELS), len(set(map(canonical_channel, CHANNELS)))) == (24, 19)


def test_mistakes_are_named():
    with pytest.raises(UserError, match="unknown channel 'luma'"):
        canonical_channel("luma")
    with pytest.raises(UserError, match="uint8"):
        Picture(RGB / 255)
