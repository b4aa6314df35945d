"""Anchor selection for long-form alignment: which of a window's spotted words to believe."""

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

# Tuned by hand on the audiobook chapters of `benchmarks.chapters`, and checked by
# `benchmarks.unread_text`.
NEAR_SYLLABLES = 350  # How far ahead the reading is expected to go on.
WINDOW_EDGE_S = 4.0  # What ends this near a window's end may go on in the next.
# An anchor is a run of spotted words that is too long to be chance, near or far ahead.
MIN_ANCHOR_SYLLABLES, MIN_FAR_ANCHOR_SYLLABLES = 14, 40
MIN_SENTENCE_SYLLABLES = 4  # To show that a sentence is read at all.
MAX_GAP_WORDS, MAX_GAP_S = 6, 4.0  # A run carries on over a gap of up to this much.
MIN_UNREAD_WORDS = 3  # A sentence is divided where this many of its words are missing,
MIN_INSERTION_S = 0.5  # or where this much other speech comes into it.
MIN_PHRASE_S = 1.0  # This much speech that matches nothing may be of text further on.
HOP_S = 0.01  # Of the power track.


class Match:
    """The words of a passage that a window of audio says.

    `edges` holds the first word of each sentence, and `passed` counts the words before the passage.
    An anchor far ahead needs `min_far_syllables`. Each of `spans` is a range of `heard` that makes
    one sentence, or one part of a divided one.
    """

    def __init__(
        self,
        window: Audio,
        words: Sequence[Word],
        timing: Timing,
        edges: Indices,
        passed: int,
        min_far_syllables: int,
    ) -> None:
        self.words, self.timing, self.edges, self.passed = words, timing, edges, passed
        self.heard = heard = _anchored_words(words, timing, edges, passed, min_far_syllables)
        self.heard_s = timing.words_s[heard]
        self.runs = _runs(heard, timing.words_s)
        self.gaps = Gaps(window, self.heard_s)
        self.sentence_ids = np.searchsorted(edges, heard, "right")
        breaks = (
            (np.diff(self.sentence_ids) > 0)
            | (np.diff(heard) > MIN_UNREAD_WORDS)
            | self.gaps.insertions()
        )
        self.spans = list(pairwise([0, *(np.flatnonzero(breaks) + 1), len(heard)]))

    @cached_property
    def confirmed(self) -> int:
        """How many of the heard words no text further on could take the place of.

        Speech that is left over may say such text, and a few words beside it may be part of it.
        """
        syllables = np.array([len(self.words[index].syllables) for index in self.heard])
        sizes = [len(run) for run in self.runs]
        in_run = np.repeat(np.add.reduceat(syllables, np.cumsum([0, *sizes[:-1]])), sizes)
        anchored = [
            high
            for low, high in self.spans
            if in_run[low] >= MIN_FAR_ANCHOR_SYLLABLES
            and syllables[low:high].sum() >= MIN_ANCHOR_SYLLABLES
        ]
        count = max(anchored, default=0)
        return count if self.gaps.other_speech(count) else len(self.heard)

    def displaces(self, nearer: "Match") -> bool:
        """One that only starts after the nearer match has ended is left to the next window."""
        rival = self.heard_s[0, 0] < nearer.heard_s[-1, 1]
        return bool(rival and np.diff(self.heard_s).sum() > np.diff(nearer.heard_s).sum())


def _runs(heard: Indices, words_s: NDArray[np.floating]) -> list[Indices]:
    """The heard words, divided where they are far apart in the text or in time."""
    gaps_s = words_s[heard[1:], 0] - words_s[heard[:-1], 1]
    apart = (np.diff(heard) > MAX_GAP_WORDS) | (gaps_s > MAX_GAP_S)
    return np.split(heard, np.flatnonzero(apart) + 1)


def _anchored_words(
    words: Sequence[Word], timing: Timing, edges: Indices, passed: int, min_far_syllables: int
) -> Indices:
    """The words that were heard, less the chance matches: any speech shares phrases with a book."""
    words_s = timing.words_s
    heard = np.flatnonzero(words_s[:, 1] > words_s[:, 0])
    if not len(heard):
        return heard
    before = np.cumsum([0, *(len(word.syllables) for word in words)])
    kept: list[Indices] = []
    waiting: list[Indices] = []  # A short run, such as a heading, needs an anchor after it.
    place = -passed  # How far the reading has come, in about syllables.
    for run in _runs(heard, words_s):
        syllables = (before[run + 1] - before[run]).sum()
        is_near = before[run[0]] - place < NEAR_SYLLABLES
        min_syllables = MIN_ANCHOR_SYLLABLES if is_near else min_far_syllables
        likely = syllables >= MIN_ANCHOR_SYLLABLES / 2 or (run[0] in edges and run[-1] + 1 in edges)
        carries_on = passed + run[0] < MAX_GAP_WORDS and words_s[run[0], 0] < MAX_GAP_S
        if syllables >= min(min_syllables, 0.7 * before[-1]) or (likely and carries_on):
            kept, waiting, place = [*kept, *waiting, run], [], before[run[-1]]
        elif likely:
            waiting.append(run)
    heard = np.concatenate([heard[:0], *kept])
    # A run may take in a word or two of the sentence beside it, from music or other speech.
    sentence_ids = np.searchsorted(edges, heard, "right") - 1
    found = np.bincount(sentence_ids, np.diff(before)[heard])[sentence_ids]
    needed = np.minimum(MIN_SENTENCE_SYLLABLES, np.diff(before[edges])[sentence_ids] / 2)
    return heard[(found >= needed) | (np.bincount(sentence_ids)[sentence_ids] >= MIN_UNREAD_WORDS)]


class Gaps:
    """What lies around the heard words of a window. Gap `i` comes before word `i`."""

    def __init__(self, window: Audio, words_s: NDArray[np.floating]) -> None:
        samples, hop = window.mono(), round(HOP_S * window.rate_hz)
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
        return loud_s if len(loud_s) * HOP_S >= 0.15 else loud_s[:0]

    def insertions(self) -> NDArray[np.bool]:
        """For each gap between words, whether it is too much for a sentence to hold."""
        return np.array(
            [
                len(self.sound_s(start_s, end_s)) * HOP_S >= MIN_INSERTION_S
                or end_s - start_s > WINDOW_EDGE_S
                for start_s, end_s in self._edges_s[1:-1]
            ],
            bool,
        )

    def other_speech(self, first: int = 0) -> bool:
        """Whether any gap from the `first` on holds enough speech to be a phrase of the text."""
        return any(
            len(self.sound_s(*gap_s)) * HOP_S >= MIN_PHRASE_S for gap_s in self._edges_s[first:]
        )

    def cuts_s(self, gap: int) -> tuple[float, float]:
        """Where the segment before a gap ends and the next starts. They take only its silence."""
        start_s, end_s = self._edges_s[gap]
        if len(loud_s := self.sound_s(start_s, end_s)):
            left_s, right_s = (start_s + loud_s[0]) / 2, (loud_s[-1] + end_s) / 2
        else:
            outer = {0: start_s, len(self._edges_s) - 1: end_s}
            left_s = right_s = outer.get(gap, (start_s + end_s) / 2)
        cuts_s = np.array([min(left_s, start_s + MARGIN_S), max(right_s, end_s - MARGIN_S)])
        left_s, right_s = np.round(cuts_s * self._window.rate_hz) / self._window.rate_hz
        return float(left_s), float(right_s)
