"""A linear model of a sentence's F0 statistics, which are in the order of `F0Stats`."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from prosodyfe import Context, Floats, Model, Sentence
from prosodyfe_plugins.f0stats.features import NAMES, features
from prosodyfe_plugins.f0stats.speakers import OFFSET, as_rows, speaker_baseline

# Set by hand, for want of data: the weight in one language of what was fitted in another.
OTHER_LANGUAGE = 0.6
_COUNT = len(OFFSET)
_SHAPES = {
    "general": (_COUNT,),
    "text": (len(NAMES), _COUNT),
    "previous": (_COUNT, _COUNT),
    "reset": (_COUNT,),
    "quotation": (_COUNT,),
    "height": (_COUNT,),
    "steps_st": (2,),
}


@dataclass(frozen=True, eq=False)
class F0StatsModel:
    """A running speaker mean, plus terms for the text and for the previous sentence."""

    lang: str
    general: Floats  # The usual statistics about a speaker's mean.
    text: Floats  # What each feature adds.
    previous: Floats  # What the previous sentence's departure from the usual adds.
    reset: Floats  # The step into a new paragraph.
    quotation: Floats  # How far quoted speech is from the narration.
    # Weights that estimate register: the blend that is steadiest in a person and still follows an
    # offset. A person raises the topline and keeps the baseline, so this is about the baseline.
    height: Floats
    steps_st: Floats  # The mean size of a step between sentences, in that height and in range.

    def trust(self, sentence: Sentence) -> float:
        return 1.0 if sentence.lang in ("", self.lang) else OTHER_LANGUAGE

    def predict(self, sentence: Sentence, context: Context) -> Floats:
        usual, departure = speaker_baseline(
            as_rows([p.rendered for p in context.pitched]), self.general
        )
        from_text = self.trust(sentence) * features(sentence, context) @ self.text
        return usual + from_text + departure @ self.previous

    def to_model(self, trained_on: str) -> Model:
        data = {"features": NAMES, "lang": self.lang}
        arrays = {name: getattr(self, name).round(4) for name in _SHAPES}
        return Model("regressor", "ridge", trained_on, data | arrays)

    @staticmethod
    def load(path: Path) -> "F0StatsModel":
        with Model.opened(path, "regressor", "ridge") as data:
            arrays = {k: np.asarray_chkfinite(data[k], float).reshape(_SHAPES[k]) for k in _SHAPES}
            return F0StatsModel(data["lang"], **arrays)
