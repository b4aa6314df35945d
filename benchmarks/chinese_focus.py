"""Focus in Mandarin and Cantonese: model-labelled turns and narrative, and plain corpora.

python -m benchmarks.chinese_focus [dev] [test] [corpora]

In `focus_pairs/chinese_*.tsv`, brackets mark where a full emphasis may fall. A text is right if
one falls there and none elsewhere; a text without brackets must get none. The rules were developed
on `dev` alone. The corpora have no focus labels, and show only how often a full emphasis is given.
"""

import re
import sys
import warnings
from collections import Counter
from pathlib import Path

from benchmarks import chinese_data
from prosodyfe import MAX_GUESS, Context, Frontend, ProsodyWarning

PAIRS = Path(__file__).with_name("focus_pairs")


def outcome(frontend, context, marked):
    """One of "right", "missed" and "wrong"."""
    text = re.sub(r"[][]", "", marked)
    # Each earlier pair of brackets moves a span by two characters.
    spans = [
        (match.start() - 2 * n, match.end() - 2 * n - 2)
        for n, match in enumerate(re.finditer(r"\[.*?\]", marked))
    ]
    hits, at = [], 0
    for word in frontend.plan(text, context).words:
        start = text.index(word.text, at)
        at = start + len(word.text)
        if word.focus > MAX_GUESS:
            hits.append(any(start < end and first < at for first, end in spans))
    if not all(hits):
        return "wrong"
    return "missed" if spans and not hits else "right"


def pairs(split, frontends):
    rows = chinese_data.rows(PAIRS / f"chinese_{split}.tsv")
    found = [outcome(frontends[row["lang"]], row["context"], row["text"]) for row in rows]
    groups = {}
    for row, result in zip(rows, found, strict=True):
        need = "needs an emphasis" if "[" in row["text"] else "needs none"
        for group in ((0, "all"), (1, row["lang"]), (2, need), (3, row["kind"])):
            groups.setdefault(group, Counter())[result] += 1
    print(f"\n| {split} | texts | right | missed | wrong emphasis |\n" + "| --- " * 5 + "|")
    for (_, name), counts in sorted(groups.items()):
        shares = (f"{counts[key] / counts.total():.1%}" for key in ("right", "missed", "wrong"))
        print(f"| {name} | {counts.total()} | " + " | ".join(shares) + " |")


def corpora(frontends):
    """Baker's sentences are unconnected. HKCanCor's are read in the order of their recording."""
    passages = {
        ("Baker", "cmn"): [[text] for text, _ in chinese_data.baker()],
        ("HKCanCor", "yue"): [
            ["".join(word for word, *_ in sentence) for sentence in recording]
            for recording in chinese_data.hkcancor()
        ],
    }
    print("\n| corpus | sentences | with a full emphasis | reasons |\n" + "| --- " * 4 + "|")
    for (name, lang), found in passages.items():
        total, emphasised, reasons = 0, 0, Counter()
        for passage in found:
            context = Context()
            for text in filter(re.compile(r"\w").search, passage):
                for sentence in frontends[lang].plan(text, context).sentences:
                    context = context.after(sentence)
                    full = {word.reason for word in sentence.words if word.focus > MAX_GUESS}
                    total, emphasised = total + 1, emphasised + bool(full)
                    reasons.update(full)
        listed = "; ".join(f"{reason} {count}" for reason, count in reasons.most_common())
        print(f"| {name} | {total} | {emphasised / total:.1%} | {listed} |")


def main(parts):
    warnings.simplefilter("ignore", ProsodyWarning)  # The corpora have characters with no reading.
    frontends = {lang: Frontend(lang) for lang in ("cmn", "yue")}
    for part in parts:
        if part == "corpora":
            corpora(frontends)
        else:
            pairs(part, frontends)


if __name__ == "__main__":
    main(sys.argv[1:] or ["dev", "test", "corpora"])
