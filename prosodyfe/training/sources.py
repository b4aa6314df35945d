"""Telling what kind of data a path holds, and reading it."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TypeVar

from prosodyfe.audiofile import SUFFIXES
from prosodyfe.corpus import Item, read_corpus
from prosodyfe.errors import ProsodyError
from prosodyfe.files import StrPath, read_text
from prosodyfe.frontend import Frontend
from prosodyfe.sound import Example
from prosodyfe.training import examples, labels

T = TypeVar("T")


def read_examples(
    paths: StrPath | Iterable[StrPath],
    frontend: Frontend,
    *,
    audio: bool = True,
    progress: bool = False,
) -> list[Example]:
    """Read recordings with their texts or, without `audio`, labelled text.

    Every file is listed and checked before the slow work starts. `progress` reports on standard
    error, with the annotators' agreement.
    """
    paths = [paths] if isinstance(paths, str | PathLike) else paths
    read = _recordings if audio else _texts
    sources = [read(Path(path), frontend, progress) for path in paths]
    return examples.on_disk(example for source in sources for example in source)


def _texts(path: Path, frontend: Frontend, progress: bool) -> Iterator[Example]:
    if path.is_dir():
        items = read_corpus(path)
        shown = _shown(items, path, "text", progress)
        return (example for item in shown for example in examples.from_text(frontend, item.text))
    lines = labels.read_lines(path)
    if not labels.is_table(path, lines):
        return _shown(examples.from_text(frontend, "\n".join(lines)), path, "sentence", progress)
    return examples.from_labels(frontend, _shown(_rows(path, progress), path, "sentence", progress))


def _recordings(path: Path, frontend: Frontend, progress: bool) -> Iterator[Example]:
    labelled: list[Example] = []
    if path.suffix.lower() in SUFFIXES:
        items = [Item(path.stem, path, read_text(path.with_suffix(".txt")))]
    elif path.is_dir() or not any(
        line.lower().startswith(labels.FILE_ROW) for line in labels.read_lines(path)
    ):
        items = read_corpus(path)
    else:
        rows = [row for row in _rows(path, progress) if any(map(str.isalnum, "".join(row.tokens)))]
        files = {f.stem: f for f in path.parent.rglob("*") if f.suffix.lower() in SUFFIXES}
        audio = [_recording(row, path.parent, files) for row in rows]
        labelled = list(examples.from_labels(frontend, rows))
        pairs = zip(audio, labelled, strict=True)
        items = [Item(file.stem, file, e.sentence.text, e.speaker) for file, e in pairs]
    items = [replace(item, speaker=item.speaker or str(path)) for item in items]
    found = examples.from_recordings(frontend, items, labelled)
    return _shown(found, path, "sentence", progress, len(items) if len(items) > 20 else None)


def _rows(path: Path, progress: bool) -> Sequence[labels.Labelled]:
    rows, agreement = labels.read_labels(path)
    if agreement and progress:
        print(f"{path}: {agreement}", file=sys.stderr)
    return rows


def _recording(row: labels.Labelled, folder: Path, by_stem: dict[str, Path]) -> Path:
    if not row.name:
        raise ProsodyError(f"{row.place}: no {labels.FILE_ROW} row names this sentence's recording")
    named = folder / row.name
    found = named if named.suffix.lower() in SUFFIXES and named.is_file() else None
    if not (found := found or by_stem.get(named.name) or by_stem.get(named.stem)):
        raise ProsodyError(f"{row.place}: there is no recording of {row.name} in {folder}")
    return found


def _shown(
    things: Iterable[T], path: Path, unit: str, progress: bool, total: int | None = None
) -> Iterator[T]:
    from tqdm import tqdm

    yield from tqdm(things, path.name, total, unit=f" {unit}s", disable=None if progress else True)
