import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from scmfa.dataset.lifetimes import Life, parse_life, read_lifetimes
from scmfa.dataset.spellings import find_name, same_names
from scmfa.dataset.words import DEFAULT_WORDS
from scmfa.errors import UserError

LIVES = {"Albrecht Durer": Life(1471, 1528), "David Hockney": Life(1937, None)}


@pytest.fixture
def read(tmp_path):
    def lives(text, painters=tuple(LIVES), encoding="utf-8"):
        (tmp_path / "lives.csv").write_text(text, encoding)
        return read_lifetimes(tmp_path / "lives.csv", painters, DEFAULT_WORDS)

    return lives


@pytest.mark.parametrize(
    "text",
    [
        "artist,born,died\nAlbrecht Durer,1471,1528\nDavid Hockney,1937,\n",
        "Our painters\n\nName;Year of death;Year of birth\nDürer, Albrecht;1528;1471\nHOCKNEY, David;living;1937\n",
        "Künstler\tGeburtsjahr\tTodesjahr\nAlbrecht Duerer\t21.05.1471\t6.4.1528\nDavid Hockney\t1937.0\t\n",
        "painter,lifespan\nAlbrecht Dürer,c. 1471\u20131528\nDavid Hockney,b. 1937\n",
        'painter\n"Dürer, Albrecht (German, 1471-1528)"\nDavid Hockney (born 1937)\n',
        "First name,Last name,Birth place,Birth,Death\nAlbrecht,Dürer,Nuremberg,1471,1528\nDavid,Hockney,,1937,\n",
        'artist,born,died\nalbrecht_durer,"1,471","1,528"\nDavid Hockney,\uff11\uff19\uff13\uff17,n/a\n',
        "Object Begin Date,Artist Display Name,Artist Begin Date,Artist End Date\n"
        "1500,Albrecht Dürer,1471,1528\n1504,Albrecht Dürer,1471,1528\n1967,David Hockney,1937,9999\n",
        "Albrecht Durer,1471,1528\nDavid Hockney,1937,\n",
        "Malarz,Urodzony,Zmarły\nAlbrecht Durer,1471,1528\nDavid Hockney,1937,\nJan Matejko,1838,1893\n",
    ],
)
def test_a_table_is_read_however_it_is_laid_out(read, text):
    assert read(text) == LIVES


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_any_usual_encoding(read, encoding):
    assert read("artist,born,died\nAlbrecht Dürer,1471,1528\nDavid Hockney,1937,\n", encoding=encoding) == LIVES


def test_the_sheet_with_lifetimes_is_found_in_a_workbook(tmp_path):
    book = Workbook()
    book.active.append(["artist", "title", "date"])
    book.active.append(["David Hockney", "A Bigger Splash", 1967])
    sheet = book.create_sheet()
    for row in ["artist", "born", "died"], ["Albrecht Dürer", 1471, 1528], ["David Hockney", 1937]:
        sheet.append(row)
    book.save(tmp_path / "lives.xlsx")
    assert read_lifetimes(tmp_path / "lives.xlsx", list(LIVES), DEFAULT_WORDS) == LIVES


@pytest.mark.parametrize(
    ("text", "life"),
    [
        ("Dutch, 1606-69", Life(1606, 1669)),
        ("1937-", Life(1937, None)),
        ("born 1450/55", Life(1450, None)),
        ("d. 1510", Life(None, 1510)),
        ("?-1510", Life(None, 1510)),
        ("active 1470-1478", Life(1470, 1478, active=True)),
        ("unknown", None),
    ],
)
def test_a_life_in_one_cell(text, life):
    assert parse_life(text, DEFAULT_WORDS) == life


def test_near_spellings_are_matched_and_named_but_relatives_are_not(read, caplog):
    table = (
        "artist,born,died\nRogier van der Weyden,1399,1464\nRembrandt van Rijn,1606,1669\n"
        "Orazio Gentileschi,1563,1639\n"
        "Pieter Bruegel the Elder,1525,1569\nPieter Bruegel the Younger,1564,1638\nHans Holbein the Elder,1465,1524\n"
        "Edouard Manet,1832,1883\nPeder Severin Krøyer,1851,1909\nCircle of Titian,1500,1590\n"
    )
    found = ["Roger van der Weyden", "Rembrandt", "P. S. Kroyer"]
    others = ["Artemisia Gentileschi", "Pieter Bruegel", "Hans Holbein the Younger", "Claude Monet", "Titian"]
    assert read(table, found + others).keys() == set(found)
    assert "Rembrandt = Rembrandt van Rijn" in caplog.text and "more than one name fits: Pieter Bruegel" in caplog.text


@pytest.mark.parametrize(
    ("row", "warning"),
    [
        ("Jan Steen,1679,1626", "no lifetime"),
        ("Jan Steen,1626,1679\nJan Steen,1826,1879", "different lifetimes on rows 3, 4"),
        ("Jan Steen,26,", "'26' on row 3 gives no year"),
        ("Steen, Jan,1626,1679", "more cells than headers on row 3"),
    ],
)
def test_a_row_that_cannot_be_right_is_named_and_left_out(read, caplog, row, warning):
    assert list(read(f"artist,born,died\nFrans Hals,1582,1666\n{row}\n", ["Frans Hals", "Jan Steen"])) == ["Frans Hals"]
    assert warning in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "It is empty"),
        ("artist,date\nDavid Hockney,1967\n", "The columns are: artist, date"),
        ("artist,born\nClaude Monet,1840\n", "It names Claude Monet"),
    ],
)
def test_a_table_that_gives_nothing_is_refused(read, text, message):
    with pytest.raises(UserError, match=message):
        read(text)


@given(st.permutations(["Jean", "François", "Millet"]), st.sampled_from(" -_"), st.sampled_from([str.upper, str.lower]))
def test_order_case_and_punctuation_do_not_count(parts, joint, case):
    name = case(joint.join(parts))
    assert same_names([name], ["Jean-Francois Millet", "Jean Millet"], DEFAULT_WORDS) == {
        name: ["Jean-Francois Millet"]
    }


def test_a_typed_name_is_found_or_the_error_offers_others():
    names = ["Claude Lorrain", "Claude Monet", "Georgia O'Keeffe"]
    assert [find_name(typed, names, DEFAULT_WORDS) for typed in ("monet", "O\u2019Keeffe, Georgia")] == names[1:]
    for typed, message in ("Claude", "could be Claude Lorrain, Claude Monet"), ("Manet", "Did you mean Claude Monet"):
        with pytest.raises(UserError, match=message):
            find_name(typed, names, DEFAULT_WORDS)
