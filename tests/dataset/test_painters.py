import csv
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scmfa import Collection, UserError
from scmfa.dataset.painters import Credit, read_painters, similar_names
from scmfa.dataset.text import UNLABELLED
from scmfa.dataset.words import DEFAULT_WORDS


def read(*cells):
    credits = read_painters(cells, UNLABELLED, DEFAULT_WORDS)
    return [credits[cell] for cell in cells]


SPELLINGS = {
    "Claude Monet": [
        *("Monet, Claude", "MONET, Claude", "Claude Monet (French, 1840\u20131926)", "Claude Monet|Claude Monet"),
        *("Monet, Claude, 1840-1926", "Claude Monet\nFrench, 1840-1926", "Claude Monet 1840-1926"),
        *("Claude Monet (French, 1840-1926), artist", "schilder: Claude Monet", "Monet, Claude (French School)"),
        *("Claude Monet (Paris (?) 1840\u2013after 1925 Giverny)", "Claude Monet, French", "Claude Monet (painter)"),
        *("Claude Monet (signed by artist)", "Claude Monet, active 1860"),
    ],
    "Leonardo da Vinci": ["Vinci, Leonardo da", "da Vinci, Leonardo"],
    "Pieter Bruegel the Elder": [
        "Bruegel, Pieter, the Elder",
        "Bruegel, Pieter the Elder",
        "Pieter Bruegel, the Elder",
    ],
    "J. M. W. Turner": ["Turner, J.M.W.", "Turner, J M W"],
    "Lucas Cranach d. Ä.": ["Cranach, Lucas, d. Ä.", "Cranach, Lucas d. Ä."],
    "Frans Hals (I)": ["Hals, Frans (I)"],
    "Edgar Degas": ["Edgar Degas; French, 1834-1917"],
    "D. J. Smith": ["Smith, D. J."],
    "Roman Opalka": ["Opalka, Roman"],
    "Jared French": ["French, Jared"],
}


@pytest.mark.parametrize(("name", "cell"), [(name, cell) for name, cells in SPELLINGS.items() for cell in cells])
def test_one_painter(name, cell):
    assert read(cell, cell, name) == [Credit(name)] * 3


QUALIFIED = [
    *("Attributed to X", "Workshop of X", "X and workshop", "X & Workshop", "Circle of X", "Follower of X", "After X"),
    *("In the manner of X", "Copy after X", "X (?)", "X?", "? X", "X [?]", "X (attr.)", "X, studio of", "X (after)"),
    *("Attributed to the workshop of X", "Anonymous, after X", "Dutch follower of X", "X (Dutch, 1606-1669), style of"),
    *("attribué à X", "X (d'après)", "Atelier de X", "École de X", "X (Werkstatt)", "X-Schule", "Umkreis von X"),
    *("Kopie nach X", "X zugeschrieben", "toegeschreven aan X", "omgeving van X", "X (kopie naar)", "bottega di X"),
    *("X (da)", "attribuito a X", "Taller de X", "X (atribuido a)", "Anónimo (Copia de X)", "Workshop of X, 1650"),
    *("Follower of X (Dutch, 17th century)", "17th-century copy after X", "X (workshop, 1606-1669)"),
]


@pytest.mark.parametrize("form", QUALIFIED)
def test_a_qualified_work_is_no_label(form):
    sure, qualified = read("Rembrandt van Rijn", form.replace("X", "Rembrandt van Rijn"))
    assert sure == Credit("Rembrandt van Rijn") and qualified.qualifier and qualified.doubt
    assert qualified.painter == sure.painter or "(Copia" in form


@pytest.mark.parametrize(
    "cell",
    [
        *("anoniem", "Unidentified artist", "UNKNOWN MASTER, Flemish", "Anonymous, Italian, 16th century", "Anon."),
        *("British School 18th century", "Artist unknown", "anonyme", "Unbekannt", "NULL", "NA", "nan", "[s.n.]"),
        *("Netherlandish Painter", "French 19th Century", "École française", "Scuola veneta", "Ignoto", "(unknown)"),
        *("Süddeutscher Meister", "Italian (Florentine) School", "Italy, 15th century", "Unknown (Dutch, 1650)"),
        *("Pittore lombardo del XVII secolo", "http://www.wikidata.org/.well-known/genid/0a1b", "Dutch School (?)"),
    ],
)
def test_an_anonymous_work_is_no_label(cell):
    [credit] = read(cell)
    assert (credit.painter, credit.doubt) == (None, "anonymous")


def test_names_that_only_look_like_something_else():
    names = ["Master of the Female Half-Lengths", "Master of 1518", "Meester van Alkmaar", "Maître de Moulins"]
    names += ["Master E.S.", "Giulio Romano", "Veronese", "El Greco", "Gilbert and George", "Francisco Bayeu y Subias"]
    names += ["Petro Kholodny (Elder)", "Petro Kholodny (Younger)", "Painter 1", "Painter 2", "Art Spiegelman", "Na Li"]
    names += ["Monet, Claude", "Edgar Degas (French, 1834-1917)", "Dürer", "Durer", "1890", "Frans Hals", "A", "Frans"]
    assert read(*names) == [Credit(name) for name in names]


