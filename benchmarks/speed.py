"""Time every feature through Python, the command line and the server, with peak memory.

    python -m benchmarks.speed [--lang en] [--size sentence] [--feature say]

Python is timed warm, in a fresh process for each feature and size; the command line with its
start-up; the server warm, to the last byte. The recording is what `say` makes of each text, and
the corpus is that recording cut into sentences.
"""

import argparse
import multiprocessing
import re
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import httpx
import soundfile

import prosodyfe
from benchmarks import cases, chinese_data
from prosodyfe.batch import apply_corpus
from prosodyfe.tasks.longform import Report

SIZES = ["word", "sentence", "300 words", "chapter", "10 chapters"]
CHAPTER = 1500  # English words or Chinese characters: about nine minutes of speech.
LANGUAGES = ["en", "cmn", "yue"]
COMMAND = [sys.executable, "-m", "prosodyfe"]
ARGUMENTS = {
    "say": "--text-file text.txt -o in.flac",
    "plan": "--text-file text.txt",
    "apply": "in.flac --text-file text.txt -o out.flac --report out.flac.report.json",
    "redo": "out.flac --text-file first.txt --sentence 1 -o redone.flac",
    "align": "in.flac --text-file text.txt -o out.TextGrid",
    "retune": "in.flac --shift-st 2 -o retuned.flac",
    "detect": "in.flac --text-file text.txt",
    "tones": "in.flac --text-file text.txt",
    "batch": "corpus -o edited",
    "train": "generator corpus -o model.json",
}
# A child's peak memory starts from its parent's, so a small process runs each command.
LAUNCHER = """
import resource, subprocess, sys, time
start_s = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(time.perf_counter() - start_s, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
sys.exit(status)
"""

Cost = tuple[float, float]  # Seconds, and the peak memory of the largest process in MB.


def sentences(lang: str) -> list[str]:
    """Text that does not repeat, so that no cache flatters a long one."""
    if lang == "en":
        text = " ".join(row[1] for row in cases.ljspeech()[:2000])
        return [found + "." for found in re.split(r"(?<=[a-z]{4})\. ", text)]
    if lang == "cmn":
        return [text for text, _ in chinese_data.baker()]
    spoken = (s for recording in chinese_data.hkcancor() for s in recording)
    texts = ("".join(word for word, *_ in sentence) for sentence in spoken)
    return [text for text in texts if re.fullmatch(r"[一-鿿，]{8,}[。？]", text)]


def text_of(lang: str, size: str) -> str:
    pool, space, stop = sentences(lang)[1:], *((" ", ".") if lang == "en" else ("", "。"))
    if size in SIZES[:3]:
        words = re.findall(r"[\w']+,?" if lang == "en" else r"[一-鿿]{1,2}，?", space.join(pool))
        count = {"word": 1, "sentence": 12, "300 words": 300}[size]
        return space.join(words[2 : 2 + count]).rstrip(",，") + stop
    chosen, left = [], CHAPTER * (1 if size == "chapter" else 10)
    while left > 0:
        chosen.append(pool[len(chosen)])
        left -= len(re.findall(r"[\w']+" if lang == "en" else "[一-鿿]", chosen[-1]))
    return "\n\n".join(space.join(chosen[at : at + 4]) for at in range(0, len(chosen), 4))


def cut_up(folder: Path) -> None:
    """Make a corpus, and a sentence to redo, of `apply`'s result."""
    audio = prosodyfe.read_audio(folder / "out.flac")
    heard = [p for p in Report.read(folder / "out.flac.report.json")[0].passages if p.number]
    (folder / "first.txt").write_text(f"*{heard[0].text}*", "utf-8")
    (folder / "corpus").mkdir()
    for passage in heard:
        clip = folder / f"corpus/{passage.number:05}.wav"
        prosodyfe.write_audio(clip, audio.cut(passage.start_s, passage.end_s))
        clip.with_suffix(".txt").write_text(passage.text, "utf-8")


def peak_mb(process: int | str = "self") -> float:
    status = Path(f"/proc/{process}/status").read_text()
    return int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) / 1024


def on_command_line(lang: str, feature: str, folder: Path) -> Cost:
    language = [] if feature in ("retune", "redo") else ["--lang", lang]
    command = [*COMMAND, feature, *ARGUMENTS[feature].split(), *language]
    done = subprocess.run(
        [sys.executable, "-S", "-c", LAUNCHER, *command], cwd=folder, capture_output=True, text=True
    )
    if done.returncode and feature == "batch" and " made, " in done.stderr:
        print(f"{lang} batch, {folder.name}: {done.stderr.splitlines()[-1]}", file=sys.stderr)
    elif done.returncode:
        raise SystemExit(f"{lang} {feature}, {folder.name}: {done.stderr[-500:]}")
    seconds, memory_mb = map(float, done.stdout.split())
    return seconds, memory_mb


