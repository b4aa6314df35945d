"""The detector stages. Their probabilities sum to less than 1 where no word stands out."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from prosodyfe import Example, Floats, Model, Utterance, learning
from prosodyfe_plugins.detector import network, norms
from prosodyfe_plugins.detector.cases import FOLDS, Case, Cases, gather
from prosodyfe_plugins.detector.features import COLUMNS, LEXICAL, TONED, features
from prosodyfe_plugins.detector.reading import read

Data = Mapping[str, Any]

# Chosen. The host takes a probability of CLEAR for a deliberate accent, so it is kept rare.
CLEAR = 0.7
CLEAR_IN_PLAIN = 0.04
LEAST_PLAIN = 25
USUAL_WORDS = 8
EPOCHS = 8
UNKNOWN_TONES = 0.5  # To a model that has not met it, a high tone sounds like an accent.


class _Detector(ABC):
    """`model` is a trained file. The other options are for training.

    It carries on from that model, or the bundled one, unless `fresh`. It makes `copies` simulated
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
        found = self._probabilities(features(read(utterance), table), self.data)
        found *= np.diff(utterance.timing.words_s).ravel() > 0
        return found if norms.knows_tones(utterance.sentence, table) else UNKNOWN_TONES * found

    def train(self, examples: Sequence[Example]) -> Model:
        cases = gather(examples, {} if self.fresh else self.data["norms"], self.copies)
        return Model("detector", self.name, str(cases), {"norms": cases.norms, **self._fit(cases)})

    @abstractmethod
    def _probabilities(self, rows: Floats, data: Data) -> Floats: ...

    @abstractmethod
    def _fit(self, cases: Cases) -> Data: ...


class Cart(_Detector):
    """The focus paper's regression tree. Without `acoustic` it is fitted on the text alone."""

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
        nodes = learning.apply_tree(rows, data["children"], data["column"], data["limit"])
        found = np.asarray(data["value"])[nodes]
        return found / max(found.sum(), 1)

    def _fit(self, cases: Cases) -> Data:
        from sklearn.tree import DecisionTreeRegressor

        rows, targets = map(np.concatenate, zip(*(case[:2] for case in cases.mixed()), strict=True))
        least = max(3, round(len(rows) ** 0.5 / 4))  # Chosen: words in a leaf.
        tree = DecisionTreeRegressor(min_samples_leaf=least, max_depth=14, random_state=0)
        tree.fit(rows if self.acoustic else rows[:, :LEXICAL], targets)
        arrays = dict(zip(("children", "column", "limit"), learning.export_tree(tree), strict=True))
        return arrays | {"value": tree.tree_.value[:, 0, 0]}


class Network(_Detector):
    """The mean score of three small networks, each fitted without a third of the speakers."""

    name = "network"

    def _probabilities(self, rows: Floats, data: Data) -> Floats:
        logits = _logits(_members(data), rows) + data["biases"][_is_toned(rows)]
        return network.probabilities(logits, [len(rows)])

    def _fit(self, cases: Cases) -> Data:
        rng, mixed = np.random.default_rng(0), cases.mixed()
        if self.fresh:
            before, rate = [network.initial(COLUMNS, rng) for _ in range(FOLDS)], 0.01
        else:
            before, rate = _members(self.data), 0.002
        steps = min(EPOCHS * len(mixed) // network.BATCH + 30, 2000)
        after = [
            network.fit(layers, [case[:2] for case in mixed if case.fold != fold], steps, rate, rng)
            for fold, layers in enumerate(before)
        ]
        biases = np.zeros(2)
        if not self.fresh:  # Without plain speech to say otherwise, it is no surer than it was.
            drift = [_logits(before, c.rows).max() - _logits(after, c.rows).max() for c in mixed]
            biases += np.add(self.data["biases"], min(np.mean(drift), 0))
        for toned in (0, 1):
            plain = [case for case in cases.plain if _is_toned(case.rows) == toned]
            if len(plain) >= LEAST_PLAIN:
                biases[toned] = _cautious_bias(after, plain)
        layers = {f"layer{at}": np.stack(own) for at, own in enumerate(zip(*after, strict=True))}
        return {"biases": biases.round(3).tolist(), **layers}


def _members(data: Data) -> list[network.Layers]:
    stacks = (np.asarray(data[f"layer{at}"], np.float32) for at in range(len(network.HIDDEN) + 1))
    return [list(layers) for layers in zip(*stacks, strict=True)]


def _logits(members: Sequence[network.Layers], rows: Floats) -> Floats:
    # Most long sentences have a lively word somewhere, so it takes more for one to be the focus.
    length = np.log(max(len(rows) / USUAL_WORDS, 1))
    return np.mean([network.scores(layers, rows) for layers in members], axis=0) - length


def _is_toned(rows: Floats) -> int:
    return int(rows[:, TONED].any())


def _cautious_bias(members: Sequence[network.Layers], plain: Sequence[Case]) -> float:
    """Lower all words' odds until few plain sentences seem clear to the member that never met them.

    No ranking changes, and "none" gains what the words lose.
    """
    logits = np.concatenate([_logits([members[case.fold]], case.rows) for case in plain])
    sizes = [len(case.rows) for case in plain]
    for bias in np.arange(0, -8, -0.1):
        clear = np.sum(network.probabilities(logits + bias, sizes) >= CLEAR)
        if clear <= CLEAR_IN_PLAIN * len(plain):
            break
    return float(bias)
