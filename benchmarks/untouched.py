"""Does `apply`, by default, leave a person's reading alone?

    python -m benchmarks.untouched [en] [yue]

Prints the share of sentences that come back bit for bit, what changed the others, and the most that
any sentence's peak rose. The thresholds were chosen with the "tune" recordings in view, and never
the "test" ones. The two share no English reader; some Cantonese stories name none.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from benchmarks import chinese_data, data
from prosodyfe import Audio, Context, Frontend, Speech
from prosodyfe.audiofile import read_audio
from prosodyfe.frontend import pipeline_of

TUNE_CHAPTERS = 8
CAUSES = ("mark", "missed focus", "register", "other")
Recording = tuple[str, str, Audio, str]  # Its split, name, audio and text.


def english() -> Iterator[Recording]:
    for index, path in enumerate(sorted(data("en/chapters").glob("*.txt"))):
        split = "tune" if index < TUNE_CHAPTERS else "test"
        yield split, path.stem, read_audio(path.with_suffix(".opus")), path.read_text("utf-8")


def cantonese() -> Iterator[Recording]:
    """Each story's pages, joined into one recording."""
    folder = data("yue/hambaanglaang")
    stories = groupby(chinese_data.rows(folder / "pages.tsv"), lambda row: row["story"])
    for index, (name, group) in enumerate(stories):
        pages = list(group)
        clips = [read_audio(folder / page["file"]) for page in pages]
        rate_hz = clips[0].rate_hz
        audio = Audio(np.concatenate([clip.mono(rate_hz) for clip in clips]), rate_hz)
        yield "test" if index % 2 else "tune", name, audio, "\n\n".join(p["text"] for p in pages)


def cause(speech: Speech) -> str:
    (sentence,), pitched = speech.plan.sentences, speech.context.pitched
    if any(word.mark for word in sentence.words):
        return "mark"
    if any(sentence.emphasis):
        return "missed focus"
    return "register" if pitched and pitched[-1].rendered != pitched[-1].heard else "other"


def outcomes(frontend: Frontend, audio: Audio, text: str) -> list[tuple[str, float]]:
    """For each sentence that was heard: "same" or the cause, and the rise of its peak in dB."""
    found, pieces = [], pipeline_of(frontend).segments(audio, text)
    for piece, speech in pipeline_of(frontend).edit(pieces, Context(), as_planned=False, long=True):
        before, after = piece.audio.samples, speech.samples
        if not np.array_equal(before, after):
            found.append((cause(speech), 20 * np.log10(np.abs(after).max() / np.abs(before).max())))
        elif piece.timing:
            found.append(("same", 0.0))
    return found


def row(name: str, found: list[tuple[str, float]]) -> None:
    counts = Counter(outcome for outcome, _ in found)
    causes = " | ".join(str(counts[name]) for name in CAUSES)
    rise_db = max(rise_db for _, rise_db in found)
    share = counts["same"] / len(found)
    print(f"| {name} | {len(found)} | {share:.1%} | {causes} | {rise_db:+.2f} |", flush=True)


def main() -> None:
    print(f"| Recording | Sentences | Bit for bit | {' | '.join(CAUSES)} | Peak rise, dB |")
    for lang in sys.argv[1:] or ("en", "yue"):
        frontend, splits = Frontend(lang), {"tune": [], "test": []}
        for split, name, audio, text in {"en": english, "yue": cantonese}[lang]():
            found = outcomes(frontend, audio, text)
            row(f"{name} ({split})", found)
            splits[split] += found
        for split, found in splits.items():
            row(f"**{lang}, {split}**", found)


if __name__ == "__main__":
    main()
