"""Carrying a source's tags, covers and chapters over to the file that is written from it."""

import os
import struct
import warnings
import zlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np

from prosodyfe.audiofile import ffmpeg
from prosodyfe.audiofile.reading import Source
from prosodyfe.audiofile.tags import chunks, id3, mp4, vorbis
from prosodyfe.audiofile.tags.common import Chapter, Native, Tags, splice
from prosodyfe.core.errors import ProsodyWarning
from prosodyfe.core.units import Floats

NewTimes = Callable[[Floats], Floats]

_OUTDATED = ("ENCODER", "ITUNSMPB")  # They describe the old encoding.
# The kinds of native item that each container holds.
_SCHEMES = {
    "MP3": ("id3",),
    "AIFF": ("id3",),
    "WAV": ("id3", "riff"),
    "RF64": ("id3", "riff"),
    "FLAC": ("flac",),
    "OGG": (),
    "ipod": ("mp4",),
}


def read_tags(source: Source) -> Tags:
    """Damaged tags are no reason to refuse good audio, so what precedes the damage is kept."""
    tags = Tags()
    try:
        with source.path.open("rb") as file:
            _read(file, source, tags)
    except (ValueError, LookupError, ArithmeticError, struct.error, zlib.error):
        message = f"the tags of {source.name} are damaged, and not all are copied"
        warnings.warn(message, ProsodyWarning, stacklevel=2)
    tags.text = {name: v for name, v in tags.text.items() if name.upper() not in _OUTDATED}
    tags.chapters.sort(key=lambda chapter: chapter.start_s)
    return tags


def _read(file: IO[bytes], source: Source, tags: Tags) -> None:
    start = id3.tag_bytes(file.read(10))
    file.seek(0)
    if start:
        id3.read(file.read(start), tags)
    head = file.read(12)
    file.seek(start)
    if head.startswith(b"fLaC"):
        vorbis.read_flac(file, tags)
    elif head.startswith(b"OggS"):
        vorbis.read_ogg(file, tags)
    elif head.startswith((b"RIFF", b"RF64", b"FORM")):
        chunks.read(file, tags, source.rate_hz)
    elif (kind := ffmpeg.kind(head)) == "mp4":
        tags.chapters = ffmpeg.read_tags(source.path, kind, source.name).chapters
        mp4.read(file, tags)
    elif kind == "matroska":
        found = ffmpeg.read_tags(source.path, kind, source.name)
        tags.text, tags.pictures, tags.chapters = found.text, found.pictures, found.chapters
    elif kind == "aac" or source.codec.startswith("MPEG"):
        file.seek(max(0, file.seek(0, os.SEEK_END) - 160))
        if (tail := file.read())[-128:].startswith(b"TAG"):
            id3.read_version_1(tail[-128:], tags)
        if b"APETAGEX" in tail:
            tags.native.append(Native("ape", "APE tags", b""))


def moved(chapters: list[Chapter], new_times_s: NewTimes | None, length_s: float) -> list[Chapter]:
    """Each with its new start and end, if it starts within audio of this length."""
    if not chapters:
        return []
    starts_s = [chapter.start_s for chapter in chapters]
    ends_s = [chapter.end_s or chapter.start_s for chapter in chapters]
    times_s = np.array(starts_s + ends_s)
    starts_s, ends_s = np.reshape(
        new_times_s(times_s) if new_times_s else times_s, (2, -1)
    ).tolist()
    placed = []
    for old, start_s, end_s, next_s in zip(
        chapters, starts_s, ends_s, [*starts_s[1:], length_s], strict=True
    ):
        if start_s <= length_s:
            start_s, end_s = max(start_s, 0), next_s if old.end_s is None else end_s
            placed.append(replace(old, start_s=start_s, end_s=max(start_s, min(end_s, length_s))))
    return placed


def add_tags(path: Path, container: str, rate_hz: int, tags: Tags) -> list[str]:
    """Add them to a file that has just been encoded. Returns what its format cannot hold."""
    if tags == Tags():
        return []
    lost = [item.name for item in tags.native if item.scheme not in _SCHEMES[container]]
    if container not in ("MP3", "AIFF") and any(chapter.id3_frames for chapter in tags.chapters):
        lost.append("the chapters' links and pictures")
    with path.open("rb+") as file:
        if container == "MP3":
            splice(file, 0, 0, id3.encode(tags))
        elif container == "FLAC":
            lost += vorbis.write_flac(file, tags)
        elif container == "OGG":
            lost += vorbis.write_ogg(file, tags)
        elif container == "ipod":
            lost += mp4.write(file, tags)
        elif container == "AIFF":
            chunks.write_aiff(file, tags)
        else:
            chunks.write_wav(file, tags, rate_hz)
    return lost
