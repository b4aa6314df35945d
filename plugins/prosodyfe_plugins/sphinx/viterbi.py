"""Unpruned Viterbi search over three-state phone HMMs, and forward-backward near its path."""

from collections.abc import Iterable

import numba
import numpy as np

from prosodyfe import Floats, compiled
from prosodyfe_plugins.sphinx.acoustic_model import STATES, Ints

NON_EMITTING = -1  # The model of a node that emits no frame.
LOG_ZERO = -1e30

# Tuned by hand on four TIMIT speakers and a seventh of the AISHELL sample.
BAND_STATES = 8  # Forward-backward keeps within this many states of the Viterbi path.
ACOUSTIC_SCALE = (
    0.2  # Neighbouring frames are far from independent, so their scores are scaled down.
)

MAX_PHONE_STEPS = 6  # Steps of 40 ms in the coarse search. Set by hand: few phones last longer.

Arcs = tuple[Ints, Ints, Floats]  # Each node's first arc, and each arc's source and cost.


class DecodingGraph:
    """Phone HMMs and non-emitting nodes. Paths run from node 0, non-emitting, to the last node.

    A non-emitting node may be entered from any HMM, but only from earlier non-emitting nodes.
    """

    def __init__(self) -> None:
        self.models = [NON_EMITTING]
        self.labels = [-1]
        self.arcs: list[list[tuple[int, float]]] = [[]]  # Into each node: source and cost.

    def add(self, model: int, arcs: Iterable[tuple[int, float]], label: int = -1) -> int:
        self.models.append(model)
        self.labels.append(label)
        self.arcs.append(list(arcs))
        return len(self.models) - 1

    def best_path(self, scores: Floats, columns: Ints, transitions: Floats) -> tuple[Ints, Ints]:
        """The node and state of each frame; `scores[frame, columns[node, state]]` is its score.

        All are 0 if the audio is too short for any path.
        """
        sources, costs = np.array([arc for arcs in self.arcs for arc in arcs]).T
        first_arc = np.cumsum([0, *map(len, self.arcs)], dtype=np.uint32)
        arcs = first_arc, sources.astype(np.uint32), costs.astype(np.float32)
        non_emitting = np.flatnonzero(np.array(self.models) == NON_EMITTING)[1:].astype(np.uint32)
        backpointers = np.empty((len(scores) + 1, len(columns)), np.uint16)
        best = _viterbi(
            np.ascontiguousarray(scores, np.float32),
            np.ascontiguousarray(columns.T, np.uint32),
            np.ascontiguousarray(transitions.T, np.float32),
            non_emitting,
            arcs,
            backpointers,
        )
        nodes, states = np.zeros((2, len(scores)), int)
        node, state = len(columns) - 1, STATES - 1
        for frame in reversed(range(len(scores) if best > LOG_ZERO / 2 else 0)):
            while self.models[node] == NON_EMITTING:
                node = self.arcs[node][backpointers.item(frame + 1, node) >> STATES][0]
            nodes[frame], states[frame], choices = node, state, backpointers.item(frame, node)
            if choices >> state & 1:
                node = node if state else self.arcs[node][choices >> STATES][0]
                state = (state - 1) % STATES
        return nodes, states


@compiled
def _viterbi(
    scores: Floats,
    columns: Ints,
    transitions: Floats,
    non_emitting: Ints,
    arcs: Arcs,
    backpointers: Ints,
) -> float:
    """The best path's score. Nodes run along the last axis of every array.

    `backpointers[frame, node]` gets the arc taken into the node, above a bit for each state just
    entered.
    """
    nodes = backpointers.shape[1]
    inside = np.full((STATES, nodes), LOG_ZERO, np.float32)
    leaving, entering = np.full(nodes, LOG_ZERO, np.float32), np.full(nodes, LOG_ZERO, np.float32)
    emission = np.empty(nodes, np.float32)
    leaving[0] = 0
    for frame in range(len(backpointers)):
        choices = backpointers[frame]
        for node in non_emitting:
            leaving[node], choices[node] = _enter(node, leaving, arcs)
        if frame == len(scores):
            break
        for node in range(1, nodes):
            entering[node], choices[node] = _enter(np.uint64(node), leaving, arcs)
        for state in range(STATES):
            for node in range(nodes):  # Apart, so that the next loop is in vector instructions.
                emission[node] = scores[frame, columns[state, node]]
            for node in range(nodes):
                before = inside[state, node]
                staying = before + transitions[0, state, node]
                choices[node] |= (entering[node] > staying) << state
                inside[state, node] = max(entering[node], staying) + emission[node]
                entering[node] = before + transitions[1, state, node]
        for node in range(nodes):
            leaving[node] = inside[STATES - 1, node] + transitions[1, STATES - 1, node]
    return leaving[nodes - 1]


