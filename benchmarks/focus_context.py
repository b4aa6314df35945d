"""Focus from the discourse: model-labelled pairs, people's readings, narrative, and the cost.

python -m benchmarks.focus_context [pairs] [prosodylab] [narrative] [cost]

In `focus_pairs/`, brackets mark each word that may be the main focus. A text without brackets
has no narrow focus. The rules were developed on `dev.tsv` alone.
"""

import csv
import gzip
import re
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from benchmarks import data
from prosodyfe import MAX_GUESS, Context, Frontend

PAIRS = Path(__file__).with_name("focus_pairs")


def read_pairs(split):
    """Each pair's kind, context and text, and the indices of the words that may be the focus."""
    for line in (PAIRS / f"{split}.tsv").read_text(encoding="utf-8").splitlines()[1:]:
        kind, context, marked = line.split("\t")
        wanted = {i for i, word in enumerate(marked.split()) if "[" in word}
        yield kind, context, re.sub(r"[][]", "", marked), wanted


def strongest(words, text):
    """The index among `text.split()` of the word with the highest focus, and that focus."""
    best, at = max(words, key=lambda word: word.focus), 0
    for word in words:
        at = text.index(word.text, at) + len(word.text)
        if word is best:
            break
    return len(text[:at].split()) - 1, best.focus


def pairs():
    svm = Frontend()
    systems = {
        "svm": (svm, True),
        "svm, context withheld": (svm, False),
        "svm, discourse off": (Frontend(options={"focus.discourse": False}), False),
        "first noun": (Frontend(focus="pos"), False),
        "position": (Frontend(focus="position"), False),
    }
    for split in ("dev", "test"):
        rows = list(read_pairs(split))
        narrow = np.array([bool(wanted) for *_, wanted in rows])
        print(f"\n{split}: {narrow.sum()} pairs with a narrow focus, {(~narrow).sum()} without\n")
        print(
            "| system | all | top word right | at full strength | wrong at full strength |", end=""
        )
        print(" left alone |\n" + "| --- " * 6 + "|")
        for name, (frontend, informed) in systems.items():
            found = [strongest(frontend.plan(t, c * informed).words, t) for _, c, t, _ in rows]
            full = np.array([focus > MAX_GUESS for _, focus in found])
            hit = np.array([at in row[3] for (at, _), row in zip(found, rows, strict=True)])
            right = np.where(narrow, hit, ~full)
            shares = right, hit[narrow], (hit & full)[narrow], (~hit & full)[narrow], right[~narrow]
            print(f"| {name} | " + " | ".join(f"{share.mean():.1%}" for share in shares) + " |")
            if name == "svm":
                kinds = np.array([kind for kind, *_ in rows])
                by_kind = [
                    f"{k} {right[kinds == k].sum()}/{(kinds == k).sum()}" for k in np.unique(kinds)
                ]
        last = [len(text.split()) - 1 in wanted for _, _, text, wanted in rows if wanted]
        print(f"| last word | | {np.mean(last):.1%} | | | |\n\nsvm by kind: {', '.join(by_kind)}")


def read_table(name):
    with gzip.open(data(f"en/prosodylab/{name}.tsv.gz"), "rt", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def adjective_or_noun(words):
    """The texts end in an adjective and a noun. The noun has the accent unless it is moved."""
    return "Adjective" if words[-2].focus > max(MAX_GUESS, words[-1].focus) else "Noun"


def which_name(words):
    """The texts end in three names. "1" is broad focus, and "2" to "4" are the names."""
    names = [word for word in words[1:] if word.text.istitle()][-3:]
    focused = [str(i + 2) for i, word in enumerate(names) if word.focus > MAX_GUESS]
    return focused[0] if len(focused) == 1 else "1"


def prosodylab():
    frontend = Frontend()
    print("\n| set | texts | with context | without | commonest answer |\n" + "| --- " * 5 + "|")
    for name, columns, allowed, decide in (
        ("true-alternatives", ["prominence"], ("Adjective", "Noun"), adjective_or_noun),
        ("focus-phrasing", [f"An{n}_prominence" for n in "123"], tuple("1234"), which_name),
    ):
        heard = defaultdict(Counter)
        for row in read_table(name):
            heard[row["text"].strip()].update(row[c] for c in columns if row[c] in allowed)
        wanted = [votes.most_common(1)[0][0] for votes in heard.values()]
        scores = []
        for texts in (heard, [re.split(r"[.:!?]\s+", text)[-1] for text in heard]):
            found = [decide(frontend.plan(text).sentences[-1].words) for text in texts]
            scores.append(np.mean(np.array(found) == wanted))
        scores.append(Counter(wanted).most_common(1)[0][1] / len(wanted))
        print(f"| {name} | {len(wanted)} | " + " | ".join(f"{s:.0%}" for s in scores) + " |")


def books():
    """The audiobooks' texts, without the italics that would count as marks."""
    paths = sorted(data("en/audiobooks").glob("*.txt"))
    return {path.stem: path.read_text(encoding="utf-8").replace("_", "") for path in paths}


def narrative():
    frontend = Frontend()
    print("\n| text | sentences | with a full focus | words with one |\n" + "| --- " * 4 + "|")
    for name, text in books().items():
        plan = frontend.plan(text)
        sentences = np.mean([any(w.focus > MAX_GUESS for w in s.words) for s in plan.sentences])
        words = np.mean([word.focus > MAX_GUESS for word in plan.words])
        print(f"| {name} | {len(plan.sentences)} | {sentences:.1%} | {words:.2%} |")


def cost():
    frontend = Frontend()
    svm, sentences = frontend.stage("focus"), frontend.plan(books()["northanger-01"]).sentences
    print(f"\nCPU time for a sentence of {np.mean([len(s.words) for s in sentences]):.0f} words:")
    for copies in (1, 30):
        context, start = Context(), time.process_time()
        for sentence in sentences * copies:
            context = context.after(svm.predict(sentence, context))
        count = len(sentences) * copies
        print(f"{1000 * (time.process_time() - start) / count:.1f} ms in a text of {count:,}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (pairs, prosodylab, narrative, cost)}
    for part in sys.argv[1:] or parts:
        parts[part]()
