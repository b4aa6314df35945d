"""What `say` adds to Piper's own time, warm and cold. Wall time; the two are run in turn."""

import os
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
    texts = [row[2] for row in cases.ljspeech()[2000:2122]]
    # Each row has its own sentences, since pronunciations are cached by word.
    for name, mark, some in (("unmarked", "", texts[::2]), ("one word marked", "*", texts[1::2])):
        times_s = []
        for text in some:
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
    """Piper loads the voice as published. We load our optimised copy, which a first run makes."""
    programs, plain = Path(sys.executable).parent, SENTENCE.replace("*", "")
    with tempfile.TemporaryDirectory() as folder:
        out, model = f"{folder}/out.wav", voice_files(VOICE)[0]
        say = [programs / "prosodyfe", "say", "--voice", model, "-o", out]
        commands = {
            "Piper": [programs / "piper", "-m", model, "-f", out, "--", plain],
            "cold `say`, one word marked": [*say, SENTENCE],
            "cold `say`, unmarked": [*say, plain],
            "`--help`": [programs / "prosodyfe", "--help"],
        }
        environment = os.environ | {"XDG_CACHE_HOME": folder}
        first_s = wall_s([*say, SENTENCE], environment)
        rounds = [[wall_s(command, environment) for command in commands.values()] for _ in range(7)]
    medians_s = dict(zip(commands, np.median(rounds, axis=0), strict=True))
    piper_s = medians_s.pop("Piper")
    for name, our_s in (medians_s | {"a voice's first `say`": first_s}).items():
        print(f"| {name} | {our_s:.3f} | {piper_s:.3f} | {our_s / piper_s:.2f} |")


def wall_s(command: list[Path | str], environment: dict[str, str]) -> float:
    start_s = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, env=environment)
    return time.perf_counter() - start_s


if __name__ == "__main__":
    print("| seconds | prosodyfe | Piper | ratio |")
    warm()
    cold()
