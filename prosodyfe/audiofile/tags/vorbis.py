"""Vorbis comments, as in FLAC (RFC 9639), Ogg Vorbis and Opus (RFC 7845)."""

import base64
import io
import re
import struct
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import IO

from prosodyfe.audiofile import ogg
from prosodyfe.audiofile.tags.common import Chapter, Native, Picture, Tags, decode_text, splice

_STREAMINFO, _APPLICATION, _COMMENTS, _CUESHEET, _PICTURE = 0, 2, 4, 5, 6  # FLAC's block types.
_MAX_BLOCK_BYTES = 2**24 - 1
_PICTURE_NAME = "METADATA_BLOCK_PICTURE"
_NAME = re.compile(r"[ -<>-}]+")


def read_flac(file: IO[bytes], tags: Tags) -> None:
    rate_hz = 0
    for kind, content in _blocks(file):
        if kind == _STREAMINFO:
            rate_hz = int.from_bytes(content[10:13]) >> 4
        elif kind == _COMMENTS:
            _read_comments(content, tags)
        elif kind == _PICTURE:
            tags.pictures.append(_read_picture(content))
        elif kind == _CUESHEET and not tags.chapters:
            at = 396
            for _ in range(content[395] - 1):  # The last track is the lead-out.
                offset, _, isrc, indexes = struct.unpack_from(">QB12s14xB", content, at)
                tags.chapters.append(Chapter(decode_text(isrc), offset / rate_hz))
                at += 36 + 12 * indexes
        elif kind == _APPLICATION:
            tags.native.append(Native("flac", "APPLICATION", content))


def write_flac(file: IO[bytes], tags: Tags) -> list[str]:
    """Returns what FLAC cannot hold."""
    comments, lost = _comments(replace(tags, pictures=[]))
    blocks = [block for block in _blocks(file) if block[0] == _STREAMINFO]
    wanted = [(_COMMENTS, comments), *((_PICTURE, _picture(p)) for p in tags.pictures)]
    for kind, content in wanted + [(_APPLICATION, item.content) for item in tags.natives("flac")]:
        if len(content) > _MAX_BLOCK_BYTES:
            lost.append("a picture or text of over 16 MB")
        else:
            blocks.append((kind, content))
    blocks[-1] = blocks[-1][0] | 0x80, blocks[-1][1]
    parts = (bytes([kind]) + len(content).to_bytes(3) + content for kind, content in blocks)
    splice(file, 4, file.tell(), b"".join(parts))
    return lost


