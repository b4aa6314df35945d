"""Time to first audio beside Piper alone, and the server's memory under 16 clients."""

import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import psutil
from piper import PiperVoice

from prosodyfe_plugins.engines.piper import voice_files

VOICE = "en_US-ljspeech-medium"
CLIENTS, ROUNDS = 16, 30
TEXTS = [
    f"{first} {second}"
    for first in (
        "I never said that she stole my money.",
        "The train to the coast leaves at noon.",
        "Nobody had *ever* seen the lake so still.",
        "Would you like to hear the rest of it?",
    )
    for second in ("That was all.", "We waited.", "It was odd.", "Think it over.")
]


def first_audio_s(chunks: Iterator[object]) -> float:
    start_s = time.perf_counter()
    next(chunks)
    waited_s = time.perf_counter() - start_s
    list(chunks)
    return waited_s


def crowd(speak: Callable[[str], Iterator[object]]) -> list[float]:
    with ThreadPoolExecutor(CLIENTS) as pool:
        return list(pool.map(first_audio_s, map(speak, TEXTS)))


def measure(url: str, server: psutil.Process) -> None:
    voice, web = PiperVoice.load(*voice_files(VOICE)), httpx.Client(timeout=300, trust_env=False)

    def alone(text: str) -> Iterator[object]:
        yield from voice.synthesize(text.replace("*", ""))

    def served(text: str) -> Iterator[object]:
        with web.stream("POST", f"{url}/v1/audio/speech", json={"input": text}) as reply:
            yield from reply.raise_for_status().iter_bytes()

    list(alone(TEXTS[0]))
    # In turn, so that both meet the same load on the machine.
    lone_s = np.array([[first_audio_s(speak(text)) for speak in (alone, served)] for text in TEXTS])
    crowds_s, memory_mb = [], []
    for _ in range(ROUNDS):
        crowds_s += crowd(served)
        memory_mb.append(round(server.memory_info().rss / 2**20))
    print("| First audio, ms | median | 95th percentile |\n| --- | --- | --- |")
    for name, waits_s in {
        "Piper alone, in process": lone_s[:, 0],
        "the server, MP3": lone_s[:, 1],
        f"Piper alone, {CLIENTS} threads": crowd(alone),
        f"the server, {CLIENTS} clients": crowds_s,
    }.items():
        print("| {} | {:.0f} | {:.0f} |".format(name, *np.percentile(waits_s, [50, 95]) * 1000))
    print(f"\nThe server's memory after every fifth round, MB: {memory_mb[4::5]}")


def main() -> None:
    command = [sys.executable, "-m", "prosodyfe", "serve", "--port", "0", "--voice", VOICE]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            found = (re.match(r"Listening on (\S+)", line) for line in process.stderr or ())
            measure(next(filter(None, found))[1], psutil.Process(process.pid))
        finally:
            process.terminate()


if __name__ == "__main__":
    main()
