"""Time every feature through Python, the command line and the server, with peak memory.

    python -m benchmarks.speed [--lang en] [--size sentence]

Python is timed warm, in a fresh process for each feature and size; the command line with its
start-up; the server warm, to the last byte. The audio is what `say` makes of each text.
"""

import argparse
import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import httpx
import soundfile

import prosodyfe
from benchmarks import chinese_data, data
from prosodyfe.server.reading import MAX_SPEECH_S

SIZES = ["word", "sentence", "300 words", "chapter", "10 chapters"]
CHAPTER_WORDS = 600
LANGUAGES = {"en": "detect", "cmn": "tones", "yue": "tones"}  # With the feature that listens.
COMMAND = [sys.executable, "-m", "prosodyfe"]


def sentences(lang: str) -> list[str]:
    if lang == "en":
        books = (data(f"en/audiobooks/{name}.txt") for name in ("northanger-30", "plague-year-01"))
        text = " ".join(" ".join(book.read_text("utf-8") for book in books).split())
        return [found + "." for found in re.split(r"(?<=[a-z]{4})\. ", text)]
    if lang == "cmn":
        return [re.sub(r"#\d", "", text) for text, _ in chinese_data.baker()[:3000]]
    return [row["text"] for row in chinese_data.rows(data("yue/hambaanglaang/pages.tsv"))]


def text_of(lang: str, size: str) -> str:
    """Two Chinese characters count as a word."""
    pool, space, stop = sentences(lang), *((" ", ".") if lang == "en" else ("", "。"))
    unit = r"[\w']+,?" if lang == "en" else r"[一-鿿]{1,2}，?"
    units = re.findall(unit, space.join(pool))
    if size in SIZES[:3]:
        count = {"word": 1, "sentence": 12, "300 words": 300}[size]
        return space.join(units[2 : 2 + count]).rstrip(",，") + stop
    chosen, words = [], 0
    for sentence in pool:
        chosen.append(sentence)
        words += len(re.findall(unit, sentence))
        if words >= CHAPTER_WORDS:
            break
    chosen *= 1 if size == "chapter" else 10
    return "\n\n".join(space.join(chosen[at : at + 4]) for at in range(0, len(chosen), 4))


def peak_mb(process: int | str = "self") -> float:
    status = Path(f"/proc/{process}/status").read_text()
    return int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) / 1024


def in_python(lang: str, feature: str, stem: str, warm_stem: str) -> tuple[float, float]:
    frontend = prosodyfe.Frontend(lang)
    for name in (warm_stem, stem):
        text = Path(f"{name}.txt").read_text("utf-8")
        if feature not in ("plan", "say"):
            sound = tuple(vars(prosodyfe.read_audio(f"{name}.flac")).values())
        else:
            sound = ()
        call: Callable[..., object] = {
            "retune": lambda *given: prosodyfe.retune(*given[:2], shift_st=2),
            "detect": lambda *given: prosodyfe.detect(*given, frontend=frontend),
            "tones": lambda *given: prosodyfe.hear_tones(frontend, *given),
        }.get(feature) or getattr(frontend, feature)
        start_s = time.perf_counter()
        call(*sound, text)
    return time.perf_counter() - start_s, peak_mb()


def on_command_line(lang: str, feature: str, stem: str) -> tuple[float, float]:
    arguments = [] if feature in ("plan", "say") else [f"{stem}.flac"]
    if feature == "retune":
        arguments += ["--shift-st", "2"]
    else:
        arguments += ["--lang", lang, "--text-file", f"{stem}.txt"]
    outputs = {"say": ".flac", "apply": "-out.flac", "retune": "-out.flac", "align": ".TextGrid"}
    arguments += ["-o", stem + outputs[feature]] if feature in outputs else []
    with tempfile.TemporaryFile() as errors:
        start_s = time.perf_counter()
        child = subprocess.Popen(
            [*COMMAND, feature, *arguments], stdout=subprocess.DEVNULL, stderr=errors
        )
        _, child.returncode, usage = os.wait4(child.pid, 0)
        if child.returncode:
            errors.seek(0)
            raise SystemExit(f"{feature} {stem}: {errors.read()[-500:].decode(errors='replace')}")
    return time.perf_counter() - start_s, usage.ru_maxrss / 1024


def from_server(lang: str, text: str) -> str:
    web = httpx.Client(timeout=600, trust_env=False)
    limit = ["--max-characters", str(len(text) + 100)]
    command = [*COMMAND, "serve", "--lang", lang, "--port", "0", *limit]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(
                m[0] for line in server.stderr or () if (m := re.search(r"http://[\w.:]+", line))
            )
            for part in (text[:20], text):
                start_s = time.perf_counter()
                body = {"input": part, "response_format": "pcm"}
                with web.stream("POST", f"{url}/v1/audio/speech", json=body) as reply:
                    for _ in reply.raise_for_status().iter_raw():
                        pass
            return cell(time.perf_counter() - start_s, peak_mb(server.pid))
        except httpx.RemoteProtocolError:
            if reply.num_bytes_downloaded / 48_000 < MAX_SPEECH_S - 60:  # 16-bit, 24 kHz
                raise
            return "over its limit of an hour"
        finally:
            server.terminate()


def cell(seconds: float, memory_mb: float) -> str:
    return (
        f"{seconds:.3f} ({memory_mb:.0f})" if seconds < 0.1 else f"{seconds:.3g} ({memory_mb:.0f})"
    )


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--lang", action="append", choices=list(LANGUAGES))
    parser.add_argument("--size", action="append", choices=SIZES)
    args, spawn = parser.parse_args(), multiprocessing.get_context("spawn")
    sizes = args.size or SIZES
    for lang in args.lang or LANGUAGES:
        print(
            f"\n| {lang}: seconds (peak MB) | {' | '.join(sizes)} |\n{'| --- ' * (len(sizes) + 1)}|"
        )
        with tempfile.TemporaryDirectory() as folder:
            warm, *stems = (f"{folder}/{index}" for index in range(len(sizes) + 1))
            texts = [text_of(lang, size) for size in sizes]
            for stem, text in zip([warm, *stems], [sentences(lang)[9], *texts], strict=True):
                Path(f"{stem}.txt").write_text(text, "utf-8")
            on_command_line(lang, "say", warm)
            for feature in ("say", "plan", "apply", "align", "retune", LANGUAGES[lang]):
                cells = [cell(*on_command_line(lang, feature, stem)) for stem in stems]
                print(f"| {feature}, command | {' | '.join(cells)} |", flush=True)
                with ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as pool:
                    cells = [
                        cell(*pool.submit(in_python, lang, feature, s, warm).result())
                        for s in stems
                    ]
                print(f"| {feature}, Python | {' | '.join(cells)} |", flush=True)
            print(f"| say, server | {' | '.join(from_server(lang, text) for text in texts)} |")
            lengths = (soundfile.info(f"{stem}.flac").duration for stem in stems)
            print(f"| audio, s | {' | '.join(f'{length:.0f}' for length in lengths)} |", flush=True)


if __name__ == "__main__":
    main()
