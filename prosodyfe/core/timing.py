"""When the words, syllables and vowels of a recording are spoken."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from prosodyfe.core.plan import Plan
from prosodyfe.core.sentence import VOWELS, Word
from prosodyfe.core.units import Floats


@dataclass(frozen=True, eq=False)
class Timing:
    """Start and end times, each of shape (count, 2), in order and never overlapping.

    Syllables run through all the words. A word that was not spoken has no length.

    Times are in seconds from the start of the audio.

    >>> timing = Timing.from_words(testing.sentence("We agree.").words, [(0.1, 0.3), (0.3, 0.8)])
    >>> timing.words_s.shape, timing.syllables_s.shape
    ((2, 2), (3, 2))
    """

    words_s: Floats
    syllables_s: Floats
    vowels_s: Floats  # One row a syllable: its nucleus.

    @staticmethod
    def from_phones(words: Sequence[Word], phones_s: ArrayLike) -> Timing:
        """From one (start, end) row for each phone of each syllable of each word."""
        times_s = np.asarray(phones_s, dtype=float).reshape(-1, 2)
        word_rows, syllable_rows, vowel_rows, at = [], [], [], 0
        for word in words:
            start = at
            for syllable in word.syllables:
                first, last = syllable.nucleus
                vowel_rows.append((at + first, at + last))
                syllable_rows.append((at, at + len(syllable.phones) - 1))
                at += len(syllable.phones)
            word_rows.append((start, at - 1))
        return Timing(*(times_s[rows, [0, 1]] for rows in (word_rows, syllable_rows, vowel_rows)))

    @staticmethod
    def from_words(words: Sequence[Word], words_s: ArrayLike) -> Timing:
        """From word times alone: phones share each word, vowels and stress taking more."""
        phones_s = []
        for word, (start_s, end_s) in zip(words, np.asarray(words_s, dtype=float), strict=True):
            shares = [
                (1.8 if syllable.stress == 1 else 1.2) if phone in VOWELS else 1.0
                for syllable in word.syllables
                for phone in syllable.phones
            ]
            edges_s = np.interp(np.cumsum([0, *shares]), [0, sum(shares)], [start_s, end_s])
            phones_s.append(np.column_stack([edges_s[:-1], edges_s[1:]]))
        return Timing.from_phones(words, np.concatenate(phones_s))

    def mapped(self, function: Callable[[Floats], Floats]) -> Timing:
        return Timing(function(self.words_s), function(self.syllables_s), function(self.vowels_s))

    def shifted(self, by_s: float, limit_s: float = np.inf) -> Timing:
        return self.mapped(lambda times_s: np.clip(times_s + by_s, 0, limit_s))

    def part(self, words: Sequence[Word], first: int, stop: int) -> Timing:
        """The timing of `words[first:stop]`, where `words` are all that this one times."""
        start = sum(len(word.syllables) for word in words[:first])
        rows = slice(start, start + sum(len(word.syllables) for word in words[first:stop]))
        return Timing(self.words_s[first:stop], self.syllables_s[rows], self.vowels_s[rows])


@dataclass(frozen=True)
class TimedWord:
    text: str
    start_s: float
    end_s: float


def bookmark_times(plan: Plan, timing: Timing) -> tuple[tuple[str, float], ...]:
    found, at = [], 0
    for sentence in plan.sentences:
        edges_s = timing.words_s[at : (at := at + len(sentence.words))].ravel()
        before_s = max(edges_s[0] - (sentence.pause_before_s or 0), 0)
        edges_s = np.r_[before_s, edges_s, edges_s[-1] + [0, sentence.words[-1].pause_s or 0]]
        places = np.arange(-1, len(edges_s) - 1) / 2
        found += [(name, float(np.interp(p, places, edges_s))) for name, p in sentence.bookmarks]
    return tuple(found)