@numba.njit(inline="always")
def _enter(node: np.uint64, leaving: Floats, arcs: Arcs) -> tuple[float, int]:
    """The best way into a node. Unsigned indices spare a check for negative ones."""
    first_arc, sources, costs = arcs
    first = first_arc[node]
    best, choice = leaving[sources[first]] - costs[first], first
    for arc in range(first + np.uint64(1), first_arc[node + np.uint64(1)]):
        score = leaving[sources[arc]] - costs[arc]
        if score > best:
            best, choice = score, arc
    return best, (choice - first) << STATES


@compiled
def expected_frames(scores: Floats, columns: Ints, steps: Ints, onsets: Floats) -> Floats:
    """Forward-backward: each state's expected occupancy in frames, near the Viterbi path.

    `steps[frame]` is the best path's state, and `scores[frame, columns[state]]` a state's score.
    `onsets[frame]` weighs a new phone's start.
    """
    frames, width = len(steps), 2 * BAND_STATES + 1
    # Column `k` of a frame's row is state `steps[frame] + k - BAND_STATES`.
    likelihood, forward = np.zeros((frames, width + 2)), np.zeros((frames, width + 2))
    for frame in range(frames):
        moved, total = steps[frame] - steps[frame - 1] if frame else 0, 0.0
        for k in range(width):
            state = steps[frame] + k - BAND_STATES
            if 0 <= state < len(columns):
                likelihood[frame, k] = np.exp(ACOUSTIC_SCALE * scores[frame, columns[state]])
            # Index -1 is the row's spare last column, which stays 0.
            weight = onsets[frame] if state % STATES == 0 else 1.0
            reached = forward[frame - 1, k + moved] + weight * forward[frame - 1, k + moved - 1]
            forward[frame, k] = likelihood[frame, k] * (reached if frame else state == 0)
            total += forward[frame, k]
        for k in range(width):
            forward[frame, k] /= total
    occupancy, backward, onward = np.zeros(len(columns)), np.zeros(width + 2), np.zeros(width + 2)
    backward[BAND_STATES] = 1.0
    for frame in range(frames - 1, -1, -1):
        moved, total = steps[frame] - steps[frame - 1] if frame else 0, 0.0
        for k in range(width):
            total += forward[frame, k] * backward[k]
        for k in range(width):
            onward[k] = backward[k] * likelihood[frame, k]
            if 0 <= steps[frame] + k - BAND_STATES < len(occupancy):
                occupancy[steps[frame] + k - BAND_STATES] += forward[frame, k] * backward[k] / total
        total = 0.0
        for k in range(width):
            weight = (
                onsets[frame] if (steps[frame] - moved + k + 1 - BAND_STATES) % STATES == 0 else 1.0
            )
            backward[k] = onward[k - moved] + weight * onward[k - moved + 1]
            total += backward[k]
        for k in range(width):
            backward[k] /= total
    return occupancy


@compiled
def best_end(sums: Floats, phones: Ints) -> int:
    """Where in `phones` a stretch of speech most likely ends; the first if tied.

    `sums[phone]` sums a phone's scores so far. Each lasts up to MAX_PHONE_STEPS, or none.
    """
    steps, end, top = sums.shape[1], 0, LOG_ZERO
    best, entered = (
        np.full(steps, LOG_ZERO, np.float32),
        np.full(steps + MAX_PHONE_STEPS, LOG_ZERO, np.float32),
    )
    entered[MAX_PHONE_STEPS - 1] = 0  # The stretch may start anywhere.
    for at, phone in enumerate(phones):
        for step in range(steps):
            entered[step + MAX_PHONE_STEPS] = best[step] - sums[phone, step]
        for step in range(steps):
            start = entered[step]
            for later in range(1, MAX_PHONE_STEPS):
                start = max(start, entered[step + later])
            best[step] = max(start + sums[phone, step], best[step] - np.float32(4))
        if best[steps - 1] > top:
            end, top = at, best[steps - 1]
    return end
