"""An audio file as a row of pieces, each encoded alone and copied between files without loss.

A lossy codec's frames overlap, so a piece must be a whole number of frames and end in silence.
"""

import gc
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from fractions import Fraction
from importlib.util import find_spec
from itertools import chain, count
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import soundfile

from prosodyfe.audiofile import bitrate, ffmpeg, metadata
from prosodyfe.audiofile.tags.common import Tags
from prosodyfe.audiofile.writing import FORMATS, Sink, audio_writer
from prosodyfe.core.errors import ProsodyError
from prosodyfe.core.units import Floats
from prosodyfe.files import StrPath, atomic_path

DEFAULT_KBPS = 64  # For each channel: what most audiobooks are sold at.
# In samples. Every player skips the MP3 decoder's delay. The encoder's is taken out beforehand.
_MP3_DELAY, _LAME_DELAY = 529, 576
_CODECS = {
    # The default AAC coder takes four times as long, which is a seventh of a Piper voice's time.
    "AAC": ("aac", {"aac_coder": "fast"}),
    # With a bit reservoir, a frame's data may lie in the frames before it.
    "MPEG_LAYER_III": ("libmp3lame", {"compression_level": "5", "reservoir": "0"}),
}
# Each of PyAV's encoders leaves a reference cycle with large buffers, which Python does not count.
_PIECES_PER_COLLECTION = 100
_encoded = count(1)

Reader = Callable[[int, int], Any]  # A piece of a file, by its start and its length in samples.


class Encoding(Protocol):
    @property
    def rate_hz(self) -> int: ...

    @property
    def channels(self) -> int: ...

    @property
    def frame(self) -> int:
        """A piece's length is a multiple of this many samples."""

    @property
    def margin(self) -> int:
        """The samples at the end of a piece that must be silent, and that `encode` needs first."""

    @property
    def can_copy(self) -> bool:
        """Whether `reader` gives pieces back as they were written."""

    def encode(self, samples: Floats) -> Any:
        """`samples` has shape (margin + length, channels). Any thread may call it."""

    def reader(self, path: StrPath) -> AbstractContextManager[Reader]: ...

    def writer(self, path: StrPath, tags: Tags) -> AbstractContextManager[Callable[[Any], None]]:
        """`tags` is read as the writer closes, so chapters may be added until then."""


