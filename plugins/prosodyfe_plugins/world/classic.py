"""WORLD's parametric synthesis (Morise et al. 2016): pulses and noise through an envelope."""

import numpy as np
import pyworld

from prosodyfe import FRAME_S, Audio, Floats
from prosodyfe_plugins.world.arrays import excerpt
from prosodyfe_plugins.world.pitch_marks import Span

MIN_RATE_HZ = 16000  # Below this D4C calls every frame noise.
F0_RANGE_HZ = (40.0, 2000.0)  # Outside it, WORLD may write beyond its buffers.
LEAD_S = 0.06  # Made and dropped at each end, where WORLD's pulses are incomplete.


def synthesise(samples: Floats, rate_hz: int, span: Span) -> Floats:
    """The sound of a span, of shape (channels, samples)."""
    start, stop, marks = span
    lead = round(LEAD_S * rate_hz)
    frames = np.arange(start - lead, stop + lead, FRAME_S * rate_hz)
    position = np.interp(frames, marks.output, marks.position)
    source_at = np.interp(position, np.arange(len(marks.source)), marks.source)
    f0_hz, new_f0_hz = (
        np.interp(frames, marks.output, rate_hz / period).clip(*F0_RANGE_HZ)
        for period in (marks.period, marks.new_period)
    )
    first = int(source_at[0]) - lead
    times_s = (source_at - first) / rate_hz
    work_hz = max(rate_hz, MIN_RATE_HZ)
    size = pyworld.get_cheaptrick_fft_size(work_hz, 0.9 * min(f0_hz.min(), new_f0_hz.min(), 80))

    def channel(source: Floats) -> Floats:
        peak = np.abs(source).max()
        if not peak:
            return np.zeros(stop - start)
        signal = Audio(source.astype(float) / peak, rate_hz).mono(work_hz)
        envelope = pyworld.cheaptrick(signal, f0_hz, times_s, work_hz, fft_size=size)
        # With no threshold, D4C does not overrule the tracker's voicing.
        noise = pyworld.d4c(signal, f0_hz, times_s, work_hz, threshold=0, fft_size=size)
        made = pyworld.synthesize(
            new_f0_hz, envelope, np.nan_to_num(noise, nan=1), work_hz, 1000 * FRAME_S
        )
        return Audio(made, work_hz).mono(rate_hz)[lead : lead + stop - start] * peak

    source_samples = excerpt(samples, first, int(source_at[-1]) + lead)
    return np.stack([channel(source) for source in source_samples])
