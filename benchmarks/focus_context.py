"""Focus from the discourse: model-labelled pairs and turns, people's readings, and the cost.

    python -m benchmarks.focus_context [pairs] [prosodylab] [cost]

Nothing was trained or tuned on `test.tsv` or `turns_test.tsv` in `focus_pairs/`.
"""

import csv
import gzip
import re
import sys
import time
from collections import Counter, defaultdict

import numpy as np

from benchmarks import data, focus_data
from prosodyfe import MAX_GUESS, Context, Frontend
from prosodyfe.frontend import pipeline_of


def judge(frontend, case, informed):
    """Whether the top word is right, whether the emphasis is, and whether a wrong word has one.

    Where no word is marked, both are right if no word gets a full emphasis.
    """
    words = frontend.plan(case.text, case.context if informed else None).words
    focus, wanted = np.array([word.focus for word in words]), np.array(case.labels(words))
    full = focus > MAX_GUESS
    wrong = (full & ~wanted).any()
    if not wanted.any():
        return not wrong, not wrong, wrong
    return wanted[focus.argmax()], full.any() and not wrong, wrong


def pairs():
    encoder = Frontend(focus="encoder")
    systems = {
        "encoder": (encoder, True),
        "encoder, context withheld": (encoder, False),
        "svm": (Frontend(focus="svm"), True),
        "first noun": (Frontend(focus="pos"), False),
    }
    for split in ("test", "turns_test"):
        cases = focus_data.pairs(split)
        kinds = np.array([case.kind for case in cases])
        print(f"\n| {split}, {len(cases)} | top word right | emphasis right | a wrong emphasis |")
        found = {}
        for name, (frontend, informed) in systems.items():
            found[name] = np.array([judge(frontend, case, informed) for case in cases])
            print(f"| {name} | " + " | ".join(f"{s:.1%}" for s in found[name].mean(axis=0)) + " |")
        for kind in np.unique(kinds):
            right = found["encoder"][kinds == kind, 1]
            print(f"{kind} {right.sum()}/{len(right)}", end="; ")
        print()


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


def cost():
    """Sentences of about 20 words in running text, none of them twice."""
    text = "\n\n".join(next(focus_data.books("dev"))[:8]).replace("*", "")
    sentences = list(pipeline_of(Frontend()).analyse(text, Context()))
    print("\n| predictor | first sentence, CPU ms | sentences | median after it | mean |")
    for name in ("svm", "encoder"):  # The second's first sentence shows what it adds from cold.
        predictor, context, times_ms = Frontend(focus=name).stage("focus"), Context(), []
        for sentence in sentences:
            if 18 <= len(sentence.words) <= 22:
                start_s = time.process_time()
                predictor.predict(sentence, context)
                times_ms.append(1000 * (time.process_time() - start_s))
            context = context.after(sentence)
        first, *rest = times_ms
        print(
            f"| {name} | {first:.0f} | {len(rest)} | {np.median(rest):.1f} | {np.mean(rest):.1f} |"
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (pairs, prosodylab, cost)}
    for part in sys.argv[1:] or parts:
        parts[part]()
