"""What a book costs: `say` beside Piper alone, and a novel's memory, redo and rerun.

    python -m benchmarks.book speed [--words 2000]
    python -m benchmarks.book scale [--words 100000] [--output book.m4b]

Each row is a whole command, with its start-up. `speed` uses the default voice and stages. `scale`
would take an hour so, and uses a stand-in engine with no focus predictor or regressor.
"""

import argparse
import gzip
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import psutil

import prosodyfe
from benchmarks import data

VOICE = "en_US-ljspeech-medium"
NOVEL = "en/italics/train/charlotte-bronte_jane-eyre.txt.gz"
SAY = [sys.executable, "-m", "prosodyfe", "say", "--text-file", "book.md", "-q"]
RATE_HZ, WORD_S = 22_050, 0.33  # About Piper's.
# Piper's own loop. Its command line cannot set the number of threads.
PIPER = """
import json, sys, wave, onnxruntime, piper
model, text, threads = sys.argv[1:]
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = int(threads)
config = piper.PiperConfig.from_dict(json.load(open(model + ".json")))
voice = piper.PiperVoice(onnxruntime.InferenceSession(model, options), config)
with wave.open(text + ".wav", "wb") as file:
    voice.synthesize_wav(open(text).read(), file)
"""


def paragraphs(words: int) -> Iterator[str]:
    chapters = gzip.decompress(data(NOVEL).read_bytes()).decode().split("\n\n")
    for number, chapter in enumerate(chapters, 1):
        yield f"# Chapter {number}"
        for paragraph in chapter.splitlines():
            yield paragraph
            if (words := words - len(paragraph.split())) <= 0:
                return


def row(name: str, *commands: list[str], **environment: str) -> float:
    """Run commands side by side, and print their time and the peak of their summed memory."""
    kept = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    start_s, used_s, peak = time.perf_counter(), sum(os.times()[2:4]), 0
    jobs = [subprocess.Popen(command, env=kept | environment) for command in commands]
    while any(job.poll() is None for job in jobs):
        try:
            found = psutil.Process().children(recursive=True)
            peak = max(peak, sum(process.memory_info().rss for process in found))
        except psutil.NoSuchProcess:
            pass
        time.sleep(0.05)
    if any(job.returncode for job in jobs):
        sys.exit(f"{name} failed")
    wall_s, cpu_s = time.perf_counter() - start_s, sum(os.times()[2:4]) - used_s
    print(f"| {name} | {wall_s:.1f} | {cpu_s:.1f} | {peak / 1e6:.0f} |", flush=True)
    return wall_s


def speed(text: list[str]) -> None:
    from prosodyfe_plugins.engines.piper import voice_files

    def piper(name: str, part: list[str], threads: int) -> list[str]:
        Path(name).write_text("\n".join(part).replace("*", "").replace("# ", ""), "utf-8")
        return [sys.executable, "-c", PIPER, str(voice_files(VOICE)[0]), name, str(threads)]

    prosodyfe.Frontend(voice=VOICE).say("It was *ready*.")  # A voice's first use is not timed.
    lengths = np.cumsum([len(paragraph) for paragraph in text])
    half = int(np.argmin(np.abs(lengths - lengths[-1] / 2))) + 1
    alone_s = row("Piper", piper("all", text, 0))
    pair_s = row("two Pipers, half each", piper("a", text[:half], 1), piper("b", text[half:], 1))
    for output in "book.m4b", "chapters/ --master acx":
        our_s = row(f"`say -o {output}`", [*SAY, "--voice", VOICE, "-o", *output.split()])
        print(f"|  over Piper; over two | {our_s / alone_s:.2f}; {our_s / pair_s:.2f} | | |")


def scale(text: list[str], output: list[str]) -> None:
    """This module is installed as a plugin, for the commands alone."""
    Path("stand_in-0.dist-info").mkdir()
    Path("stand_in-0.dist-info/METADATA").write_text("Name: stand-in\nVersion: 0\n")
    Path("stand_in-0.dist-info/entry_points.txt").write_text("[prosodyfe]\nbook = benchmarks.book")
    path = os.pathsep.join([os.getcwd(), str(Path(__file__).parents[1])])
    say = [*SAY, "--engine", "stand-in", "--focus", "marks", "--regressor", "none", "-o", *output]
    row("`say`", say, PYTHONPATH=path)
    redo = [*SAY[:3], "redo", output[0], "It was *not* so.", "--sentence", str(len(text))]
    row("`redo` of a sentence", redo, PYTHONPATH=path)
    text[len(text) // 3] += " Nobody had expected that."
    Path("book.md").write_text("\n\n".join(text), "utf-8")
    row("`say` after adding a sentence", say, PYTHONPATH=path)
    sizes = {p.name: round(p.stat().st_size / 1e6) for p in Path().glob(f"{output[0]}*")}
    print("MB:", sizes)


@cache
def buzz() -> prosodyfe.Floats:
    times_s = np.arange(90 * RATE_HZ) / RATE_HZ
    phases = 2 * np.pi * np.cumsum(180 + 20 * np.sin(5 * times_s)) / RATE_HZ
    breath = np.random.default_rng(0).normal(0, 0.02, len(times_s))
    return (0.1 * (np.sin(phases) + np.sin(2 * phases) / 2 + breath)).astype(np.float32)


class StandIn:
    def speak(self, sentence: prosodyfe.Sentence) -> tuple[prosodyfe.Audio, prosodyfe.Timing]:
        edges_s = 0.1 + WORD_S * np.arange(len(sentence.words) + 1)
        samples = np.pad(buzz()[: round((edges_s[-1] - 0.1) * RATE_HZ)], RATE_HZ // 10)
        timing = prosodyfe.Timing.from_words(sentence.words, np.c_[edges_s[:-1], edges_s[1:]])
        return prosodyfe.Audio(samples, RATE_HZ), timing


@prosodyfe.hookimpl
def prosodyfe_engine() -> dict[str, type]:
    return {"stand-in": StandIn}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["speed", "scale"])
    parser.add_argument("--words", type=int)
    parser.add_argument("--output", default="book.m4b", help='or "chapters/ --master acx"')
    args = parser.parse_args()
    text = list(paragraphs(args.words or {"speed": 2000, "scale": 100_000}[args.part]))
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("book.md").write_text("\n\n".join(text), "utf-8")
        print(f"| {sum(len(p.split()) for p in text):,} words | Seconds | CPU seconds | Peak MB |")
        if args.part == "speed":
            speed(text)
        else:
            scale(text, args.output.split())
