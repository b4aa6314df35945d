"""The layers and training loop of the tone CNN.

Two dense layers encode each syllable; residual convolutions of width 3 then add its neighbours.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import softmax

from prosodyfe import Floats, learning
from prosodyfe_plugins.tones.common import Labels

# Set by hand, to be small enough to train on a CPU.
WIDTH = 128
BLOCKS = 3
LAYERS = (
    learning.Layer(),
    learning.Layer(dropout=0.2),
    *[learning.Layer((0, -1, 1), 0.2)] * BLOCKS,
)
_BATCH = 256  # Syllables.
RATE, _WEIGHT_DECAY, _LABEL_SMOOTHING = 4e-3, 0.2, 0.02

Weights = list[Floats]


def initial(inputs: int, outputs: int, rng: np.random.Generator) -> Weights:
    shapes = [(inputs, 2 * WIDTH), (2 * WIDTH, WIDTH), *[(3 * WIDTH, WIDTH)] * BLOCKS]
    matrices = [rng.normal(0, 0.7 * s[0] ** -0.5, s) for s in (*shapes, (WIDTH, outputs))]
    return [np.pad(matrix, ((0, 1), (0, 0))).astype(np.float32) for matrix in matrices]


def fit(
    weights: Weights,
    sentences: Sequence[Floats],
    labels: Sequence[Labels],
    epochs: int,
    peak_rate: float,
    augment: Callable[[Floats, learning.Indices, np.random.Generator], Floats],
    rng: np.random.Generator,
) -> None:
    """AdamW on the label-smoothed cross-entropy, in place, with warm-up and linear decay."""
    from tqdm import tqdm

    adams, count = (
        [learning.Adam(matrix, _WEIGHT_DECAY) for matrix in weights],
        weights[-1].shape[1],
    )
    batches = int(np.clip(sum(map(len, labels)) // _BATCH, 1, len(labels)))
    orders = (np.array_split(rng.permutation(len(labels)), batches) for _ in range(epochs))
    steps = (batch for order in orders for batch in order)
    total = epochs * batches
    targets = (np.eye(count) * (1 - _LABEL_SMOOTHING) + _LABEL_SMOOTHING / count).astype(np.float32)
    for step, batch in enumerate(tqdm(steps, "tones", total, leave=False, disable=None), 1):
        sentence_ids = np.repeat(np.arange(len(batch)), [len(labels[i]) for i in batch])
        y = np.concatenate([labels[i] for i in batch])
        rows = augment(np.concatenate([sentences[i] for i in batch]), sentence_ids, rng)
        scores, backward = learning.forward(LAYERS, weights, rows, sentence_ids, rng)
        error = (softmax(scores, axis=1) - targets[y]) * (y >= 0)[:, None] / np.float32(len(y))
        rate = peak_rate * min(step / (0.05 * total), (total - step + 1) / (0.95 * total), 1)
        for adam, gradient in zip(adams, backward(error)[0], strict=True):
            adam.step(gradient, rate)
