"""Focus in the languages of espeak-ng: is it found from context, and is a marked word heard?

    python -m benchmarks.languages focus [--split dev] [--errors]
    python -m benchmarks.languages emphasis [--engine kokoro] [--sentences 12]

The pairs are model-labelled, with each acceptable focus between asterisks. Pitch is Praat's.
"""

import argparse
import csv
import os
from collections import defaultdict
from pathlib import Path

import numpy as np
import parselmouth

from prosodyfe import MAX_GUESS, Frontend, Speech

PAIRS = Path(__file__).parent / "focus_pairs"
KOKORO_VOICES = {"es": "ef_dora", "fr": "ff_siwis", "it": "if_sara"}
MIN_RISE_ST, MIN_LENGTH = 2.0, 1.1


def pairs(split: str) -> dict[str, list[dict[str, str]]]:
    by_language = defaultdict(list)
    with (PAIRS / f"languages_{split}.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            by_language[row["lang"]].append(row)
    return by_language


def outcome(frontend: Frontend, row: dict[str, str]) -> str:
    """Whether the words that would be emphasised are "right", "wrong" or "absent"."""
    labelled = {i for i, word in enumerate(frontend.plan(row["text"]).words) if word.mark}
    words = frontend.plan(row["text"].replace("*", ""), row["context"] or None).words
    found = {i for i, word in enumerate(words) if word.focus > MAX_GUESS}
    if found - labelled:
        return "wrong"
    return "right" if found or not labelled else "absent"


def focus(args: argparse.Namespace) -> None:
    results = defaultdict(list)
    for lang, rows in pairs(args.split).items():
        frontend = Frontend(lang, regressor="none")
        for row in rows:
            result = outcome(frontend, row)
            results[row["kind"], "all"].append(result)
            if row["kind"] == "correction":
                results["correction", lang].append(result)
            if args.errors and result != "right":
                print(result, *row.values(), sep="\t")
    print("kind        language  pairs  right  wrong")
    for (kind, lang), found in sorted(results.items()):
        right, wrong = (found.count(name) / len(found) for name in ("right", "wrong"))
        print(f"{kind:<12}{lang:<10}{len(found):>5}{right:>7.0%}{wrong:>7.0%}")


def measure(speech: Speech, index: int) -> tuple[float, float]:
    """A word's peak F0 (its 90th percentile) in semitones, and its length."""
    sound = parselmouth.Sound(speech.samples.astype(float), speech.rate_hz)
    pitch = sound.to_pitch(pitch_floor=60)
    f0_hz, word = pitch.selected_array["frequency"], speech.words[index]
    inside = (word.start_s <= pitch.xs()) & (pitch.xs() < word.end_s) & (f0_hz > 0)
    peak_st = 12 * np.log2(np.percentile(f0_hz[inside], 90)) if inside.any() else np.nan
    return peak_st, word.end_s - word.start_s


def emphasis(args: argparse.Namespace) -> None:
    """Each correction of the split, with and without its mark, and with no context."""
    changes = {}
    for lang, rows in pairs(args.split).items():
        voice = None
        if args.engine == "kokoro":
            if lang not in KOKORO_VOICES:
                continue
            voice = Path(os.environ.get("PROSODYFE_KOKORO_VOICES", ""), KOKORO_VOICES[lang])
        frontend = Frontend(lang, engine=args.engine, voice=voice, focus="marks")
        changes[lang] = []
        for text in [row["text"] for row in rows if row["text"].count("*") == 2][: args.sentences]:
            marked, plain = frontend.say(text), frontend.say(text.replace("*", ""))
            index = next(i for i, word in enumerate(marked.plan.words) if word.mark)
            (after_st, after_s), (before_st, before_s) = (
                measure(marked, index),
                measure(plain, index),
            )
            changes[lang].append((after_st - before_st, after_s / before_s))
    changes["all"] = [change for found in changes.values() for change in found]
    print("language  words  higher  longer   both  median rise  median length")
    for lang, found in changes.items():
        rise_st, length = np.array(found).T
        higher, longer = rise_st >= MIN_RISE_ST, length >= MIN_LENGTH
        print(
            f"{lang:<10}{len(found):>5}{higher.mean():>8.0%}{longer.mean():>8.0%}"
            f"{(higher & longer).mean():>7.0%}{np.nanmedian(rise_st):>10.1f} st"
            f"{np.median(length):>14.2f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("focus", "emphasis"))
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--errors", action="store_true", help="print each pair that is missed")
    parser.add_argument("--engine", choices=("espeak", "kokoro"), default="espeak")
    parser.add_argument("--sentences", type=int, default=12, help="at most, in each language")
    args = parser.parse_args()
    {"focus": focus, "emphasis": emphasis}[args.part](args)


if __name__ == "__main__":
    main()
