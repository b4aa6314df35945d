"""A small convolutional network over a sentence's features, trained and run with NumPy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Weights = dict[str, Array]

# Chosen on development data.
WIDTH = 64
DILATIONS = (1, 2, 1, 4)
DROPOUT = 0.25
FEATURE_DROPOUT = 0.25
LEARNING_RATE = 0.003
BATCH_WORDS = 600

NAMES = ("embeddings", "projection", *(f"layer{i}" for i in range(len(DILATIONS))), "out")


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
    shapes |= {f"layer{i}": (3 * WIDTH + 1, WIDTH) for i in range(len(DILATIONS))}
    weights = {k: rng.normal(0, 0.04, shape).astype(np.float32) for k, shape in shapes.items()}
    weights["embeddings"][0] = 0
    return weights


def run(weights: Weights, rows: Array, vectors: Array) -> Array:
    """One sentence's logits, in the order of `Labelled.targets`."""
    state = weights["embeddings"][rows].sum(axis=1) + vectors @ weights["projection"]
    for i, dilation in enumerate(DILATIONS):
        state = state + np.maximum(_window(state, dilation) @ weights[f"layer{i}"], 0)
    return state @ weights["out"]


def probabilities(logits: Array, starts: Array) -> Array:
    """The focus is shared among the words of each sentence; they begin at `starts`."""
    lengths = np.diff(starts, append=len(logits))
    odds = np.exp(logits[:, 2] - np.maximum.reduceat(logits[:, 2], starts).repeat(lengths))
    shares = odds / np.add.reduceat(odds, starts).repeat(lengths)
    return np.column_stack([0.5 + 0.5 * np.tanh(logits[:, :2] / 2), shares])


def errors(logits: Array, targets: Array, starts: Array) -> Array:
    """The gradient of the cross-entropy with respect to the logits."""
    return np.nan_to_num(probabilities(logits, starts) - targets)


def fit(
    weights: Weights, data: Sequence[Labelled], epochs: int, rate: float, rng: np.random.Generator
) -> Weights:
    """Adam, with a learning rate that falls from `rate` to zero."""
    weights = {name: value.astype(np.float32) for name, value in weights.items()}
    moments = {name: np.zeros((2, *value.shape), np.float32) for name, value in weights.items()}
    count = min(len(data), sum(len(item.rows) for item in data) // BATCH_WORDS + 1)
    batches = [b for _ in range(epochs) for b in np.array_split(rng.permutation(len(data)), count)]
    for step, batch in enumerate(batches):
        size = rate * (1 - step / len(batches)) * min(1, (step + 1) / 50)
        for name, at, gradient in gradients(weights, [data[i] for i in batch], rng):
            mean = 0.9 * moments[name][0, at] + 0.1 * gradient
            square = 0.99 * moments[name][1, at] + 0.01 * gradient**2
            moments[name][0, at], moments[name][1, at] = mean, square
            weights[name][at] -= size * mean / (np.sqrt(square) + 0.03)
        weights["embeddings"][0] = 0
    return weights


def gradients(
    weights: Weights, batch: Sequence[Labelled], rng: np.random.Generator | None
) -> list[tuple[str, Array | slice, Array]]:
    """Each weight's name, the rows that the batch used, and their gradient. `rng` drops units."""
    from scipy.sparse import csr_array

    def kept(shape: tuple[int, ...], dropout: float) -> Array:
        if rng is None:
            return np.ones(shape, np.float32)
        return (rng.random(shape, np.float32) >= dropout) / np.float32(1 - dropout)

    rows = np.concatenate([item.rows for item in batch])
    lengths = [len(item.rows) for item in batch]
    owners = np.arange(len(batch)).repeat(lengths)
    used, columns = np.unique(rows.ravel(), return_inverse=True)
    bounds = np.arange(0, rows.size + 1, rows.shape[1])
    inputs = csr_array((kept((rows.size,), FEATURE_DROPOUT), columns, bounds))
    vectors = np.concatenate([item.vectors for item in batch])
    vectors = vectors * kept(vectors.shape, FEATURE_DROPOUT)
    state, tape = inputs @ weights["embeddings"][used] + vectors @ weights["projection"], []
    for i, d in enumerate(DILATIONS):
        joined = (owners[d:] == owners[:-d])[:, None]
        window = _window(state, d, joined)
        change = window @ weights[f"layer{i}"]
        gate = (change > 0) * kept(change.shape, DROPOUT)
        state = state + change * gate
        tape.append((f"layer{i}", d, joined, window, gate))
    targets = np.concatenate([item.targets for item in batch])
    error = errors(state @ weights["out"], targets, np.cumsum(lengths) - lengths)
    found: list[tuple[str, Array | slice, Array]] = [("out", slice(None), state.T @ error)]
    error = error @ weights["out"].T
    for name, d, joined, window, gate in reversed(tape):
        gated = error * gate
        found.append((name, slice(None), window.T @ gated))
        left, own, right = np.split(gated @ weights[name][:-1].T, 3, axis=1)
        error = error + own
        error[:-d] += left[d:] * joined
        error[d:] += right[:-d] * joined
    return [
        *found,
        ("projection", slice(None), vectors.T @ error),
        ("embeddings", used, inputs.T @ error),
    ]


def _window(state: Array, d: int, joined: Array | bool = True) -> Array:
    """Each word beside those `d` before and after it, where `joined` says they share a sentence."""
    window = np.zeros((len(state), 3 * WIDTH + 1), state.dtype)
    window[d:, :WIDTH] = state[:-d] * joined
    window[:, WIDTH : 2 * WIDTH] = state
    window[:-d, 2 * WIDTH : -1] = state[d:] * joined
    window[:, -1] = 1  # The bias.
    return window
