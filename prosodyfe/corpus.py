"""Listing a corpus: a folder of recordings with their texts, or an LJSpeech-style manifest."""

import csv
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path, PurePosixPath

from prosodyfe.audiofile import SUFFIXES
from prosodyfe.core.errors import ProsodyError
from prosodyfe.files import StrPath, read_text

OUTPUT_MARK = ".prosodyfe"  # A folder that holds this one holds results, not recordings.
_TEXT_SUFFIXES = (".normalized.txt", ".txt", ".lab", ".ssml", ".md")  # The first is LibriTTS's.
_ID_HEADINGS = ("id", "file", "filename", "file_name", "path", "audio", "audio_file", "wav")
_TEXT_HEADINGS = ("normalized_text", "text", "transcription", "transcript", "sentence")
_SPEAKER_HEADINGS = ("speaker", "speaker_id", "speaker_name")
_DELIMITERS = "|\t;,"
_TOP_ROWS = 5  # Where headings may be: a spreadsheet can have a title above them.
_MAX_CELL_LINES = 500
_DOUBLED = re.compile(r'"(?=.*"".)(?:[^"]|"")*"')


@dataclass(frozen=True)
class Item:
    id: str  # A relative path without a suffix, unique in the corpus.
    audio: Path
    text: str
    speaker: str = ""


_Found = tuple[str, str, Item | str]  # A place, an id, and the item or what is wrong with it.


class ItemError(ProsodyError):
    """A bad row or file of a corpus. `id` is its item's, if it has one."""

    id = ""


def read_corpus(
    path: StrPath,
    on_error: Callable[[ItemError], None] | None = None,
    encoding: str | None = None,
) -> list[Item]:
    """List a manifest, a folder that holds `metadata.csv`, or a folder of audio and text files.

    A bad row or file raises, unless `on_error` is there to take it.
    """
    root = Path(path)
    manifest = root / "metadata.csv" if root.is_dir() else root
    found = (
        _from_folder(root, encoding)
        if root.is_dir() and not manifest.exists()
        else _from_rows(manifest, encoding)
    )
    items: dict[str, Item] = {}
    count = 0
    for place, name, item in found:
        count += 1
        if isinstance(item, Item) and item.id not in items:
            items[item.id] = item
            continue
        cause = item if isinstance(item, str) else f"{item.id!r} is listed twice"
        error = ItemError(f"{place}: {cause}" if place else cause)
        error.id = name
        if on_error is None:
            raise error
        on_error(error)
    if not count:
        raise ProsodyError(f"{path} holds no recordings")
    return list(items.values())


def _from_folder(root: Path, encoding: str | None) -> Iterator[_Found]:
    """Each audio file with the text file of its name. Its first subfolder is its speaker."""
    for audio in _recordings(root):
        parts = audio.relative_to(root).with_suffix("").parts
        name = "/".join(parts)
        endings = (*_TEXT_SUFFIXES, *map(str.upper, _TEXT_SUFFIXES))
        text = next(filter(Path.is_file, map(audio.with_suffix, endings)), None)
        if text is None:
            yield str(audio), name, f"there is no {audio.stem}.txt or .lab beside it"
            continue
        try:
            speaker = parts[0] if len(parts) > 1 else ""
            yield str(audio), name, Item(name, audio, read_text(text, encoding), speaker)
        except ProsodyError as error:
            yield "", name, str(error)


def _recordings(root: Path) -> Iterator[Path]:
    seen: set[Path] = set()
    for parent, folders, names in os.walk(root, followlinks=True):
        here = Path(parent).resolve()
        # Links may lead round in a ring, or up and out of the corpus.
        if seen and (here in seen or here in root.resolve().parents or OUTPUT_MARK in folders):
            folders.clear()
            continue
        seen.add(here)
        folders[:] = sorted((name for name in folders if not name.startswith(".")), key=_natural)
        for name in sorted(names, key=_natural):
            if Path(name).suffix.lower() in SUFFIXES and not name.startswith("."):
                yield Path(parent, name)


