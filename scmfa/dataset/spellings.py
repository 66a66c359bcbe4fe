"""Finding a painter in another list of names, however either list spells them."""

from collections import defaultdict
from collections.abc import Iterable
from difflib import get_close_matches

from scmfa.dataset.attributions import parse_attribution
from scmfa.dataset.painters import similar_names
from scmfa.dataset.text import label_key, listed
from scmfa.dataset.words import Words, words_of
from scmfa.errors import UserError

# Letters that Unicode does not take apart into a plain one and an accent.
_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "æ": "ae", "œ": "oe", "\u0131": "i"})
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})


def same_names(names: Iterable[str], others: Iterable[str], words: Words) -> dict[str, list[str]]:
    """For each name, the others that differ only in case, accents, punctuation, word order or notes in brackets."""
    index = defaultdict(list)
    for other in others:
        for key in _keys(other, words):
            index[key].append(other)
    found = {name: [other for key in _keys(name, words) for other in index.get(key, ())] for name in names}
    return {name: list(dict.fromkeys(same)) for name, same in found.items()}


def near_names(names: Iterable[str], others: Iterable[str], words: Words) -> dict[str, list[str]]:
    """For each name, the others that are a shorter or longer form of it, or a letter apart."""
    found: dict[str, list[str]] = {name: [] for name in names}
    wanted, offered = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    for index, side in (wanted, found), (offered, others if found else ()):
        for name in side:
            if person := _person(name, words):
                index[person.translate(_PLAIN)].append(name)
    for pair in similar_names([*wanted, *offered], words):
        for own, other in pair, pair[::-1]:
            for name in wanted.get(own, ()):
                found[name] += offered.get(other, [])
    return found


def find_name(typed: str, names: list[str], words: Words) -> str:
    """The one of `names` that a user means. The error for none or several lists what they may have meant."""
    found = (
        [name for name in names if label_key(name) == label_key(typed)]
        or same_names([typed], names, words)[typed]
        or near_names([typed], names, words)[typed]
    )
    if len(found) == 1:
        return found[0]
    if found:
        raise UserError(f"{typed!r} could be {listed(found, 10)}. Give the whole name.")
    parts = {part: name for name in names for part in (*words_of(name), " ".join(words_of(name)))}
    close = dict.fromkeys(parts[part] for part in get_close_matches(" ".join(words_of(typed)), parts, cutoff=0.75))
    hint = f"Did you mean {' or '.join(close)}?" if close else f"It has {listed(names, 10)}."
    raise UserError(f"The collection has no {typed!r}. {hint}")


def _person(cell: str, words: Words) -> str | None:
    """The name alone, in lower case. "Circle of Titian", or two painters in one cell, are no one person."""
    makers = parse_attribution(cell, words)
    return label_key(makers[0].name) if len(makers) == 1 and not makers[0].qualifier else None


def _keys(name: str, words: Words) -> list[str]:
    """Two spellings of one name share a key."""
    text = _person(name, words) or label_key(name)
    spellings = [words_of(text.translate(letters)) for letters in (_PLAIN, _PLAIN | _UMLAUTS)]
    return list(dict.fromkeys("".join(order(terms)) or text for terms in spellings for order in (list, sorted)))
