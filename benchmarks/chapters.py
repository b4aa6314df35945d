"""Whole chapters: where the words land, and the time and memory of the command as they grow.

python -m benchmarks.chapters [placement] [scale]
"""

import csv
import os
import re
import subprocess
import sys
import tempfile
import time
from difflib import SequenceMatcher
from pathlib import Path

from benchmarks import data
from prosodyfe import Frontend, MismatchError
from prosodyfe.audiofile import audio_writer, read_audio

CHAPTERS = ("northanger-01.flac", "northanger-30.opus", "plague-year-01.opus")


def path(name, suffix=None):
    found = data("en/audiobooks") / name
    return found.with_suffix(suffix) if suffix else found


def book(name):
    return path(name, ".txt").read_text(encoding="utf-8")


def tokens(text):
    return re.findall(r"[a-z']+", text.lower().replace("’", "'"))


def placed(speech, name):
    """The share of the spoken words that were timed inside their clip, give or take 50 ms."""
    timed = [
        (w.spoken, *times_s)
        for w, times_s in zip(speech.plan.words, speech.timing.words_s, strict=True)
    ]
    right = total = 0
    with path(name, ".chunks.tsv").open() as file:
        for clip in csv.DictReader(file, delimiter="\t"):
            start_s, end_s = float(clip["start_s"]) - 0.05, float(clip["end_s"]) + 0.05
            ours = " ".join(spoken for spoken, a, b in timed if start_s <= a < b <= end_s)
            matcher = SequenceMatcher(None, tokens(clip["words"]), tokens(ours), autojunk=False)
            right += sum(block.size for block in matcher.get_matching_blocks())
            total += len(matcher.a)
    return right / total


def placement():
    frontend = Frontend("en")
    print("| Chapter | Text | Spoken words placed |")
    for name, given, text in (
        *((name, "its own", book(name)) for name in CHAPTERS),
        (CHAPTERS[0], "amid the others", "\n\n".join(book(CHAPTERS[i]) for i in (2, 1, 2, 0, 1))),
    ):
        audio = read_audio(path(name))
        speech = frontend.align(audio.samples, audio.rate_hz, text)
        print(f"| {name} | {given} | {placed(speech, name):.1%} |")
    audio = read_audio(path("history-05.opus"))
    try:
        speech = frontend.align(audio.samples, audio.rate_hz, book(CHAPTERS[2]))
        outcome = f"{sum(word.end_s > word.start_s for word in speech.words)} words placed"
    except MismatchError:
        outcome = "refused"
    print(f"| history-05.opus | another book's | {outcome} |")


def scale():
    """The 17-minute chapter, once and eleven times over, by the command in its own process."""
    audio, text = read_audio(path(CHAPTERS[1])), book(CHAPTERS[1])
    print("| Minutes | Times real time, by the clock | by CPU time | Peak memory, MB | Result |")
    for repeats in (1, 11):
        with tempfile.TemporaryDirectory() as folder:
            with audio_writer(Path(folder, "in.flac"), audio.rate_hz, 1) as write:
                for _ in range(repeats):
                    write(audio.samples)
            Path(folder, "in.txt").write_text("\n\n".join([text] * repeats), encoding="utf-8")
            command = "-m prosodyfe apply in.flac --text-file in.txt -o out.flac".split()  # noqa: SIM905
            with Path(folder, "log").open("w+") as log:
                started_s = time.perf_counter()
                job = subprocess.Popen([sys.executable, *command], cwd=folder, stderr=log)
                usage = os.wait4(job.pid, 0)[2]
                wall_s = time.perf_counter() - started_s
                log.seek(0)
                summary = log.read().splitlines()[-1]
        audio_s, cpu_s = repeats * audio.duration_s, usage.ru_utime + usage.ru_stime
        figures = audio_s / 60, audio_s / wall_s, audio_s / cpu_s, usage.ru_maxrss / 1024
        print(
            "| " + " | ".join(f"{figure:.0f}" for figure in figures) + f" | {summary} |", flush=True
        )


if __name__ == "__main__":
    for part in sys.argv[1:] or ("placement", "scale"):
        {"placement": placement, "scale": scale}[part]()
