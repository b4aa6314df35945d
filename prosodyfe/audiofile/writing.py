"""Writing audio files, whole or not at all. The suffix chooses the format."""

import io
import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from prosodyfe.audiofile import bitrate, ffmpeg, metadata
from prosodyfe.audiofile.arrays import MAX_CHANNELS, to_integers
from prosodyfe.audiofile.reading import Source, open_audio
from prosodyfe.audiofile.sndfile import BLOCK
from prosodyfe.audiofile.tags.common import Chapter, Tags
from prosodyfe.core.audio import Audio
from prosodyfe.core.errors import ProsodyError, ProsodyWarning
from prosodyfe.core.units import Floats
from prosodyfe.core.utterance import Speech
from prosodyfe.files import StrPath, atomic_path

Write = Callable[[Floats], None]


@dataclass(frozen=True)
class _Format:
    container: str
    codec: str = ""  # Empty for a lossless format, where the bit depth is ours to choose.
    rates_hz: tuple[int, ...] = ()  # Any, if empty.
    channels: int = MAX_CHANNELS


_MP3_HZ = (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000)
_AAC_HZ = (*_MP3_HZ, 64000, 88200, 96000)
FORMATS = {
    ".wav": _Format("WAV"),
    ".flac": _Format("FLAC"),
    ".mp3": _Format("MP3", "MPEG_LAYER_III", _MP3_HZ, channels=2),
    ".ogg": _Format("OGG", "VORBIS"),
    ".opus": _Format("OGG", "OPUS", (8000, 12000, 16000, 24000, 48000)),
    ".m4a": _Format("ipod", "AAC", _AAC_HZ),
    ".m4b": _Format("ipod", "AAC", _AAC_HZ),
    ".aif": _Format("AIFF"),
    ".aiff": _Format("AIFF"),
    ".rf64": _Format("RF64"),
}
SUFFIXES = tuple(FORMATS)

_BITS = {"PCM_16": 16, "PCM_24": 24, "PCM_32": 32}
_FLOATS = ("FLOAT", "DOUBLE")
_MAX_PEAK = 1.25  # Set by hand: lossy decoders overshoot this far, and players clip it unheard.
_MAX_WAV_BYTES = 2**32 - 2**16


def check_suffix(path: StrPath) -> str:
    """The suffix that decides the format, so that a job can refuse a bad one before it starts."""
    suffix = Path(path).suffix.lower()
    if suffix in FORMATS:
        return suffix
    if str(path) == "-" or (os.path.exists(path) and not os.path.isfile(path)):
        return ".wav"
    raise ProsodyError(f"cannot write {path}: its suffix must be one of {', '.join(SUFFIXES)}")


def write_audio(path: StrPath, audio: Audio | Speech, like: StrPath | Source | None = None) -> None:
    """Write a file, or WAV to standard output for "-", with what `audio_writer` keeps of `like`.

    The suffix chooses the format. `like` is a file whose bit depth or bit rate and tags to keep.

    >>> write_audio("copy.flac", read_audio("speech.wav"), like="speech.wav")
    """
    if not isinstance(audio, Audio | Speech):
        raise ProsodyError("write_audio takes the path first, and then an Audio or a Speech")
    audio = Audio(audio.samples, audio.rate_hz)
    peak = float(max(audio.samples.max(initial=0), -audio.samples.min(initial=0)))
    with audio_writer(path, audio.rate_hz, audio.channels, like, peak=peak) as write:
        write(audio.samples)


