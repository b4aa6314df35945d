"""A multilayer perceptron that scores words, under a softmax over a sentence and "none"."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from prosodyfe import Floats, learning

Layers = list[Floats]  # Each of shape (inputs + 1, outputs); the last row is the bias.

# Set by hand, and small because the training speech is scarce.
HIDDEN = (48, 24)
_LAYERS = [learning.Layer()] * len(HIDDEN)
BATCH = 128  # Sentences.
DECAY = 0.05
NOISE = 0.15  # Added to the features while fitting, so that no fine detail is relied on.


def initial(inputs: int, rng: np.random.Generator) -> Layers:
    sizes = pairwise((inputs, *HIDDEN, 1))
    return [rng.normal(0, rows**-0.5, (rows + 1, size)).astype(np.float32) for rows, size in sizes]


def scores(layers: Layers, rows: Floats) -> Floats:
    return learning.forward(_LAYERS, layers, rows)[0][:, 0]


def probabilities(logits: Floats, sizes: Sequence[int]) -> Floats:
    """Over each sentence's words. What they leave is the probability that none is in focus."""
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
    adams = [learning.Adam(layer, DECAY) for layer in layers]
    for step in range(steps):
        batch = [data[i] for i in rng.integers(len(data), size=BATCH)]
        rows, targets = map(np.concatenate, zip(*batch, strict=True))
        rows = rows + NOISE * rng.standard_normal(rows.shape, np.float32)
        logits, backward = learning.forward(_LAYERS, layers, rows)
        error = probabilities(logits[:, 0], [len(own) for _, own in batch]) - targets
        gradients, _ = backward((error / BATCH).astype(np.float32)[:, None])
        for adam, gradient in zip(adams, gradients, strict=True):
            adam.step(gradient, rate * min(1, 2 * (1 - step / steps)))
    return layers