def test_several_painters_are_no_label():
    cells = "Jan Brueghel|Peter Paul Rubens", "Peter Paul Rubens and Frans Snyders", "Peter Paul Rubens"
    assert [credit.doubt for credit in read(*cells)] == ["several painters", "several painters", None]
    assert read("Rembrandt or Bol")[0].doubt == "several painters"


def test_namesakes_of_different_generations_stay_apart():
    cells = "Pieter Brueghel (1525-1569)", "Brueghel, Pieter (c. 1526-1569)", "Pieter Brueghel (1564-1638)"
    father, again, son = read(*cells)
    assert father == again != son


def test_similar_names():
    alike = [("Albrecht Durer", "Albrecht Dürer"), ("C. Monet", "Claude Monet"), ("Rembrandt", "Rembrandt van Rijn")]
    alike += [("Pieter Bruegel", "Pieter Brueghel")]
    others = ["Edouard Manet", "Claude Lorrain", "Painter A", "Painter B", "Jan van Eyck", "Jan van Goyen"]
    assert similar_names([*(name for pair in alike for name in pair), *others], DEFAULT_WORDS) == sorted(alike)


def test_a_config_extends_the_words_or_turns_the_rules_off(catalogue):
    cells = ["Krąg Matejki", "Norwich School", "Monet, Claude", "Claude Monet", "Workshop of Monet"]
    rows, files = [("file", "artist"), *enumerate(cells)], [f"{i}.jpg" for i in range(5)]
    words = {"qualifiers": ["krąg"], "as_written": ["Norwich School"]}
    collection = catalogue(rows, files, words=words)
    assert collection.labels["artist"] == [None, "Norwich School", "Claude Monet", "Claude Monet", None]
    assert Collection.load(collection.path, **collection.options) == collection
    assert catalogue(rows, files, words={"as_written": ["*"]}).labels["artist"] == cells
    for words in {"qualifier": ["x"]}, {"qualifiers": "x"}:
        with pytest.raises(UserError, match="qualifiers"):
            catalogue(rows, files, words=words)


WORD = st.from_regex(r"[BKZ][aiou][bgkz][aiou]{2}z", fullmatch=True)
PIECES = [*"()[],;|?-.:& \n", "after ", "school", "Dutch", "1650", " century", "Monet", " of ", "Master", "ß", "İ"]


@given(WORD, WORD, st.sampled_from(QUALIFIED))
def test_any_name_is_found_in_any_form(forename, surname, form):
    name = f"{forename} {surname}"
    plain, inverted, qualified = read(name, f"{surname}, {forename} (1600-1660)", form.replace("X", name))
    assert plain == inverted == Credit(name) and qualified.doubt


@given(st.lists(st.text() | st.lists(st.sampled_from(PIECES)).map("".join), max_size=4))
def test_any_cells_give_printable_names(cells):
    credits = read(*cells)
    assert all(c.painter is None or (c.painter.strip() and "\n" not in c.painter) for c in credits)
    assert all(c.doubt for c in credits if c.qualifier)
    assert all(a != b for a, b in similar_names(filter(None, (c.painter for c in credits)), DEFAULT_WORDS))


def test_a_messy_catalogue_reads_as_its_clean_form(shared_data, tmp_path):
    folder = shared_data / "movements"
    with (folder / "labels.csv").open(encoding="utf-8") as stream:
        works = list(csv.DictReader(stream))
    clean, messy = [("file", "artist", "style", "split")], [("Image URL", "Artist Display Name", "Style", "Split")]
    seen = set()
    for i, work in enumerate(works):
        name = cell = work["artist"].replace("-", " ").title()
        if i % 7 == 0:
            name, cell = "", QUALIFIED[i % len(QUALIFIED)].replace("X", name)
        elif i % 11 == 0:
            name, cell = "", ("Unidentified artist", "anoniem", "NULL", "British School 18th century")[i % 4]
        elif i % 2 and " " in name and "(" not in name:
            cell = "{2}, {0}".format(*name.rpartition(" "))
        elif name in seen:
            cell = f"{name} (French, 1840-1926)"
        seen.add(name)
        url = f"https://museum.example/media/{quote(work['file'].rpartition('/')[2])}?width=800"
        clean.append((work["file"], name, work["style"], work["split"]))
        messy.append((url, cell, work["style"], work["split"]))
    readings = []
    for rows in clean, messy:
        with (tmp_path / "works.csv").open("w", newline="", encoding="utf-8") as stream:
            csv.writer(stream).writerows(rows)
        collection = Collection.load(tmp_path / "works.csv", images=folder)
        readings.append((collection.paths, collection.labels, collection.split))
    assert readings[0] == readings[1] and len(readings[0][0]) == len(works)
