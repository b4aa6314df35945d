"""The detector stages. Their probabilities sum to less than 1 where no word stands out."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from prosodyfe import Example, Floats, Model, ProsodyError, Utterance
from prosodyfe_plugins.detector import network, norms
from prosodyfe_plugins.detector.cases import Case, Cases, gather
from prosodyfe_plugins.detector.features import COLUMNS, LEXICAL, features
from prosodyfe_plugins.detector.reading import read

Data = Mapping[str, Any]

# Chosen. The host takes a probability of CLEAR for a deliberate accent, so it is kept rare.
CLEAR = 0.7
CLEAR_IN_PLAIN = 0.03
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
        data = Model.load(self.path, "detector").data
        try:
            self._probabilities(np.zeros((1, COLUMNS), np.float32), data)
            np.array([*data["norms"].values()], dtype=float).reshape(-1, 3)
        except (KeyError, IndexError, TypeError, ValueError, AttributeError) as error:
            raise ProsodyError(f"{self.path} is not a {self.name} detector ({error!r})") from error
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
        column, limit, children, value = (
            np.asarray(data[key]) for key in ("column", "limit", "children", "value")
        )
        nodes, words = np.zeros(len(rows), dtype=int), np.arange(len(rows))
        for _ in range(data["depth"]):
            nodes = children[nodes, (rows[words, column[nodes]] > limit[nodes]).astype(int)]
        return value[nodes] / max(value[nodes].sum(), 1)

    def _fit(self, cases: Cases) -> Data:
        from sklearn.tree import DecisionTreeRegressor

        rows, targets = map(np.concatenate, zip(*cases.mixed(), strict=True))
        least = max(3, round(len(rows) ** 0.5 / 4))  # Chosen: words in a leaf.
        tree = DecisionTreeRegressor(min_samples_leaf=least, max_depth=14, random_state=0)
        tree = tree.fit(rows if self.acoustic else rows[:, :LEXICAL], targets).tree_
        children = np.column_stack([tree.children_left, tree.children_right])
        return {
            "depth": tree.max_depth,
            "column": np.maximum(tree.feature, 0),
            "limit": tree.threshold,
            "children": np.where(children < 0, np.arange(len(children))[:, None], children),
            "value": tree.value[:, 0, 0],
        }


class Network(_Detector):
    """A few small networks on the same features, whose scores are averaged."""

    name = "network"
    MEMBERS = 3

    def _probabilities(self, rows: Floats, data: Data) -> Floats:
        return network.probabilities(_logits(_members(data), rows) + data["bias"], [len(rows)])

    def _fit(self, cases: Cases) -> Data:
        rng, mixed = np.random.default_rng(0), cases.mixed()
        if self.fresh:
            before, rate = [network.initial(COLUMNS, rng) for _ in range(self.MEMBERS)], 0.01
        else:
            before, rate = _members(self.data), 0.002
        steps = min(20 * len(mixed) // network.BATCH + 20, 3000)
        after = [network.fit(layers, mixed, steps, rate, rng) for layers in before]
        plain = [case for case in mixed if not case[1].any()]
        if plain:
            # All words' odds fall alike: no ranking changes, and "none" gains what they lose.
            biases = np.linspace(0, -8, 81)
            logits = np.concatenate([_logits(after, rows) for rows, _ in plain])
            bias = next((b for b in biases if _clear(logits + b, plain) <= CLEAR_IN_PLAIN), -8.0)
        elif self.fresh:
            bias = 0.0
        else:  # The data cannot say how rare stress is, so the model is no surer than it was.
            drift = [_logits(before, rows).max() - _logits(after, rows).max() for rows, _ in mixed]
            bias = self.data["bias"] + min(np.mean(drift), 0)
        layers = {f"layer{at}": np.stack(own) for at, own in enumerate(zip(*after, strict=True))}
        return {"bias": float(bias), **layers}


def _members(data: Data) -> list[network.Layers]:
    stacks = (np.asarray(data[f"layer{at}"], np.float32) for at in range(len(network.HIDDEN) + 1))
    return [list(layers) for layers in zip(*stacks, strict=True)]


def _logits(members: Sequence[network.Layers], rows: Floats) -> Floats:
    return np.mean([network.scores(layers, rows) for layers in members], axis=0)


def _clear(logits: Floats, cases: Sequence[Case]) -> float:
    """The share of sentences with a clear accent, of which each can have only one."""
    found = network.probabilities(logits, [len(targets) for _, targets in cases])
    return float(np.sum(found >= CLEAR) / len(cases))
