"""Contours from a known Stem-ML model, and how far a fit to them is from that model."""

from dataclasses import dataclass, replace

import numpy as np

from prosodyfe import (
    Audio,
    Floats,
    Intonation,
    Sentence,
    Syllable,
    Template,
    Timing,
    Track,
    Utterance,
    Word,
    frame_count,
    frame_slice,
    frame_times_s,
    st_to_hz,
)
from prosodyfe_plugins.stemml.fitting.fit import FREE, Fit, fit, usable
from prosodyfe_plugins.stemml.fitting.parameters import GLOBALS
from prosodyfe_plugins.stemml.solve import STEP_S, solve, warp_st
from prosodyfe_plugins.stemml.tags import SentenceFeatures

TRUTH = Intonation(
    {
        "1": Template((3.0, 4.0, 4.5, 4.5, 4.0), 0.7),
        "2": Template((-1.0, -2.5, -2.0, 1.0, 3.5), 0.3),
        "3": Template((-2.0, -4.5, -6.0, -5.5, -3.5), 0.6),
        "4": Template((5.0, 4.5, 2.0, -2.0, -4.5), 0.4),
    },
    metrical_weights={2: (1.25, 0.8), 3: (1.25, 1.0, 0.8)},
    phrase_st=(1.5, -1.5),
    strength=3.0,
    smooth_s=0.04,
    adroop_hz=2.0,
    onset=0.4,
    ctrshift=0.1,
    wscale=0.9,
    atype=0.8,
    add=0.5,
)
FLAT = Intonation({name: Template((0.0,) * 5) for name in TRUTH.templates})  # Knows no tone.


@dataclass(frozen=True)
class Simulated:
    utterance: Utterance
    log_strengths: Floats
    lines_st: Floats


def script(rng: np.random.Generator, count: int) -> tuple[Sentence, Timing]:
    """Random words of one to three syllables, with a pause now and then."""
    words, phones_s, at_s = [], [], 0.1
    for index in range(count):
        tones = rng.integers(1, 5, rng.integers(1, 4)).tolist()
        syllables = tuple(Syllable(f"ma{tone}", ("M", "AA"), tone=tone) for tone in tones)
        words.append(Word("字", index, "ma", syllables, str(rng.choice(["NOUN", "VERB"]))))
        for length_s in rng.uniform([0.03, 0.1], [0.1, 0.22], (len(tones), 2)).ravel():
            phones_s.append((at_s, at_s := at_s + length_s))
        at_s += 0.3 * (index % 5 == 4)
    return Sentence("字" * count + "。", tuple(words)), Timing.from_phones(words, phones_s)


def simulate(
    count: int, seed: int = 0, noise_st: float = 0.0, octaves: float = 0.0, misaligned: float = 0.0
) -> list[Simulated]:
    """Sentences by speakers of any pitch. `octaves` and `misaligned` are shares of the whole."""
    rng, made = np.random.default_rng(seed), []
    for index in range(count):
        sentence, timing = script(rng, 10)
        features = SentenceFeatures(sentence, timing)
        extra = rng.normal(0, 0.35, len(sentence.words))
        extra -= extra.mean()
        lines_st = features.lines_st(TRUTH) + rng.normal(0, 1, (len(features.phrases), 2))
        times_s = frame_times_s(frame_count(timing.words_s[-1, 1] + 0.1))
        steps_s = np.arange(int(times_s[-1] / STEP_S) + 2) * STEP_S
        tags = features.syllable_tags(TRUTH, extra)
        curve_st = solve(tags, len(steps_s), smooth_s=TRUTH.smooth_s, adroop_hz=TRUTH.adroop_hz)
        curve_st = np.interp(
            times_s, steps_s, curve_st + features.phrase_curve_st(lines_st, steps_s)
        )
        voiced = np.zeros(len(times_s), bool)
        for span_s in timing.syllables_s:
            voiced[frame_slice(*span_s)] = True
        median_st = np.median(curve_st[voiced])  # Lines are counted from the median.
        pitch_st = warp_st(curve_st - median_st, TRUTH.add) + rng.normal(0, noise_st, len(times_s))
        slips = rng.choice([-12, 0, 12], len(times_s), p=[octaves / 2, 1 - octaves, octaves / 2])
        pitch_st += np.repeat(slips, 6)[: len(times_s)]  # In runs of 30 ms.
        f0_hz = st_to_hz(pitch_st, rng.uniform(90, 260)) * voiced
        if index >= count * (1 - misaligned):
            f0_hz = np.roll(f0_hz, 90)
        audio = Audio(np.zeros(round(times_s[-1] * 8000)), 8000)
        utterance = Utterance(sentence, audio, timing, Track(f0_hz, np.full(len(f0_hz), -20.0)))
        made.append(Simulated(utterance, extra, lines_st - median_st))
    return made


def recover(made: list[Simulated]) -> Fit:
    return fit(usable(made), FLAT, FREE, contexts=False)


def errors(found: Fit, made: list[Simulated]) -> dict[str, float]:
    """How far the fit is from the truth, over the first sentences of the fit, which are `made`."""
    strengths = np.concatenate(found.log_strengths()[: len(made)])
    true_strengths = np.concatenate([one.log_strengths for one in made])
    # A word's strength and its metrical weights share one factor, as do all strengths and the
    # templates' size. They are compared with the weights, and the strengths, centred.
    metres = {n: np.log(row) for n, row in found.model.metrical_weights.items()}
    lengths = [len(word.syllables) for one in made for word in one.utterance.sentence.words]
    strengths += [metres[n].mean() if n in metres else 0.0 for n in lengths]
    factor = np.exp(strengths.mean())
    model = replace(found.model, strength=found.model.strength * factor)
    points_st = [
        np.multiply(model.templates[name].points_st, factor**model.atype) - true.points_st
        for name, true in TRUTH.templates.items()
    ]
    weights = [np.exp(row - row.mean()) - TRUTH.metrical_weights[n] for n, row in metres.items()]
    lines_st = np.vstack(found.lines_st()[: len(made)]) - np.vstack([m.lines_st for m in made])
    return {
        "template points, st RMS": np.sqrt(np.mean(np.square(points_st))),
        "types, worst": max(
            abs(model.templates[n].type - t.type) for n, t in TRUTH.templates.items()
        ),
        "log word strengths, RMS": np.std(strengths - true_strengths),
        "metrical weights, worst": np.abs(np.concatenate(weights)).max(),
        "phrase ends, st RMS": np.sqrt(np.mean(lines_st**2)),
        **{name: abs(getattr(model, name) - getattr(TRUTH, name)) for name in GLOBALS},
    }