def call(frontend: prosodyfe.Frontend, feature: str, folder: Path) -> float:
    text, sound = (folder / "text.txt").read_text("utf-8"), ()
    if feature in ("apply", "align", "retune", "detect", "tones"):
        sound = soundfile.read(folder / "in.flac", dtype="float32")
    shutil.rmtree(folder / "edited", ignore_errors=True)  # Or `batch` would find it up to date.
    run = {
        "redo": lambda: prosodyfe.redo_file(
            folder / "out.flac",
            (folder / "first.txt").read_text("utf-8"),
            number=1,
            output=folder / "redone.flac",
            frontend=frontend,
        ),
        "retune": lambda: prosodyfe.retune(*sound, [0], shift_st=[2]),
        "detect": lambda: prosodyfe.detect(*sound, text, frontend=frontend),
        "tones": lambda: prosodyfe.hear_tones(frontend, *sound, text),
        "batch": lambda: apply_corpus(frontend, folder / "corpus", folder / "edited"),
        "train": lambda: prosodyfe.train("generator", folder / "corpus", frontend=frontend),
    }.get(feature, lambda: getattr(frontend, feature)(*sound, text))
    start_s = time.perf_counter()
    run()
    return time.perf_counter() - start_s


def _warm_call(lang: str, feature: str, folder: Path) -> Cost:
    frontend = prosodyfe.Frontend(lang)
    call(frontend, feature, folder.with_name("warm"))
    return call(frontend, feature, folder), peak_mb()


def in_python(lang: str, feature: str, folder: Path) -> Cost:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_warm_call, lang, feature, folder).result()


def from_server(lang: str, feature: str, folder: Path) -> Cost:
    texts = [(f / "text.txt").read_text("utf-8") for f in (folder.with_name("warm"), folder)]
    limit = ["--max-characters", str(sum(map(len, texts)))]
    command = [*COMMAND, "serve", "--lang", lang, "--port", "0", *limit]
    with (
        httpx.Client(timeout=600, trust_env=False) as web,
        subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server,
    ):
        try:
            url = next(
                m[0] for line in server.stderr or () if (m := re.search(r"http://[\w.:]+", line))
            )
            for text in texts:
                start_s = time.perf_counter()
                body = {"input": text, "response_format": "pcm"}
                with web.stream("POST", f"{url}/v1/audio/speech", json=body) as reply:
                    for _ in reply.raise_for_status().iter_raw():
                        pass
            return time.perf_counter() - start_s, peak_mb(server.pid)
        finally:
            server.terminate()


def row(name: str, cells: list[str]) -> None:
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def cell(seconds: float, memory_mb: float) -> str:
    return f"{seconds:.{3 if seconds < 0.1 else 2 if seconds < 10 else 0}f} ({memory_mb:.0f})"


def table(lang: str, sizes: list[str], features: list[str], root: Path) -> None:
    warm, *folders = (root / name for name in ("warm", *sizes))
    texts = [sentences(lang)[0], *(text_of(lang, size) for size in sizes)]
    for folder, text in zip([warm, *folders], texts, strict=True):
        folder.mkdir()
        (folder / "text.txt").write_text(text, "utf-8")
    row(f"{lang}: seconds (peak MB)", sizes)
    row("---", ["---"] * len(sizes))
    needed = {"say", "apply"} if {"redo", "batch", "train"} & {*features} else {"say"}
    for feature in ARGUMENTS:
        if feature not in {*features, *needed} or (feature, lang) == ("tones", "en"):
            continue
        on_command_line(lang, feature, warm)  # Fills the caches that outlast a process.
        interfaces = {"command": on_command_line}
        if feature in features:
            interfaces["Python"] = in_python
            interfaces |= {"server": from_server} if feature == "say" else {}
        for name, measure in interfaces.items():
            row(f"{feature}, {name}", [cell(*measure(lang, feature, f)) for f in folders])
        if feature == "apply":
            for folder in (warm, *folders):
                cut_up(folder)
    row("audio, s", [f"{soundfile.info(f / 'in.flac').duration:.0f}" for f in folders])
    print()


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--lang", action="append", choices=LANGUAGES)
    parser.add_argument("--size", action="append", choices=SIZES)
    parser.add_argument("--feature", action="append", choices=list(ARGUMENTS))
    args = parser.parse_args()
    for lang in args.lang or LANGUAGES:
        with tempfile.TemporaryDirectory() as root:
            table(lang, args.size or SIZES, args.feature or list(ARGUMENTS), Path(root))


if __name__ == "__main__":
    main()