def _natural(name: str) -> tuple[str, str]:
    """Puts "take 2" before "take 10", since clips are taken to follow one another."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name


def _from_rows(manifest: Path, encoding: str | None) -> Iterator[_Found]:
    """Rows of `id|text`, `id|text|normalised text` or `id|speaker|text`, or any with headings."""
    content = read_text(manifest, encoding)
    delimiter = _delimiter(content)
    rows = [
        (f"{manifest}, line {number}", cells)
        for number, cells in _cells(content, delimiter)
        if "".join(cells).strip() and not cells[0].startswith("#")
    ]
    for index, (_, cells) in enumerate(rows[:_TOP_ROWS]):
        if headings := _headings(cells):
            del rows[: index + 1]
            break
    else:  # After a comma, a third cell is more likely the rest of the sentence.
        headings = ["id", "text"] if delimiter in ",;" else _guess_headings([r for _, r in rows])
    for place, cells in rows:
        if len(cells) < 2 or any(cells[len(headings) :]):
            yield (
                place,
                _id(cells[0]),
                f"expected {'|'.join(headings)}, not {'|'.join(cells)!r:.60}",
            )
            continue
        row = dict(zip(headings, cells, strict=False))
        name, text, speaker = (
            next((row[heading] for heading in choices if row.get(heading)), "")
            for choices in (_ID_HEADINGS, _TEXT_HEADINGS, _SPEAKER_HEADINGS)
        )
        audio = _find_audio(manifest.parent, name := name.replace("\\", "/"))
        if not text:
            yield place, _id(name), f"{name!r:.60} has no text"
        elif not audio:
            yield (
                place,
                _id(name),
                f"no audio file for {name!r:.60} beside the manifest or in wavs/",
            )
        else:
            yield place, _id(name), Item(_id(name), audio, text, speaker)


def _delimiter(text: str) -> str:
    """The one between the headings, or else the first that most lines have."""
    lines = [line for line in text.split("\n") if line.strip() and not line.startswith("#")]
    for mark, line in product(_DELIMITERS, lines[:_TOP_ROWS]):
        if _headings(line.split(mark)):
            return mark
    return next((m for m in _DELIMITERS if 2 * sum(m in x for x in lines) >= len(lines)), "|")


def _headings(cells: list[str]) -> list[str]:
    """Empty, unless the cells name both the audio's column and the text's."""
    names = [cell.strip(' "').lower().replace(" ", "_") for cell in cells]
    return names if set(names) & set(_ID_HEADINGS) and set(names) & set(_TEXT_HEADINGS) else []


def _cells(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the number of its first line. Only in true CSV may a cell hold lines."""
    lines, at, is_csv = [f"{line}\n" for line in text.split("\n")], 0, delimiter in ",;"
    while at < len(lines):
        cells, count = lines[at].rstrip("\n").split(delimiter), 1
        # Between bars or tabs, quotation marks are the text's own unless a CSV writer doubled them.
        if is_csv or cells[0].startswith('"') or any(map(_DOUBLED.fullmatch, cells)):
            ahead = lines[at : at + (_MAX_CELL_LINES if is_csv else 1)]
            reader = csv.reader(ahead, delimiter=delimiter, strict=True)
            with suppress(csv.Error):
                cells, count = next(reader) or [""], reader.line_num
        yield at + 1, [cell.strip() for cell in cells]
        at += count


def _guess_headings(rows: list[list[str]]) -> list[str]:
    """Of three columns, the speaker's is the one that is only ever a short name or a number."""
    full = [cells for cells in rows if len(cells) == 3]
    if 2 * len(full) < len(rows):
        return ["id", "text", "normalized_text"]
    for column, headings in ((1, ["id", "speaker", "text"]), (2, ["id", "text", "speaker"])):
        names = [cells[column] for cells in full]
        if all(re.fullmatch(r"[\w.-]{1,40}", name, re.ASCII) for name in names) and (
            len(set(names)) < len(names) or any(" " in cells[3 - column] for cells in full)
        ):
            return headings
    return ["id", "text", "normalized_text"]


def _find_audio(folder: Path, name: str) -> Path | None:
    suffixes = ("",) if Path(name).suffix.lower() in SUFFIXES else (*SUFFIXES, ".WAV")
    places = (folder / sub / f"{name}{end}" for end in suffixes for sub in ("wavs", "", "wav"))
    return next(filter(os.path.isfile, places), None)


def _id(name: str) -> str:
    """Outputs are named by the id, so it never leads out of a folder."""
    path = PurePosixPath(name)
    path = path.with_suffix("") if path.suffix.lower() in SUFFIXES else path
    return "/".join(part for part in path.parts if part.strip("/.") and not part.endswith(":"))
