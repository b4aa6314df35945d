"""A dilated 1-D convolutional network (CNN) over summed feature embeddings, in NumPy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from prosodyfe import learning

Array = NDArray[Any]
Weights = dict[str, Array]

# Tuned on development data.
WIDTH = 64
LAYERS = tuple(learning.Layer((-dilation, 0, dilation), dropout=0.25) for dilation in (1, 2, 1, 4))
FEATURE_DROPOUT = 0.25
LEARNING_RATE = 0.003
BATCH_WORDS = 600

_LAYER_NAMES = tuple(f"layer{i}" for i in range(len(LAYERS)))
NAMES = ("embeddings", "projection", *_LAYER_NAMES, "out")


@dataclass(frozen=True)
class Labelled:
    """A sentence. Row 0 of the embeddings stands for every unknown feature, and stays zero."""

    rows: Array  # (words, features)
    vectors: Array  # (words, dimensions), of which there may be none.
    targets: Array  # (words, 3): accented, strongly accented, share of the focus; NaN if unknown.


def initial(vocabulary: int, dimensions: int, rng: np.random.Generator) -> Weights:
    shapes = {
        "embeddings": (vocabulary, WIDTH),
        "projection": (dimensions, WIDTH),
        "out": (WIDTH, 3),
    }
    shapes |= dict.fromkeys(_LAYER_NAMES, (3 * WIDTH + 1, WIDTH))
    weights = {k: rng.normal(0, 0.04, shape).astype(np.float32) for k, shape in shapes.items()}
    weights["embeddings"][0] = 0
    return weights


def run(weights: Weights, rows: Array, vectors: Array) -> Array:
    """One sentence's logits, in the order of `Labelled.targets`."""
    state = weights["embeddings"][rows].sum(axis=1) + vectors @ weights["projection"]
    return learning.forward(LAYERS, _matrices(weights), state)[0]


def _matrices(weights: Weights) -> list[Array]:
    no_bias = np.zeros((1, 3), np.float32)
    return [*(weights[name] for name in _LAYER_NAMES), np.vstack([weights["out"], no_bias])]


def probabilities(logits: Array, starts: Array) -> Array:
    """Sigmoids for the accents; for the focus, a softmax over each sentence, from `starts`."""
    lengths = np.diff(starts, append=len(logits))
    odds = np.exp(logits[:, 2] - np.maximum.reduceat(logits[:, 2], starts).repeat(lengths))
    shares = odds / np.add.reduceat(odds, starts).repeat(lengths)
    return np.column_stack([0.5 + 0.5 * np.tanh(logits[:, :2] / 2), shares])


def logit_gradients(logits: Array, targets: Array, starts: Array) -> Array:
    """The gradient of the cross-entropy with respect to the logits."""
    return np.nan_to_num(probabilities(logits, starts) - targets)


def fit(
    weights: Weights, data: Sequence[Labelled], epochs: int, rate: float, rng: np.random.Generator
) -> Weights:
    """Adam, with a warm-up and then linear decay of the learning rate from `rate` to zero."""
    weights = {name: value.astype(np.float32) for name, value in weights.items()}
    adams = {name: learning.Adam(w, eps=0.03, bias_correction=False) for name, w in weights.items()}
    count = min(len(data), sum(len(item.rows) for item in data) // BATCH_WORDS + 1)
    batches = [b for _ in range(epochs) for b in np.array_split(rng.permutation(len(data)), count)]
    for step, batch in enumerate(batches):
        size = rate * (1 - step / len(batches)) * min(1, (step + 1) / 50)
        for name, at, gradient in gradients(weights, [data[i] for i in batch], rng):
            adams[name].step(gradient, size, at)
        weights["embeddings"][0] = 0
    return weights


def gradients(
    weights: Weights, batch: Sequence[Labelled], rng: np.random.Generator | None
) -> list[tuple[str, Array | slice, Array]]:
    """Each weight's name, the rows that the batch used, and their gradient. `rng` drops units."""
    from scipy.sparse import csr_array

    rows = np.concatenate([item.rows for item in batch])
    lengths = [len(item.rows) for item in batch]
    used, columns = np.unique(rows.ravel(), return_inverse=True)
    bounds = np.arange(0, rows.size + 1, rows.shape[1])
    kept = np.ones(rows.size, np.float32) * learning.dropout((rows.size,), FEATURE_DROPOUT, rng)
    inputs = csr_array((kept, columns, bounds))
    vectors = np.concatenate([item.vectors for item in batch])
    vectors = vectors * learning.dropout(vectors.shape, FEATURE_DROPOUT, rng)
    state = inputs @ weights["embeddings"][used] + vectors @ weights["projection"]
    sentence_ids = np.arange(len(batch)).repeat(lengths)
    logits, backward = learning.forward(LAYERS, _matrices(weights), state, sentence_ids, rng)
    targets = np.concatenate([item.targets for item in batch])
    (*layers, out), error = backward(logit_gradients(logits, targets, np.cumsum(lengths) - lengths))
    whole = zip(NAMES[1:], (vectors.T @ error, *layers, out[:-1]), strict=True)
    return [("embeddings", used, inputs.T @ error), *((name, slice(None), g) for name, g in whole)]
