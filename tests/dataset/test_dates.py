import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scmfa.dataset.dates import parse_date

SPANS = {
    (1891, 1891): ["1891", "1891.0", "ca. 1891?", "[1891]", "1891-05", "3 May 1891", "1891, printed 1920", "um 1891"],
    (1660, 1665): ["c. 1660-65", "1660\u20131665", "1660/5", "between 1660 and 1665", "ca. 1660 - ca. 1665"],
    (1898, 1902): ["1898\u201302"],
    (1905, 1906): ["1905-06"],
    (1890, 1899): ["1890s", "1890's", "1890er Jahre", "années 1890", "189-", "189?"],
    (1880, 1899): ["1880s-90s", "1880s\u20131890s"],
    (1890, 1892): ["early 1890s"],
    (1600, 1699): ["17th century", "17th c.", "C17th", "XVIIe siècle", "17. Jh.", "17de eeuw", "sec. XVII", "s. XVII"],
    (1667, 1699): ["late 17th century", "fin du XVIIe siècle", "Ende 17. Jahrhundert", "finales del siglo XVII"],
    (1633, 1666): ["mid-17th century", "metà del XVII secolo"],
    (1600, 1649): ["first half of the 17th century", "1. Hälfte 17. Jh.", "sec. XVII, prima metà"],
    (1625, 1649): ["2e quart 17e siècle", "tweede kwart 17de eeuw"],
    (1667, 1732): ["late 17th\u2013early 18th century"],
    (1600, 1799): ["17th-18th century"],
    (-500, -450): ["500-450 BC", "ca. 500\u2013450 B.C."],
    (-500, -401): ["5th century BCE"],
    (960, 1279): ["Song dynasty (960\u20131279)"],
    None: ["", None, "n.d.", "s.d.", "undated", "unknown", "007", "0", "9999", "43831", "3/5/91"],
}


@pytest.mark.parametrize(("text", "span"), [(text, span) for span, texts in SPANS.items() for text in texts])
def test_spans(text, span):
    assert parse_date(text) == span


@given(
    st.dates(datetime.date(1000, 1, 1), datetime.date(2099, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y-%m-%dT00:00:00Z", "%B %d, %Y"]),
)
def test_a_day_gives_its_year(day, form):
    assert parse_date(day.strftime(form)) == (day.year, day.year)


@given(st.integers(1000, 2000), st.integers(1, 25), st.sampled_from(["", "c. ", "vers "]), st.sampled_from([2, 4]))
def test_a_range_may_be_cut_short(first, length, before, digits):
    assert parse_date(f"{before}{first}\u2013{str(first + length)[-digits:]}") == (first, first + length)


PIECES = [*"0123456789-/.? s", "17", "1660", "th", " century", " BC", " AD", "late ", " half ", "xv", "²", "٣"]


@given(st.text() | st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_gives_an_ordered_span_or_none(text):
    span = parse_date(text)
    assert span is None or span[0] <= span[1] <= 2100
