"""Finds a lexicon's entries in a text, in a time that does not depend on how many there are."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from prosodyfe.core.errors import ProsodyError
from prosodyfe.lexicon.pronunciation import (
    ForeignAlphabetError,
    Pronunciation,
    ReadAs,
    pronunciation,
)

MAX_ENTRY_CHARACTERS = 200

# Thai, Lao, Burmese, Khmer, kana and Han put no spaces between words.
UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u30ff\u3400-\u9fff\uf900-\ufaff"
    "\U00020000-\U000323af]"
)
_TOKEN = re.compile(rf"(?:(?!{UNSPACED.pattern})[^\W_])+|\S")
_VARIANTS = str.maketrans("’ʼ‐‑", "''--")


@dataclass(frozen=True)
class Entry:
    written: str
    value: str
    alphabet: str | None = None  # As for `pronunciation`.
    source: str = "the lexicon"  # For messages.
    lang: str = ""  # The BCP 47 tag of its file, if it has one.

    def pronunciation(self, read_as: ReadAs) -> Pronunciation:
        try:
            if not 0 < len(self.written) <= MAX_ENTRY_CHARACTERS:
                raise ValueError(f"it must have 1 to {MAX_ENTRY_CHARACTERS} characters")
            if len(self.value) > MAX_ENTRY_CHARACTERS:
                raise ValueError(f"its value is over {MAX_ENTRY_CHARACTERS} characters long")
            return pronunciation(self.written, self.value, self.alphabet, read_as)
        except ValueError as error:
            raise ProsodyError(f"{self.source}, entry {self.written!r:.60}: {error}") from error


@dataclass
class _Node:
    following: dict[str, "_Node"] = field(default_factory=dict)
    # By the text that each must match; "" is the entry with no capitals, which matches any.
    entries: dict[str, Entry] = field(default_factory=dict)


class Lexicon:
    """A trie of tokens. Of two entries for the same text, the first is used."""

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.entries = tuple(entries)
        self._root = _Node()
        for entry in self.entries:
            node, written = self._root, _plain(entry.written)
            for index, token in enumerate(_TOKEN.finditer(written)):
                node = node.following.setdefault(_key(token, first=not index), _Node())
            node.entries.setdefault("" if written == written.lower() else written, entry)

    def __add__(self, other: "Lexicon") -> "Lexicon":
        return Lexicon(self.entries + other.entries)

    def check(self, read_as: ReadAs) -> None:
        """Refuse an unusable entry now, unless it may be for another language in the same text."""
        for entry in self.entries:
            try:
                entry.pronunciation(read_as)
            except ProsodyError as error:
                if not (
                    isinstance(error.__cause__, ForeignAlphabetError)
                    and UNSPACED.search(entry.written)
                ):
                    raise

    def find(self, text: str) -> Iterator[tuple[int, int, Entry]]:
        """The start and end of the longest entry at each place, with no two overlapping."""
        tokens = list(_TOKEN.finditer(text)) if self.entries else []
        at = 0
        while at < len(tokens):
            if found := self._longest(text, tokens, at):
                yield tokens[at].start(), tokens[found[0]].end(), found[1]
                at = found[0]
            at += 1

    def _longest(
        self, text: str, tokens: Sequence[re.Match[str]], first: int
    ) -> tuple[int, Entry] | None:
        found, node = None, self._root
        for at in range(first, len(tokens)):
            if (key := _key(tokens[at], at == first)) not in node.following:
                break
            node = node.following[key]
            if node.entries:
                written = _plain(text[tokens[first].start() : tokens[at].end()])
                if entry := _for_case(node.entries, written):
                    found = at, entry
        return found


def _for_case(entries: dict[str, Entry], written: str) -> Entry | None:
    if entry := entries.get(written) or entries.get(""):
        return entry
    # A heading in capitals has lost the case that would tell.
    return next(iter(entries.values())) if written.isupper() else None


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).translate(_VARIANTS).split())


def _key(token: re.Match[str], first: bool) -> str:
    spaced = not first and token.string[token.start() - 1].isspace()
    return " " * spaced + _plain(token[0]).casefold()
