"""A column of painters: one spelling for each, and which works are not certainly theirs."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

from scmfa.dataset.attributions import Attribution, parse_attribution
from scmfa.dataset.text import UNLABELLED, label_key, tidy
from scmfa.dataset.words import Words, words_of

ANOTHER_LIFE = 12  # years between two dates of birth, past which sources no longer differ about one person
_COMMON_WORD = 200  # names that share a word, past which it says nothing about any two of them
_SEPARATOR = re.compile(r"(?<=[^\W\d_])[-_. ]+(?=[^\W\d_]|$)")


class Credit(NamedTuple):
    """Whom a cell credits. It is a label if there is a painter and no `doubt`, which is as in `Record`."""

    painter: str | None = None
    qualifier: str | None = None
    doubt: str | None = None


def _name_key(name: str) -> str:
    return _SEPARATOR.sub(" ", label_key(name).replace("\u2019", "'")).strip()


def read_painters(cells: Sequence[str], unlabelled: Iterable[str], words: Words) -> dict[str, Credit]:
    """The credit for each distinct cell.

    A column that spells each painter one way keeps its spellings. One that mixes them gets plain names, forename first.
    """
    counts = Counter(cells)
    blank = set(map(label_key, unlabelled))
    # A word that the user's own list leaves out is a label again.
    literal = {*map(label_key, words["as_written"]), *(set(UNLABELLED) - blank)}
    blank |= set() if "*" in literal else set(map(label_key, words["empty"])) - literal
    credits: dict[str, Credit] = {}
    makers: dict[str, tuple[str, Attribution]] = {}
    for cell, _ in counts.most_common():
        if not (key := label_key(cell)) or key in blank:
            credits[cell] = Credit(doubt="anonymous" if key else None)
        elif "*" in literal or key in literal:
            makers[cell] = key, Attribution(tidy(cell))
        else:
            parsed = parse_attribution(cell, words)
            named = {_name_key(maker.name): maker for maker in parsed if maker.name}
            qualifier = " ".join(dict.fromkeys(maker.qualifier for maker in parsed if maker.qualifier))
            if len(named) == 1 and (qualifier or all(maker.name for maker in parsed)):
                key, maker = named.popitem()
                makers[cell] = key, maker._replace(qualifier=qualifier)
            else:
                credits[cell] = Credit(None, qualifier or None, "several painters" if named else "anonymous")
    known = {key for key, _ in makers.values()}
    for cell in [cell for cell in makers if "*" not in literal and label_key(cell) not in literal]:
        if _joins_known_names(makers[cell][1].name, known, words):
            credits[cell] = Credit(None, makers.pop(cell)[1].qualifier or None, "several painters")

    people = _people(makers)
    firm = [[cell for cell in cells if not makers[cell][1].qualifier] for cells in people.values()]
    is_mixed = any(len(set(map(label_key, cells))) > 1 for cells in firm)
    for ((_, born), spellings), sure in zip(people.items(), firm, strict=True):
        plain = [cell for cell in sure if tidy(cell) == makers[cell][1].name]
        name = makers[(plain or sure or spellings)[0]][1].name + (f" ({born})" if born else "")
        name = tidy(sure[0]) if sure and (born or not is_mixed) else name
        for cell in spellings:
            qualifier = makers[cell][1].qualifier
            credits[cell] = Credit(name, qualifier, "qualified") if qualifier else Credit(name)
    return credits


def _joins_known_names(name: str, known: set[str], words: Words) -> bool:
    """Whether a name is "A or B", or as "A and B" joins another name to that of a painter who is also listed alone."""
    if any((word,) in words.phrases("alternatives") for word in name.split()[1:-1]):
        return True
    joints = "|".join(map(re.escape, words["conjunctions"]))
    parts = re.split(rf" (?:{joints}|&|/) ", name)
    # One known surname is too little: it may be part of "Francisco Bayeu y Subias".
    found = [part for part in parts if _name_key(part) in known]
    return len(parts) > 1 and (len(found) > 1 or (bool(found) and all(" " in part for part in parts)))


def _people(makers: dict[str, tuple[str, Attribution]]) -> dict[tuple[str, int | None], list[str]]:
    """The cells of each person. A year of birth is part of the key only where it tells namesakes apart."""
    births = defaultdict(set)
    for key, maker in makers.values():
        if maker.born:
            births[key].add(maker.born)
    people = defaultdict(list)
    for cell, (key, maker) in makers.items():
        years, born = births.get(key), None
        if years and maker.born and max(years) - min(years) > ANOTHER_LIFE:
            born = min(year for year in years if abs(year - maker.born) <= ANOTHER_LIFE)
        people[key, born].append(cell)
    return people


def similar_names(names: Iterable[str], words: Words) -> list[tuple[str, str]]:
    """Pairs of names that may be one painter: one is short for the other, or they differ by an accent or a letter."""
    terms = {
        name: words_of(" ".join(maker.name for maker in parse_attribution(name, words)) or name)
        for name in sorted(set(names))
    }
    sharing, spelled = defaultdict(list), defaultdict(list)
    for name, own in terms.items():
        for term in set(own):
            if len(term) > 2 and not term.isdigit():
                sharing[term].append(name)
        # Two texts are a letter apart if dropping at most one letter from each makes them equal. Labels that end in
        # a numeral or an initial are told apart by just that.
        text = "".join(own)
        may_slip = 7 < len(text) < 60 and text.isalpha() and len(own[-1]) > 3
        dropped = (text[:i] + text[i + 1 :] for i in range(len(text) if may_slip else 0))
        for variant in {text, *dropped} - {""}:
            spelled[variant].append(name)
    pairs = {pair for group in spelled.values() if len(group) < _COMMON_WORD for pair in combinations(group, 2)}
    for group in sharing.values():
        for a, b in combinations(group if len(group) < _COMMON_WORD else (), 2):
            if _is_short_for(terms[a], terms[b]) or _is_short_for(terms[b], terms[a]):
                pairs.add((a, b))
    return sorted(pairs)


def _is_short_for(short: tuple[str, ...], full: tuple[str, ...]) -> bool:
    """Whether each word of one name is a word of the other, or its initial."""
    rest = [term for term in full if term not in short]
    return all(term in full or (len(term) == 1 and any(word[0] == term for word in rest)) for term in short)
