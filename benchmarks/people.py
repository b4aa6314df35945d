"""What speakers do to a stressed word, and what we do, in the same measures.

Each set has one voice saying a sentence several times, stressing another word each time. A word
under focus is compared with the same word in a reading that stresses some other word. Our rows do
the same with two markings of one plain reading. Pitch is Praat's; word times are our aligner's.
"""

import csv
import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import parselmouth

import prosodyfe
from benchmarks import cases, data, judge
from prosodyfe import Audio, Floats
from prosodyfe.audiofile import read_audio
from prosodyfe.frontend import pipeline_of

Reading = tuple[int, Audio, Floats]  # The stressed word, the audio, and the word times.


def word_measures(audio: Audio, words_s: Floats) -> Floats:
    """Each word: log length, peak F0 (st), median F0 (st), peak level (dB), pause before (s)."""
    sound = parselmouth.Sound(audio.mono(), audio.rate_hz)
    pitch, level = sound.to_pitch(0.005, 60, 700), sound.to_intensity(time_step=0.005)
    f0_hz, rows = pitch.selected_array["frequency"], []
    for (start_s, end_s), last_s in zip(words_s, [words_s[0, 0], *words_s[:-1, 1]], strict=True):
        inside_hz = f0_hz[(pitch.xs() >= start_s) & (pitch.xs() < end_s) & (f0_hz > 0)]
        pitch_st = (
            12 * np.log2(np.percentile(inside_hz, [90, 50])) if len(inside_hz) > 2 else [np.nan] * 2
        )
        level_db = level.values[0][(level.xs() >= start_s) & (level.xs() < end_s)].max(initial=0)
        rows.append([np.log(end_s - start_s), *pitch_st, level_db, start_s - last_s])
    return np.array(rows)


def human(name: str) -> Iterator[list[Reading]]:
    frontend, groups = prosodyfe.Frontend(), defaultdict(list)
    if name == "tonhauser-focus":
        with data("en/tonhauser-focus/labels.tsv").open() as file:
            rows = [
                (r["file"], "", r["text"], int(r["focus_index"]))
                for r in csv.DictReader(file, delimiter="\t")
            ]
    else:
        rows = []
        for row in cases.emphassess():
            tokens = row["src_sentence"]
            index = sum(token[0].isalnum() for token in tokens[: row["gold_emphasis"][0]])
            rows.append((f"{row['id']}.opus", row["voice"], cases.written(tokens), index))
    for file, voice, text, index in rows:
        audio = read_audio(data(f"en/{name}/{file}"))
        try:
            words_s = frontend.align(audio.samples, audio.rate_hz, text).timing.words_s
        except prosodyfe.MismatchError:
            continue
        groups[voice, text].append((index, audio, words_s))
    yield from groups.values()


def ours(found: list[cases.Case], mark: str) -> Iterator[list[Reading]]:
    frontend = prosodyfe.Frontend()
    for _, group in itertools.groupby(found, key=lambda case: case.utterance):
        readings = []
        for case in group:
            sentence = frontend.plan(case.text(mark)).sentences[0]
            speech = pipeline_of(frontend).realise(
                replace(case.utterance, sentence=sentence), prosodyfe.Context()
            )
            readings.append((case.index, speech.audio, speech.timing.words_s))
        yield readings


def report(name: str, groups: Iterator[list[Reading]]) -> None:
    changes, firsts = [], []
    for readings in groups:
        measured = [(index, word_measures(audio, words_s)) for index, audio, words_s in readings]
        firsts += [judge.prominence(audio, words_s).argmax() == i for i, audio, words_s in readings]
        for (index, focused), (other, plain) in itertools.permutations(measured, 2):
            if index != other:
                changes.append(focused[index] - plain[index])
    low, middle, high = np.nanpercentile(changes, [10, 50, 90], axis=0)
    cells = [f"{np.exp(middle[0]):.2f} ({np.exp(low[0]):.2f} to {np.exp(high[0]):.2f})"]
    cells += [f"{middle[i]:+.1f} ({low[i]:+.1f} to {high[i]:+.1f})" for i in (1, 3)]
    cells += [f"{1000 * middle[4]:.0f} ({1000 * low[4]:.0f} to {1000 * high[4]:.0f})"]
    print(f"| {name} | {' | '.join(cells)} | {np.mean(firsts):.2f} |", flush=True)


def main() -> None:
    print("| median (10% to 90%) | length | peak F0, st | level, dB | pause, ms | first |")
    for name in ("tonhauser-focus", "emphassess"):
        report(name, human(name))
    found = cases.cases("test")
    for name, mark in (("prosodyfe, moderate", "*"), ("prosodyfe, strong", "**")):
        report(name, ours(found, mark))


if __name__ == "__main__":
    main()
