"""What `say` adds to Piper's own time, warm and cold. Wall time; the two are run in turn."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from piper import PiperVoice

import prosodyfe
from benchmarks import cases
from prosodyfe_plugins.engines.piper import voice_files

VOICE = "en_US-ljspeech-medium"
SENTENCE = "I never said *she* stole my money."


def warm() -> None:
    voice, frontend = PiperVoice.load(*voice_files(VOICE)), prosodyfe.Frontend(voice=VOICE)
    texts = [row[2] for row in cases.ljspeech()[2000:2061]]
    for name, mark in (("unmarked", ""), ("one word marked", "*")):
        times_s = []
        for text in texts:
            words = text.split()
            words[len(words) // 2] = f"{mark}{words[len(words) // 2]}{mark}"
            start_s = time.perf_counter()
            list(voice.synthesize(text))
            time.sleep(0.05)  # ONNX Runtime's threads spin for a while, which would slow the other.
            middle_s = time.perf_counter()
            frontend.say(" ".join(words))
            times_s.append((middle_s - start_s - 0.05, time.perf_counter() - middle_s))
            time.sleep(0.05)
        piper_s, our_s = np.mean(times_s[1:], axis=0)
        print(f"| warm, {name} | {our_s:.3f} | {piper_s:.3f} | {our_s / piper_s:.2f} |")


def cold() -> None:
    programs = Path(sys.executable).parent
    with tempfile.TemporaryDirectory() as folder:
        out = f"{folder}/out.wav"
        commands = [
            [
                programs / "piper",
                "-m",
                voice_files(VOICE)[0],
                "-f",
                out,
                "--",
                SENTENCE.replace("*", ""),
            ],
            [programs / "prosodyfe", "say", SENTENCE, "-o", out],
            [programs / "prosodyfe", "--help"],
        ]
        times_s = []
        for command in commands * 7:
            start_s = time.perf_counter()
            subprocess.run(command, check=True, capture_output=True)
            times_s.append(time.perf_counter() - start_s)
    piper_s, *ours_s = np.median(np.reshape(times_s, (-1, 3)), axis=0)
    for name, our_s in zip(("cold `say`", "`--help`"), ours_s, strict=True):
        print(f"| {name} | {our_s:.3f} | {piper_s:.3f} | {our_s / piper_s:.2f} |")


if __name__ == "__main__":
    print("| seconds | prosodyfe | Piper | ratio |")
    warm()
    cold()
