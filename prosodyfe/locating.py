"""Follows a text through a long recording, a window at a time, though either may stray."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from prosodyfe.errors import MismatchError
from prosodyfe.parts import part
from prosodyfe.pieces import MARGIN_S, Piece
from prosodyfe.plan import Plan
from prosodyfe.sentence import Sentence, Word
from prosodyfe.sentence_checks import need_within
from prosodyfe.sound import Audio, Timing
from prosodyfe.stageset import Stages

Indices = NDArray[np.intp]

NOT_READ, NO_TEXT, PAUSE = "not read", "no text for this audio", "a pause"

# All chosen.
WINDOW_S = 45.0
UNSURE_S = 4.0  # What ends this near a window's end may go on in the next.
OVERLAP_S = 15.0  # Between windows in which nothing was found.
NEAR, FAR = 350, 10_000  # How many syllables ahead to look, before skimming all the rest.
NEAR_PROOF, FAR_PROOF = 14, 40  # Syllables in a row that are no coincidence, near and far ahead.
PART_PROOF = 4  # Syllables that show a sentence to be read at all.
LINK_WORDS, LINK_S = 6, 4.0  # A row of words carries on over a gap of up to this much.
UNREAD_WORDS = 3  # A sentence is divided where this many of its words are missing,
ASIDE_S = 0.5  # or where this much other speech comes into it.
LEAST_SHARE = 0.05  # With less of both the text and the audio matched, they are not a pair.
LEVEL_S = 0.01


def locate(stages: Stages, audio: Audio, sentences: Iterable[Sentence]) -> Iterator[Piece]:
    """Cut a recording into the sentences that it says and what lies between them.

    The audio is only sliced, from the start onwards. Every word of the text is in one piece.
    """
    text, rate_hz, total, at = _Text(iter(sentences)), audio.rate_hz, len(audio.samples), 0
    found, sounded = 0, False
    while at < total:
        window = Audio(audio.samples[at : at + round(WINDOW_S * rate_hz)], rate_hz)
        sounded = sounded or bool(window.samples.any())
        for piece in _next_pieces(stages, window, text, at + len(window.samples) == total):
            at += len(piece.audio.samples)
            found += len(piece.sentence.syllables) if piece.sentence and piece.timing else 0
            yield piece
    if not sounded:
        raise MismatchError("the audio is silent")
    possible = min(text.syllables, 4 * audio.duration_s)  # At four syllables a second.
    if found < max(LEAST_SHARE * possible, min(NEAR_PROOF, 0.7 * possible)):
        raise MismatchError("the audio does not say the text: next to none of it was found")
    for sentence in text.rest():
        yield Piece(Audio(audio.samples[total:], rate_hz), sentence, reason=NOT_READ)


class _Text:
    """The words that are still to come. Sentences are drawn only when they are needed."""

    def __init__(self, source: Iterator[Sentence]) -> None:
        self._source = source
        self._drawn: list[Sentence] = []
        self._phones: list[list[str]] = []  # Of the last sentences, once all have been drawn.
        self.syllables = 0  # In all that was ever drawn.

    def ahead(self, syllables: float, first: int = 0) -> list[Sentence]:
        count = first
        while syllables > 0:
            if count == len(self._drawn):
                if (sentence := next(self._source, None)) is None:
                    break
                self._drawn.append(sentence)
                self.syllables += len(sentence.syllables)
            syllables -= len(self._drawn[count].syllables)
            count += 1
        return self._drawn[first:count]

    def passages(self, stages: Stages, window: Audio) -> Iterator[tuple[int, list[Sentence]]]:
        """Where to look, in turn: how many words to pass over, and the sentences after them."""
        if near := self.ahead(NEAR):
            yield 0, near
        if len(far := self.ahead(FAR)) > len(near):
            yield 0, far
        if not self.ahead(1, len(far)):
            return
        if not hasattr(stages.get("aligner"), "skim"):
            yield 0, self.ahead(np.inf)
            return
        self._phones = self._phones or [
            [phone for syllable in sentence.syllables for phone in syllable.phones]
            for sentence in self.ahead(np.inf)
        ]
        with stages.using("aligner") as aligner:
            first, before = aligner.skim(window, self._phones[-len(self._drawn) :]), 0
            need_within("the sentence that skim found", first, 0, len(self._drawn) - 1)
        while first and before < 2 * NEAR:
            first -= 1
            before += len(self._drawn[first].syllables)
        passed = sum(len(sentence.words) for sentence in self._drawn[:first])
        yield passed, self.ahead(before + 2 * NEAR, first)

    def take(self, words: int) -> Iterator[Sentence]:
        while words:
            sentence = self._drawn.pop(0)
            count = len(sentence.words)
            if words < count:
                self._drawn.insert(0, part(sentence, words, count))
            yield part(sentence, 0, min(words, count))
            words -= min(words, count)

    def rest(self) -> Iterator[Sentence]:
        yield from self._drawn
        yield from self._source


def _next_pieces(stages: Stages, window: Audio, text: _Text, last: bool) -> Iterator[Piece]:
    """Pieces for the start of the window, as far as it is certain; for all of the `last` one."""
    for passed, sentences in text.passages(stages, window):
        words = Plan(tuple(sentences)).words
        edges = np.cumsum([0, *(len(sentence.words) for sentence in sentences)])
        timing = stages.spot(window, words)
        if len(heard := _trusted(words, timing, edges, passed)):
            break
    else:
        end_s = window.duration_s - (0 if last else OVERLAP_S)
        yield Piece(window.cut(0, end_s), reason=NO_TEXT)
        return
    words_s, sure_s = timing.words_s, np.inf if last else window.duration_s - UNSURE_S
    gaps = _Gaps(window, words_s[heard])
    owners = np.searchsorted(edges, heard, "right")
    breaks = (np.diff(owners) > 0) | (np.diff(heard) > UNREAD_WORDS) | gaps.asides()
    spans = list(pairwise([0, *(np.flatnonzero(breaks) + 1), len(heard)]))
    sure = np.count_nonzero(words_s[heard, 1] <= sure_s)
    if spans[0][1] > sure > 0 and words_s[heard[0], 0] < UNSURE_S:  # Longer than a window.
        spans = [(0, sure)]
    at_s, taken = 0.0, -passed
    for low, high in spans:
        start_s = max(at_s, gaps.cuts_s(low)[1])
        if high > sure:
            if not at_s:  # Start the next window where this sentence does.
                yield gaps.piece(0, max(start_s, 1.0))
            return
        first, stop, end_s = heard[low], heard[high - 1] + 1, gaps.cuts_s(high)[0]
        # A word or two that went unheard at either end stay with their sentence.
        opening, closing = edges[owners[low] - 1], edges[owners[low]]
        if first - opening < UNREAD_WORDS and opening >= taken:
            first = opening
        if closing - stop < UNREAD_WORDS and (high == len(heard) or heard[high] >= closing):
            stop = closing
        if start_s > at_s:
            yield gaps.piece(at_s, start_s)
        for sentence in text.take(first - taken):
            yield Piece(window.cut(0, 0), sentence, reason=NOT_READ)
        (sentence,), audio = text.take(stop - first), window.cut(start_s, end_s)
        own = timing.part(words, first, stop).shifted(-start_s, audio.duration_s)
        yield Piece(audio, sentence, own)
        at_s, taken = end_s, stop
    if last and at_s < window.duration_s:
        yield gaps.piece(at_s, window.duration_s)


def _trusted(words: Sequence[Word], timing: Timing, edges: Indices, passed: int) -> Indices:
    """The words that were heard, less the chance matches: any speech shares phrases with a book."""
    words_s = timing.words_s
    heard = np.flatnonzero(words_s[:, 1] > words_s[:, 0])
    if not len(heard):
        return heard
    before = np.cumsum([0, *(len(word.syllables) for word in words)])
    apart = (np.diff(heard) > LINK_WORDS) | (
        words_s[heard[1:], 0] - words_s[heard[:-1], 1] > LINK_S
    )
    kept: list[Indices] = []
    waiting: list[Indices] = []  # A short row, such as a heading, needs a proof to follow it.
    place = -passed  # How far the reading has come, in about syllables.
    for row in np.split(heard, np.flatnonzero(apart) + 1):
        syllables = (before[row + 1] - before[row]).sum()
        proof = NEAR_PROOF if before[row[0]] - place < NEAR else FAR_PROOF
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


class _Gaps:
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

    def _sound_s(self, start_s: float, end_s: float) -> NDArray[np.floating]:
        """The loud frames of a gap, if they are enough to be speech."""
        loud_s = self._loud_s[slice(*np.searchsorted(self._loud_s, [start_s + 0.05, end_s - 0.05]))]
        return loud_s if len(loud_s) * LEVEL_S >= 0.15 else loud_s[:0]

    def asides(self) -> NDArray[np.bool]:
        """For each gap between words, whether it is too much for a sentence to hold."""
        return np.array(
            [
                len(self._sound_s(start_s, end_s)) * LEVEL_S >= ASIDE_S
                or end_s - start_s > UNSURE_S
                for start_s, end_s in self._edges_s[1:-1]
            ],
            bool,
        )

    def cuts_s(self, gap: int) -> tuple[float, float]:
        """Where the piece before a gap ends and the next starts. They take only its silence."""
        start_s, end_s = self._edges_s[gap]
        if len(loud_s := self._sound_s(start_s, end_s)):
            left_s, right_s = (start_s + loud_s[0]) / 2, (loud_s[-1] + end_s) / 2
        else:
            outer = {0: start_s, len(self._edges_s) - 1: end_s}
            left_s = right_s = outer.get(gap, (start_s + end_s) / 2)
        cuts_s = np.array([min(left_s, start_s + MARGIN_S), max(right_s, end_s - MARGIN_S)])
        left_s, right_s = np.round(cuts_s * self._window.rate_hz) / self._window.rate_hz
        return float(left_s), float(right_s)

    def piece(self, start_s: float, end_s: float) -> Piece:
        reason = NO_TEXT if len(self._sound_s(start_s, end_s)) else PAUSE
        return Piece(self._window.cut(start_s, end_s), reason=reason)
