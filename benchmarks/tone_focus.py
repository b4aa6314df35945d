"""Focus never changes a word: tone recognition before and after `apply` with strong focus.

Each sentence is rendered with a strong mark on one content word, and then aligned, tracked and
recognised afresh. One judge is the bundled recogniser; for Cantonese, its recipe less the test
readers. The other has been trained on real speech of other speakers, and knows no spelling.

`python -m benchmarks.tone_focus [mandarin] [cantonese]`
"""

import sys
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from benchmarks import chinese_data
from benchmarks.tones import aishell_speakers, cantonese_readers, loaded, trained
from prosodyfe import Example, Frontend, MismatchError, Plan, Utterance
from prosodyfe.frontend import pipeline_of
from prosodyfe_plugins.tones.common import tones
from recipes.tones import fit


def focused(
    frontend: Frontend, example: Example, takes: int, rng: np.random.Generator
) -> Iterator[tuple[Utterance, np.ndarray]]:
    """The sentence after `apply`, and each syllable's zone: before, in or after the focus."""
    sentence, audio = example.sentence, example.utterance.audio
    content = [word for word in sentence.words if word.is_content and word.syllables[0].tone]
    for index in rng.permutation(len(content))[:takes]:
        word, text = content[index], sentence.text
        marked = f"{text[: word.offset]}**{word.text}**{text[word.end :]}"
        speech = frontend.apply(
            audio.samples, audio.rate_hz, marked, timing=example.utterance.timing
        )
        if max(other.focus for other in speech.plan.words) < 1:
            raise SystemExit(f"the mark was lost in {marked}")
        recording = speech.samples, speech.rate_hz, Plan((sentence,))
        try:
            (after,) = pipeline_of(frontend).utterances(*recording)
        except MismatchError:
            print(f"not aligned again, so timed by apply: {marked}")
            (after,) = pipeline_of(frontend).utterances(*recording, speech.timing)
        places = [w.offset for w in sentence.words for _ in w.syllables]
        yield after, np.sign(np.array(places) - word.offset)


def compare(
    frontend: Frontend, examples: Sequence[Example], judges: Mapping[str, object], takes: int
) -> dict[str, np.ndarray]:
    """For each judge, a row for each syllable: right before, right after, and zone."""
    rng, rows = np.random.default_rng(0), {name: [] for name in judges}
    for example in examples:
        truth = tones(example.utterance)
        for after, zones in focused(frontend, example, takes, rng):
            for name, judge in judges.items():
                right = [
                    judge.recognise(u).argmax(axis=1) == truth for u in (example.utterance, after)
                ]
                rows[name].append(np.column_stack([*right, zones])[truth >= 0])
    return {name: np.concatenate(found) for name, found in rows.items()}


def report(lang: str, *runs: Mapping[str, np.ndarray]) -> None:
    for name in runs[0]:
        before, after, zones = np.concatenate([run[name] for run in runs]).T
        change = 100 * (after - before)
        by_zone = [change[zones == zone].mean() for zone in (-1, 0, 1)]
        print(
            f"{lang}, {name}: {before.mean():.2%} to {after.mean():.2%} of {len(change)},"
            f" {change.mean():+.2f} ± {change.std() / len(change) ** 0.5:.2f} points;"
            " before {:+.1f}, in {:+.1f}, after {:+.1f}".format(*by_zone),
            flush=True,
        )


def mandarin() -> None:
    cmn, runs = Frontend("cmn"), []
    one, other = aishell_speakers(cmn).values()
    casia = chinese_data.casia(cmn.language)[::4]
    for train, test in ((one, other), (other, one)):
        real = trained("cmn", "best", train * 4 + casia, spelling="none", epochs=8, fresh=True)
        judges = {"bundled": cmn.stage("tones"), "real speech only": real}
        runs.append(compare(cmn, test, judges, 1))
    report("cmn", *runs)


def cantonese() -> None:
    yue = Frontend("yue")
    train, test = cantonese_readers(chinese_data.hambaanglaang(yue))
    judges = {"bundled": loaded("yue", fit(yue.language, train)[0])}
    judges["real speech only"] = trained("yue", "best", train, spelling="none", fresh=True)
    report("yue", compare(yue, test, judges, 3))


if __name__ == "__main__":
    for part in (mandarin, cantonese):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
