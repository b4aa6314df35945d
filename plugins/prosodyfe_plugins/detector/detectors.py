"""Focus detectors: an MLP ensemble, and the regression tree (CART) of Hovy et al. (2013).

Their probabilities sum to less than 1 where no word stands out.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from prosodyfe import Example, Floats, Model, Utterance, learning
from prosodyfe_plugins.detector import mlp, norms
from prosodyfe_plugins.detector.features import COLUMNS, LEXICAL, TONED, features
from prosodyfe_plugins.detector.syllable_prosody import measure
from prosodyfe_plugins.detector.training_set import FOLDS, Sample, TrainingSet, build_training_set

Data = Mapping[str, Any]

# The host takes a probability of CLEAR for a deliberate accent, so it is kept rare. The calibration
# was tuned by hand on two of the four voices of EmphAssess, and on plain LibriSpeech, Piper and
# Baker speech.
CLEAR = 0.7
MAX_FALSE_POSITIVE_RATE = 0.04
MIN_PLAIN_SENTENCES = 25
USUAL_WORDS = 8
EPOCHS = 8
UNKNOWN_TONES_WEIGHT = 0.5  # To a model that has not met it, a high tone sounds like an accent.


class _Detector(ABC):
    """`model` is a trained file. The other options are for training.

    It fine-tunes that model, or the bundled one, unless `fresh`. It makes `copies` simulated
    sentences of each plain one.
    """

    name: str

    def __init__(self, model: Path | None = None, copies: int = 30, fresh: bool = False) -> None:
        self.path = model or Path(__file__).with_name(f"{self.name}.npz")
        self.copies, self.fresh = copies, fresh

    @cached_property
    def data(self) -> Data:
        with Model.opened(self.path, "detector", self.name) as data:
            trial = self._probabilities(np.zeros((1, COLUMNS), np.float32), data)
            effects = np.array([*data["norms"].values()], float).reshape(len(data["norms"]), 3)
            np.asarray_chkfinite(np.append(trial, effects))
        return data

    def detect(self, utterance: Utterance) -> Floats:
        table = self.data["norms"]
        found = self._probabilities(features(measure(utterance), table), self.data)
        found *= np.diff(utterance.timing.words_s).ravel() > 0
        return (
            found if norms.knows_tones(utterance.sentence, table) else UNKNOWN_TONES_WEIGHT * found
        )

    def train(self, examples: Sequence[Example]) -> Model:
        training_set = build_training_set(
            examples, {} if self.fresh else self.data["norms"], self.copies
        )
        return Model(
            "detector",
            self.name,
            str(training_set),
            {"norms": training_set.norms, **self._fit(training_set)},
        )

    @abstractmethod
    def _probabilities(self, rows: Floats, data: Data) -> Floats: ...

    @abstractmethod
    def _fit(self, training_set: TrainingSet) -> Data: ...


class Cart(_Detector):
    """The paper's regression tree. Without `acoustic` it is fitted on the text alone."""

    name = "cart"

    def __init__(
        self,
        model: Path | None = None,
        copies: int = 30,
        fresh: bool = False,
        acoustic: bool = True,
    ) -> None:
        super().__init__(model, copies, fresh)
        self.acoustic = acoustic

    def _probabilities(self, rows: Floats, data: Data) -> Floats:
        nodes = learning.leaves(rows, data["children"], data["column"], data["limit"])
        found = np.asarray(data["value"])[nodes]
        return found / max(found.sum(), 1)

    def _fit(self, training_set: TrainingSet) -> Data:
        from sklearn.tree import DecisionTreeRegressor

        rows, targets = map(
            np.concatenate, zip(*(sample[:2] for sample in training_set.mixed()), strict=True)
        )
        min_leaf_words = max(3, round(len(rows) ** 0.5 / 4))  # Set by hand, to grow with the data.
        tree = DecisionTreeRegressor(min_samples_leaf=min_leaf_words, max_depth=14, random_state=0)
        tree.fit(rows if self.acoustic else rows[:, :LEXICAL], targets)
        arrays = dict(zip(("children", "column", "limit"), learning.branches(tree), strict=True))
        return arrays | {"value": tree.tree_.value[:, 0, 0]}


class MlpEnsemble(_Detector):
    """The mean score of three small MLPs, each fitted without a third of the speakers."""

    name = "network"

    def _probabilities(self, rows: Floats, data: Data) -> Floats:
        logits = _logits(_members(data), rows) + data["biases"][_is_toned(rows)]
        return mlp.probabilities(logits, [len(rows)])

    def _fit(self, training_set: TrainingSet) -> Data:
        rng, mixed = np.random.default_rng(0), training_set.mixed()
        if self.fresh:
            before, rate = [mlp.initial(COLUMNS, rng) for _ in range(FOLDS)], 0.01
        else:
            before, rate = _members(self.data), 0.002
        steps = min(EPOCHS * len(mixed) // mlp.BATCH + 30, 2000)
        after = [
            mlp.fit(
                layers, [sample[:2] for sample in mixed if sample.fold != fold], steps, rate, rng
            )
            for fold, layers in enumerate(before)
        ]
        biases = np.zeros(2)
        if not self.fresh:  # Without plain speech to say otherwise, it is no surer than it was.
            drift = [_logits(before, c.rows).max() - _logits(after, c.rows).max() for c in mixed]
            biases += np.add(self.data["biases"], min(np.mean(drift), 0))
        for toned in (0, 1):
            plain = [sample for sample in training_set.plain if _is_toned(sample.rows) == toned]
            if len(plain) >= MIN_PLAIN_SENTENCES:
                biases[toned] = _calibrated_bias(after, plain)
        layers = {f"layer{at}": np.stack(own) for at, own in enumerate(zip(*after, strict=True))}
        return {"biases": biases.round(3).tolist(), **layers}


def _members(data: Data) -> list[mlp.Layers]:
    stacks = (np.asarray(data[f"layer{at}"], np.float32) for at in range(len(mlp.HIDDEN) + 1))
    return [list(layers) for layers in zip(*stacks, strict=True)]


def _logits(members: Sequence[mlp.Layers], rows: Floats) -> Floats:
    # Most long sentences have a lively word somewhere, so it takes more for one to be the focus.
    length = np.log(max(len(rows) / USUAL_WORDS, 1))
    return np.mean([mlp.scores(layers, rows) for layers in members], axis=0) - length


def _is_toned(rows: Floats) -> int:
    return int(rows[:, TONED].any())


def _calibrated_bias(members: Sequence[mlp.Layers], plain: Sequence[Sample]) -> float:
    """Lower all words' odds until few held-out plain sentences are false positives.

    No ranking changes, and "none" gains what the words lose.
    """
    logits = np.concatenate([_logits([members[sample.fold]], sample.rows) for sample in plain])
    sizes = [len(sample.rows) for sample in plain]
    for bias in np.arange(0, -8, -0.1):
        clear = np.sum(mlp.probabilities(logits + bias, sizes) >= CLEAR)
        if clear <= MAX_FALSE_POSITIVE_RATE * len(plain):
            break
    return float(bias)