def encoding_for(
    suffix: str, voice_hz: int, channels: int, rate_hz: int | None, kbps: int | None
) -> Encoding:
    """Without a `rate_hz`, the voice's rate or else the next one up that the format can hold."""
    form = FORMATS[suffix]
    if kbps and not form.codec:
        raise ProsodyError(f"{suffix} is lossless, and has no bit rate to choose")
    if channels > form.channels:
        raise ProsodyError(f"{suffix} holds {form.channels} channels at most")
    if rate_hz and form.rates_hz and rate_hz not in form.rates_hz:
        listed = ", ".join(map(str, form.rates_hz))
        raise ProsodyError(f"{suffix} has no sample rate of {rate_hz} Hz (only {listed})")
    rates_hz: Sequence[int] = [rate_hz] if rate_hz else form.rates_hz or [voice_hz]
    if kbps:
        rates_hz = [hz for hz in rates_hz if bitrate.allows(form.codec, kbps, hz, channels)]
        if not rates_hz:
            at = f" at {rate_hz} Hz" if rate_hz else ""
            raise ProsodyError(f"{suffix} has no bit rate of {kbps} kb/s{at}")
    file_hz = next((hz for hz in rates_hz if hz >= voice_hz), rates_hz[-1])
    # libsndfile writes MP3 too, but only as a whole.
    if form.codec == "AAC" or (form.codec in _CODECS and find_spec("av")):
        ffmpeg.pyav()
        usual_kbps = channels * min(DEFAULT_KBPS, 4 * file_hz // 1000 // 8 * 8)
        return _Packets(suffix, file_hz, channels, kbps or usual_kbps)
    return _Samples(suffix, file_hz, channels, kbps)


@dataclass(frozen=True)
class _Samples:
    """Pieces are samples, which the writer encodes as one stream."""

    suffix: str
    rate_hz: int
    channels: int
    kbps: int | None
    frame = 1
    margin = 0

    @property
    def can_copy(self) -> bool:
        return not FORMATS[self.suffix].codec

    def encode(self, samples: Floats) -> Floats:
        return samples

    @contextmanager
    def reader(self, path: StrPath) -> Iterator[Reader]:
        with soundfile.SoundFile(os.fsencode(path) if os.name == "posix" else path) as file:

            def read(start: int, length: int) -> Floats:
                if file.tell() != start:
                    file.seek(start)
                return file.read(length, "float32")

            yield read

    def writer(self, path: StrPath, tags: Tags) -> AbstractContextManager[Callable[[Any], None]]:
        bit_rate = self.kbps and 1000 * self.kbps
        return audio_writer(path, self.rate_hz, self.channels, bit_rate=bit_rate, tags=tags)


@dataclass(frozen=True)
class _Packets:
    """Pieces are lists of AAC or MP3 frames.

    A piece's first frame holds the codec's delay, so it plays over the silent end of the last.
    """

    suffix: str
    rate_hz: int
    channels: int
    kbps: int
    can_copy = True

    @property
    def _is_mp3(self) -> bool:
        return self.suffix == ".mp3"

    @property
    def frame(self) -> int:
        if self._is_mp3:
            return 1152 if self.rate_hz >= 32000 else 576
        return 1024

    @property
    def margin(self) -> int:
        return 2304 if self._is_mp3 else 2048

    def encode(self, samples: Floats) -> list[bytes]:
        av = ffmpeg.pyav()
        codec, options = _CODECS[FORMATS[self.suffix].codec]
        encoder, layout = av.CodecContext.create(codec, "w"), ffmpeg.LAYOUTS[self.channels - 1]
        encoder.sample_rate, encoder.layout, encoder.format = self.rate_hz, layout, "fltp"
        encoder.bit_rate, encoder.options = 1000 * self.kbps, dict(options)
        frames = ffmpeg.frames(samples[_LAME_DELAY * self._is_mp3 :], self.rate_hz, self.channels)
        packets = [packet for frame in chain(frames, [None]) for packet in encoder.encode(frame)]
        if next(_encoded) % _PIECES_PER_COLLECTION == 0:
            gc.collect(1)
        return [*map(bytes, packets[self.margin // self.frame : len(samples) // self.frame])]

    @contextmanager
    def reader(self, path: StrPath) -> Iterator[Reader]:
        with ffmpeg.opened(Path(path), "mp3" if self._is_mp3 else "mp4", str(path)) as container:
            found = container.demux(container.streams.audio[0])
            places = np.fromiter(((p.pos, p.size) for p in found if p.size), np.dtype((int, 2)))
        with open(path, "rb") as file:

            def read(start: int, length: int) -> list[bytes]:
                packets = []
                for at, size in places[start // self.frame :][: length // self.frame].tolist():
                    file.seek(at)
                    packets.append(file.read(size))
                return packets

            yield read

    @contextmanager
    def writer(self, path: StrPath, tags: Tags) -> Iterator[Callable[[Any], None]]:
        av, form = ffmpeg.pyav(), FORMATS[self.suffix]
        options = {"flush_packets": "0"} | ({"id3v2_version": "0"} if self._is_mp3 else {})
        frame, time_base, length = self.frame, Fraction(1, self.rate_hz), 0
        last: list[bytes] = []
        delay = _MP3_DELAY if self._is_mp3 else frame
        with atomic_path(path) as partial:
            with (
                Sink(partial, "w+") as sink,
                av.open(sink, "w", format=form.container.lower(), options=options) as output,
            ):
                layout = ffmpeg.LAYOUTS[self.channels - 1]
                stream = output.add_stream(
                    _CODECS[form.codec][0], self.rate_hz, layout=layout, bit_rate=1000 * self.kbps
                )

                def write(packets: list[bytes]) -> None:
                    nonlocal length
                    for content in packets:
                        packet = av.Packet(content)
                        packet.stream, packet.time_base, packet.duration = stream, time_base, frame
                        packet.pts = packet.dts = length - delay
                        output.mux_one(packet)
                        length += frame
                    last[:] = packets[-1:]
                    sink.check()

                yield write
                chapters = metadata.moved(tags.chapters, None, length / self.rate_hz)
                write(last)  # One more silent frame makes up for the delay.
                if not self._is_mp3:
                    ffmpeg.set_chapters(output, chapters)
            sink.check()
            metadata.add_tags(
                partial, form.container, self.rate_hz, replace(tags, chapters=chapters)
            )
