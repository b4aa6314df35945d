"""Audio, and the values that are measured on it or applied to it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from prosodyfe.plan import Plan
from prosodyfe.sentence import VOWELS, Context, F0Stats, Sentence, Word
from prosodyfe.units import FRAME_S, Floats, frame_times_s, hz_to_st


@dataclass(frozen=True, eq=False)
class Audio:
    """Finite float samples, full scale at 1, of shape (samples,) or (samples, channels)."""

    samples: Floats
    rate_hz: int

    @property
    def duration_s(self) -> float:
        return len(self.samples) / self.rate_hz

    @property
    def channels(self) -> int:
        return self.samples.shape[1] if self.samples.ndim == 2 else 1

    def mono(self, rate_hz: int | None = None) -> Floats:
        """One contiguous float64 channel for analysis, resampled if a rate is given."""
        samples = self.samples
        if samples.ndim == 2:
            # Channels in opposite phase would cancel, so each is turned to agree with the loudest.
            loudest = samples[:, np.argmax(np.einsum("ij,ij->j", samples, samples))]
            signs = np.where(np.einsum("i,ij->j", loudest, samples) < 0, -1.0, 1.0)
            samples = np.einsum("ij,j->i", samples, signs / len(signs))  # `@` wakes BLAS threads.
        if rate_hz not in (None, self.rate_hz):
            import soxr

            samples = soxr.resample(samples, self.rate_hz, rate_hz)
        return np.ascontiguousarray(samples, dtype=np.float64)

    def cut(self, start_s: float, end_s: float) -> Audio:
        start, end = (max(0, round(time_s * self.rate_hz)) for time_s in (start_s, end_s))
        return Audio(self.samples[start:end], self.rate_hz)


@dataclass(frozen=True, eq=False)
class Track:
    """F0 and level on the frame grid of `prosodyfe.units`."""

    f0_hz: Floats  # 0 where unvoiced.
    level_db: Floats  # RMS over about 25 ms, relative to full scale.

    @property
    def times_s(self) -> Floats:
        return frame_times_s(len(self.f0_hz))

    def pitch_st(self) -> Floats:
        """Semitones above 1 Hz, joined across unvoiced frames; all 0 if none is voiced."""
        voiced = np.flatnonzero(self.f0_hz)
        if not len(voiced):
            return np.zeros(len(self.f0_hz))
        return np.interp(np.arange(len(self.f0_hz)), voiced, hz_to_st(self.f0_hz[voiced]))

    def stats(self) -> F0Stats | None:
        """In semitones above 1 Hz; None with under 100 ms of voicing.

        Faint frames and those far from the median are creak or slips of the tracker, and are left
        out. The start and the end are medians over 200 ms; the maximum is the 97th percentile.
        """
        pitch_st = hz_to_st(
            self.f0_hz[(self.f0_hz > 0) & (self.level_db > self.level_db.max() - 35)]
        )
        if len(pitch_st):
            away_st = pitch_st - np.median(pitch_st)
            pitch_st = pitch_st[(away_st > -9) & (away_st < 13)]
        if len(pitch_st) < 20:
            return None
        low_st, middle_st, high_st = np.percentile(pitch_st, [3, 50, 97])
        pitch_st = np.clip(pitch_st, max(low_st, middle_st - 8), high_st)
        ends_st = np.median(pitch_st[:40]), np.median(pitch_st[-40:])
        return F0Stats(*map(float, (pitch_st.mean(), pitch_st.std(), high_st, *ends_st)))


@dataclass(frozen=True, eq=False)
class Timing:
    """Start and end times, each of shape (count, 2), in order and never overlapping.

    Syllables run through all the words. A word that was not spoken has no length.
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


@dataclass(frozen=True, eq=False)
class Edit:
    """What to change, one value for each frame of the source.

    Pitch is a shift and not a target, so that a tracker's error is not written into the speech,
    and it carries on through unvoiced frames. A frame at (0, 1, 0, 0) is left alone.
    """

    shift_st: Floats
    stretch: Floats  # Output time over source time, from this frame to the next.
    gain_db: Floats
    tilt_db: Floats  # Added above about 1 kHz, as vocal effort is.
    max_peak_rise_db: float = np.inf  # Over the source's peak; full scale is a limit too.

    @staticmethod
    def none(frames: int) -> Edit:
        return Edit(np.zeros(frames), np.ones(frames), np.zeros(frames), np.zeros(frames))

    def output_s(self, source_s: ArrayLike) -> Floats:
        """Where source times land in the edited audio."""
        added_s = np.concatenate([[0.0], np.cumsum(self.stretch - 1)]) * FRAME_S
        times_s = np.asarray(source_s, dtype=float)
        return times_s + np.interp(times_s, frame_times_s(len(added_s)), added_s)


@dataclass(frozen=True, eq=False)
class Utterance:
    """One sentence as it was spoken. Times count from the start of `audio`."""

    sentence: Sentence
    audio: Audio
    timing: Timing
    track: Track
    keep_ending: bool = False  # A question is to end as it was read, with or without a rise.


@dataclass(frozen=True, eq=False)
class Example:
    """One sentence of training data. Examples come in the order in which they were spoken."""

    sentence: Sentence
    context: Context = field(default_factory=Context)
    labels: tuple[float, ...] = ()  # For each word, 0 (plain) to 2 (the focus); NaN if unknown.
    utterance: Utterance | None = None
    speaker: str = ""


@dataclass(frozen=True)
class TimedWord:
    text: str
    start_s: float
    end_s: float


@dataclass(frozen=True, eq=False)
class Speech:
    """A result. Its times are true to `samples`; pass it as the next call's `context`."""

    samples: Floats
    rate_hz: int
    plan: Plan
    timing: Timing
    context: Context

    @property
    def audio(self) -> Audio:
        return Audio(self.samples, self.rate_hz)

    def resampled(self, rate_hz: int) -> Speech:
        """At another rate, in one channel; itself if it has that rate."""
        if rate_hz == self.rate_hz:
            return self
        samples = self.audio.mono(rate_hz).astype(self.samples.dtype)
        return replace(self, samples=samples, rate_hz=rate_hz)

    @cached_property
    def words(self) -> tuple[TimedWord, ...]:
        pairs = zip(self.plan.words, self.timing.words_s.tolist(), strict=True)
        return tuple(TimedWord(word.text, *times_s) for word, times_s in pairs)

    @property
    def bookmarks(self) -> tuple[tuple[str, float], ...]:
        """The name and time of each SSML mark."""
        return bookmark_times(self.plan, self.timing)


def bookmark_times(plan: Plan, timing: Timing) -> tuple[tuple[str, float], ...]:
    found, at = [], 0
    for sentence in plan.sentences:
        edges_s = timing.words_s[at : (at := at + len(sentence.words))].ravel()
        before_s = max(edges_s[0] - (sentence.pause_before_s or 0), 0)
        edges_s = np.r_[before_s, edges_s, edges_s[-1] + [0, sentence.words[-1].pause_s or 0]]
        places = np.arange(-1, len(edges_s) - 1) / 2
        found += [(name, float(np.interp(p, places, edges_s))) for name, p in sentence.bookmarks]
    return tuple(found)
