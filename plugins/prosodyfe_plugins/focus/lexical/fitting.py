"""Fit a `Scorer`: linear SVMs, an ensemble of CNNs, and a logistic-regression stacker on both."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from prosodyfe import Example, ProsodyError
from prosodyfe_plugins.focus.lexical import network
from prosodyfe_plugins.focus.lexical.features import WORD_COLUMNS, Hashes, features
from prosodyfe_plugins.focus.lexical.network import Array, Labelled
from prosodyfe_plugins.focus.lexical.scorer import Scorer, rows_of
from prosodyfe_plugins.focus.lexical.vectors import DIMENSIONS, vectors

# Tuned on development data. On SemEval-2020 Task 10, cross-validated, word vectors and soft labels
# together raise the share of top words that are right from 0.565 to 0.587.
SVM_COSTS = (0.003, 0.01, 0.03)  # The SVMs' C is the best of these on held-out sentences.
NETWORKS, SMALL_NETWORKS = 3, 6  # On a small set, each is less steady, and cheaper.
EPOCHS = 8
FINE_TUNING_EPOCHS = 6  # From networks that are trained already.
MIN_STEPS, MAX_EPOCHS = 700, 60  # A small set gets more epochs.
MIN_LARGE_SET_WORDS = 200_000  # From here on, rare features and word vectors gain nothing.
SOFT_LABEL_SHARPNESS = 4.0  # Inverse temperature of the softmax over a small set's labels.
MAX_HELD_OUT_SENTENCES = 1200  # And at most a fifth.
MIN_SENTENCES = 10

Data = Sequence[tuple[Hashes, Array, Array]]  # Each sentence's features, word vectors and targets.


def fit(
    examples: Sequence[Example], start: Scorer | None
) -> tuple[Scorer, list[tuple[Example, Array]]]:
    """Tune and calibrate on held-out sentences, then fit again with them, if they are many.

    Also give those sentences, each with the probabilities that it had while it was held out.
    """
    if len(examples) < MIN_SENTENCES:
        raise ProsodyError(
            f"a focus model needs at least {MIN_SENTENCES} labelled sentences, not {len(examples)}"
            " (label them with *marks*, or in a word-label file)"
        )
    lang = examples[0].sentence.lang
    if start is not None and start.lang != lang:
        raise ProsodyError(f"cannot adapt a model for '{start.lang}' to '{lang}'")
    small = sum(len(e.labels) for e in examples) < MIN_LARGE_SET_WORDS
    dimensions = DIMENSIONS if small and lang == "en" else 0
    if start:
        dimensions = start.dimensions
    data = [
        (features(e.sentence), vectors(e.sentence, dimensions), _targets(e.labels))
        for e in examples
    ]
    if np.isnan(np.concatenate([targets[:, 2] for *_, targets in data])).all():
        raise ProsodyError("no sentence has one word labelled higher than another")
    order = np.random.default_rng(0).permutation(len(data))
    count = min(MAX_HELD_OUT_SENTENCES, len(data) // 5)
    held, rest = [data[i] for i in order[:count]], [data[i] for i in order[count:]]
    sample = rest[: 5 * MAX_HELD_OUT_SENTENCES]
    cost = max(SVM_COSTS, key=lambda cost: _correlation(*_fit_svms(sample, cost), held))
    scorer = _fit(rest, cost * (len(sample) / len(rest)) ** 0.5, lang, start)
    blend = _fit_stacker(scorer, held)
    unseen = replace(scorer, blend=blend)
    trials = [(examples[i], unseen.probabilities(*data[i][:2])) for i in order[:count]]
    if count > len(data) / 20:
        scorer = _fit(data, cost * (len(sample) / len(data)) ** 0.5, lang, start)
    return replace(scorer, blend=blend), trials


def _targets(labels: Sequence[float]) -> Array:
    """From 0 to 1 a label says how far a word is accented, and on to 2 how far strongly."""
    values = np.array(labels, np.float32)
    top = values == np.nanmax(values)
    share = top / top.sum() if np.nanmax(values) > np.nanmin(values) else np.full(len(top), np.nan)
    levels = np.clip(values[:, None] - np.arange(2), 0, 1)
    return np.column_stack([levels, share]).astype(np.float32)


def _soft_labels(targets: Array) -> Array:
    """Share the focus with the runners-up, as one top word a sentence is little to learn from."""
    if np.isnan(targets[:, 2]).all():
        return targets
    odds = np.nan_to_num(np.exp(SOFT_LABEL_SHARPNESS * targets[:, :2].sum(axis=1)))
    return np.column_stack([targets[:, :2], odds / odds.sum()])


def _vocabulary(hashes: Hashes, min_count: int) -> Hashes:
    keys, counts = np.unique(hashes, return_counts=True)
    return keys[counts >= (min_count if len(hashes) < MIN_LARGE_SET_WORDS else 5)]


def _fit_svms(data: Data, cost: float) -> tuple[Hashes, Array]:
    hashes, _, targets = map(np.concatenate, zip(*data, strict=True))
    keys = _vocabulary(hashes, 2)
    rows = rows_of(keys, hashes).astype(np.int32).ravel()
    bounds = np.arange(0, rows.size + 1, hashes.shape[1], dtype=np.int32)
    matrix = csr_array(((rows > 0) * 1.0, rows, bounds), (len(hashes), len(keys) + 1))
    matrix.sum_duplicates()
    weights = np.zeros((len(keys) + 1, 3), np.float32)
    for column, threshold in enumerate((0.5, 0.5, 1e-6)):
        known = np.isfinite(targets[:, column])
        labels = targets[known, column] >= threshold
        if labels.any() and not labels.all():
            # Focus words are rare, so the classes are weighted, as in the paper.
            svm = LinearSVC(
                C=cost, class_weight="balanced", fit_intercept=False, dual=True, tol=0.1
            ).set_params(random_state=0, max_iter=30)
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                weights[:, column] = svm.fit(matrix[known], labels).coef_[0]
    return keys, weights


def _correlation(keys: Hashes, weights: Array, held: Data) -> float:
    """How well the margins correlate with the accents."""
    hashes, _, targets = map(np.concatenate, zip(*held, strict=True))
    margins = weights[rows_of(keys, hashes)].sum(axis=1)
    centred = np.nan_to_num(targets[:, :2] - np.nanmean(targets[:, :2], axis=0))
    return float(np.sum(centred * margins[:, :2] / (margins[:, :2].std(axis=0) + 1e-9)))


def _fit(data: Data, cost: float, lang: str, start: Scorer | None) -> Scorer:
    rng = np.random.default_rng(0)
    own = np.concatenate([hashes[:, :WORD_COLUMNS] for hashes, *_ in data])
    svm_keys, svm = _fit_svms(data, cost)
    if start is None:
        keys, rate = _vocabulary(own, 1), network.LEARNING_RATE
        count, dimensions = NETWORKS, data[0][1].shape[1]
        if len(own) < MIN_LARGE_SET_WORDS:
            count, data = SMALL_NETWORKS, [(h, v, _soft_labels(targets)) for h, v, targets in data]
        networks = [network.initial(len(keys) + 1, dimensions, rng) for _ in range(count)]
        epochs = int(np.clip(MIN_STEPS * network.BATCH_WORDS // len(own), EPOCHS, MAX_EPOCHS))
    else:
        keys = np.union1d(_vocabulary(own, 3), start.network_keys)
        networks = [
            weights | {"embeddings": _reindex(weights["embeddings"], start.network_keys, keys)}
            for weights in start.networks
        ]
        epochs, rate = FINE_TUNING_EPOCHS, network.LEARNING_RATE / 2
        # An SVM cannot be fine-tuned, so the old and the new are averaged.
        both = np.union1d(svm_keys, start.svm_keys)
        svm = (_reindex(svm, svm_keys, both) + _reindex(start.svm, start.svm_keys, both)) / 2
        svm_keys = both
    labelled = [Labelled(rows_of(keys, h[:, :WORD_COLUMNS]), v, targets) for h, v, targets in data]
    fitted = tuple(network.fit(weights, labelled, epochs, rate, rng) for weights in networks)
    return Scorer(lang, svm_keys, svm, keys, fitted, np.zeros((7, 3)))


def _reindex(table: Array, keys: Hashes, wider: Hashes) -> Array:
    return table[np.r_[0, rows_of(keys, wider)]]


def _fit_stacker(scorer: Scorer, held: Data) -> Array:
    """Logistic regression on both models' outputs: Platt scaling and stacking in one."""
    inputs = np.concatenate([scorer.inputs(h, v) for h, v, _ in held])
    targets = np.concatenate([targets for *_, targets in held]).astype(np.float64)
    starts = np.cumsum([0, *(len(hashes) for hashes, *_ in held[:-1])])
    prior = np.vstack([np.eye(3), np.eye(3) / 2, np.zeros(3)])  # What few sentences fall back on.

    def loss(flat: Array) -> tuple[float, Array]:
        blend = flat.reshape(prior.shape)
        logits = inputs @ blend
        found = network.probabilities(logits, starts).clip(1e-12, 1 - 1e-12)
        likelihood = np.nansum(targets * np.log(found))
        likelihood += np.nansum((1 - targets[:, :2]) * np.log1p(-found[:, :2]))
        gradient = inputs.T @ network.logit_gradients(logits, targets, starts) + 10 * (
            blend - prior
        )
        return 5 * np.sum((blend - prior) ** 2) - likelihood, gradient.ravel()

    return minimize(loss, prior.ravel(), jac=True, method="L-BFGS-B").x.reshape(prior.shape)
