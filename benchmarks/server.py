"""Time to first audio beside Piper alone, and the server's memory under 16 clients.

Neither is given a sentence twice, so that no cache can flatter it.
"""

import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice

import httpx
import numpy as np
import psutil
from piper import PiperVoice

from benchmarks import cases
from prosodyfe_plugins.engines.piper import voice_files

VOICE = "en_US-ljspeech-medium"
CLIENTS, ROUNDS = 16, 30
LONG_TEXTS, LONG_CHARACTERS = 8, 4096  # OpenAI's limit.
OPENING_WORDS, SENTENCE_WORDS = 8, 20


def texts() -> Iterator[str]:
    """Two short sentences each, cut from LJSpeech's text. Every fourth has a mark."""
    openings = (re.findall(r"[A-Za-z']+", row[1])[:OPENING_WORDS] for row in cases.ljspeech())
    distinct = list(dict.fromkeys(" ".join(w).lower() for w in openings if len(w) == OPENING_WORDS))
    for index, pair in enumerate(zip(distinct[::2], distinct[1::2], strict=False)):
        text = " ".join(f"{sentence.capitalize()}." for sentence in pair)
        yield text if index % 4 else re.sub(r"[\w']{4,}", r"*\g<0>*", text, count=1)


def sentences() -> Iterator[str]:
    """Of 20 words each, with a mark, cut from the ends of LJSpeech's lines."""
    lines = (re.findall(r"[A-Za-z']+", row[1])[-SENTENCE_WORDS:] for row in cases.ljspeech())
    for text in dict.fromkeys(" ".join(words) for words in lines if len(words) == SENTENCE_WORDS):
        yield re.sub(r"[\w']{4,}", r"*\g<0>*", f"{text.capitalize()}.", count=1)


def long_text(unused: Iterator[str]) -> str:
    text = next(unused)
    while len(longer := f"{text} {next(unused)}") <= LONG_CHARACTERS:
        text = longer
    return text


def first_audio_s(chunks: Iterator[object], finish: bool = True) -> float:
    start_s = time.perf_counter()
    next(chunks)
    waited_s = time.perf_counter() - start_s
    if finish:
        list(chunks)
    return waited_s


def crowd(speak: Callable[[str], Iterator[object]], batch: list[str]) -> list[float]:
    with ThreadPoolExecutor(CLIENTS) as pool:
        return list(pool.map(first_audio_s, map(speak, batch)))


def measure(url: str, server: psutil.Process) -> None:
    voice, web = PiperVoice.load(*voice_files(VOICE)), httpx.Client(timeout=300, trust_env=False)

    def alone(text: str) -> Iterator[object]:
        yield from voice.synthesize(text.replace("*", ""))

    def served(text: str, name: str = "mp3") -> Iterator[object]:
        body = {"input": text, "response_format": name}
        with web.stream("POST", f"{url}/v1/audio/speech", json=body) as reply:
            yield from reply.raise_for_status().iter_bytes()

    unused = texts()
    list(alone(next(unused)))
    # In turn, so that both meet the same load on the machine.
    lone_s = np.array(
        [[first_audio_s(speak(t)) for speak in (alone, served)] for t in islice(unused, CLIENTS)]
    )
    ways, fresh = (served, partial(served, name="pcm")), sentences()
    mp3_s, pcm_s = (
        np.array([[first_audio_s(s(t)) for s in (alone, way)] for t in islice(fresh, CLIENTS)])
        for way in ways
    )
    threads_s, clients_s, memory_mb = [], [], []
    for _ in range(ROUNDS):
        batch = list(islice(unused, CLIENTS))
        threads_s += crowd(alone, batch)
        clients_s += crowd(served, batch)
        memory_mb.append(round(server.memory_info().rss / 2**20))
    long_s = []
    for _ in range(LONG_TEXTS):
        text = long_text(unused)
        long_s.append([first_audio_s(speak(text), finish=False) for speak in (alone, served)])
        time.sleep(1)  # The server finishes the sentence that it had begun.
    print("| First audio, ms | median | 95th percentile |\n| --- | --- | --- |")
    for name, waits_s in {
        "Piper alone, in process": lone_s[:, 0],
        "the server, MP3": lone_s[:, 1],
        f"Piper alone, {SENTENCE_WORDS} words": np.r_[mp3_s[:, 0], pcm_s[:, 0]],
        f"the server, {SENTENCE_WORDS} words, MP3": mp3_s[:, 1],
        f"the server, {SENTENCE_WORDS} words, PCM": pcm_s[:, 1],
        f"Piper alone, {CLIENTS} threads": threads_s,
        f"the server, {CLIENTS} clients": clients_s,
        f"Piper alone, {LONG_CHARACTERS:,} characters": np.array(long_s)[:, 0],
        f"the server, {LONG_CHARACTERS:,} characters": np.array(long_s)[:, 1],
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
