"""Refit the bundled Stem-ML models: `python -m recipes.intonation [en] [cmn] [yue]`."""

import json
import sys
from dataclasses import replace
from importlib.resources import files

from benchmarks import chinese_data, read_speech
from prosodyfe import Frontend, Intonation, Template
from prosodyfe_plugins.stemml.fitting.fit import FROM_TEXT, fit, usable
from prosodyfe_plugins.stemml.fitting.training import widened


def _templates(points_st: dict[str, list[float]]) -> dict[str, Template]:
    return {name: Template(tuple(map(float, row))) for name, row in points_st.items()}


# Chosen starting shapes. Those that a corpus lacks, such as English words' in Chinese and the ends
# of questions, come through the fit at the same pitch.
_STRESS = {"accent": [0.5, 2, 3, 2.5, 1.5], "weak": [0, 0, -0.3, -0.5, -0.5]}
_ENDINGS = {
    "statement": [-1, -3, -4],
    "exclamation": [0, -2, -4],
    "wh_question": [-1, -3, -4],
    "continuation": [-1, -1, 0],
    "yes_no_question": [2.5, 5.5, 7],
}
_MANDARIN = {
    "1": [2.5, 3, 3, 3, 3],
    "2": [-1, -2, -1.5, 0.5, 2.5],
    "3": [-2, -4, -5.5, -5.5, -4.5],
    "4": [4, 4, 2, -1, -4],
    "5": [0, -0.5, -1, -1.5, -2],
}
_CANTONESE = {
    "1": [3.5, 4, 4, 4, 3.5],
    "2": [-2, -2.5, -1.5, 1, 3.5],
    "3": [0.5, 0, 0, 0, -0.5],
    "4": [-2.5, -3.5, -4.5, -5.5, -6],
    "5": [-2, -2.5, -2, -1, 0],
    "6": [-1, -1.5, -2, -2, -2.5],
}
STARTS = {
    "en": Intonation(_templates(_STRESS), _templates(_ENDINGS)),
    "cmn": Intonation(
        _templates(_MANDARIN | _STRESS), context_weights={"question particle": (3.5, 1.0, 0.0, 0.0)}
    ),
    "yue": Intonation(_templates(_CANTONESE | _STRESS)),
}
SOURCES = {
    "en": (
        "english/intonation.json",
        "three LibriSpeech chapters (Panayotov et al. 2015, CC BY 4.0)",
        lambda: [e for name in read_speech.CHAPTERS for e in read_speech.chapter(name, "svm")],
    ),
    "cmn": (
        "chinese/cmn_intonation.json",
        "30 sentences of AISHELL-3 (Shi et al. 2020, Apache-2.0)",
        lambda: chinese_data.aishell3(Frontend("cmn")),
    ),
    "yue": (
        "chinese/yue_intonation.json",
        "nine HamBaangLaang stories (CC BY 4.0)",
        lambda: [e for own in chinese_data.named_readers(Frontend("yue")) for e in own],
    ),
}


def build(lang: str) -> None:
    path, trained_on, read = SOURCES[lang]
    blocks = usable(read())
    model = widened(fit(blocks, STARTS[lang], FROM_TEXT).model, blocks).to_model(trained_on)
    data = json.loads(json.dumps(model.data), parse_float=lambda number: round(float(number), 3))
    replace(model, data=data).save(files("prosodyfe_plugins") / path)


if __name__ == "__main__":
    for lang in sys.argv[1:] or SOURCES:
        build(lang)
