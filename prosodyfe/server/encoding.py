"""OpenAI's response formats, a sentence at a time. Like OpenAI's, all are 24 kHz mono."""

import io
from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile
from typing import NamedTuple

from prosodyfe.audiofile import ffmpeg
from prosodyfe.sound import Audio

RATE_HZ = 24_000
CHUNK_BYTES = 32 << 20  # A longer reply waits on disk.


class Format(NamedTuple):
    media_type: str
    container: str
    codec: str
    options: dict[str, str]


FORMATS = {
    "mp3": Format("audio/mpeg", "mp3", "libmp3lame", {"id3v2_version": "0"}),
    # A page waits for a second otherwise.
    "opus": Format("audio/ogg", "ogg", "libopus", {"page_duration": "100000"}),
    "aac": Format("audio/aac", "adts", "aac", {}),
    "flac": Format("audio/flac", "flac", "flac", {"metadata_header_padding": "0"}),
    # With no tag, the header has the 44 bytes that many clients skip unread.
    "wav": Format("audio/wav", "wav", "pcm_s16le", {"fflags": "+bitexact"}),
    "pcm": Format("audio/pcm", "s16le", "pcm_s16le", {}),
}


class _Pipe(io.BytesIO):
    """Tells the muxer that it cannot go back to write lengths into its header."""

    def seekable(self) -> bool:
        return False

    def take(self) -> bytes:
        content = self.getvalue()
        self.seek(0)
        self.truncate()
        return content


def encode(parts: Iterable[Audio], name: str, *, whole: bool = False) -> Iterator[bytes]:
    """One chunk for each part, then the rest. If `whole`, only the rest has bytes: a file that
    states its length, in chunks of `CHUNK_BYTES`.
    """
    _, container, codec, options = FORMATS[name]
    pipe = _Pipe()
    with SpooledTemporaryFile(CHUNK_BYTES) if whole else pipe as file:
        with ffmpeg.encoder(
            file, container, codec, RATE_HZ, 1, flush_packets="1", **options
        ) as put:
            for part in parts:
                put(part.mono(RATE_HZ).clip(-1, 1))
                yield pipe.take()
        file.seek(0)
        while chunk := file.read(CHUNK_BYTES):
            yield chunk
