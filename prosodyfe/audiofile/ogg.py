"""Ogg's pages (RFC 3533), which are checked on reading and rewritten to hold tags."""

import zlib
from collections.abc import Iterator
from typing import IO

HEADER_BYTES = 27  # The last is the number of segments; their sizes and their data follow.
_REVERSED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def pages(file: IO[bytes]) -> Iterator[bytes]:
    """From the file's position, up to the first thing that is not a page."""
    while len(header := file.read(HEADER_BYTES)) == HEADER_BYTES and header.startswith(b"OggS"):
        sizes = file.read(header[-1])
        yield header + sizes + file.read(sum(sizes))


def with_checksum(page: bytes) -> bytes:
    # Ogg's CRC is zlib's with every bit order reversed, and without the inversions.
    crc = zlib.crc32((page[:22] + bytes(4) + page[26:]).translate(_REVERSED), 0xFFFFFFFF)
    return page[:22] + (crc ^ 0xFFFFFFFF).to_bytes(4, "big").translate(_REVERSED) + page[26:]
