"""Word-label files: a word a row, in Helsinki's format or with one column an annotator."""

import csv
import gzip
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path

import numpy as np

from prosodyfe.core.errors import ProsodyError
from prosodyfe.files import StrPath, read_text
from prosodyfe.training.mace import Agreement, merge

FILE_ROW = "<file>"
MAX_WORDS = 400  # A longer sentence means that the blank rows between sentences are missing.

_UNLABELLED = ("", "na", "n/a", "nan", "-", "?")
_WORD_HEADINGS = ("word", "words", "token", "text")
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)")


@dataclass(frozen=True)
class Labelled:
    """One sentence of a label file."""

    place: str  # Its file and first line.
    name: str  # From the `<file>` row above it, if there is one.
    tokens: tuple[str, ...]
    labels: tuple[float, ...]  # 0 plain, 1 accented, 2 the focus; NaN if unknown.


@dataclass
class _Block:
    name: str = ""
    rows: list[tuple[int, list[str]]] = field(default_factory=list)  # Line number, and cells.


def read_lines(path: StrPath) -> list[str]:
    if not str(path).endswith(".gz"):
        return read_text(path).split("\n")
    try:
        with gzip.open(path, "rt", encoding="utf-8-sig") as file:
            return file.read().split("\n")
    except (OSError, EOFError, UnicodeError, zlib.error) as error:
        raise ProsodyError(
            f"cannot read {path}: {getattr(error, 'strerror', 0) or error}"
        ) from error


def is_table(path: StrPath, lines: list[str]) -> bool:
    """Whether a file holds word labels, and not running text."""
    labelled = sum(bool(re.search(r"(?:\S\s++|.[,;])[012]\s*$|\S\t", line)) for line in lines)
    return bool({".tsv", ".csv"} & set(Path(str(path).lower()).suffixes)) or (
        2 * labelled > sum(bool(line.strip()) for line in lines)
    )


def read_labels(path: StrPath) -> tuple[list[Labelled], Agreement | None]:
    """A file's sentences. Several annotators' columns are merged, and their agreement given."""
    headings, blocks = _blocks(read_lines(path))
    if not blocks:
        raise ProsodyError(f"{path} holds no labelled words")
    rows = [row for block in blocks for row in block.rows]
    # Helsinki's columns are prominence and boundary, and then perhaps both as real values.
    helsinki = not headings and blocks[0].name.endswith(".txt")
    widths = np.bincount([len(cells) for _, cells in rows if len(cells) > 1] or [2])
    width = len(headings) or int(np.argmax(widths))
    names = headings[1:] or [f"column {number}" for number in range(2, width + 1)]
    names = names[:1] if helsinki else names
    votes = np.array([_votes(f"{path}, line {n}", cells, width, len(names)) for n, cells in rows])
    if np.isnan(votes).all():
        raise ProsodyError(f"{path} holds no labelled words")
    starts = list(accumulate((len(block.rows) for block in blocks[:-1]), initial=0))
    labels, agreement = merge(votes, starts, names) if len(names) > 1 else (votes[:, 0], None)
    found = []
    for block, own in zip(blocks, np.split(labels, starts[1:]), strict=True):
        place = f"{path}, line {block.rows[0][0]}"
        if len(own) > MAX_WORDS:
            raise ProsodyError(
                f"{place}: a sentence of over {MAX_WORDS} words; put a blank row between sentences"
            )
        if helsinki and width > 3:
            # Of the words that share the top label, the real values say which is the focus.
            real = np.array([_number(c[3]) if len(c) > 3 else np.nan for _, c in block.rows])
            runner_up = (own == np.fmax.reduce(own)) & (own > 0) & (real < np.fmax.reduce(real))
            own = np.where(runner_up, own - 0.01, own)
        tokens = tuple(cells[0] for _, cells in block.rows)
        found.append(Labelled(place, block.name, tokens, tuple(own.tolist())))
    return found, agreement


def _blocks(lines: list[str]) -> tuple[list[str], list[_Block]]:
    """The headings, if any, and the sentences."""
    headings: list[str] = []
    blocks, begun = [_Block()], False
    for number, cells in _cells(lines):
        if cells[0].lower() == FILE_ROW:
            blocks.append(_Block("".join(cells[1:2])))
        elif not any(cells):
            if blocks[-1].rows:
                blocks.append(_Block())
        elif not begun and _is_heading(cells):
            blocks, begun = [_Block(blocks[-1].name)], True  # Any rows above it are a title.
            headings = cells[: max(i for i, cell in enumerate(cells) if cell) + 1]
        elif not headings or cells[: len(headings)] != headings:
            blocks[-1].rows.append((number, cells))
            begun = begun or any(map(_NUMBER.fullmatch, cells[1:]))
    return headings, [block for block in blocks if block.rows]


def _cells(lines: list[str]) -> Iterator[tuple[int, list[str]]]:
    delimiter = max("\t;,", key=lambda delimiter: sum(delimiter in line for line in lines))
    spaced = 2 * sum(delimiter in line for line in lines) < sum(
        bool(line.strip()) for line in lines
    )
    for number, line in enumerate(lines, 1):
        if line.startswith("# "):
            continue
        if spaced:
            cells = line.split()
        elif line.count('"') % 2:  # A quotation mark that is a token, not a cell's edge.
            cells = line.split(delimiter)
        else:
            cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter))
        yield number, [cell.strip() for cell in cells] or [""]


def _is_heading(cells: list[str]) -> bool:
    names = [cell for cell in cells[1:] if cell.lower() not in _UNLABELLED]
    numbered = len(names) > 2 and names == [str(n + 1) for n in range(len(names))]
    named = bool(names) and not any(map(_NUMBER.fullmatch, names))
    return cells[0].lower() in _WORD_HEADINGS and (numbered or named)


def _number(cell: str) -> float:
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else np.nan


def _votes(place: str, cells: list[str], width: int, count: int) -> list[float]:
    word = cells[0]
    if not word:
        raise ProsodyError(f"{place}: there is no word in the first column")
    if any(cells[width:]) or (len(cells) < width and any(map(str.isalnum, word))):
        raise ProsodyError(f"{place}: expected {width} columns, not {len(cells)}, at {word!r:.40}")
    votes = []
    for cell in [*cells, *[""] * width][1 : count + 1]:
        votes.append(vote := _number(cell))
        # MACE merges categories. One column may be graded, as a share of annotators is.
        if not (vote in (0, 1, 2) or (count == 1 and 0 < vote < 2) or cell.lower() in _UNLABELLED):
            raise ProsodyError(f"{place}: {word!r:.40} has label {cell!r:.20}, not 0, 1, 2 or NA")
    return votes
