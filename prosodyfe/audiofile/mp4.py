"""M4A, M4B and AAC, through PyAV."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from prosodyfe.errors import ProsodyError, require
from prosodyfe.units import Floats

_LAYOUTS = ("mono", "stereo", "3.0", "4.0", "5.0", "5.1", "6.1", "7.1")
_BITS_PER_S = 96_000  # For each channel; chosen to be transparent for speech.


@contextmanager
def _opened(path: Path, name: str) -> Iterator[Any]:
    av = require("av", extra="av")
    try:
        # A file object and a fixed format: FFmpeg would follow a URL or a playlist.
        with path.open("rb") as file, av.open(file, format="mp4") as container:
            if not container.streams.audio:
                raise ProsodyError(f"{name} has no audio track")
            yield container
    except av.FFmpegError as error:
        raise ProsodyError(f"{name} is damaged or cut short: {error.strerror}") from error


def describe(path: Path, name: str) -> tuple[int, int, str, float]:
    """The rate, channels, subtype and duration."""
    with _opened(path, name) as container:
        stream = container.streams.audio[0]
        codec = stream.codec_context
        subtype = {"s16p": "PCM_16", "s32p": "PCM_24"}.get(codec.format.name, "AAC")
        return codec.rate, codec.channels, subtype, float((stream.duration or 0) * stream.time_base)


def decode(path: Path, name: str) -> Iterator[Floats]:
    with _opened(path, name) as container:
        stream = container.streams.audio[0]
        to_float = require("av", extra="av").AudioResampler("fltp", frame_size=1 << 16)
        for frame in container.decode(stream):
            yield from map(_samples, to_float.resample(frame))
        yield from map(_samples, to_float.resample(None))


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
        stream = output.add_stream(codec, rate=rate_hz, layout=layout)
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
