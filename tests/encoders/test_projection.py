import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scmfa.encoders.projection import projected


@given(st.integers(0, 20), st.integers(1, 40), st.integers(1, 50))
def test_it_is_the_matrix_product_for_any_shape(count, before, after):
    rng = np.random.default_rng(0)
    descriptors, axes, origin = (rng.normal(size=shape) for shape in ((count, before), (before, after), after))
    np.testing.assert_allclose(projected(descriptors, axes, origin), descriptors @ axes - origin, atol=1e-4)


def test_descriptors_of_another_length_are_refused():
    with pytest.raises(ValueError, match="of 3 numbers"):
        projected(np.zeros((9, 3)), np.zeros((4, 2)), np.zeros(2))
