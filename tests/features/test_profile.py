import numpy as np
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from PIL import Image

from scmfa.features.profile import profile, ycbcr_squares


@seed(0)
@settings(max_examples=40, deadline=None)
@given(st.integers(1, 320), st.integers(1, 320), st.integers(1, 150))
def test_the_squares_are_pillow_s(height, width, side):
    rgb = np.random.default_rng(height).integers(0, 256, (height, width, 3), np.uint8)
    # One axis at a time, since each release of Pillow has its own order of the two.
    narrow = Image.fromarray(rgb).convert("YCbCr").resize((side, height), Image.Resampling.BILINEAR)
    (square,) = ycbcr_squares(rgb, [side])
    assert np.array_equal(square.swapaxes(0, 1), narrow.resize((side, side), Image.Resampling.BILINEAR))


def test_a_ramp_has_its_slope_at_each_scale_and_no_colour():
    ramp = np.broadcast_to(np.arange(256, dtype=np.uint8)[:, None], (200, 256, 3))
    roughness = np.exp(profile(ramp)[:36].reshape(3, 3, 4)) - 0.5
    assert roughness[:, 0, 1] == pytest.approx([256 / 145, 256 / 73, 256 / 37], rel=0.05)
    assert roughness[:, 1:].max() < 0.6
