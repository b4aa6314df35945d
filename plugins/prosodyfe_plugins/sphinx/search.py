"""The best path through a network of three-state units. Nothing is pruned, so none is missed."""

from collections.abc import Iterable

import numba
import numpy as np

from prosodyfe import Floats
from prosodyfe_plugins.sphinx.acoustics import STATES, Ints

JUNCTION = -1  # The model of a node that takes no time.
REACH = 8  # Chosen: how many states an averaged path may stray from the best one.
SOFTENING = 0.2  # Chosen.


class Network:
    """Paths run from node 0, a junction, to the last node.

    A junction may be entered from any unit, but only from the junctions before it.
    """

    def __init__(self) -> None:
        self.models = [JUNCTION]
        self.labels = [-1]
        self.arcs: list[list[tuple[int, float]]] = [[]]  # Into each node: source and cost.

    def add(self, model: int, arcs: Iterable[tuple[int, float]], label: int = -1) -> int:
        self.models.append(model)
        self.labels.append(label)
        self.arcs.append(list(arcs))
        return len(self.models) - 1

    def best_path(self, scores: Floats, columns: Ints, transitions: Floats) -> tuple[Ints, Ints]:
        """The node and state of each frame; `scores[frame, columns[node, state]]` is its score."""
        sources, costs = np.array([arc for arcs in self.arcs for arc in arcs]).T
        return _viterbi(
            np.ascontiguousarray(scores, np.float32),
            np.ascontiguousarray(columns, np.uint32),
            np.ascontiguousarray(transitions, np.float32),
            np.array(self.models) == JUNCTION,
            np.cumsum([0, *map(len, self.arcs)]).astype(np.uint32),
            sources.astype(np.uint32),
            costs.astype(np.float32),
        )


@numba.njit(cache=True, nogil=True)
def _viterbi(
    scores: Floats,
    columns: Ints,
    transitions: Floats,
    junction: Ints,
    first_arc: Ints,
    sources: Ints,
    costs: Floats,
) -> tuple[Ints, Ints]:
    frames, nodes, never = len(scores), len(columns), np.float32(-1e30)
    inside = np.full((nodes, STATES), never, np.float32)
    leaving = np.full(nodes, never, np.float32)
    # The arc taken into the node, above one bit for each state that was just entered.
    back = np.empty((frames + 1, nodes), np.uint16)
    leaving[0] = 0
    for frame in range(frames + 1):
        for node in range(1, nodes):
            if junction[node]:
                leaving[node], arc = _enter(node, leaving, first_arc, sources, costs)
                back[frame, node] = arc << STATES
        if frame == frames:
            break
        for node in range(1, nodes):
            if not junction[node]:
                entering, arc = _enter(node, leaving, first_arc, sources, costs)
                choices = arc << STATES
                for state in range(STATES):
                    before = inside[node, state]
                    staying = before + transitions[node, state, 0]
                    choices |= (entering > staying) << state
                    inside[node, state] = (
                        max(entering, staying) + scores[frame, columns[node, state]]
                    )
                    entering = before + transitions[node, state, 1]
                back[frame, node] = choices
        for node in range(nodes):
            leaving[node] = inside[node, STATES - 1] + transitions[node, STATES - 1, 1]

    path, states = np.zeros(frames, np.int64), np.zeros(frames, np.int64)
    if leaving[nodes - 1] < never / 2:
        return path, states  # The audio is too short for any path.
    node, state = nodes - 1, STATES - 1
    for frame in range(frames - 1, -1, -1):
        while junction[node]:
            node = sources[first_arc[node] + (back[frame + 1, node] >> STATES)]
        path[frame], states[frame] = node, state
        if back[frame, node] >> state & 1:
            if state == 0:
                node = sources[first_arc[node] + (back[frame, node] >> STATES)]
            state = (state - 1) % STATES
    return path, states


@numba.njit(inline="always")
def _enter(
    node: int, leaving: Floats, first_arc: Ints, sources: Ints, costs: Floats
) -> tuple[float, int]:
    first = first_arc[node]
    best, choice = leaving[sources[first]] - costs[first], 0
    for arc in range(1, first_arc[node + 1] - first):
        score = leaving[sources[first + arc]] - costs[first + arc]
        if score > best:
            best, choice = score, arc
    return best, choice


@numba.njit(cache=True, nogil=True)
def expected_frames(scores: Floats, columns: Ints, steps: Ints, onsets: Floats) -> Floats:
    """How long each state of a chain lasts, averaged over the paths near the best one.

    `steps[frame]` is the best path's state, and `scores[frame, columns[state]]` a state's score.
    `onsets[frame]` weighs a new unit's start.
    The scores are softened, because neighbouring frames are far from independent.
    """
    frames, width = len(steps), 2 * REACH + 1
    # Column `k` of a frame's row is state `steps[frame] + k - REACH`.
    chance = np.zeros((frames, width))
    forward = np.zeros((frames, width + 2))
    for frame in range(frames):
        moved = steps[frame] - steps[frame - 1] if frame else 0
        for k in range(width):
            state = steps[frame] + k - REACH
            if 0 <= state < len(columns):
                chance[frame, k] = np.exp(SOFTENING * scores[frame, columns[state]])
            # Index -1 is the row's spare last column, which stays 0.
            weight = onsets[frame] if state % STATES == 0 else 1.0
            reached = forward[frame - 1, k + moved] + weight * forward[frame - 1, k + moved - 1]
            forward[frame, k] = chance[frame, k] * (reached if frame else state == 0)
        forward[frame] /= forward[frame].sum()
    lasts, backward = np.zeros(len(columns)), np.zeros(width + 2)
    backward[REACH] = 1.0
    for frame in range(frames - 1, -1, -1):
        share = forward[frame] * backward
        total, onward = share.sum(), backward.copy()
        for k in range(width):
            onward[k] *= chance[frame, k]
            if share[k]:
                lasts[steps[frame] + k - REACH] += share[k] / total
        moved = steps[frame] - steps[frame - 1] if frame else 0
        for k in range(width):
            weight = onsets[frame] if (steps[frame] - moved + k + 1 - REACH) % STATES == 0 else 1.0
            backward[k] = onward[k - moved] + weight * onward[k - moved + 1]
        backward /= backward.sum()
    return lasts


@numba.njit(cache=True, nogil=True)
def best_end(scores: Floats, phones: Ints) -> int:
    """Where in `phones` a stretch of `scores[step, phone]` most likely ends; the first if tied."""
    before, after = np.zeros(len(phones) + 2, np.float32), np.zeros(len(phones) + 2, np.float32)
    for row in scores:
        for at in range(len(phones)):
            skipping = before[at] - np.float32(4.0)
            after[at + 2] = max(before[at + 2], before[at + 1], skipping) + row[phones[at]]
        after[:2] = -1e30
        before, after = after, before
    return int(np.argmax(before)) - 2
