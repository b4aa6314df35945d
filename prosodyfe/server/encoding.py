"""OpenAI's response formats, a sentence at a time. Like OpenAI's, all are 24 kHz mono."""

import io
import struct
from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile

from prosodyfe.audiofile import ffmpeg
from prosodyfe.audiofile.arrays import to_integers
from prosodyfe.sound import Audio

RATE_HZ = 24_000
CHUNK_BYTES = 32 << 20  # A longer reply waits on disk.
MEDIA_TYPES = {
    "mp3": "audio/mpeg",
    "opus": "audio/ogg",
    "aac": "audio/aac",
    "flac": "audio/flac",
    "wav": "audio/wav",
    "pcm": "audio/pcm",
}
_CODECS: dict[str, tuple[str, str, dict[str, str]]] = {
    "mp3": ("mp3", "libmp3lame", {"id3v2_version": "0"}),
    "opus": ("ogg", "libopus", {"page_duration": "100000"}),  # A page waits for a second otherwise.
    "aac": ("adts", "aac", {}),
    "flac": ("flac", "flac", {"metadata_header_padding": "0"}),
}
_UNKNOWN_BYTES = 2**32 - 1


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
    blocks = (part.mono(RATE_HZ).clip(-1, 1) for part in parts)
    pipe = _Pipe()
    with SpooledTemporaryFile(CHUNK_BYTES) if whole else pipe as file:
        if name in _CODECS:
            container, codec, options = _CODECS[name]
            options = {"flush_packets": "1", **options}
            with ffmpeg.encoder(file, container, codec, RATE_HZ, 1, **options) as put:
                for block in blocks:
                    put(block)
                    yield pipe.take()
        else:
            header = file.write(_wav_header(_UNKNOWN_BYTES) if name == "wav" else b"")
            for block in blocks:
                file.write(to_integers(block, 16).astype("<i2").tobytes())
                yield pipe.take()
            if whole and header:
                size = min(file.tell() - header, _UNKNOWN_BYTES)
                file.seek(0)
                file.write(_wav_header(size))
        file.seek(0)
        while chunk := file.read(CHUNK_BYTES):
            yield chunk


def _wav_header(size: int) -> bytes:
    layout = struct.pack("<IHHIIHH", 16, 1, 1, RATE_HZ, 2 * RATE_HZ, 2, 16)
    total = min(36 + size, _UNKNOWN_BYTES)
    return struct.pack("<4sI8s20s4sI", b"RIFF", total, b"WAVEfmt ", layout, b"data", size)