def _blocks(file: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """From the start of a FLAC stream."""
    file.read(4)
    kind = 0
    while not kind & 0x80:  # The mark of the last one.
        kind, size = struct.unpack("B3s", file.read(4))
        yield kind & 0x7F, file.read(int.from_bytes(size))


def read_ogg(file: IO[bytes], tags: Tags) -> None:
    comments = _headers(file)[1][1]
    if start := re.match(rb"OpusTags|\x03vorbis|[\x04\x84](?s:...)", comments):  # The last is FLAC.
        _read_comments(comments[start.end() :], tags)


def write_ogg(file: IO[bytes], tags: Tags) -> list[str]:
    """Returns what Ogg cannot hold."""
    (first, *old), (_, old_comments, *setup) = _headers(file)
    comments, lost = _comments(tags)
    opus = old_comments.startswith(b"OpusTags")
    packets = [b"OpusTags" + comments if opus else b"\x03vorbis" + comments + b"\1", *setup]
    new = [page for packet in packets for page in _paginate(packet, serial=first[14:18])]
    splice(file, len(first), len(first) + sum(map(len, old)), b"".join(new))
    file.seek(0)
    for number, page in enumerate(ogg.pages(file)):
        file.seek(-len(page), io.SEEK_CUR)
        file.write(ogg.with_checksum(page[:18] + struct.pack("<I", number) + page[22:]))
    return lost


def _headers(file: IO[bytes]) -> tuple[list[bytes], list[bytes]]:
    """The pages before the audio of an Ogg stream, and their packets."""
    pages, packets = [], [bytearray()]
    for page in ogg.pages(file):
        pages.append(page)
        body = io.BytesIO(page[ogg.HEADER_BYTES :])
        for size in body.read(page[ogg.HEADER_BYTES - 1]):
            packets[-1] += body.read(size)
            if size < 255:
                packets.append(bytearray())
        if len(packets) > (3 if packets[0].startswith(b"\x01vorbis") else 2):
            break
    return pages, [bytes(packet) for packet in packets[:-1]]


def _paginate(packet: bytes, serial: bytes) -> Iterator[bytes]:
    """Pages that still lack their numbers and checksums."""
    segments = (packet[at : at + 255] for at in range(0, len(packet) + 1, 255))
    continued = False
    while part := list(islice(segments, 255)):
        position = -1 if len(part[-1]) == 255 else 0  # -1 says that no packet ends here.
        header = struct.pack("<4sx?q4s8xB", b"OggS", continued, position, serial, len(part))
        yield header + bytes(map(len, part)) + b"".join(part)
        continued = True


def _read_comments(content: bytes, tags: Tags) -> None:
    stream = io.BytesIO(content)
    _take(stream, "<I")  # The vendor.
    starts_s, titles = {}, {}
    for _ in range(struct.unpack("<I", stream.read(4))[0]):
        name, _, value = decode_text(_take(stream, "<I")).partition("=")
        name = name.upper()
        if name == _PICTURE_NAME:
            tags.pictures.append(_read_picture(base64.b64decode(value)))
        elif chapter := re.fullmatch(r"CHAPTER(\d+)NAME", name):
            titles[chapter[1]] = value
        elif (chapter := re.fullmatch(r"CHAPTER(\d+)", name)) and (
            time := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", value)
        ):
            starts_s[chapter[1]] = 3600 * int(time[1]) + 60 * int(time[2]) + float(time[3])
        else:
            tags.add(name, value)
    if "DESCRIPTION" in tags.text and "COMMENT" not in tags.text:
        tags.text["COMMENT"], tags.vorbis_comment_name = tags.text.pop("DESCRIPTION"), "DESCRIPTION"
    if starts_s:
        tags.chapters = [Chapter(titles.get(key, ""), at_s) for key, at_s in starts_s.items()]


def _comments(tags: Tags) -> tuple[bytes, list[str]]:
    """The comments, and the names that they cannot hold."""
    lost = [name for name in tags.text if not _NAME.fullmatch(name)]
    names = {name: name for name in tags.text} | {"COMMENT": tags.vorbis_comment_name}
    lines = [f"{names[n]}={v}" for n, values in tags.text.items() if n not in lost for v in values]
    lines += [f"{_PICTURE_NAME}={base64.b64encode(_picture(p)).decode()}" for p in tags.pictures]
    for number, chapter in enumerate(tags.chapters):
        minutes, ms = divmod(round(1000 * chapter.start_s), 60_000)
        lines.append(f"CHAPTER{number:03}={minutes // 60:02}:{minutes % 60:02}:{ms / 1000:06.3f}")
        lines.append(f"CHAPTER{number:03}NAME={chapter.title}")
    body = b"".join(_sized(line.encode(), "<I") for line in lines)
    return _sized(b"prosodyfe", "<I") + struct.pack("<I", len(lines)) + body, lost


def _read_picture(content: bytes) -> Picture:
    stream = io.BytesIO(content[4:])
    mime, description = (decode_text(_take(stream, ">I")) for _ in range(2))
    stream.read(16)
    return Picture(mime, _take(stream, ">I"), content[3], description)


def _picture(picture: Picture) -> bytes:
    texts = b"".join(_sized(text.encode(), ">I") for text in (picture.mime, picture.description))
    # The width, height and colours may be left as zeros.
    return picture.kind.to_bytes(4) + texts + bytes(16) + _sized(picture.content, ">I")


def _take(stream: IO[bytes], size_format: str) -> bytes:
    (size,) = struct.unpack(size_format, stream.read(4))
    if len(content := stream.read(size)) < size:
        raise ValueError("a Vorbis comment is cut short")
    return content


def _sized(content: bytes, size_format: str) -> bytes:
    return struct.pack(size_format, len(content)) + content
