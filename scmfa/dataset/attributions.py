"""One painter's cell, taken apart into a name, a qualifier and the dates of a life."""

import re
from itertools import pairwise
from typing import NamedTuple

from scmfa.dataset.text import loose, tidy
from scmfa.dataset.words import WORD, Words, words_of

_LONGEST = 500
_BRACKETS = re.compile(r"\(((?:[^()]|\([^()]*\))*)\)|\[([^\[\]]*)\]")
_YEAR = re.compile(r"(?<![0-9])[0-9]{4}(?![0-9])")
_LIFESPAN = re.compile(r"\s(?:(?:ca?|b|d)\.\s?[0-9]{4}|\??[0-9]{4}(?:/[0-9]+)?\??\s?[-\u2013\u2014]).*")
_ABOUT = frozenset({"c", "ca", "circa", "about", "um", "vers"})
_ORDINAL = re.compile(r"[0-9]+[a-z]{0,3}|x[ivx]*(?:e|eme)?")


class Attribution(NamedTuple):
    """What a cell says of one maker. `name` is in natural order, and empty if the maker is anonymous."""

    name: str
    qualifier: str = ""
    born: int | None = None


def parse_attribution(cell: str, words: Words) -> list[Attribution]:
    """Each maker in a cell, such as "Rijn, Rembrandt van (Dutch, 1606-1669), workshop of"."""
    if len(cell) > _LONGEST:
        return [Attribution(tidy(cell))]
    text = tidy(re.sub(r"\s*[\r\n]+\s*", ", ", cell.strip()))
    text = _BRACKETS.sub(lambda match: re.sub("[;|]", ",", match[0]), text)
    makers = [(part, _one_maker(part.strip(), words)) for part in re.split(r"[;|]|\^\^", text) if part.strip()]
    # In "Claude Monet; French, 1840-1926" the second part is no maker.
    return [
        maker
        for i, (part, maker) in enumerate(makers)
        if not i or maker.name or maker.qualifier or not _YEAR.search(part)
    ]


def qualifier_in(cell: str, words: Words) -> bool:
    """Whether a cell from a column of roles or qualifiers casts doubt."""
    return cell.strip("() ") == "?" or any(maker.qualifier for maker in parse_attribution(cell, words))


def _one_maker(text: str, words: Words) -> Attribution:
    qualifiers: list[str] = []
    years: list[str] = []

    def bracket(match: re.Match[str]) -> str:
        inside = (match[1] or match[2] or "").strip()
        terms = words_of(inside)
        if inside == "?" or any(entry[:1] == "(" and words_of(entry) == terms for entry in words["qualifiers"]):
            qualifiers.append(inside)
            return ""
        pieces = [piece.strip() for piece in inside.split(",")]
        doubts = [piece for piece in pieces if not _is_note(piece, words) and _split_qualifier(piece, words)[0]]
        qualifiers.extend(doubts)
        years.extend(_YEAR.findall(inside))
        is_whole = match[0] == text
        if doubts or _YEAR.search(inside) or (not is_whole and all(_is_note(piece, words) for piece in pieces)):
            return ""
        return match[0]

    rest = _BRACKETS.sub(bracket, text)
    role, colon, after = rest.partition(":")
    if colon and after.strip() and words_of(role) in words.phrases("trades"):
        rest = after
    pieces: list[str] = []
    for piece in filter(None, map(str.strip, rest.split(","))):
        # In "Opalka, Roman" the second piece is a forename.
        is_forename = len(pieces) == 1 and " " not in pieces[0] and _place_length(words_of(piece), 0, words)
        if pieces and _is_note(piece, words) and not (is_forename and len(words_of(piece)) == 1):
            years += _YEAR.findall(piece)
            continue
        piece, life = _split_life(piece, words)
        years += _YEAR.findall(life)
        if not _is_no_painter(words_of(piece), words) or not _is_note(piece, words):
            qualifier, piece = _split_qualifier(piece, words)
            qualifiers += [qualifier] if qualifier else []
        if piece.startswith("?") or piece.endswith("?"):
            piece = piece.strip("? ")
            qualifiers.append("?")
        pieces += [piece] if piece else []
    named = [piece for piece in pieces if not _is_no_painter(words_of(piece), words)]
    if words.occurs("anonymous", words_of(" ".join(pieces))) and not words.length_at("notnames", words_of(rest)):
        pieces = named if qualifiers else []  # "Anonymous, after Rembrandt" still names a painter
    elif not named:
        pieces = []
    qualifier = " ".join(dict.fromkeys(qualifiers))
    is_lifespan = len(years) > 1 and not qualifier and not words.occurs("life_words", words_of(text))
    return Attribution(_natural_order(pieces, words), qualifier, int(years[0]) if is_lifespan else None)


