"""Which word a recording stresses: our detectors beside `emphases`, and the paper's trees."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import judge, read_speech
from prosodyfe import Example, Floats, Frontend, Utterance
from prosodyfe.frontend import pipeline_of
from prosodyfe.pipeline.focus_override import CLEAR_ACCENT
from prosodyfe.training import train

Detect = Callable[[Utterance], Floats]
DEVELOPMENT = ("ex01", "ex02")  # The simulation of stress was revised once on seeing their errors.


def ranks(detect: Detect, examples: Sequence[Example]) -> Floats:
    """The place of each sentence's best-placed stressed word. Ties are broken at random."""
    found, rng = [], np.random.default_rng(0)
    for example in examples:
        scores = detect(example.utterance)
        order = np.lexsort((rng.random(len(scores)), -scores))
        found.append(1 + np.argmax(np.array(example.labels)[order] == 2))
    return np.array(found)


def row(name: str, results: Sequence[Floats]) -> None:
    cells = (f"{np.mean(own == 1):.2f}, {np.mean(1 / own):.2f}" for own in results)
    print(f"| {name} | {' | '.join(cells)} |")


def held_out(examples: Sequence[Example], name: str, **options: object) -> Floats:
    """Each speaker's ranks, by a model that was trained on the others' labels."""
    found = np.zeros(len(examples))
    trainer = Frontend(detector=name, options={f"detector.{k}": v for k, v in options.items()})
    for speaker in sorted({example.speaker for example in examples}):
        own = np.array([example.speaker == speaker for example in examples])
        others = [example for example in examples if example.speaker != speaker]
        with TemporaryDirectory() as folder:
            train("detector", others, frontend=trainer).save(path := Path(folder, "model.npz"))
            detect = pipeline_of(Frontend(detector=path)).stages.detect
            found[own] = ranks(detect, [examples[i] for i in np.flatnonzero(own)])
    return found


def main() -> None:
    examples = read_speech.emphassess() + read_speech.tonhauser()
    speakers = np.array([example.speaker for example in examples])
    real = speakers == "tonhauser"
    sets = {
        "EmphAssess": ~real,
        "its two voices not used in development": ~real & ~np.isin(speakers, DEVELOPMENT),
        "Tonhauser": real,
    }
    network = pipeline_of(Frontend(detector="network")).stages.detect
    results = {
        "network, bundled": ranks(network, examples),
        "cart, bundled": ranks(pipeline_of(Frontend(detector="cart")).stages.detect, examples),
        "emphases": ranks(lambda u: judge.prominence(u.audio, u.timing.words_s), examples),
        "longest word": ranks(lambda u: np.diff(u.timing.words_s).ravel(), examples),
        "cart, lexical, other speakers": held_out(examples, "cart", fresh=True, acoustic=False),
        "cart, lexical and acoustic, other speakers": held_out(examples, "cart", fresh=True),
        "network, adapted on other speakers": held_out(examples, "network"),
    }
    print("| Accuracy, MRR |", *(f"{name} ({own.sum()}) |" for name, own in sets.items()))
    for name, found in results.items():
        row(name, [found[own] for own in sets.values()])
    gains = 1.0 * (results["network, bundled"] == 1) - (results["emphases"] == 1)
    for name, own in sets.items():
        margin = 1.96 * gains[own].std() / np.sqrt(own.sum())
        print(f"network less emphases, {name}: {gains[own].mean():+.2f} ± {margin:.2f}")

    print("\n| Speech that the model has not heard | Sentences | Clear accent | Of those, right |")
    for name, own in {
        "EmphAssess": read_speech.emphassess(),
        "Tonhauser": read_speech.tonhauser(),
        "plain: six LibriSpeech readers": read_speech.librispeech(),
        "plain: Piper": read_speech.piper("northanger-30.opus"),
        "plain: Mandarin (Baker)": read_speech.baker(),
        "a Cantonese storyteller": read_speech.cantonese(held_out=True),
    }.items():
        clear = [example for example in own if network(example.utterance).max() >= CLEAR_ACCENT]
        right = f"{np.mean(ranks(network, clear) == 1):.2f}" if own[0].labels and clear else ""
        print(f"| {name} | {len(own)} | {len(clear) / len(own):.2f} | {right} |")

    book, start_s = read_speech.chapter("northanger-30.opus"), time.process_time()
    words = sum(len(network(example.utterance)) for example in book)
    cost_ms = 1000 * (time.process_time() - start_s) / len(book)
    print(f"\n{cost_ms:.1f} CPU ms a sentence of {words / len(book):.0f} words")


if __name__ == "__main__":
    main()
