"""Tone recognition: `python -m benchmarks.tones [casia] [focus] [speakers] [cantonese]`."""

import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import chinese_data, data
from benchmarks.tone_contours import simulate
from prosodyfe import Example, Frontend, Model, Utterance
from prosodyfe.tasks.tones import hear_tones
from prosodyfe_plugins.tones.common import tones
from recipes.tones import fit

ABLATION = {
    "pitch outline and length": "",
    "+ voicing level (the baseline)": "voicing",
    "baseline + left outline": "voicing,left",
    "baseline + right outline": "voicing,right",
    "baseline + both outlines": "voicing,left,right",
    "baseline + neighbouring tones": "voicing,tones",
    "baseline + phonetic classes": "voicing,phones",
    "all": "voicing,left,right,tones,phones",
}


def loaded(lang: str, model: Model):
    """The recogniser that a user gets from the model's file."""
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model.npz"))
        stage = Frontend(lang, tones=path).stage("tones")
        stage.data  # noqa: B018  # Read before the file goes.
    return stage


def trained(lang: str, name: str, examples: Sequence[Example], **options: object):
    chosen = {f"tones.{option}": value for option, value in options.items()}
    return loaded(lang, Frontend(lang, tones=name, options=chosen).stage("tones").train(examples))


def outcomes(stage, examples: Sequence[Example]) -> tuple[np.ndarray, np.ndarray]:
    """The heard and the true tone of every syllable that has one."""
    heard = np.concatenate([stage.recognise(e.utterance).argmax(axis=1) for e in examples])
    truth = np.concatenate([tones(e.utterance) for e in examples])
    return heard[truth >= 0], truth[truth >= 0]


def report(label: str, *runs: tuple[np.ndarray, np.ndarray]) -> None:
    heard, truth = np.hstack(runs)
    each = " ".join(f"{(heard[truth == t] == t).mean():.0%}" for t in np.unique(truth))
    print(f"{label}: {(heard == truth).mean():.2%} of {len(truth)} ({each})", flush=True)


def caught(stage, examples: Sequence[Example]) -> float:
    """The share of wrong tones that are flagged.

    One syllable in each sentence is respelt as another from the corpus, of another tone, so that
    its sound is a mispronunciation of its text.
    """
    rng, flags = np.random.default_rng(0), []
    pool = [s for example in examples for s in example.sentence.syllables if s.tone]
    for example in examples:
        words = example.sentence.words
        index, other = rng.integers(len(words)), pool[rng.integers(len(pool))]
        if words[index].syllables[0].tone not in (None, other.tone):
            columns = [word.syllables for word in words]
            columns[index] = (other, *columns[index][1:])
            sentence = example.sentence.with_words(syllables=columns)
            heard = stage.recognise(replace(example.utterance, sentence=sentence)).argmax(axis=1)
            flags.append(heard[sum(map(len, columns[:index]))] + 1 != other.tone)
    return float(np.mean(flags))


def casia() -> None:
    """One speaker; every fifth sentence is tested."""
    examples = chinese_data.casia(Frontend("cmn").language)
    train, test = [e for i, e in enumerate(examples) if i % 5], examples[::5]
    for label, features in ABLATION.items():
        if features:  # With no audio, there is no voicing level to leave out.
            report(
                f"casia tree, {label}",
                outcomes(trained("cmn", "tree", train, features=features), test),
            )
    for focus in ("none", "confidence"):
        report(
            f"casia focus-svm, {focus}",
            outcomes(trained("cmn", "focus-svm", train, focus=focus), test),
        )
    for spelling in ("none", "syllables", "pairs"):
        start_s = time.process_time()
        stage = trained("cmn", "best", train, spelling=spelling, fresh=True)
        report(f"casia best, fresh, spelling={spelling}", outcomes(stage, test))
        print(
            f"  {caught(stage, test):.0%} of wrong tones flagged;"
            f" {time.process_time() - start_s:.0f} CPU s"
        )
    for name in ("tree", "focus-svm", "best"):
        report(f"casia bundled {name}", outcomes(Frontend("cmn", tones=name).stage("tones"), test))


def focus() -> None:
    """Simulated speech, three quarters of it with a focus, as in the paper."""
    language = Frontend("cmn").language
    train, test = (simulate(language, count, seed, 0.75) for count, seed in ((3000, 1), (1000, 2)))
    zones = np.concatenate(
        [
            np.repeat(np.cumsum(marks) * 2 - marks, [len(w.syllables) for w in e.sentence.words])
            for e in test
            for marks in [np.array([w.focus > 0 for w in e.sentence.words])]
        ]
    )[np.concatenate([tones(e.utterance) for e in test]) >= 0]
    for setting in ("none", "known", "acoustic", "confidence"):
        heard, truth = outcomes(trained("cmn", "focus-svm", train, focus=setting), test)
        errors = [(heard != truth)[zones == zone].mean() for zone in range(3)]
        print(
            f"simulated focus-svm, {setting}: error {(heard != truth).mean():.1%};"
            " before {:.1%}, in {:.1%}, after {:.1%}".format(*errors)
        )


