"""A stacked ensemble of linear SVMs and CNNs that gives calibrated probabilities, and its file."""

from dataclasses import dataclass
from os import PathLike

import numpy as np

from prosodyfe import Model, ProsodyError
from prosodyfe_plugins.focus.lexical import network
from prosodyfe_plugins.focus.lexical.features import WORD_COLUMNS, Hashes
from prosodyfe_plugins.focus.lexical.network import Array, Weights
from prosodyfe_plugins.focus.lexical.vectors import DIMENSIONS

FEATURES_VERSION = 1  # A model is of no use with features other than its own.


@dataclass(frozen=True, eq=False)
class Scorer:
    """Every array's last axis of 3 is: accented, strongly accented, the sentence's focus."""

    lang: str
    svm_keys: Hashes  # Sorted; key i has row i + 1 of the weights.
    svm: Array
    network_keys: Hashes
    networks: tuple[Weights, ...]  # Their mean is steadier than any one of them.
    blend: Array  # The stacker, (7, 3): from the SVMs' margins, the CNNs' logits and a constant.
    overruled: bool = True  # By the evidence that the rules find within the sentence itself.

    @property
    def dimensions(self) -> int:
        """How many of a word vector's numbers the networks read."""
        return len(self.networks[0]["projection"])

    def inputs(self, hashes: Hashes, vectors: Array) -> Array:
        margins = self.svm[rows_of(self.svm_keys, hashes)].sum(axis=1, dtype=np.float32)
        rows = rows_of(self.network_keys, hashes[:, :WORD_COLUMNS])
        logits = np.mean([network.run(w, rows, vectors) for w in self.networks], axis=0)
        return np.column_stack([margins, logits, np.ones(len(hashes))])

    def probabilities(self, hashes: Hashes, vectors: Array) -> Array:
        return network.probabilities(self.inputs(hashes, vectors) @ self.blend, np.zeros(1, int))

    def to_model(self, trained_on: str) -> Model:
        plain = ("lang", "svm_keys", "network_keys", "blend", "overruled")
        data = {name: getattr(self, name) for name in plain}
        names = [name for name in network.NAMES if self.networks[0][name].size]
        tables = {name: np.stack([w[name] for w in self.networks]) for name in names}
        for name, table in (tables | {"svm": self.svm}).items():
            step = float(np.abs(table).max()) / 127 or 1.0  # int8 quantisation costs no accuracy.
            data |= {name: np.rint(table / step).astype(np.int8), f"{name}_step": step}
        return Model("focus", "svm", trained_on, {"features": FEATURES_VERSION, **data})

    @staticmethod
    def load(path: str | PathLike[str]) -> "Scorer":
        with Model.opened(path, "focus", "svm") as data:
            if data.get("features") != FEATURES_VERSION:
                raise ProsodyError(f"{path} was not trained by this version of svm; train it again")
            no_vectors = np.zeros((len(data["out"]), 0, network.WIDTH))
            data = {"projection": no_vectors, "projection_step": 1, "overruled": True, **data}
            *stacks, svm = (
                np.asarray(data[name], np.int8) * np.float32(data[f"{name}_step"])
                for name in (*network.NAMES, "svm")
            )
            scorer = Scorer(
                data["lang"],
                np.asarray(data["svm_keys"], np.uint32),
                svm,
                np.asarray(data["network_keys"], np.uint32),
                tuple(dict(zip(network.NAMES, w, strict=True)) for w in zip(*stacks, strict=True)),
                np.asarray(data["blend"], np.float64),
                bool(data["overruled"]),
            )
            last = np.resize([scorer.svm_keys[-1], scorer.network_keys[-1]], (1, WORD_COLUMNS))
            vectors = np.ones((1, min(scorer.dimensions, DIMENSIONS)))
            if not np.isfinite(scorer.probabilities(last, vectors)).all():
                raise ValueError("its weights are not finite")
        return scorer


def rows_of(keys: Hashes, hashes: Hashes) -> Array:
    """Each feature's row in a table of weights; 0 for one that the table lacks."""
    at = np.minimum(keys.searchsorted(hashes), len(keys) - 1)
    return (at + 1) * (keys[at] == hashes)
