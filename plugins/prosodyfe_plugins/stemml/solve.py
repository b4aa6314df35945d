"""The Stem-ML model: the curve that minimises effort plus strength-weighted error.

    effort = sum of e'^2 + (pi smooth / 2)^2 e''^2 + adroop^2 e^2
    error  = sum over tags of s^2 [cos(type pi/2) shape error^2 + sin(type pi/2) height error^2]

Both are quadratic, so the curve is one banded solve. We depart from the printed equations in two
ways: the shape term has its means removed, so that it is blind to height; and `e` is counted from
the phrase curve, so that droop pulls towards it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solveh_banded

from prosodyfe import Floats

STEP_S = 0.01
# Chosen: with derivatives per second, this makes a strength of 1 a compromise, as published.
STRENGTH_HZ = 10.0
MAX_TAG_S = 0.6  # The longest tag sets the width of the band.


@dataclass(frozen=True, eq=False)
class Tag:
    """A template placed in time. Its points are evenly spaced from start to end."""

    start_s: float
    end_s: float
    points_st: Floats
    strength: float
    type: float = 0.5


def solve(tags: Sequence[Tag], steps: int, *, smooth_s: float, adroop_hz: float) -> Floats:
    """The curve at `steps` times, `STEP_S` apart from 0, in semitones above the phrase curve."""
    spans = [span(tag, steps) for tag in tags]
    width = max([3, *(stop - start for start, stop in spans)])
    band = np.zeros((width, max(steps, width)))  # band[d, t] couples steps t and t + d.
    add_effort(band, smooth_s, adroop_hz)
    pull = np.zeros(band.shape[1])
    for tag, (start, stop) in zip(tags, spans, strict=True):
        count = stop - start
        places = np.linspace(0, count - 1, len(tag.points_st))
        target = np.interp(np.arange(count), places, tag.points_st)
        weight, angle = (STRENGTH_HZ * tag.strength) ** 2, tag.type * np.pi / 2
        shape, height = weight * np.cos(angle), weight * np.sin(angle)
        band[:count, start:stop] += (height - shape) / count * np.tri(count)[::-1]
        band[0, start:stop] += shape
        pull[start:stop] += shape * target + (height - shape) * target.mean()
    return solveh_banded(band, pull, lower=True, check_finite=False)[:steps]


def span(tag: Tag, steps: int) -> tuple[int, int]:
    """The steps that a tag covers: at least one, and no more than `MAX_TAG_S` about its centre."""
    trim_s = max(tag.end_s - tag.start_s - MAX_TAG_S, 0) / 2
    start = min(max(round((tag.start_s + trim_s) / STEP_S), 0), steps - 1)
    return start, min(max(round((tag.end_s - trim_s) / STEP_S), start + 1), steps)


def add_effort(band: Floats, smooth_s: float, adroop_hz: float) -> None:
    """Add the effort's quadratic form to a lower band of at least three rows."""
    band[0] += adroop_hz**2
    slope = np.array([-1.0, 1.0]) / STEP_S
    bend = np.array([1.0, -2.0, 1.0]) * np.pi * smooth_s / 2 / STEP_S**2
    for stencil in (slope, bend):
        rows = band.shape[1] - len(stencil) + 1
        for i in range(len(stencil)):
            for j in range(i, len(stencil)):
                band[j - i, i : i + rows] += stencil[i] * stencil[j]


def warp_st(pitch_st: Floats, add: float) -> Floats:
    """Stem-ML's map to pitch: values add in semitones at `add` = 0, and in hertz at 1."""
    if abs(add) < 1e-6:
        return pitch_st
    return 12 / add * np.log2(np.maximum(1 + add * np.log(2) * pitch_st / 12, 0.05))
