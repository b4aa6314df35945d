"""The fitted part: linear SVMs and a network, blended into calibrated probabilities."""

from dataclasses import dataclass, replace
from os import PathLike

import numpy as np

from prosodyfe import Model, ProsodyError
from prosodyfe_plugins.focus import network
from prosodyfe_plugins.focus.features import OWN, Hashes
from prosodyfe_plugins.focus.network import Array, Weights

FEATURES_VERSION = 1  # A model is of no use with features other than its own.


@dataclass(frozen=True, eq=False)
class Scorer:
    """Every array's last axis of 3 is: accented, strongly accented, the sentence's focus."""

    lang: str
    svm_keys: Hashes  # Sorted; key i has row i + 1 of the weights.
    svm: Array
    network_keys: Hashes
    weights: Weights
    blend: Array  # (7, 3): from the SVMs' margins, the network's logits and a constant.

    def inputs(self, hashes: Hashes) -> Array:
        margins = self.svm[rows_of(self.svm_keys, hashes)].sum(axis=1, dtype=np.float32)
        logits = network.run(self.weights, rows_of(self.network_keys, hashes[:, :OWN]))
        return np.column_stack([margins, logits, np.ones(len(hashes))])

    def probabilities(self, hashes: Hashes) -> Array:
        return network.probabilities(self.inputs(hashes) @ self.blend, np.zeros(1, int))

    def to_model(self, trained_on: str) -> Model:
        data = vars(replace(self, svm=self.svm.astype(np.float16))).copy()
        data |= {f"network.{k}": v.astype(np.float16) for k, v in data.pop("weights").items()}
        return Model("focus", "svm", trained_on, {"features": FEATURES_VERSION, **data})

    @staticmethod
    def load(path: str | PathLike[str]) -> "Scorer":
        data = Model.load(path, "focus").data
        if data.get("features") != FEATURES_VERSION:
            raise ProsodyError(f"{path} was not trained by this version of svm; train it again")
        try:
            scorer = Scorer(
                data["lang"],
                np.asarray(data["svm_keys"], np.uint32),
                np.asarray(data["svm"], np.float32),
                np.asarray(data["network_keys"], np.uint32),
                {k: np.asarray(data[f"network.{k}"], np.float32) for k in network.NAMES},
                np.asarray(data["blend"], np.float64),
            )
            last = np.resize([scorer.svm_keys[-1], scorer.network_keys[-1]], (1, OWN))
            if not np.isfinite(scorer.probabilities(last)).all():
                raise ValueError("its weights are not finite")
        except (KeyError, ValueError, IndexError, TypeError) as error:
            raise ProsodyError(f"the focus model {path} is damaged ({error!r})") from error
        return scorer


def rows_of(keys: Hashes, hashes: Hashes) -> Array:
    """Each feature's row in a table of weights; 0 for one that the table lacks."""
    at = np.minimum(keys.searchsorted(hashes), len(keys) - 1)
    return (at + 1) * (keys[at] == hashes)
