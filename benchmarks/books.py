"""Are a book's italics told apart when its markup does not say which are stress?

    python -m benchmarks.books [test | dev] [--errors] [EPUB ...]

The truth is the source's own markup: `<em>` is stress, and `<i>` and `<cite>` are not. Every italic
is then made `<i>`, or `<em>`, and judged. The peer stresses them all, as Markdown's rule would.
`dev` is what the rules were tuned on; `test` is seven other authors, and a novel by one of them.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from benchmarks import data, focus_data
from prosodyfe import BookFile
from prosodyfe_plugins.books import italics
from prosodyfe_plugins.books.blocks import Block, Contents, Italic, Piece
from prosodyfe_plugins.books.epub import Epub

EPUBS = {"dev": "childrens-literature.epub", "test": "red-house-mystery.epub"}


def from_stars(chapters: list[str]) -> list[Block]:
    """These texts keep only the `<em>` of Standard Ebooks' markup."""
    lines = (line.split("*") for chapter in chapters for line in chapter.splitlines())
    return [
        Block([Piece(text, "em" if at % 2 else "") for at, text in enumerate(parts)])
        for parts in lines
    ]


def from_epub(path: Path) -> list[Block]:
    with path.open("rb") as stream:
        blocks = Epub(BookFile(path.name, stream)).contents.blocks
    return [block for block in blocks if block.matter != "front" and not block.level]


def judged(blocks: list[Block], italic: Italic) -> Iterator[tuple[bool, bool, str]]:
    """For each italic: whether it is stress, whether it was taken for that, and its context."""
    blind = [
        Block([replace(piece, italic=italic) if piece.italic else piece for piece in block.pieces])
        for block in blocks
    ]
    italics.mark_stress(Contents(blind))
    for block, result in zip(blocks, blind, strict=True):
        before = ""
        pairs = zip(block.pieces, result.pieces, strict=True)
        for truth, group in groupby(pairs, lambda pair: pair[0].italic):
            pieces = [piece for _, piece in group]
            text = "".join(piece.text for piece in pieces)
            if truth and any(map(str.isalnum, text)):
                stressed = any(piece.italic == "stress" for piece in pieces)
                yield truth == "em", stressed, " ".join(f"{before[-30:]}_{text}_".split())
            before = text


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("split", nargs="?", choices=list(EPUBS), default="test")
    parser.add_argument("epubs", nargs="*", type=Path, help="more books with both kinds of markup")
    parser.add_argument("--errors", action="store_true", help="list the mistakes")
    args = parser.parse_args()
    sets = {f"{args.split} authors": [from_stars(book) for book in focus_data.books(args.split)]}
    for path in [data("formats/epub") / EPUBS[args.split], *args.epubs]:
        sets[path.name] = [from_epub(path)]
    print(f"{'':28}{'all set as':12}{'stress found':>20}{'others stressed':>20}{'by the peer':>14}")
    for name, books in sets.items():
        for italic, tag in (("plain", "<i>"), ("em", "<em>")):
            results = [result for blocks in books for result in judged(blocks, italic)]
            counts = Counter((truth, stressed) for truth, stressed, _ in results)
            cells = []
            for truth in (True, False):
                total = counts[truth, True] + counts[truth, False]
                share = f"{counts[truth, True] / total:.1%}" if total else ""
                cells.append(f"{counts[truth, True]}/{total} {share}")
            print(f"{name:28}{tag:12}{cells[0]:>20}{cells[1]:>20}{total:>14}")
            for truth, stressed, text in results if args.errors else ():
                if truth != stressed:
                    print(f"    {'missed' if truth else 'wrong '} {text:.100}")


if __name__ == "__main__":
    main()