def _split_life(piece: str, words: Words) -> tuple[str, str]:
    """The name, and the dates that follow it with no comma or bracket."""
    matches = list(WORD.finditer(piece))
    ends = [life.start()] if (life := _LIFESPAN.search(piece)) else []
    for match, following in pairwise(matches[1:]):
        if (loose(match[0]),) in words.phrases("life_words") and re.search("[0-9]", piece[following.start() :]):
            ends.append(match.start())
    end = min(ends, default=len(piece))
    return piece[:end].strip(), piece[end:]


def _split_qualifier(piece: str, words: Words) -> tuple[str, str]:
    """The qualifier as written, and the name after it or else before it."""
    matches = list(WORD.finditer(piece))
    terms = tuple(loose(match[0]) for match in matches)
    is_notname = words.length_at("notnames", terms)
    for start in range(len(terms)):
        end = start + words.length_at("qualifiers", terms, start)
        following = terms[end] if end < len(terms) else ""
        # "After 1650" is a date, and "Master of the Copy Book" a painter.
        if end == start or following.isdigit() or following in _ABOUT or (is_notname and following):
            continue
        while start and terms[start - 1 : start] in words.phrases("qualifier_leads"):
            start -= 1
        while end < len(terms):  # "attributed to the workshop of"
            link = end + words.length_at("qualifier_links", terms, end)
            lead = link + words.length_at("qualifier_leads", terms, link)
            if not (more := words.length_at("qualifiers", terms, lead)):
                end = link
                break
            end = lead + more
        first, last = matches[start].start(), matches[end - 1].end()
        edges = " -_.:'\u2019&/"
        name = piece[last:].lstrip(edges) if end < len(terms) else piece[:first].rstrip(edges.replace(".", ""))
        return piece[first:last], name
    return "", piece


def _place_length(terms: tuple[str, ...], start: int, words: Words) -> int:
    if start >= len(terms):
        return 0
    stems = ((terms[start].removesuffix(ending),) for ending in ("e", "er", "es", "s"))
    return words.length_at("places", terms, start) or int(any(stem in words.phrases("places") for stem in stems))


def _is_generic(terms: tuple[str, ...], words: Words) -> bool:
    """Whether the words give a place or a century, and nothing that could be a name: "British School 18th century"."""
    fillers = ("trades", "qualifier_leads", "qualifier_links", "early", "middle", "late", "halves", "first", "second")
    position, telling = 0, False
    while position < len(terms):
        step = _place_length(terms, position, words) or words.length_at("centuries", terms, position)
        telling |= bool(step)
        step = step or max(words.length_at(name, terms, position) for name in (*fillers, "schools"))
        if not step and not (terms[position] in _ABOUT or _ORDINAL.fullmatch(terms[position])):
            return False
        position += step or 1
    return telling


def _is_no_painter(terms: tuple[str, ...], words: Words) -> bool:
    if words.length_at("notnames", terms):
        return False
    is_listed = terms in words.phrases("no_painter") or terms in words.phrases("trades")
    has_century = words.occurs("centuries", terms) and any(map(_ORDINAL.fullmatch, terms))
    return is_listed or has_century or words.occurs("anonymous", terms) or _is_generic(terms, words)


def _is_note(piece: str, words: Words) -> bool:
    """Whether a piece after a name gives only a nationality, a trade or dates."""
    terms = words_of(piece)
    is_particle = terms in words.phrases("qualifier_links")  # as in "Kooning, Willem, de"
    if terms in words.phrases("trades") or (terms in words.phrases("certain") and not is_particle):
        return True
    if words.length_at("life_words", terms) and len(terms) > 1:
        return True
    return _is_generic(terms, words) or (bool(_YEAR.search(piece)) and not _split_qualifier(piece, words)[0])


def _natural_order(pieces: list[str], words: Words) -> str:
    """From "Bruegel, Pieter, the Elder" or "Bruegel the Elder, Pieter" to "Pieter Bruegel the Elder"."""
    generations = words.phrases("generations")
    is_initials = len(pieces) == 2 and " " not in pieces[0] and pieces[1].isupper() and pieces[1].endswith(".")
    last = [piece for piece in pieces[1:] if words_of(piece) in generations and not is_initials]
    names = [piece for piece in pieces if piece not in last]
    if len(names) == 2 and not words.length_at("notnames", words_of(names[0])):
        forenames = names[1].split()
        for count in (2, 1):
            end = " ".join(forenames[-count:])
            if len(forenames) > count and words_of(end) in generations and not (end.isupper() and end.endswith(".")):
                forenames, last = forenames[:-count], [*forenames[-count:], *last]
                break
        given = " ".join(forenames)
        names = [given + ("" if given.endswith((" d'", " d\u2019")) else " ") + names[0]]
    return " ".join([", ".join(names), *last]).strip()
