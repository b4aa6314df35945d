"""Encoding a lossy file at the bit rate of its source, or at one that was asked for."""

import io
import os
import re
import struct
from typing import Any

import numpy as np
import soundfile

from prosodyfe.audiofile import ffmpeg, ogg
from prosodyfe.audiofile.reading import Source
from prosodyfe.audiofile.tags import id3

# For each channel. Opus and HE-AAC are good at rates that would ruin speech in another codec.
MIN_TRANSCODED_BITS_PER_S = 64_000
_MPEG_1_KBPS = (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320)
_MPEG_2_KBPS = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)
_OPUS_BITS_PER_S = (256_000, 6_000)  # For each channel, at libsndfile's compression levels 0 and 1.
_LOSSY = ("MPEG_LAYER_II", "MPEG_LAYER_III", "VORBIS", "OPUS", "AAC", "HE-AAC")


def bit_rate_like(source: Source, codec: str, channels: int) -> float | None:
    """The bits a second to give `codec`, or None for its default if the source is lossless."""
    if source.codec not in _LOSSY:
        return None
    each = _bit_rate(source) / source.channels
    return channels * (each if codec == source.codec else max(each, MIN_TRANSCODED_BITS_PER_S))


def _bit_rate(source: Source) -> float:
    with source.path.open("rb") as file:
        head = file.read(128)
        file.seek(start := id3.tag_bytes(head))
        if kind := ffmpeg.kind(file.read(12)):
            return ffmpeg.bit_rate(source.path, kind, source.name)
        if nominal := _nominal_bit_rate(head):
            return nominal
        file.seek(start)
        # An Ogg page at position 0 or -1 holds no audio, but headers and perhaps a cover.
        size = sum(len(p) for p in ogg.pages(file) if p[6:14] not in (bytes(8), b"\xff" * 8))
        size = size or file.seek(0, os.SEEK_END) - start
    # The stated duration is wrong for joined files, and a guess for an MP3 that has none.
    length = sum(map(len, source.blocks()))
    if source.codec == "MPEG_LAYER_III":  # A header frame and the encoder's delay, undecoded.
        length += 3 * (1152 if source.rate_hz >= 32000 else 576)
    return 8 * size * source.rate_hz / length


def _nominal_bit_rate(head: bytes) -> int:
    """What a Vorbis file states, which stands for its quality setting; otherwise 0."""
    found = re.match(rb"(?s)OggS.{24}\x01vorbis.{13}(....)", head)
    return max(0, struct.unpack("<i", found[1])[0]) if found else 0


def settings(codec: str, bit_rate: float | None, rate_hz: int, channels: int) -> dict[str, Any]:
    """soundfile's arguments for a bit rate, which libsndfile takes as a level from 0 to 1."""
    if bit_rate is None:
        return {}
    if codec == "OPUS":
        high, low = _OPUS_BITS_PER_S
        return {"compression_level": float(np.interp(bit_rate / channels, (low, high), (1, 0)))}
    if codec == "VORBIS":
        levels = np.linspace(0, 1, 21).tolist()
        errors = [abs(_vorbis_bit_rate(level, rate_hz, channels) - bit_rate) for level in levels]
        # At high sample rates Vorbis states no bit rate.
        return {"compression_level": levels[np.argmin(errors)]} if np.ptp(errors) else {}
    rates = _mp3_kbps(rate_hz)
    # The next one up, allowing for the error in a measured rate.
    kbps = next((kbps for kbps in rates if 1070 * kbps >= bit_rate), rates[-1])
    level = min((rates[-1] - kbps) / (rates[-1] - rates[0]), 0.99)  # It refuses 1.
    return {"compression_level": level, "bitrate_mode": "CONSTANT"}


def allows(codec: str, kbps: int, rate_hz: int, channels: int) -> bool:
    """Vorbis has only quality settings, and is given the nearest."""
    if codec == "MPEG_LAYER_III":
        return kbps in _mp3_kbps(rate_hz)
    if codec == "AAC":
        return 1000 * kbps <= 6 * rate_hz * channels
    return codec != "OPUS" or 1000 * kbps <= _OPUS_BITS_PER_S[0] * channels


def _mp3_kbps(rate_hz: int) -> tuple[int, ...]:
    return _MPEG_1_KBPS if rate_hz >= 32000 else _MPEG_2_KBPS[: None if rate_hz >= 16000 else 8]


def _vorbis_bit_rate(level: float, rate_hz: int, channels: int) -> int:
    file = io.BytesIO()
    soundfile.write(file, np.zeros((1, channels)), rate_hz, format="OGG", compression_level=level)
    return _nominal_bit_rate(file.getvalue())
