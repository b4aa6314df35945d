"""Decoding through libsndfile, without the losses that it keeps quiet about.

Left alone, it stops at the end of the first of several joined files, stops at a guessed length in
an MP3 that states none, believes a WAV header that was written before the length was known,
and takes a file that was cut short for a whole one.
"""

import io
import mmap
import re
import struct
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from prosodyfe.audiofile import ogg
from prosodyfe.audiofile.tags import id3
from prosodyfe.core.units import Floats

BLOCK = 1 << 16  # Samples a channel.
UNKNOWN_FRAMES = 2**63 - 1

_MP3_FRAME = re.compile(rb"\xff[\xe2-\xfd]")
_MP3_LENGTH = re.compile(rb"\xff[\xe2-\xfb].{11,36}?(?:Xing|Info)", re.DOTALL)
_MP3_NEXT = re.compile(rb"ID3[\x02-\x04]\x00|APETAGEX|" + _MP3_LENGTH.pattern, re.DOTALL)
_MP3_TAIL = 4096  # Bytes: the padding frames that a decoder leaves unread, and an ID3v1 tag.
_OGG_START = re.compile(rb"OggS\x00\x02.{22}(?:\x01vorbis|OpusHead)", re.DOTALL)
# In libsndfile's log. An AIFF from a pipe states a count of 0.
_MISCOUNT = re.compile(r"\*\*\* (Calculated frame count|Frame count read(?!.*chunk \(0\) not))")
_FLAC_AHEAD = 1 << 20  # Bytes: more than the decoder reads past the end of its stream.
_FLAC_START = re.compile(rb"fLaC[\x00\x80]\x00\x00\x22")


class DamageError(Exception):
    """Part of the audio is missing."""


class _Forwards(soundfile.SoundFile):  # type: ignore[misc]
    """soundfile seeks after every read, and each seek puts a click into an MP3."""

    def seekable(self) -> bool:
        return False


class _Part(io.RawIOBase):
    """A stretch of a file, as a file. It may claim to be `stretch` times as long."""

    def __init__(self, file: io.FileIO, start: int, stop: int, stretch: int = 1) -> None:
        self._file, self._start, self._size, self._stretch = file, start, stop - start, stretch
        self._at = 0

    def seek(self, offset: int, whence: int = 0) -> int:
        self._at = max(0, offset + (0, self._at, self._size * self._stretch)[whence])
        return self._at

    def readinto(self, buffer: Any) -> int:
        # A read that seeks past the true end, to look for a tag there, gets the start instead.
        self._at = 0 if self._at > self._size else self._at
        self._file.seek(self._start + self._at)
        count = self._file.readinto(memoryview(buffer)[: self._size - self._at]) or 0
        self._at += count
        return count


def decode(path: Path, info: Any) -> Iterator[Floats]:
    """`info` is what `soundfile.info` says of the file."""
    parts = {"MP3": _mp3, "OGG": _ogg, "FLAC": _flac, "WAV": _wav, "WAVEX": _wav}.get(info.format)
    with io.FileIO(path) as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if parts:
            yield from parts(file, data, info)
        elif _MISCOUNT.search(info.extra_info):
            raise DamageError("it is shorter than its header says")
        else:
            yield from _blocks(_Part(file, 0, len(data)), info)


