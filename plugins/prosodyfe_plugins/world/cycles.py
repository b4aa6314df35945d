"""Where the glottal cycles of a voiced run lie, in the source and in the edited sound."""

from typing import NamedTuple

import numpy as np

from prosodyfe import Floats
from prosodyfe_plugins.world.arrays import Ints, widen


class Cycles(NamedTuple):
    """Marks, in samples, one cycle apart. They need not be at the glottal closures.

    Every field after `source` has one value for each output mark.
    """

    source: Floats
    output: Floats
    place: Floats  # The same moment, as a fractional index into `source`.
    period: Floats  # The source's, in samples.
    new_period: Floats
    ratio: Floats  # Of the new pitch to the old.
    stretch: Floats


class Span(NamedTuple):
    """Samples `start` to `stop` of the output, which are voiced and yet to be made."""

    start: int
    stop: int
    cycles: Cycles

    @staticmethod
    def of(cycles: Cycles, start: int, stop: int) -> "Span":
        """Keep only the marks that windows three cycles long need."""
        first, last = cycles.output.searchsorted((start, stop)).tolist()
        output, place, *rest = (values[first - 2 : last + 2] for values in cycles[1:])
        low = int(place[0]) - 2
        source = cycles.source[low : int(place[-1]) + 4]
        return Span(start, stop, Cycles(source, output, place - low, *rest))


def mark_cycles(
    at: Ints, frequency: Floats, level_db: Floats, tied: tuple[bool, bool], margin: int
) -> Cycles:
    """Integrate the F0 of one run, and mark each whole cycle.

    `at` (in samples) and `frequency` (in cycles a sample) each have a row for the source and one
    for the output. An end that is `tied` meets unedited voice, so the phases must agree there.
    """
    # One more knot lies far beyond each end, for the windows that reach there.
    before, after = (margin + 5 / old + 4 / new for old, new in frequency[:, [0, -1]].T.tolist())
    time = np.concatenate([at[:, :1] - before, at, at[:, -1:] + after], axis=1)
    speed = np.concatenate([frequency[:, :1], frequency, frequency[:, -1:]], axis=1)
    phase = np.zeros(time.shape)
    turns = (speed[:, 1:] + speed[:, :-1]) * (time[:, 1:] - time[:, :-1]) / 2
    turns.cumsum(axis=1, out=phase[:, 1:])
    phase -= turns[:, :1]
    if tied[1]:
        gap = phase[0, -2] - phase[1, -2]
        gap -= round(gap)
        if not tied[0]:
            phase[1] += gap
        elif phase[1, -2] > 1:
            share = (_leeway(frequency[1] / frequency[0], level_db) * turns[1, 1:-1]).cumsum()
            phase[1, 2:] += gap * np.append(share / share[-1], 1)
            np.maximum.accumulate(phase[1], out=phase[1])

    source, output = (
        np.interp(np.arange(np.ceil(row[0]), row[-1]), row, times)
        for row, times in zip(phase, time, strict=True)
    )
    source_time = np.interp(output, time[1], time[0])
    numbers = np.arange(len(source))
    place = np.interp(source_time, source, numbers)
    period, new_period = np.interp(place, numbers, _spacing(source)), _spacing(output)
    stretch = new_period / np.maximum(_spacing(source_time), 1e-3)
    return Cycles(source, output, place, period, new_period, period / new_period, stretch)


def _spacing(marks: Floats) -> Floats:
    spacing = np.empty(len(marks))
    spacing[1:-1] = (marks[2:] - marks[:-2]) / 2
    spacing[0], spacing[-1] = spacing[1], spacing[-2]
    return spacing


def _leeway(ratio: Floats, level_db: Floats) -> Floats:
    """How little a slight error in pitch matters: least on a loud, steady part of the edit."""
    shift_st = 12 * np.log2(ratio)
    moving_st = widen(shift_st, 4) + widen(-shift_st, 4)
    quiet = 10 ** (np.minimum(level_db.max() - level_db, 12) / 20)
    return ((1 + 2 * np.minimum(moving_st, 4) ** 2) * quiet)[1:]
