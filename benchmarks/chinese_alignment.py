"""Syllable onsets from `Frontend.align`, against those of a Mandarin aligner."""

import time
from collections import defaultdict

import numpy as np

from benchmarks.chinese_data import aishell
from prosodyfe import Frontend, MismatchError
from prosodyfe.audiofile import read_audio


def errors_s(frontend: Frontend, path, rows: list[dict[str, str]]) -> np.ndarray:
    """Each reference onset's error. A syllable that we fail on, or merge, is infinitely wrong."""
    audio, found_s = read_audio(path), np.full(len(rows), np.inf)
    try:
        speech = frontend.align(audio.samples, audio.rate_hz, "".join(row["char"] for row in rows))
    except MismatchError:
        return found_s
    chars = [word.offset + i for word in speech.plan.words for i in range(len(word.syllables))]
    found_s[chars] = speech.timing.syllables_s[:, 0]
    return found_s - [float(row["start"]) for row in rows]


def main() -> None:
    frontend, errors, start_s = Frontend("cmn"), defaultdict(list), time.process_time()
    for path, speaker, rows in aishell():
        errors[speaker].append(errors_s(frontend, path, rows))
    errors["both"] = [found for speaker in errors.values() for found in speaker]
    for speaker, found in errors.items():
        off_s = np.abs(np.concatenate(found)) - 1e-6
        failed = sum(np.isinf(each).all() for each in found)
        shares = ", ".join(f"{(off_s <= ms / 1000).mean():.1%} in {ms} ms" for ms in (25, 50, 100))
        print(f"{speaker}: {len(off_s)} onsets, {shares}; {failed} of {len(found)} files failed")
    print(f"{time.process_time() - start_s:.0f} CPU s")


if __name__ == "__main__":
    main()
