"""Rebuild the bundled tone models: `python -m recipes.tones [GCIN_VOICE_OGG_FOLDER]`.

Mandarin needs Debian's gcin-voice. Only its 5.ogg files are used; the others are under the GPL.
"""

import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from pypinyin.style.bopomofo import BopomofoConverter

import prosodyfe_plugins.tones
from benchmarks import chinese_data
from benchmarks.tone_contours import simulate
from prosodyfe import Audio, Example, Frontend, Language, Model, Track, Utterance
from prosodyfe.audiofile import read_audio
from prosodyfe.frontend import pipeline_of
from prosodyfe_plugins.chinese.g2p.romanisation import pinyin_syllables
from prosodyfe_plugins.tones.cnn import ToneCnn
from prosodyfe_plugins.tones.svm import FocusSvm
from prosodyfe_plugins.tones.tree import Tree

SOURCES = {
    "cmn": "AISHELL-3 (Apache-2.0), gcin-voice by Chu Lo (CC BY 3.0), and Stem-ML contours",
    "yue": "HamBaangLaang (CC BY), and Stem-ML contours",
}
SIMULATED = {"cmn": 10_000, "yue": 2500}  # Sentences.
REPEATS = {"cmn": 12, "yue": 4}  # How often the network meets each real sentence in an epoch.


@cache
def _pinyin() -> dict[str, str]:
    """Toneless pinyin by zhuyin."""
    convert = BopomofoConverter().to_bopomofo
    return {convert(text).strip("˙"): text for text in pinyin_syllables()}


def gcin(frontend: Frontend, folder: Path) -> list[Example]:
    """Full-toned syllables said alone, joined into lists. A folder's name is zhuyin."""
    paths = [p for p in sorted(folder.glob("*/5.ogg")) if p.parent.name.rstrip("234") in _pinyin()]
    if not paths:
        raise SystemExit(f"no gcin-voice recordings in {folder}")
    rng, examples = np.random.default_rng(0), []
    for group in np.array_split(rng.permutation(len(paths)), len(paths) // 4):
        clips = [read_audio(paths[i]).mono(16000) for i in group]
        clips = [np.pad(clip, 1600) for clip in clips]
        audio = Audio(np.concatenate(clips), 16000)
        edges_s = np.cumsum([0, *map(len, clips)]) / 16000
        names = [paths[i].parent.name for i in group]
        readings = [
            [_pinyin()[name.rstrip("234")] + (name[-1] if name[-1] in "234" else "1")]
            for name in names
        ]
        spans_s = np.column_stack([edges_s[:-1] + 0.1, edges_s[1:] - 0.1])
        sentence, timing = chinese_data.toned(frontend.language, readings, spans_s)
        utterance = Utterance(sentence, audio, timing, pipeline_of(frontend).stages.track(audio))
        examples.append(Example(sentence, utterance=utterance))
    return examples


def _without_level(example: Example) -> Example:
    """Simulated contours have no level, which would tell the network that they are not real."""
    f0_hz = example.utterance.track.f0_hz
    return replace(example, utterance=replace(example.utterance, track=Track(f0_hz, 0 * f0_hz)))


def fit(
    language: Language, speech: Sequence[Example], lists: Sequence[Example] = ()
) -> list[Model]:
    speech, lists = ([_without_level(example) for example in real] for real in (speech, lists))
    made = simulate(language, SIMULATED[language.code], seed=0, recited=0.2)
    few = [*speech, *speech, *made[: len(made) // 4]]
    # Simulated contours have no voicing level either.
    models = [
        ToneCnn(language, epochs=7, spelling="syllables", fresh=True).train(
            [*speech * REPEATS[language.code], *lists, *made]
        ),
        Tree(language, features="left,right,tones,phones").train(few),
        FocusSvm(language).train(few),
    ]
    return [replace(model, trained_on=SOURCES[language.code]) for model in models]


def main(gcin_folder: str = "/usr/share/gcin-voice/ogg") -> None:
    cmn, yue = Frontend("cmn"), Frontend("yue")
    for model in (
        *fit(cmn.language, chinese_data.aishell3(cmn, pinyin=True), gcin(cmn, Path(gcin_folder))),
        *fit(yue.language, chinese_data.hambaanglaang(yue)),
    ):
        name = f"{model.data['lang']}_{model.stage}.npz"
        model.save(Path(prosodyfe_plugins.tones.__file__).with_name(name))


if __name__ == "__main__":
    main(*sys.argv[1:])
