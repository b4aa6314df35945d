"""WordNet (Miller 1995) lemmas, synsets, hypernyms and antonyms, from the bundled table."""

from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from prosodyfe import Model

BUNDLED = Path(__file__).with_name("wordnet.npz")

# Published: the numbers of WordNet's lexicographer files, or supersenses.
ANIMAL, ARTIFACT, GROUP, LOCATION, OBJECT, PERSON, QUANTITY, TIME = 5, 6, 14, 15, 17, 18, 23, 28
CONCRETE = (ANIMAL, ARTIFACT, LOCATION, OBJECT, PERSON, 13, 20, 27)  # And food, plant, substance.
_SUPERSENSES = {"adj": (0, 1, 44), "adv": (2,), "noun": range(3, 29), "verb": range(29, 44)}

_COMMON_SENSES = 2  # Set by hand: with no word sense disambiguation, only these are trusted.
_MAX_HYPERNYM_DEPTH = 7  # Set by hand: the steps from "poodle" to "animal", and no further.
_ENDINGS = {
    "noun": (("s", ""), ("es", ""), ("ies", "y"), ("men", "man")),
    "verb": (
        *(("s", ""), ("es", ""), ("ies", "y")),
        *(("ed", "e"), ("ed", ""), ("ing", "e"), ("ing", "")),
    ),
    "adj": (("er", "e"), ("er", ""), ("est", "e"), ("est", "")),
}


@dataclass(frozen=True)
class Entry:
    """A word as one part of speech. The sets of numbers are synsets."""

    stems: frozenset[str]  # Itself and its base forms as any part of speech, as taggers err.
    count: int  # In WordNet's sense-tagged corpus.
    supersense: int  # Of its commonest sense; -1 if it is unknown.
    senses: frozenset[int]
    common: frozenset[int]
    hypernyms: frozenset[int]  # Hypernyms; for an adjective, the head of its cluster.
    near_hypernyms: frozenset[int]  # Hypernyms up to two steps away.
    ancestors: frozenset[int]
    antonyms: frozenset[int]


@cache
def _table() -> dict[str, Any]:
    table = dict(Model.load(BUNDLED).data)
    table["ends"] = np.cumsum(table["sense_counts"], dtype=np.int32)
    return table


def _row(word: str) -> int:
    words, key = _table()["words"], word.encode(errors="replace")
    row = int(words.searchsorted(key[: words.itemsize]))
    return row if row < len(words) and words[row] == key else -1


def _senses(row: int, pos: str) -> list[int]:
    table = _table()
    end = int(table["ends"][row])
    senses = table["senses"][end - int(table["sense_counts"][row]) : end].tolist()
    return [s for s in senses if int(table["supersenses"][s]) in _SUPERSENSES.get(pos, ())]


def _follow(column: str, synsets: frozenset[int]) -> frozenset[int]:
    return frozenset(int(_table()[column][s]) for s in synsets) - {-1}


@lru_cache(maxsize=8192)
def look_up(word: str, pos: str) -> Entry:
    """Find a lower-case word, inflected or not, as a "noun", "verb", "adj" or "adv"."""
    table, own = _table(), _row(word)
    rows = [int(table["bases"][own])] if own >= 0 else []
    for part, endings in _ENDINGS.items():
        if part == "adj" != pos:  # A "corner" is not more "corn".
            continue
        stems = (word[: -len(end)] + add for end, add in endings if word.endswith(end))
        found = (_row(stem) for stem in stems if len(stem) > 2 or stem == "go")
        rows += [row for row in found if row >= 0 and _senses(row, part)][:1]
    rows = sorted({own, *rows} - {-1}, key=lambda row: (-int(table["counts"][row]), row))
    senses = next(filter(None, (_senses(row, pos) for row in rows)), [])
    common = frozenset(senses[:_COMMON_SENSES])
    hypernyms, ancestors = _follow("parents", common), frozenset[int]()
    level = common
    for _ in range(_MAX_HYPERNYM_DEPTH if pos == "noun" else 0):
        level = _follow("parents", level) | _follow("other_parents", level)
        ancestors |= level
    return Entry(
        stems=frozenset({word, *(table["words"][row].decode() for row in rows)}),
        count=int(table["counts"][rows[0]]) if rows else 0,
        supersense=int(table["supersenses"][senses[0]]) if senses else -1,
        senses=frozenset(senses),
        common=common,
        hypernyms=hypernyms,
        near_hypernyms=hypernyms | _follow("parents", hypernyms),
        ancestors=ancestors,
        antonyms=_follow("antonyms", frozenset(senses) | hypernyms if pos == "adj" else common),
    )
