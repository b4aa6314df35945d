"""Exact derivatives of a Stem-ML curve, by implicit differentiation.

The curve solves F(e, p) = A(p) e - pull(p) = 0, so de/dp = -A^-1 dF/dp. Every parameter costs one
more right-hand side for the factor that the curve has already paid for.
"""

import numpy as np

from prosodyfe import Floats, compiled
from prosodyfe_plugins.stemml.solve import BEND, STEP_S, WARP_FLOOR, System

# A tag's fields, in the order in which `chain` holds them. Its points follow.
LOG_STRENGTH, TYPE, START_S, END_S, POINTS = range(5)


def curve_derivatives(system: System, chain: Floats) -> Floats:
    """Shape (steps, parameters + 2), the last two being by `smooth` and `adroop`.

    `chain`, of shape (tags, fields, parameters), is how the tags' fields move with the parameters.
    """
    curve_st, steps = system.curve_st, len(system.curve_st)
    forces = np.ascontiguousarray(_field_forces(system).transpose(1, 2, 0))
    moved = np.zeros((steps + forces.shape[1], chain.shape[2] + 2))
    for tag, (first, count) in enumerate(zip(system.first, system.spans, strict=True)):
        moved[first : first + count, :-2] -= forces[tag, :count] @ chain[tag]
    moved = moved[:steps]
    moved[:, -2] = -2 * system.smooth_s * np.convolve(np.convolve(curve_st, BEND, "valid"), BEND)
    moved[:, -1] = -2 * system.adroop_hz * curve_st
    _substitute(np.ascontiguousarray(system.factor.T), moved)
    return moved


def warp_derivatives(pitch_st: Floats, add: float) -> tuple[Floats, Floats]:
    """Of `warp_st`, by the pitch and by `add`."""
    unit = np.log(2) / 12
    if abs(add) < 1e-6:
        return np.ones(len(pitch_st)), -unit * pitch_st**2 / 2
    base = 1 + np.maximum(add * unit * pitch_st, WARP_FLOOR)
    slope = (base > 1 + WARP_FLOOR) / base
    return slope, (slope * pitch_st - np.log(base) / add / unit) / add


def _field_forces(system: System) -> Floats:
    """dF by each field of each tag, of shape (fields, tags, width)."""
    error_st = system.curve_st.take(system.step, mode="clip") - system.target_st
    mean_st = system.mean(error_st)
    shape_st = error_st - mean_st
    forces = [
        2 * system.force(error_st),
        np.pi / 2 * system.cover * (system.shape * mean_st - system.height * shape_st),
    ]
    # Moving an edge slides the template under the steps, and covers more or less of the last one.
    rises_st = np.diff(system.points_st, axis=1, append=0)
    interval = (system.place * system.intervals).astype(int)
    slope_st = np.take_along_axis(rises_st, interval, axis=1) * system.intervals / system.length
    slope_st *= (system.place > 0) & (system.place < 1)
    edges = []
    for sign, inside, lever in zip(
        (-1, 1), system.inside, (1 - system.place, system.place), strict=True
    ):
        # An edge that lies just between two steps is taken to be in the inner one.
        covered = sign * ((inside < 0.5 + 1e-9) & (system.cover > 1e-9))
        mean_moves_st = (covered * shape_st).sum(axis=1, keepdims=True)
        edges.append(
            system.force(slope_st * lever)
            + covered * (system.shape * shape_st + system.height * mean_st)
            + (system.height - system.shape) * system.share * mean_moves_st
        )
    centre = (edges[0] + edges[1]) / 2  # A trimmed tag can only move as a whole.
    forces += [np.where(system.trimmed, centre, edge) / STEP_S for edge in edges]
    return np.concatenate([forces, -system.force(system.basis.transpose(2, 0, 1))])


@compiled
def _substitute(factor: Floats, columns: Floats) -> None:
    """Solve with a banded Cholesky factor, in place.

    LAPACK takes one column at a time through the whole band. This takes all at once, and skips
    the zeros beside tags that are shorter than the longest.
    """
    steps, width = factor.shape
    for t in range(steps):
        row = columns[t]
        for c in range(len(row)):
            row[c] /= factor[t, 0]
        for d in range(1, min(width, steps - t)):
            _subtract(columns[t + d], factor[t, d], row)
    for t in range(steps - 1, -1, -1):
        row = columns[t]
        for d in range(1, min(width, steps - t)):
            _subtract(row, factor[t, d], columns[t + d])
        for c in range(len(row)):
            row[c] /= factor[t, 0]


@compiled
def _subtract(row: Floats, times: float, other: Floats) -> None:
    if times != 0:
        for c in range(len(row)):
            row[c] -= times * other[c]
