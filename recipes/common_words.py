"""List the English words that many books use, by which the book readers tell a foreign phrase.

python -m recipes.common_words      # needs PROSODYFE_DATA, with en/italics/train
"""

import gzip
import os
from collections import Counter
from pathlib import Path

from prosodyfe_plugins.books.italics import COMMON_WORDS, WORD

# Of 104. The list then holds 96% of their stressed words, and not "ennui" (17) or "chic" (8).
MIN_BOOKS = 30


def main() -> None:
    books: Counter[str] = Counter()
    for path in sorted(Path(os.environ["PROSODYFE_DATA"], "en/italics/train").glob("*.txt.gz")):
        text = gzip.decompress(path.read_bytes()).decode().replace("’", "'")
        books.update({word for word in WORD.findall(text) if word.islower()})
    words = sorted(word for word, count in books.items() if count >= MIN_BOOKS)
    COMMON_WORDS.write_text("\n".join(words) + "\n", "utf-8")


if __name__ == "__main__":
    main()