def aishell_speakers(frontend: Frontend) -> dict[str, list[Example]]:
    """Our own alignment, and the corpus's dictionary tones with our sandhi."""
    speakers: dict[str, list[Example]] = {}
    for path, speaker, rows in chinese_data.aishell():
        found = chinese_data.heard(frontend, path, "".join(row["char"] for row in rows), speaker)
        speakers.setdefault(speaker, []).extend(_relabelled(e.utterance, rows) for e in found)
    return speakers


def _relabelled(utterance: Utterance, rows: list[dict[str, str]]) -> Example:
    columns = []
    for word in utterance.sentence.words:
        labels = [(row["char"], int(row["tone"])) for row in rows[word.offset : word.end]]
        columns.append(
            tuple(
                ours if char in "一不" or (tone, ours.tone) == (3, 2) else replace(ours, tone=tone)
                for ours, (char, tone) in zip(word.syllables, labels, strict=False)
            )
        )
    sentence = utterance.sentence.with_words(syllables=columns)
    return Example(sentence, utterance=replace(utterance, sentence=sentence))


def speakers() -> None:
    """Train on one of aishell-sample's two speakers, test on the other, and swap."""
    frontend = Frontend("cmn")
    one, other = aishell_speakers(frontend).values()
    more = chinese_data.casia(frontend.language)[::2] + simulate(frontend.language, 2000, 0)

    def across(name: str, extra: Sequence[Example] = (), **options: object) -> list:
        return [
            outcomes(trained("cmn", name, [*train * (5 if extra else 1), *extra], **options), test)
            for train, test in ((one, other), (other, one))
        ]

    for label, features in ABLATION.items():
        report(f"aishell tree, {label}", *across("tree", features=features))
    for setting in ("none", "confidence"):
        report(f"aishell focus-svm, {setting}", *across("focus-svm", focus=setting))
    report("aishell best", *across("best"))
    report("aishell best, fresh", *across("best", fresh=True))
    both = across("best", more, epochs=8, fresh=True)
    report("aishell best, fresh, with casia-f0 and simulated speech", *both)
    for name in ("tree", "focus-svm", "best"):
        stage = Frontend("cmn", tones=name).stage("tones")
        report(f"aishell bundled {name}", outcomes(stage, one + other))
    print(f"  {caught(stage, one + other):.0%} of wrong tones flagged")

    baker = [
        example
        for i, (_, pinyin) in enumerate(chinese_data.baker()[:50], 1)
        for example in chinese_data.heard(
            frontend, data(f"cmn/baker/{i:06}.flac"), " ".join(pinyin)
        )
    ]
    report("baker bundled best", outcomes(stage, baker))
    _without_text(frontend, (one + other)[::4])


def _without_text(frontend: Frontend, examples: Sequence[Example]) -> None:
    """A syllable is right if the one that was found at its middle has its tone."""
    right, found, start_s = [], 0, time.process_time()
    for example in examples:
        audio, timing = example.utterance.audio, example.utterance.timing
        rows = hear_tones(frontend, audio.samples, audio.rate_hz)
        found += len(rows)
        for syllable, time_s in zip(
            example.sentence.syllables, timing.syllables_s.mean(axis=1), strict=True
        ):
            right.append(
                any(r.start_s <= time_s < r.end_s and r.heard == syllable.tone for r in rows)
            )
    speed = sum(e.utterance.audio.duration_s for e in examples) / (time.process_time() - start_s)
    print(
        f"aishell bundled best, no text: {np.mean(right):.2%} of {len(right)}, with {found} found;"
        f" {speed:.0f} times real time"
    )


def cantonese_readers(examples: Sequence[Example]) -> tuple[list[Example], list[Example]]:
    """Every fourth reader is held out."""
    held_out = sorted({example.speaker for example in examples})[::4]
    train, test = ([e for e in examples if (e.speaker in held_out) == out] for out in (False, True))
    return train, test


def cantonese() -> None:
    """The bundled models' recipe, less the readers who are tested."""
    frontend = Frontend("yue")
    train, test = cantonese_readers(chinese_data.hambaanglaang(frontend))
    for model in fit(frontend.language, train):
        stage = loaded("yue", model)
        report(f"hambaanglaang {model.stage}", outcomes(stage, test))
        print(f"  {caught(stage, test * 4):.0%} of wrong tones flagged")


if __name__ == "__main__":
    for part in (casia, focus, speakers, cantonese):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
