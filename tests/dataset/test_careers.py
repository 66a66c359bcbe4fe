import pytest

from scmfa.dataset.careers import Careers
from scmfa.dataset.date_columns import holds_dates


@pytest.fixture
def careers(catalogue_of):
    return lambda *rows: Careers(catalogue_of(["artist", "date"], rows))


def test_a_date_beyond_any_career_is_ruled_out_and_a_mistyped_year_stretches_none(careers):
    found = careers(*[("Rembrandt", date) for date in ("1630", "1642", "c. 1665", "1965", "17th century", "n.d.")])
    allowed = [year for year in range(1500, 2000) if not found.objection("REMBRANDT", (year, year))]
    assert allowed == list(range(1665 - 75, 1630 + 76))
    assert found.objection("Rembrandt", (1890, 1899)) == "the dated works of Rembrandt are of 1630 to 1665"
    assert found.objection("Rembrandt", (1700, 1799)) is None
    assert found.objection("Rembrandt", None) is found.objection("Monet", (1200, 1200)) is None
    assert [row for row in range(6) if found.misdated("Rembrandt", row)] == [3]


def test_a_life_in_the_painters_cell_decides(careers):
    found = careers(("Vincent van Gogh (Dutch, 1853-1890)", "1888"), ("Vincent van Gogh", "1898"))
    assert found.objection("Vincent van Gogh", (1905, 1905)) == "Vincent van Gogh lived from 1853 to 1890"
    assert [bool(found.misdated("Vincent van Gogh", row)) for row in range(2)] == [False, True]
    assert careers(("Jan Smit (active 1650-1670)", "1660")).objection("Jan Smit", (1645, 1645)) is None


@pytest.mark.parametrize(
    ("dates", "doubted"),
    [
        ((1881, 1885, 1888, 1935), [3]),
        ((1881, 1935), []),
        ((1665, 1965), [0, 1]),
        ((1660, 1665, 1965), [2]),
        ((1895, 1907, 1937, 1955, 1972), []),
        ((1650, 1651, 1652, 1653, 1950, 1951), [4, 5]),
    ],
)
def test_dates_far_from_the_painters_others(careers, dates, doubted):
    found = careers(*[("A", date) for date in dates])
    assert [row for row in range(len(dates)) if found.misdated("A", row)] == doubted


def test_which_columns_hold_dates(catalogue_of):
    header = ["artist", "Jahr", "painted", "century", "room", "date"]
    rows = [["A", 1650, f"c. {1600 + i}", f"{17 + i % 2}th century", 101 + i, "early"] for i in range(14)]
    collection = catalogue_of(header, rows)
    assert [column for column in collection.labels if holds_dates(collection, column)] == ["jahr", "painted"]


@pytest.mark.parametrize("life", ["c. 1450-after 1490", "um 1450 - nach 1490", "1450-1490/1510", "1450-1500/10"])
def test_an_uncertain_death_rules_out_no_later_work(careers, life):
    found = careers((f"Jan Smit ({life})", "1505"))
    assert found.misdated(f"Jan Smit ({life})", 0) is None
