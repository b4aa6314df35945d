"""Where the glottal cycles of a voiced run lie, in the source and in the edited sound."""

from dataclasses import dataclass

import numpy as np

from prosodyfe import Floats
from .arrays import Ints, widen

SPARE = 5  # Cycles marked beyond each end of a run, for the windows that reach there.


@dataclass(frozen=True, eq=False)
class Cycles:
    """Marks, in samples, one cycle apart. They need not be at the glottal closures."""

    source: Floats
    output: Floats
    place: Floats  # For each output mark, the same moment as a fractional index into `source`.

    def covering(self, start: int, stop: int) -> "Cycles":
        """The marks that are needed to make a range of the output."""
        first, last = np.searchsorted(self.output, (start, stop)).tolist()
        kept = slice(first - 2, last + 2)
        place = self.place[kept]
        low = int(place[0]) - 2
        return Cycles(self.source[low : int(place[-1]) + 4], self.output[kept], place - low)


def mark_cycles(
    source_at: Ints,
    output_at: Ints,
    frequency: Floats,
    ratio: Floats,
    level_db: Floats,
    tied: tuple[bool, bool],
    margin: int,
) -> Cycles:
    """Integrate F0 (in cycles a sample), and F0 times `ratio`, over the frames of one run.

    An end that is `tied` meets unedited voice, so the two phases must agree there.
    """
    target = frequency * ratio
    before, after = (margin + SPARE / min(frequency[end], target[end]) for end in (0, -1))

    def integral(at: Ints, rate: Floats) -> tuple[Floats, Floats]:
        turns = np.cumsum((rate[1:] + rate[:-1]) * (at[1:] - at[:-1])) / 2
        return (
            np.concatenate([[at[0] - before], at, [at[-1] + after]]),
            np.concatenate([[-before * rate[0], 0], turns, [turns[-1] + after * rate[-1]]]),
        )

    source_time, source_phase = integral(source_at, frequency)
    output_time, output_phase = integral(output_at, target)
    if tied[1]:
        gap = source_phase[-2] - output_phase[-2]
        gap -= round(gap)
        if not tied[0]:
            output_phase += gap
        elif output_phase[-2] > -2 * gap:
            share = np.cumsum(_leeway(ratio, level_db) * np.diff(output_phase[1:-1]))
            output_phase[2:] += gap * np.append(share / share[-1], 1)
            np.maximum.accumulate(output_phase, out=output_phase)

    def marks(time: Floats, phase: Floats) -> Floats:
        return np.interp(np.arange(np.ceil(phase[0]), phase[-1]), phase, time)

    source, output = marks(source_time, source_phase), marks(output_time, output_phase)
    place = np.interp(np.interp(output, output_time, source_time), source, np.arange(len(source)))
    return Cycles(source, output, place)


def _leeway(ratio: Floats, level_db: Floats) -> Floats:
    """How little a slight error in pitch matters: least on a loud, steady part of the edit."""
    shift_st = 12 * np.log2(ratio)
    moving_st = widen(shift_st, 4) + widen(-shift_st, 4)
    quiet = 10 ** (np.minimum(level_db.max() - level_db, 12) / 20)
    return ((1 + 2 * np.minimum(moving_st, 4) ** 2) * quiet)[1:]
