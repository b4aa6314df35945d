"""Readings with clips or sentences cut out, against their whole text: what is falsely heard.

python -m benchmarks.unread_text [tuning] [held-out]

A word's true time comes from aligning its clip with the corpus's own transcript of that clip.
"""

import csv
import sys
import time
from collections import Counter
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import compress, pairwise

import numpy as np

from benchmarks import data
from prosodyfe import Audio, Frontend, MismatchError
from prosodyfe.audiofile import read_audio
from prosodyfe.frontend import pipeline_of
from prosodyfe.pipeline.long_alignment import locate

# The folder, the step between the chapters taken, and the cases of each kind from a chapter.
SPLITS = {"tuning": ("en/audiobooks", 1, 6), "held-out": ("en/chapters", 3, 3)}
UNREAD, UNKNOWN = -1.0, np.nan  # In place of a word's true time.
TOLERANCE_S = 0.5
AUDIO = ("flac", "opus")


@dataclass
class Reading:
    audio: Audio
    sentences: tuple
    words_s: np.ndarray  # The true start and end of each word of the sentences.
    cuts_s: dict  # Where the clips, and the sentences, begin.


def true_times(frontend, audio, clips, words):
    """UNKNOWN where the text and the transcript spell a few words differently."""
    said, said_s = [], []
    for clip in clips:
        own = frontend.language.analyse(clip["words"].lower()).words
        start_s = float(clip["start_s"])
        timing = frontend.stage("aligner").force(audio.cut(start_s, float(clip["end_s"])), own)
        said += own
        said_s += list(timing.words_s + start_s)
    ours, theirs = ([w.spoken.lower().replace("’", "'") for w in ws] for ws in (words, said))
    words_s = np.full((len(words), 2), UNREAD)
    for kind, a, b, c, d in SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes():
        if kind == "equal":
            words_s[a:b] = said_s[c:d]
        elif b - a <= 3:
            words_s[a:b] = UNKNOWN
        elif kind == "replace":  # Those that were said may lie at either end.
            words_s[a : min(b, a + d - c)] = words_s[max(a, b - d + c) : b] = UNKNOWN
    return words_s


def read(frontend, text_path):
    (path,) = (p for p in text_path.parent.glob(f"{text_path.stem}.*") if p.suffix[1:] in AUDIO)
    audio, plan = read_audio(path), frontend.plan(text_path.read_text(encoding="utf-8"))
    with text_path.with_suffix(".chunks.tsv").open(encoding="utf-8") as file:
        clips = list(csv.DictReader(file, delimiter="\t"))
    words_s = true_times(frontend, audio, clips, plan.words)
    firsts = np.cumsum([len(sentence.words) for sentence in plan.sentences[:-1]])
    pauses_s = np.column_stack([words_s[firsts - 1, 1], words_s[firsts, 0]])
    cuts_s = {
        "clips": [float(clip["start_s"]) for clip in clips],
        "sentences": [0.0, *pauses_s[(pauses_s >= 0).all(axis=1)].mean(axis=1)],
    }
    return Reading(audio, plan.sentences, words_s, cuts_s)


def with_gaps(reading, unit, rng):
    """About 75 s of it, in runs of one to three units, and the text from 100 words around them."""
    units = list(pairwise([*reading.cuts_s[unit], reading.audio.duration_s]))
    at, kept = rng.integers(len(units) * 2 // 3), []
    while at < len(units) and np.diff(kept).sum() < 70:
        count = rng.integers(1, 4)
        kept += units[at : at + count]
        at += count + rng.integers(1, 9)
    middles_s = reading.words_s.mean(axis=1)
    words_s = np.where(np.isnan(reading.words_s), UNKNOWN, UNREAD)
    parts, at_s = [reading.audio.cut(*span_s) for span_s in kept], 0.0
    for (start_s, end_s), part in zip(kept, parts, strict=True):
        inside = (start_s <= middles_s) & (middles_s < end_s)
        words_s[inside] = reading.words_s[inside] - start_s + at_s
        at_s += part.duration_s
    edges = np.cumsum([0, *(len(sentence.words) for sentence in reading.sentences)])
    spoken = np.flatnonzero(words_s[:, 1] > 0)
    first, stop = np.searchsorted(edges[:-1], [spoken[0] - 100, spoken[-1] + 100])
    audio = Audio(np.concatenate([part.samples for part in parts]), reading.audio.rate_hz)
    return Reading(audio, reading.sentences[first:stop], words_s[edges[first] : edges[stop]], {})


def with_other_speech(reading, rng):
    """The same audio, with a third of the sentences, in runs of three, cut out of the text."""
    kept = np.repeat(rng.random(len(reading.sentences)) > 1 / 3, 3)[: len(reading.sentences)]
    words = np.repeat(kept, [len(sentence.words) for sentence in reading.sentences])
    sentences = tuple(compress(reading.sentences, kept))
    return Reading(reading.audio, sentences, reading.words_s[words], {})


def found_times(frontend, reading):
    found_s, at_s = [], 0.0
    try:
        for piece in locate(pipeline_of(frontend).stages, reading.audio, reading.sentences):
            if piece.timing:
                found_s += list(piece.timing.words_s + at_s)
            elif piece.sentence:
                found_s += [(0, 0)] * len(piece.sentence.words)
            at_s += piece.audio.duration_s
    except MismatchError:
        return np.zeros_like(reading.words_s)
    return np.array(found_s)


def tally(frontend, reading):
    started_s = time.process_time()
    found_s, true_s = found_times(frontend, reading), reading.words_s
    heard, spoken, unread = found_s[:, 1] > found_s[:, 0], true_s[:, 1] > 0, true_s[:, 1] < 0
    right = heard & (np.abs(found_s - true_s).min(axis=1) <= TOLERANCE_S)
    lengths_s = true_s[:, 1] - true_s[:, 0]
    return Counter(
        unread=unread.sum(),
        false=(heard & unread).sum(),
        misplaced=(heard & spoken & ~right).sum(),
        spoken_s=lengths_s[spoken].sum(),
        missed_s=lengths_s[spoken & ~right].sum(),
        audio_s=reading.audio.duration_s,
        cpu_s=time.process_time() - started_s,
    )


def cases(readings, count):
    rng = np.random.default_rng(0)
    for reading in readings:
        for unit in reading.cuts_s:
            for _ in range(count):
                yield unit, with_gaps(reading, unit, rng)
        for _ in range(count):
            gapped = with_gaps(reading, "sentences", rng)
            yield "sentences, and others of the text", with_other_speech(gapped, rng)


def main(split):
    frontend, (folder, step, count), totals = Frontend("en"), SPLITS[split], {}
    readings = (read(frontend, path) for path in sorted(data(folder).glob("*.txt"))[::step])
    for unit, reading in cases(readings, count):
        totals.setdefault(unit, Counter()).update(tally(frontend, reading))
    for unit, total in totals.items():
        print(
            f"| {folder} | {unit} | {total['false']}/{total['unread']} | {total['misplaced']} "
            f"| {total['missed_s']:.0f}/{total['spoken_s']:.0f} "
            f"| {total['audio_s'] / total['cpu_s']:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    print(
        "| Set | Cut out | Unread words heard | Read words misplaced | Read speech unmatched, s "
        "| Times real time, by CPU time |"
    )
    for name in sys.argv[1:] or SPLITS:
        main(name)
