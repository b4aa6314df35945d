"""What trainable stages share: a small network with its optimiser, and decision trees as arrays.

All run on NumPy alone. scikit-learn's networks cannot look at neighbouring rows or take a loss over
a whole sentence, and its trees can only be saved by pickling.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from prosodyfe.core.units import Floats

Indices = NDArray[np.intp]
Backward = Callable[[Floats], tuple[list[Floats], Floats]]


@dataclass(frozen=True)
class Layer:
    """A dilated 1-D convolution with ReLU over a sentence's rows, whose taps are at `offsets`.

    One with several taps has a residual connection.
    """

    offsets: tuple[int, ...] = (0,)
    dropout: float = 0.0


def forward(
    layers: Sequence[Layer],
    weights: Sequence[Floats],
    rows: Floats,
    sentence_ids: Indices | None = None,
    rng: np.random.Generator | None = None,
) -> tuple[Floats, Backward]:
    """The scores, and a function from their gradient to those of the weights and of `rows`.

    There is a matrix for each layer, whose last row is the bias, and then a linear one for the
    scores. `sentence_ids` numbers each row's sentence, in a batch of them. `rng` turns dropout on.
    """
    trace = []
    for layer, matrix in zip(layers, weights[:-1], strict=True):
        inputs = np.hstack([_shifted(rows, offset, sentence_ids) for offset in layer.offsets])
        summed = inputs @ matrix[:-1] + matrix[-1]
        gate = (summed > 0) * dropout(summed.shape, layer.dropout, rng)
        rows = summed * gate + rows if len(layer.offsets) > 1 else summed * gate
        trace.append((layer.offsets, matrix, inputs, gate))

    def backward(error: Floats) -> tuple[list[Floats], Floats]:
        gradients = [np.vstack([rows.T @ error, error.sum(axis=0)])]
        error = error @ weights[-1][:-1].T
        for offsets, matrix, inputs, gate in reversed(trace):
            inner = error * gate
            gradients.insert(0, np.vstack([inputs.T @ inner, inner.sum(axis=0)]))
            parts = np.hsplit(inner @ matrix[:-1].T, len(offsets))
            shifted = (
                _shifted(part, -by, sentence_ids) for part, by in zip(parts, offsets, strict=True)
            )
            error = sum(shifted, error) if len(offsets) > 1 else next(shifted)
        return gradients, error

    return rows @ weights[-1][:-1] + weights[-1][-1], backward


def dropout(shape: tuple[int, ...], share: float, rng: np.random.Generator | None) -> Floats:
    """Factors that drop a `share` of the units and keep the mean. Without `rng`, just 1."""
    if rng is None or not share:
        return np.array(1, np.float32)
    return (rng.random(shape, np.float32) >= share) / np.float32(1 - share)


def _shifted(rows: Floats, offset: int, sentence_ids: Indices | None) -> Floats:
    """For each row, the one `offset` after it; zeros where that is outside its sentence."""
    if not offset:
        return rows
    early, late = slice(None, -abs(offset)), slice(abs(offset), None)
    to, source = (early, late) if offset > 0 else (late, early)
    shifted = np.zeros(rows.shape, rows.dtype)
    shifted[to] = rows[source]
    if sentence_ids is not None:
        shifted[to][sentence_ids[to] != sentence_ids[source]] = 0
    return shifted


class Adam:
    """AdamW: changes one array of `weights` in place, with decoupled weight `decay`.

    A gradient well under `eps` takes a shorter step. Without `bias_correction`, early steps are
    longer.
    """

    def __init__(
        self, weights: Floats, decay: float = 0.0, eps: float = 0.0, bias_correction: bool = True
    ) -> None:
        self.weights = weights
        self._decay, self._eps, self._bias_correction = decay, eps, bias_correction
        self._mean, self._square, self._steps = np.zeros_like(weights), np.zeros_like(weights), 0

    def step(self, gradient: Floats, rate: float, at: Indices | slice = slice(None)) -> None:
        """`gradient` is that of the rows `at`."""
        self._steps += 1
        # The small terms keep an idle weight's moments out of the slow, subnormal range.
        self._mean[at] = mean = 0.9 * self._mean[at] + 0.1 * (gradient + 1e-20)
        self._square[at] = square = 0.99 * self._square[at] + 0.01 * (gradient**2 + 1e-16)
        self.weights[at] *= 1 - rate * self._decay
        if self._bias_correction:
            rate *= (1 - 0.99**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        self.weights[at] -= rate * mean / (np.sqrt(square) + self._eps)


def branches(fitted: Any) -> tuple[Indices, Indices, Floats]:
    """A fitted scikit-learn tree's children, features and thresholds, for `leaves`."""
    tree = fitted.tree_
    children = np.column_stack([tree.children_left, tree.children_right])
    return children, np.array(tree.feature), np.array(tree.threshold)


def leaves(rows: Floats, children: ArrayLike, feature: ArrayLike, threshold: ArrayLike) -> Indices:
    """The node at which each row ends. A leaf is one whose children do not come after it."""
    children, feature, threshold = map(np.asarray, (children, feature, threshold))
    nodes = np.zeros(len(rows), np.intp)
    while len(moving := np.flatnonzero(children[nodes].min(axis=1) > nodes)):
        at = nodes[moving]
        nodes[moving] = children[at, (rows[moving, feature[at]] > threshold[at]).astype(int)]
    return nodes
