"""A small residual network over a row of syllables, in NumPy.

Each syllable is encoded alone, then each block mixes it with its two neighbours. Sentences are
joined end to end for training, with `ends` marking where neighbours must not meet.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from prosodyfe import Floats
from prosodyfe_plugins.tones.common import Labels, softmax

# All chosen.
WIDTH = 128
BLOCKS = 3
_BATCH = 256  # Syllables.
_RATE, _DECAY, _DROPOUT, _SMOOTHING = 4e-3, 0.2, 0.2, 0.02

Weights = list[Floats]  # A matrix and a bias for each layer in turn.


def _neighbours(hidden: Floats, joined: Floats) -> Floats:
    """Each row beside those before and after it. `joined` is 0 between two sentences."""
    width = hidden.shape[1]
    wide = np.zeros((len(hidden), 3 * width), dtype=hidden.dtype)
    wide[:, :width] = hidden
    wide[1:, width : 2 * width] = hidden[:-1] * joined
    wide[:-1, 2 * width :] = hidden[1:] * joined
    return wide


def forward(
    weights: Weights, rows: Floats, joined: Floats, rng: np.random.Generator | None = None
) -> tuple[Floats, list[tuple[Floats, Floats]]]:
    """The scores, and each layer's input and gate for `backward`. `rng` turns dropout on."""
    hidden, trace = rows, []
    for layer in range(len(weights) // 2 - 1):
        given = _neighbours(hidden, joined) if layer > 1 else hidden
        summed = given @ weights[2 * layer] + weights[2 * layer + 1]
        gate = (summed > 0).astype(rows.dtype)
        if rng and layer:
            gate *= (rng.random(gate.shape, dtype=np.float32) > _DROPOUT) / np.float32(1 - _DROPOUT)
        hidden = summed * gate + hidden if layer > 1 else summed * gate
        trace.append((given, gate))
    return hidden @ weights[-2] + weights[-1], [*trace, (hidden, hidden)]


def backward(
    weights: Weights, trace: Sequence[tuple[Floats, Floats]], joined: Floats, error: Floats
) -> Weights:
    """The gradient of each weight, given that of the scores."""
    gradients = [trace[-1][0].T @ error, error.sum(axis=0)]
    error = error @ weights[-2].T
    for layer in reversed(range(len(trace) - 1)):
        given, gate = trace[layer]
        inner = error * gate
        gradients[:0] = given.T @ inner, inner.sum(axis=0)
        if layer > 1:
            own, before, after = np.split(inner @ weights[2 * layer].T, 3, axis=1)
            error = error + own
            error[:-1] += before[1:] * joined
            error[1:] += after[:-1] * joined
        elif layer:
            error = inner @ weights[2].T
    return gradients


def initial(inputs: int, outputs: int, rng: np.random.Generator) -> Weights:
    shapes = [(inputs, 2 * WIDTH), (2 * WIDTH, WIDTH), *[(3 * WIDTH, WIDTH)] * BLOCKS]
    weights: Weights = []
    for rows, columns in [*shapes, (WIDTH, outputs)]:
        matrix = rng.normal(0, 0.7 * rows**-0.5, (rows, columns))
        weights += [matrix.astype(np.float32), np.zeros(columns, dtype=np.float32)]
    return weights


def fit(
    sentences: Sequence[Floats],
    labels: Sequence[Labels],
    count: int,
    epochs: int,
    vary: Callable[[Floats, NDArray[np.intp], np.random.Generator], Floats],
) -> Weights:
    """AdamW on the cross-entropy. `vary(rows, sentence numbers, rng)` augments each batch."""
    from tqdm import tqdm

    rng = np.random.default_rng(0)
    weights = initial(sentences[0].shape[1], count, rng)
    # An input that the data lacks, as level does in a corpus of pitch alone, must stay ignored.
    weights[0][~np.any([rows.any(axis=0) for rows in sentences], axis=0)] = 0
    mean, square = ([np.zeros_like(w) for w in weights] for _ in range(2))
    batches = int(np.clip(sum(map(len, labels)) // _BATCH, 1, len(labels)))
    orders = (np.array_split(rng.permutation(len(labels)), batches) for _ in range(epochs))
    steps = (batch for order in orders for batch in order)
    total = epochs * batches
    targets = (np.eye(count) * (1 - _SMOOTHING) + _SMOOTHING / count).astype(np.float32)
    for step, batch in enumerate(tqdm(steps, "tones", total, leave=False, disable=None), 1):
        owners = np.repeat(np.arange(len(batch)), [len(labels[i]) for i in batch])
        joined = (np.diff(owners) == 0).astype(np.float32)[:, None]
        y = np.concatenate([labels[i] for i in batch])
        rows = vary(np.concatenate([sentences[i] for i in batch]), owners, rng)
        scores, trace = forward(weights, rows, joined, rng)
        error = (softmax(scores) - targets[y]) * (y >= 0)[:, None] / np.float32(len(y))
        rate = _RATE * min(step / (0.05 * total), (total - step + 1) / (0.95 * total), 1)
        unbiased = rate * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        gradients = backward(weights, trace, joined, error)
        for weight, gradient, m, v in zip(weights, gradients, mean, square, strict=True):
            # The small terms keep an idle weight's moments out of the slow, subnormal range.
            m += 0.1 * (gradient + 1e-20 - m)
            v += 0.01 * (gradient * gradient + 1e-16 - v)
            weight *= 1 - rate * _DECAY
            weight -= unbiased * m / np.sqrt(v)
    return weights
