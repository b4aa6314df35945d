"""Pitch marks, as in PSOLA: where the cycles of a voiced run lie, before and after an edit."""

from typing import NamedTuple

import numpy as np

from prosodyfe import Floats
from prosodyfe_plugins.world.arrays import Ints, max_filter


class PitchMarks(NamedTuple):
    """Marks, in samples, one cycle apart. They need not be at the glottal closures.

    Every field after `source` has one value for each output mark.
    """

    source: Floats
    output: Floats
    position: Floats  # The same moment, as a fractional index into `source`.
    period: Floats  # The source's, in samples.
    new_period: Floats
    ratio: Floats  # Of the new pitch to the old.
    stretch: Floats


class Span(NamedTuple):
    """Samples `start` to `stop` of the output, which are voiced and yet to be made."""

    start: int
    stop: int
    marks: PitchMarks

    @staticmethod
    def of(marks: PitchMarks, start: int, stop: int) -> "Span":
        """Keep only the marks that windows three cycles long need."""
        first, last = marks.output.searchsorted((start, stop)).tolist()
        output, position, *rest = (values[first - 2 : last + 2] for values in marks[1:])
        low = int(position[0]) - 2
        source = marks.source[low : int(position[-1]) + 4]
        return Span(start, stop, PitchMarks(source, output, position - low, *rest))


def place_marks(
    at: Ints, frequency: Floats, level_db: Floats, tied: tuple[bool, bool], margin: int
) -> PitchMarks:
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
            tolerance = _pitch_tolerance(frequency[1] / frequency[0], level_db)
            share = (tolerance * turns[1, 1:-1]).cumsum()
            phase[1, 2:] += gap * np.append(share / share[-1], 1)
            np.maximum.accumulate(phase[1], out=phase[1])

    source, output = (
        np.interp(np.arange(np.ceil(row[0]), row[-1]), row, times)
        for row, times in zip(phase, time, strict=True)
    )
    source_time = np.interp(output, time[1], time[0])
    numbers = np.arange(len(source))
    position = np.interp(source_time, source, numbers)
    period, new_period = np.interp(position, numbers, _spacing(source)), _spacing(output)
    stretch = new_period / np.maximum(_spacing(source_time), 1e-3)
    return PitchMarks(source, output, position, period, new_period, period / new_period, stretch)


def _spacing(marks: Floats) -> Floats:
    spacing = np.empty(len(marks))
    spacing[1:-1] = (marks[2:] - marks[:-2]) / 2
    spacing[0], spacing[-1] = spacing[1], spacing[-2]
    return spacing


def _pitch_tolerance(ratio: Floats, level_db: Floats) -> Floats:
    """How little a slight error in pitch matters: least on a loud, steady part of the edit."""
    shift_st = 12 * np.log2(ratio)
    moving_st = max_filter(shift_st, 4) + max_filter(-shift_st, 4)
    quiet = 10 ** (np.minimum(level_db.max() - level_db, 12) / 20)
    return ((1 + 2 * np.minimum(moving_st, 4) ** 2) * quiet)[1:]
