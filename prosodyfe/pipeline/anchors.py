"""Which of the words spotted in a window to believe, and what lies between them."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from prosodyfe.core.audio import Audio
from prosodyfe.core.segment import MARGIN_S
from prosodyfe.core.sentence import Word
from prosodyfe.core.timing import Timing

Indices = NDArray[np.intp]

# All chosen, and checked by benchmarks/unread_text.py.
NEAR = 350  # How many syllables ahead the reading is expected to go on.
UNSURE_S = 4.0  # What ends this near a window's end may go on in the next.
NEAR_PROOF, FAR_PROOF = 14, 40  # Syllables in a row that are no coincidence, near and far ahead.
PART_PROOF = 4  # Syllables that show a sentence to be read at all.
LINK_WORDS, LINK_S = 6, 4.0  # A row of words carries on over a gap of up to this much.
UNREAD_WORDS = 3  # A sentence is divided where this many of its words are missing,
ASIDE_S = 0.5  # or where this much other speech comes into it.
PHRASE_S = 1.0  # This much speech that matches nothing may be of text further on.
LEVEL_S = 0.01


class Match:
    """The words of a passage that a window says, given the proof needed of those far ahead.

    `edges` holds the first word of each sentence, and `passed` counts the words before the passage.
    Each of `spans` is a range of `heard` that makes one sentence, or one part of a divided one.
    """

    def __init__(
        self,
        window: Audio,
        words: Sequence[Word],
        timing: Timing,
        edges: Indices,
        passed: int,
        far_proof: int,
    ) -> None:
        self.words, self.timing, self.edges, self.passed = words, timing, edges, passed
        self.heard = heard = _trusted(words, timing, edges, passed, far_proof)
        self.heard_s = timing.words_s[heard]
        self.rows = _rows(heard, timing.words_s)
        self.gaps = Gaps(window, self.heard_s)
        self.owners = np.searchsorted(edges, heard, "right")
        breaks = (np.diff(self.owners) > 0) | (np.diff(heard) > UNREAD_WORDS) | self.gaps.asides()
        self.spans = list(pairwise([0, *(np.flatnonzero(breaks) + 1), len(heard)]))

    @cached_property
    def settled(self) -> int:
        """How many of the heard words no text further on could take the place of.

        Speech that is left over may say such text, and a few words beside it may be part of it.
        """
        syllables = np.array([len(self.words[index].syllables) for index in self.heard])
        sizes = [len(row) for row in self.rows]
        in_row = np.repeat(np.add.reduceat(syllables, np.cumsum([0, *sizes[:-1]])), sizes)
        proven = [
            high
            for low, high in self.spans
            if in_row[low] >= FAR_PROOF and syllables[low:high].sum() >= NEAR_PROOF
        ]
        count = max(proven, default=0)
        return count if self.gaps.other_speech(count) else len(self.heard)

    def displaces(self, nearer: "Match") -> bool:
        """One that only starts after the nearer match has ended is left to the next window."""
        rival = self.heard_s[0, 0] < nearer.heard_s[-1, 1]
        return bool(rival and np.diff(self.heard_s).sum() > np.diff(nearer.heard_s).sum())


def _rows(heard: Indices, words_s: NDArray[np.floating]) -> list[Indices]:
    """The heard words, divided where they are far apart in the text or in time."""
    gaps_s = words_s[heard[1:], 0] - words_s[heard[:-1], 1]
    return np.split(heard, np.flatnonzero((np.diff(heard) > LINK_WORDS) | (gaps_s > LINK_S)) + 1)


def _trusted(
    words: Sequence[Word], timing: Timing, edges: Indices, passed: int, far_proof: int
) -> Indices:
    """The words that were heard, less the chance matches: any speech shares phrases with a book."""
    words_s = timing.words_s
    heard = np.flatnonzero(words_s[:, 1] > words_s[:, 0])
    if not len(heard):
        return heard
    before = np.cumsum([0, *(len(word.syllables) for word in words)])
    kept: list[Indices] = []
    waiting: list[Indices] = []  # A short row, such as a heading, needs a proof to follow it.
    place = -passed  # How far the reading has come, in about syllables.
    for row in _rows(heard, words_s):
        syllables = (before[row + 1] - before[row]).sum()
        proof = NEAR_PROOF if before[row[0]] - place < NEAR else far_proof
        likely = syllables >= NEAR_PROOF / 2 or (row[0] in edges and row[-1] + 1 in edges)
        carries_on = passed + row[0] < LINK_WORDS and words_s[row[0], 0] < LINK_S
        if syllables >= min(proof, 0.7 * before[-1]) or (likely and carries_on):
            kept, waiting, place = [*kept, *waiting, row], [], before[row[-1]]
        elif likely:
            waiting.append(row)
    heard = np.concatenate([heard[:0], *kept])
    # A row may take in a word or two of the sentence beside it, from music or other speech.
    owners = np.searchsorted(edges, heard, "right") - 1
    found = np.bincount(owners, np.diff(before)[heard])[owners]
    needed = np.minimum(PART_PROOF, np.diff(before[edges])[owners] / 2)
    return heard[(found >= needed) | (np.bincount(owners)[owners] >= UNREAD_WORDS)]


class Gaps:
    """What lies around the heard words of a window. Gap `i` comes before word `i`."""

    def __init__(self, window: Audio, words_s: NDArray[np.floating]) -> None:
        samples, hop = window.mono(), round(LEVEL_S * window.rate_hz)
        power = samples[: len(samples) // hop * hop].reshape(-1, hop).var(axis=1)
        self._window, times_s = window, (np.arange(len(power)) + 0.5) * hop / window.rate_hz
        self._edges_s = np.concatenate([[0], words_s.ravel(), [window.duration_s]]).reshape(-1, 2)
        spoken = np.searchsorted(words_s.ravel(), times_s) % 2 == 1
        speech = np.quantile(power[spoken] if spoken.any() else power, 0.9)
        # Within 18 dB of the speech, which a breath seldom is, and clear of the room's noise.
        self._loud_s = times_s[power > max(speech / 60, 5 * np.quantile(power, 0.05))]

    def sound_s(self, start_s: float, end_s: float) -> NDArray[np.floating]:
        """The loud frames of a gap, if they are enough to be speech."""
        loud_s = self._loud_s[slice(*np.searchsorted(self._loud_s, [start_s + 0.05, end_s - 0.05]))]
        return loud_s if len(loud_s) * LEVEL_S >= 0.15 else loud_s[:0]

    def asides(self) -> NDArray[np.bool]:
        """For each gap between words, whether it is too much for a sentence to hold."""
        return np.array(
            [
                len(self.sound_s(start_s, end_s)) * LEVEL_S >= ASIDE_S or end_s - start_s > UNSURE_S
                for start_s, end_s in self._edges_s[1:-1]
            ],
            bool,
        )

    def other_speech(self, first: int = 0) -> bool:
        """Whether any gap from the `first` on holds enough speech to be a phrase of the text."""
        return any(
            len(self.sound_s(*gap_s)) * LEVEL_S >= PHRASE_S for gap_s in self._edges_s[first:]
        )

    def cuts_s(self, gap: int) -> tuple[float, float]:
        """Where the piece before a gap ends and the next starts. They take only its silence."""
        start_s, end_s = self._edges_s[gap]
        if len(loud_s := self.sound_s(start_s, end_s)):
            left_s, right_s = (start_s + loud_s[0]) / 2, (loud_s[-1] + end_s) / 2
        else:
            outer = {0: start_s, len(self._edges_s) - 1: end_s}
            left_s = right_s = outer.get(gap, (start_s + end_s) / 2)
        cuts_s = np.array([min(left_s, start_s + MARGIN_S), max(right_s, end_s - MARGIN_S)])
        left_s, right_s = np.round(cuts_s * self._window.rate_hz) / self._window.rate_hz
        return float(left_s), float(right_s)