def _blocks(part: _Part, info: Any, exact: bool = True, **raw: Any) -> Iterator[Floats]:
    with _Forwards(part, **raw) as file:
        if (file.samplerate, file.channels) != (info.samplerate, info.channels):
            raise DamageError("it joins recordings of different rates or channels")
        dtype = "float64" if file.subtype in ("PCM_32", "DOUBLE") else "float32"
        left = file.frames
        shape = () if file.channels == 1 else (file.channels,)
        while left:
            block = np.full((min(BLOCK, left), *shape), np.nan, dtype)
            try:
                block = file.read(out=block)
            except soundfile.LibsndfileError:
                if file.format == "MP3":  # What it decoded before it failed is good.
                    yield block[: np.isfinite(block).sum() // file.channels]
                raise
            if not len(block):
                break
            left -= len(block)
            yield block
        # Encoders miscount by a frame or two, which is under 0.1 s.
        if exact and file.frames != UNKNOWN_FRAMES and left > 0.1 * file.samplerate:
            raise DamageError(f"{left / file.samplerate:.1f} s of it are missing")


def _flac(file: io.FileIO, data: mmap.mmap, info: Any) -> Iterator[Floats]:
    at = 0
    while start := _FLAC_START.search(data, at):
        yield from _blocks(part := _Part(file, start.start(), len(data)), info)
        at = start.end() + max(part.tell() - _FLAC_AHEAD, 0)


def _mp3(file: io.FileIO, data: mmap.mmap, info: Any) -> Iterator[Floats]:
    at = 0
    while True:
        while size := id3.tag_bytes(data[at : at + 10]):
            at += size
        if not (frame := _MP3_FRAME.search(data, at)):
            return
        at = frame.start()
        stated = bool(_MP3_LENGTH.match(data, at))
        # Otherwise the length is guessed from the first frame, and bit rates differ by up to 40
        # times. A file that seems that much longer is read to its end.
        part = _Part(file, at, len(data), stretch=1 if stated else 40)
        try:
            yield from _blocks(part, info, exact=stated)
        except soundfile.LibsndfileError as error:
            # Padding, lyrics or half a frame at the end are harmless; more frames are not.
            rest = data[at + part.tell() :]
            if stated or rest.count(frame[0]) > 2 + len(rest) / _MP3_TAIL:
                raise DamageError(f"it cannot be decoded near byte {at + part.tell()}") from error
            return
        at += part.tell()
        if following := _MP3_NEXT.search(data, at, at + _MP3_TAIL):
            at = following.start()
        elif len(data) - at < _MP3_TAIL or not _MP3_FRAME.match(data, at):
            return
        if not stated or data[at : at + 3] == b"APE":
            return


def _ogg(file: io.FileIO, data: mmap.mmap, info: Any) -> Iterator[Floats]:
    """Checksums decide what is damaged. Lengths cannot, since editors leave gaps in the times."""
    starts, at, ended = [], 0, False
    for page in ogg.pages(file):
        if page != ogg.with_checksum(page):
            raise DamageError(f"its page at byte {at} fails its checksum")
        if _OGG_START.match(page):
            starts.append(at)
        at, ended = at + len(page), bool(page[5] & 4)
    if at < len(data) and not ended:
        raise DamageError(f"it has no page at byte {at}")
    for start, stop in pairwise([*(starts or [0]), at]):
        yield from _blocks(_Part(file, start, stop), info, exact=False)


def _wav(file: io.FileIO, data: mmap.mmap, info: Any) -> Iterator[Floats]:
    # libsndfile would skip a tag, but take its length off the end.
    start = id3.tag_bytes(data[:10])
    at, size, frame_bytes, packed = start + 12, 0, 1, False
    while data[start : start + 4] == b"RIFF" and at + 8 <= len(data):
        name, size = struct.unpack_from("<4sI", data, at)
        at += 8
        if name == b"data":
            break
        if name == b"fmt " and size >= 16:
            frame_bytes, bits = struct.unpack_from("<HH", data, at + 12)
            valid_bits = data[at + 18] if info.format == "WAVEX" else bits
            packed = valid_bits == 24 and frame_bytes == 4 * info.channels
        at += size + size % 2
    else:
        yield from _blocks(_Part(file, start, len(data)), info)
        return

    stop = at + size
    after = data[stop + size % 2 : stop + size % 2 + 8]
    chunk_follows = re.match(rb"ID3|TAG|APET", after) or (
        re.match(rb"[\w ]{4}", after) and stop + int.from_bytes(after[4:], "little") <= len(data)
    )
    # A writer to a pipe states a huge length, none, or that of its first block.
    if (stop > len(data) and _is_placeholder(size)) or (
        len(data) - stop > 1024 and not chunk_follows
    ):
        stop = len(data)
    elif stop - len(data) > max(frame_bytes, 64):
        raise DamageError(f"it has {len(data) - at} of its {size} bytes of audio")
    part = _Part(file, at, min(stop, len(data)))
    raw = {"format": "RAW", "samplerate": info.samplerate, "channels": info.channels}
    if packed and _is_low(part):
        for block in _blocks(part, info, subtype="PCM_32", endian="LITTLE", **raw):
            yield (block * 256 + 1) % 2 - 1
    elif stop != at + size and soundfile.check_format("RAW", info.subtype):
        yield from _blocks(part, info, subtype=info.subtype, endian="LITTLE", **raw)
    else:
        yield from _blocks(_Part(file, start, len(data)), info)


def _is_placeholder(size: int) -> bool:
    """Whether a length is a huge round number, give or take a header or a whole block."""
    binary = any(abs(size - 2**bits) <= 2 ** (bits - 15) for bits in range(27, 33))
    decimal = size > 10**8 - 128 and abs(size - round(size, 1 - len(str(size)))) <= 128
    return binary or decimal


def _is_low(part: _Part) -> bool:
    """Whether 24-bit samples fill the low three of their four bytes, as ALSA's arecord has it."""
    low = False
    while content := part.read(4 * BLOCK):
        quads = np.frombuffer(content, np.uint8, len(content) // 4 * 4).reshape(-1, 4)
        low = bool(quads[:, 0].any())
        if low:
            low = bool(np.isin(quads[:, 3], (0, 255)).all())
            break
    part.seek(0)
    return low
