"""A small network that scores each word, fitted by a softmax over a sentence's words and "none"."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from prosodyfe import Floats

Layers = list[Floats]  # Each of shape (inputs + 1, outputs); the last row is the bias.

# Chosen.
HIDDEN = (48, 24)
BATCH = 128  # Sentences.
DECAY = 0.05
NOISE = 0.15  # Added to the features while fitting, so that no fine detail is relied on.


def initial(inputs: int, rng: np.random.Generator) -> Layers:
    sizes = pairwise((inputs, *HIDDEN, 1))
    return [rng.normal(0, rows**-0.5, (rows + 1, size)).astype(np.float32) for rows, size in sizes]


def _activations(layers: Layers, rows: Floats) -> list[Floats]:
    found = [rows]
    for layer in layers:
        value = found[-1] @ layer[:-1] + layer[-1]
        found.append(value if layer is layers[-1] else np.maximum(value, 0))
    return found


def scores(layers: Layers, rows: Floats) -> Floats:
    return _activations(layers, rows)[-1][:, 0]


def probabilities(logits: Floats, sizes: Sequence[int]) -> Floats:
    """Over each sentence's words. What they leave is the probability that none is stressed."""
    odds = np.exp(np.minimum(logits, 60, dtype=float))
    return odds / (1 + np.repeat(np.add.reduceat(odds, np.cumsum([0, *sizes[:-1]])), sizes))


def fit(
    layers: Layers,
    data: Sequence[tuple[Floats, Floats]],
    steps: int,
    rate: float,
    rng: np.random.Generator,
) -> Layers:
    """AdamW on each sentence's features and its words' target probabilities."""
    layers = [layer.copy() for layer in layers]
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    for step in range(1, steps + 1):
        batch = [data[i] for i in rng.integers(len(data), size=BATCH)]
        rows, targets = map(np.concatenate, zip(*batch, strict=True))
        found = _activations(layers, rows + NOISE * rng.standard_normal(rows.shape, np.float32))
        error = probabilities(found[-1][:, 0], [len(own) for _, own in batch]) - targets
        error = (error / BATCH).astype(np.float32)[:, None]
        size = rate * min(1, 2 * (1 - (step - 1) / steps))
        for at in reversed(range(len(layers))):
            gradient = np.vstack([found[at].T @ error, error.sum(axis=0)])
            error = (error @ layers[at][:-1].T) * (found[at] > 0) if at else error
            means[at] += 0.1 * (gradient - means[at])
            squares[at] += 0.01 * (gradient**2 - squares[at])
            scale = np.sqrt(squares[at] / (1 - 0.99**step)) + 1e-8
            layers[at] -= size * (means[at] / (1 - 0.9**step) / scale + DECAY * layers[at])
    return layers
