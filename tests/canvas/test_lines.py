"""The Hough transform that proposes a frame's sides."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scmfa.canvas.lines import lines_across


def half_plane(offset, slope, shape=(120, 200)):
    y, x = np.indices(shape) + 0.5 - np.array(shape)[:, None, None] / 2
    return (60 + 100 * (y - offset - slope * x + 0.5).clip(0, 1)).astype(np.uint8)


@given(st.floats(-15, 15), st.floats(-0.3, 0.3))
def test_an_edge_is_found_with_support_all_along_it(offset, slope):
    lines = lines_across([half_plane(offset, slope)])
    assert lines.offsets[2] == pytest.approx(offset, abs=1.5)
    assert lines.slopes[2] == pytest.approx(slope, abs=0.02)
    assert lines.support[2, -1] > 180


def test_short_strokes_in_a_row_make_no_line():
    plane = np.full((120, 200), 60, np.uint8)
    plane[60:64, np.arange(200) % 14 < 2] = 160
    assert lines_across([plane]).offsets.tolist() == [-60, 60]


@given(st.integers(1, 30), st.integers(1, 30))
def test_noise_of_any_size_gives_lines_that_fit_it(height, width):
    lines = lines_across([np.random.default_rng(0).integers(256, size=(height, width), dtype=np.uint8)])
    assert lines.support.shape == (len(lines.offsets), width + 1)
    assert (np.diff(lines.support) >= 0).all() and (lines.support <= width).all()
