"""The word lists of `words.toml`, with a user's additions, and finding their phrases in a text."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from scmfa.dataset.text import loose
from scmfa.errors import UserError

WORD = re.compile(r"[^\W_]+")


def words_of(text: str) -> tuple[str, ...]:
    """The words and numbers of a text, without case or accents."""
    return tuple(WORD.findall(loose(text)))


@cache
def _shipped() -> dict[str, list[str]]:
    return tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))


class Words:
    """The lists by which a catalogue is read.

    Parameters
    ----------
    added : mapping of str to list of str, optional
        Words to put before those of the shipped list of the same name.
    """

    def __init__(self, added: Mapping[str, Sequence[str]] | None = None) -> None:
        self.added: dict[str, list[str]] = {}
        self._phrases: dict[str, frozenset[tuple[str, ...]]] = {}
        self._first_words: dict[str, set[str]] = {}
        for name, entries in (added or {}).items():
            if name not in _shipped():
                raise UserError(f"There is no list of words called {name!r}. The lists are: {', '.join(_shipped())}.")
            if not isinstance(entries, list | tuple) or not all(isinstance(entry, str) for entry in entries):
                raise UserError(f'The words for {name!r} must be a list of texts, such as ["one", "two"].')
            self.added[name] = list(entries)

    def __getitem__(self, name: str) -> list[str]:
        return [*self.added.get(name, ()), *_shipped()[name]]

    def phrases(self, name: str) -> frozenset[tuple[str, ...]]:
        """Each entry of a list as its words. Entries in brackets are left out."""
        if name not in self._phrases:
            phrases = frozenset(words_of(entry) for entry in self[name] if entry[:1] != "(") - {()}
            self._first_words[name], self._phrases[name] = {phrase[0] for phrase in phrases}, phrases
        return self._phrases[name]

    def length_at(self, name: str, words: tuple[str, ...], start: int = 0) -> int:
        """How many words from `start` on make the longest entry of a list, of up to six words, or 0."""
        phrases = self.phrases(name)
        if start >= len(words) or words[start] not in self._first_words[name]:
            return 0
        for length in range(min(6, len(words) - start), 0, -1):
            if words[start : start + length] in phrases:
                return length
        return 0

    def occurs(self, name: str, words: tuple[str, ...]) -> bool:
        """Whether an entry of a list is among the words."""
        return any(self.length_at(name, words, start) for start in range(len(words)))


DEFAULT_WORDS = Words()
