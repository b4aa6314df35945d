"""Audio, and its F0 and level tracks."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from prosodyfe.core.sentence import F0Stats
from prosodyfe.core.units import Floats, frame_times_s, hz_to_st


@dataclass(frozen=True, eq=False)
class Audio:
    """Finite float samples, full scale at 1, of shape (samples,) or (samples, channels).

    >>> audio = Audio(np.zeros((8000, 2)), 16000)
    >>> audio.duration_s, audio.channels, audio.mono(8000).shape
    (0.5, 2, (4000,))
    """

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
        """The part between two times in seconds, sharing these samples."""
        start, end = (max(0, round(time_s * self.rate_hz)) for time_s in (start_s, end_s))
        return Audio(self.samples[start:end], self.rate_hz)


@dataclass(frozen=True, eq=False)
class Track:
    """F0 and level on the frame grid of `prosodyfe.core.units`.

    Both arrays have shape (frames,), 5 ms apart.

    >>> Track(np.array([0.0, 128.0, 0.0]), np.zeros(3)).pitch_st().tolist()
    [84.0, 84.0, 84.0]
    """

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
