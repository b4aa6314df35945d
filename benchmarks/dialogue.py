"""Are speech and narration told apart?

dialogue.tsv has the character offsets of the speech in 16 random paragraphs with quotation marks
from each test book of en/italics. They are model-labelled: a name or a term in quotation marks is
narration. The books use double curly marks, so each paragraph is also tried in three other styles.
"""

import csv
import gzip
import re
import warnings
from pathlib import Path

import numpy as np

from benchmarks import data
from prosodyfe import Frontend


def single(text: str) -> str:
    """With the outer and the inner marks exchanged."""
    inner = re.sub(r"‘(.*?)’(?!\w)", r"<\1>", text)
    return inner.translate(str.maketrans("“”<>", "‘’“”"))


def straight(text: str) -> str:
    return text.translate(str.maketrans("“”‘’", "\"\"''"))


STYLES = {
    "double, curly": str,
    "double, straight": straight,
    "single, curly": single,
    "single, straight": lambda text: straight(single(text)),
}


def paragraphs() -> list[tuple[str, list[range]]]:
    found = []
    with Path(__file__).with_suffix(".tsv").open() as file:
        for row in csv.DictReader(file, delimiter="\t"):
            book = gzip.decompress(data(f"en/italics/test/{row['book']}.txt.gz").read_bytes())
            text = book.decode().replace("*", "").split("\n")[int(row["line"])]
            spans = [range(*map(int, span.split("-"))) for span in row["speech"].split()]
            found.append((text, spans))
    return found


def main() -> None:
    warnings.simplefilter("ignore")
    frontend, labelled = Frontend(focus="marks", regressor="none"), paragraphs()
    print("| Marks | Words | Right | By whole sentences |")
    for style, restyle in STYLES.items():
        rows = []
        for text, spans in labelled:
            text, at = restyle(text), 0
            for sentence in frontend.plan(text).sentences:
                for word in sentence.words:
                    at = max(text.find(word.text, at), at)
                    truth = any(at in span for span in spans)
                    rows.append((word.quoted == truth, sentence.quoted == truth))
                    at += len(word.text)
        by_word, by_sentence = np.mean(rows, axis=0)
        print(f"| {style} | {len(rows)} | {by_word:.1%} | {by_sentence:.1%} |")


if __name__ == "__main__":
    main()
