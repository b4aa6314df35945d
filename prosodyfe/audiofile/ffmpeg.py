"""What libsndfile lacks, through PyAV: M4A, M4B, bare AAC and WebM."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np

from prosodyfe.errors import ProsodyError, require
from prosodyfe.units import Floats

_LAYOUTS = ("mono", "stereo", "3.0", "4.0", "5.0", "5.1", "6.1", "7.1")
_BITS_PER_S = 96_000  # For each channel; chosen to be transparent for speech.
# LAME's default search takes twice as long, which delays a stream and gains little at this rate.
_CODEC_OPTIONS = {"libmp3lame": {"compression_level": "7"}}


def kind(head: bytes) -> str | None:
    """FFmpeg's name for the format of a file that starts so, if it is one of ours."""
    if head[4:8] == b"ftyp":
        return "mp4"
    if head[:2] in (b"\xff\xf1", b"\xff\xf9"):
        return "aac"
    return "matroska" if head[:4] == b"\x1a\x45\xdf\xa3" else None


@contextmanager
def _opened(path: Path, kind: str, name: str) -> Iterator[Any]:
    av = require("av", extra="av")
    try:
        # A file object and a fixed format: FFmpeg would follow a URL or a playlist.
        with (
            path.open("rb") as file,
            av.open(file, format=kind, metadata_errors="ignore") as container,
        ):
            if not container.streams.audio:
                raise ProsodyError(f"{name} has no audio track")
            yield container
    except av.FFmpegError as error:
        raise ProsodyError(f"{name} is damaged or cut short: {error.strerror}") from error


def describe(path: Path, kind: str, name: str) -> tuple[int, int, str, float]:
    """The rate, channels, subtype and duration."""
    with _opened(path, kind, name) as container:
        stream = container.streams.audio[0]
        codec = stream.codec_context
        if not codec or not codec.format:
            raise ProsodyError(f"{name} is damaged, or in a codec that cannot be decoded")
        subtype = {"s16p": "PCM_16", "s32p": "PCM_24"}.get(codec.format.name, "AAC")
        return codec.rate, codec.channels, subtype, _duration_s(stream)


def decode(path: Path, kind: str, name: str, rate_hz: int | None = None) -> Iterator[Floats]:
    with _opened(path, kind, name) as container:
        stream = container.streams.audio[0]
        rate_hz = rate_hz or stream.codec_context.rate
        to_float = require("av", extra="av").AudioResampler(
            "fltp", rate=rate_hz, frame_size=1 << 16
        )
        # Only MP4 knows its length exactly. Past it lies the last frame's padding.
        stated = round(_duration_s(stream) * rate_hz) if kind == "mp4" else 0
        count = 0
        for frame in chain(container.decode(stream), [None]):
            for block in map(_samples, to_float.resample(frame)):
                count += len(block)
                padded = frame is None and 0 < count - stated <= 2048
                yield block[: stated - count] if padded else block
        if stated - count > 0.2 * rate_hz:
            missing_s = (stated - count) / rate_hz
            raise ProsodyError(f"{name} is damaged or cut short: {missing_s:.1f} s are missing")


def _duration_s(stream: Any) -> float:
    return float((stream.duration or 0) * stream.time_base)


def _samples(frame: Any) -> Floats:
    planes = frame.to_ndarray()
    return planes[0] if len(planes) == 1 else np.ascontiguousarray(planes.T)


@contextmanager
def encoder(
    file: IO[bytes], container: str, codec: str, rate_hz: int, channels: int, **options: str
) -> Iterator[Callable[[Floats], None]]:
    """Yield a function that encodes blocks into `file`. The codec must support the rate."""
    av = require("av", extra="av")
    layout = _LAYOUTS[channels - 1]
    with av.open(file, "w", format=container, options=options) as output:
        stream = output.add_stream(codec, rate_hz, _CODEC_OPTIONS.get(codec), layout=layout)
        stream.bit_rate = min(_BITS_PER_S, 4 * rate_hz) * channels
        done = 0

        def write(samples: Floats) -> None:
            nonlocal done
            planes = np.ascontiguousarray(samples.reshape(len(samples), -1).T, dtype=np.float32)
            frame = av.AudioFrame.from_ndarray(planes, format="fltp", layout=layout)
            frame.sample_rate, frame.pts = rate_hz, done
            done += len(samples)
            output.mux(stream.encode(frame))

        yield write
        output.mux(stream.encode(None))
