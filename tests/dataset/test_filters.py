import operator

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scmfa.dataset.filters import parse_where, passing, selected
from scmfa.errors import UserError

DATES = ["1650", "c. 1650", "1690-1710", "17th century", "1700", "1890s", "n.d.", ""]


@pytest.fixture
def passes(catalogue_of):
    collection = catalogue_of(
        ["Artist", "Datierung", "Height", "Size"],
        [["AB"[i % 2], date, 10 * i + 0.5, "<small" if i else "large"] for i, date in enumerate(DATES)],
    )
    return lambda *conditions: np.flatnonzero(selected(collection, **parse_where(conditions))).tolist()


@pytest.mark.parametrize(
    ("conditions", "rows"),
    [
        (["date<1700"], [0, 1, 3]),
        (["year <= 1700"], [0, 1, 3, 4]),
        (["Datierung>1690"], [4, 5]),
        (["date>=1690"], [2, 4, 5]),
        (["date>=1650", "date<1700"], [0, 1]),
        (["1650<=date<1700"], [0, 1]),
        (["1650<date<=1710"], [2, 4]),
        (["date=1650..1710"], [0, 1, 2, 4]),
        (["date=..1650", "date=1890.."], [0, 1, 5]),
        (["date=1600-1699"], [0, 1, 3]),
        (["date=1650"], [0, 1]),
        (["date=17th century"], [0, 1, 3]),
        (["date>17th century"], [4, 5]),
        (["date!=17th century"], [2, 4, 5, 6, 7]),
        (["date<1700", "painter=a"], [0]),
        (["date<1200"], []),
        (["height>50.5"], [6, 7]),
        (["size=<small", "date<1700"], [1, 3]),
    ],
)
def test_conditions(passes, conditions, rows):
    assert passes(*conditions) == rows


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("date", "in quotes"),
        ("date<", "in quotes"),
        ("date<=", "no year"),
        ("date<soon", "no year"),
        ("artist<1700", "nothing to compare"),
        ("artist=C", "nearest labels"),
        ("when<1700", "no column"),
    ],
)
def test_a_bad_condition_is_explained(passes, condition, message):
    with pytest.raises(UserError, match=message):
        passes(condition)


@given(st.lists(st.tuples(st.integers(1640, 1660), st.integers(0, 9)), min_size=1), st.integers(1640, 1660))
def test_a_span_passes_if_each_of_its_years_does(starts, limit):
    spans = [(first, first + length) for first, length in starts]
    for sign, holds in {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}.items():
        found = passing("date", [], np.full(len(spans) + 1, -1), f"{sign}{limit}", [*spans, None])
        assert found.tolist() == [all(holds(year, limit) for year in range(a, b + 1)) for a, b in spans] + [False]