@contextmanager
def audio_writer(
    path: StrPath,
    rate_hz: int,
    channels: int,
    like: StrPath | Source | None = None,
    *,
    peak: float = 1.0,
    new_times_s: metadata.NewTimes | None = None,
    bit_rate: float | None = None,
    tags: Tags | None = None,
) -> Iterator[Write]:
    """Yield a function that appends samples. The file appears only if the block succeeds.

    The file gets the bit depth or bit rate of the file `like`, and its tags, covers and chapters.
    Given the audio's `peak`, very quiet audio gets more bits, and audio that would clip is scaled
    down. A codec that cannot hold the rate gets the next one up that it can.

    `new_times_s` takes an array of times in `like` to times in this file, to move its chapters.
    It is called as the writer closes, and only if there are chapters.
    Without `like`, the file gets `tags`, and a lossy one `bit_rate` in bits a second.
    """
    import soxr

    form = FORMATS[check_suffix(path)]
    if channels > form.channels:
        raise ProsodyError(
            f"cannot write {path}: the format holds {form.channels} channels at most"
        )
    if form.container == "FLAC" and rate_hz > 65535 and rate_hz % 10:
        raise ProsodyError(f"cannot write {path}: FLAC has no rate of {rate_hz} Hz")
    rates_hz = form.rates_hz or (rate_hz,)
    file_hz = next((hz for hz in rates_hz if hz >= rate_hz), rates_hz[-1])
    source = like if like is None or isinstance(like, Source) else open_audio(like)
    subtype = _subtype(form, source, peak)
    scale = overshoot(subtype, peak)
    tags = metadata.read_tags(source) if source else tags or Tags()
    if source and form.codec:
        bit_rate = bitrate.bit_rate_like(source, form.codec, channels)
    resampler, length = soxr.ResampleStream(rate_hz, file_hz, channels, "float64"), 0

    @cache
    def chapters() -> list[Chapter]:
        return metadata.moved(tags.chapters, new_times_s, length / file_hz)

    def write(samples: Floats, last: bool = False) -> None:
        nonlocal length
        if not np.isfinite(samples).all():
            raise ProsodyError(f"cannot write {path}: the audio is not finite")
        for start in range(0, len(samples) + last, BLOCK):  # Vorbis crashes on a long block.
            block = samples[start : start + BLOCK].reshape(-1, channels) / scale
            if subtype not in _FLOATS and np.abs(block).max(initial=0) > _MAX_PEAK:
                warnings.warn(f"{path} is clipped at full scale", ProsodyWarning, stacklevel=2)
            if file_hz != rate_hz:
                block = resampler.resample_chunk(np.ascontiguousarray(block, float), last)
            if len(block):
                put(block)
                length += len(block)

    with atomic_path(path) as partial:
        with _encoder(partial, form, subtype, file_hz, channels, bit_rate, chapters) as put:
            yield write
            write(np.zeros(0), last=True)
        placed, lost = replace(tags, chapters=chapters()), []
        if len(placed.chapters) < len(tags.chapters):
            lost.append("the chapters that start after its end")
        if length:  # An encoder that was given no audio may write no header either.
            lost += metadata.add_tags(partial, form.container, file_hz, placed)
    if lost and source:
        message = (
            f"{path} cannot hold these tags of {source.name}: {', '.join(dict.fromkeys(lost))}"
        )
        warnings.warn(message, ProsodyWarning, stacklevel=3)


def overshoot(subtype: str, peak: float) -> float:
    """What audio with this peak is divided by, so that it does not clip."""
    return peak if peak > _MAX_PEAK and subtype not in _FLOATS else 1.0


def _subtype(form: _Format, source: Source | None, peak: float) -> str:
    if form.codec:
        return form.codec
    if source and source.subtype in (*_BITS, *_FLOATS):
        wanted = source.subtype
    elif peak > 2**-6 or not peak:  # Enough bits to keep rounding about 60 dB under the peak.
        wanted = "PCM_16"
    else:
        wanted = "PCM_24" if peak > 2**-14 else "FLOAT"
    return wanted if soundfile.check_format(form.container, wanted) else "PCM_24"


class Sink(io.FileIO):
    """Keeps a failed write's error: libsndfile drops it, and reports success on a full disk."""

    error: OSError | None = None

    def write(self, data: Any) -> int:
        try:
            rest = memoryview(data)
            while rest:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.error = error
        return len(data)

    def check(self) -> None:
        if self.error:
            raise self.error


@contextmanager
def _encoder(
    path: Path,
    form: _Format,
    subtype: str,
    rate_hz: int,
    count: int,
    bit_rate: float | None,
    chapters: Callable[[], list[Chapter]],
) -> Iterator[Write]:
    with Sink(path, "w+") as sink:
        if form.codec == "AAC":
            opened: Any = ffmpeg.encoder(
                sink, form.container, "aac", rate_hz, count, bit_rate, chapters
            )
        else:
            settings = bitrate.settings(form.codec, bit_rate, rate_hz, count)
            opened = soundfile.SoundFile(
                sink, "w", rate_hz, count, subtype, format=form.container, **settings
            )
        with opened as file:
            encode: Any = getattr(file, "write", file)

            def put(block: Floats) -> None:
                bits = _BITS.get(subtype)
                encode(to_integers(block, bits) << (32 - bits) if bits else block)
                sink.check()
                if form.container in ("WAV", "AIFF") and sink.tell() > _MAX_WAV_BYTES:
                    raise OSError("the format holds 4 GB at most; use .flac or .rf64")

            yield put
        sink.check()
