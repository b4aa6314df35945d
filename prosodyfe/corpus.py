"""Listing a corpus: a folder of recordings with their texts, or an LJSpeech-style manifest."""

import csv
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from prosodyfe.audiofile import SUFFIXES
from prosodyfe.errors import ProsodyError
from prosodyfe.files import StrPath, read_text

OUTPUT_MARK = ".prosodyfe"  # A folder that holds this one holds results, not recordings.
_TEXT_SUFFIXES = (".normalized.txt", ".txt", ".lab", ".ssml", ".md")  # The first is LibriTTS's.
_ID_HEADINGS = ("id", "file", "filename", "file_name", "path", "audio", "audio_file", "wav")
_TEXT_HEADINGS = ("normalized_text", "text", "transcription", "transcript", "sentence")
_SPEAKER_HEADINGS = ("speaker", "speaker_id", "speaker_name")
_DOUBLED = re.compile(r'"(?=.*"".)(?:[^"]|"")*"')


@dataclass(frozen=True)
class Item:
    id: str  # A relative path without a suffix, unique in the corpus.
    audio: Path
    text: str
    speaker: str = ""


def read_corpus(
    path: StrPath,
    on_error: Callable[[ProsodyError], None] | None = None,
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
    for place, item in found:
        count += 1
        if isinstance(item, Item) and item.id not in items:
            items[item.id] = item
            continue
        cause = item if isinstance(item, str) else f"{item.id!r} is listed twice"
        error = ProsodyError(f"{place}: {cause}" if place else cause)
        if on_error is None:
            raise error
        on_error(error)
    if not count:
        raise ProsodyError(f"{path} holds no recordings")
    return list(items.values())


def _from_folder(root: Path, encoding: str | None) -> Iterator[tuple[str, Item | str]]:
    """Each audio file with the text file of its name. Its first subfolder is its speaker."""
    for audio in _recordings(root):
        parts = audio.relative_to(root).with_suffix("").parts
        endings = (*_TEXT_SUFFIXES, *map(str.upper, _TEXT_SUFFIXES))
        text = next(filter(Path.is_file, map(audio.with_suffix, endings)), None)
        if text is None:
            yield str(audio), f"there is no {audio.stem}.txt or .lab beside it"
            continue
        try:
            speaker = parts[0] if len(parts) > 1 else ""
            yield str(audio), Item("/".join(parts), audio, read_text(text, encoding), speaker)
        except ProsodyError as error:
            yield "", str(error)


def _recordings(root: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(root, followlinks=True):
        here = Path(parent)
        folders[:] = [
            name
            for name in sorted(folders)
            if not (name.startswith(".") or (here / name / OUTPUT_MARK).exists())
            and not here.resolve().is_relative_to((here / name).resolve())  # A link back up.
        ]
        for name in sorted(names):
            if Path(name).suffix.lower() in SUFFIXES and not name.startswith("."):
                yield here / name


def _from_rows(manifest: Path, encoding: str | None) -> Iterator[tuple[str, Item | str]]:
    """Rows of `id|text`, `id|text|normalised text` or `id|speaker|text`, or any with headings."""
    content = read_text(manifest, encoding)
    delimiter = _delimiter(content)
    rows = [
        (f"{manifest}, line {number}", cells)
        for number, cells in enumerate(_cells(content, delimiter), 1)
        if "".join(cells).strip() and not cells[0].startswith("#")
    ]
    headings = [cell.lower().replace(" ", "_") for cell in rows[0][1]] if rows else []
    if set(headings) & set(_ID_HEADINGS) and set(headings) & set(_TEXT_HEADINGS):
        del rows[0]
    elif delimiter in ",;":  # A third cell is more likely the rest of the sentence.
        headings = ["id", "text"]
    else:
        headings = _guess_headings([cells for _, cells in rows])
    for place, cells in rows:
        if len(cells) < 2 or any(cells[len(headings) :]):
            yield place, f"expected {'|'.join(headings)}, not {'|'.join(cells)!r:.60}"
            continue
        row = dict(zip(headings, cells, strict=False))
        name, text, speaker = (
            next((row[heading] for heading in choices if row.get(heading)), "")
            for choices in (_ID_HEADINGS, _TEXT_HEADINGS, _SPEAKER_HEADINGS)
        )
        audio = _find_audio(manifest.parent, name := name.replace("\\", "/"))
        if not text:
            yield place, f"{name!r:.60} has no text"
        elif not audio:
            yield place, f"no audio file for {name!r:.60} beside the manifest or in wavs/"
        else:
            yield place, Item(_id(name), audio, text, speaker)


def _delimiter(text: str) -> str:
    lines = [line for line in text.split("\n") if line.strip() and not line.startswith("#")]
    return next((mark for mark in "|\t;," if 2 * sum(mark in x for x in lines) >= len(lines)), "|")


def _cells(text: str, delimiter: str) -> Iterator[list[str]]:
    """A row for each line."""
    for line in text.split("\n"):
        cells = line.split(delimiter)
        # Between bars or tabs, quotation marks are the text's own unless a CSV writer doubled them.
        if delimiter in ",;" or line.startswith('"') or any(map(_DOUBLED.fullmatch, cells)):
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=delimiter, strict=True)) or [""]
        yield [cell.strip() for cell in cells]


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
