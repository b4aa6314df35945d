"""Give a recording another pitch curve. No text is needed."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from prosodyfe.audiofile import as_audio
from prosodyfe.core.audio import Audio
from prosodyfe.core.errors import PluginError, ProsodyError, ProsodyWarning
from prosodyfe.core.units import Floats, frame_count, frame_times_s, hz_to_st
from prosodyfe.core.utterance import Edit
from prosodyfe.core.validate_audio import check_rendering, check_track
from prosodyfe.core.validate_text import MAX_SHIFT_ST
from prosodyfe.host.protocols import Tracker, implements
from prosodyfe.host.registry import Registry
from prosodyfe.host.stages import DEFAULTS

MIN_F0_HZ, MAX_F0_HZ = 20.0, 2000.0
EASE_S = 0.03  # Set by hand: a few periods, for a curve to meet a part that is left alone.
# Set by hand, to bound memory: long audio goes in overlapping parts of about this length.
PART_S, OVERLAP_S, FADE_S = 45.0, 0.5, 0.02


@dataclass(frozen=True)
class _Stage:
    """A stage that is made without `Stages`, which would load a language."""

    label: str
    made: Any

    @contextmanager
    def using(self) -> Iterator[Any]:
        try:
            yield self.made
        except ValueError as error:
            raise PluginError(f"{self.label} failed: {error}") from error


class _Stages(NamedTuple):
    tracker: _Stage
    renderer: _Stage


def retune(
    samples: ArrayLike,
    rate_hz: float,
    times_s: ArrayLike | None = None,
    f0_hz: ArrayLike | None = None,
    *,
    shift_st: ArrayLike | None = None,
    renderer: str = "world",
    tracker: str | None = None,
    options: Mapping[str, object] | None = None,
) -> Floats:
    """Move the pitch to `f0_hz`, or by `shift_st`. Returns float samples of the same shape.

    Give one number, or one for each of `times_s`. As in a PitchTier, straight lines join the
    points and the first and last hold to the ends. 0 or NaN leaves the sound as it is.
    `options` are the two stages', such as {"tracker.floor_hz": 40}. With no `tracker` and no
    option of one, the renderer tracks if it can.

    `samples` have shape (samples,) or (samples, channels). `shift_st` is in semitones.

    >>> audio = read_audio("speech.wav")
    >>> rising = retune(audio.samples, audio.rate_hz, times_s=[0, 2], f0_hz=[120, 240])
    >>> rising.shape == audio.samples.shape
    True
    """
    audio = as_audio(samples, rate_hz)
    result, at = np.empty_like(audio.samples), 0
    for part in retuned(audio, times_s, f0_hz, shift_st, renderer, tracker, options or {}):
        result[at : at + len(part)], at = part, at + len(part)
    return result


def retuned(
    audio: Audio,
    times_s: ArrayLike | None,
    f0_hz: ArrayLike | None,
    shift_st: ArrayLike | None,
    renderer: str,
    tracker: str | None,
    options: Mapping[str, object],
) -> Iterator[Floats]:
    """The result of `retune`, in parts. The audio is only sliced, from the start onwards."""
    if (f0_hz is None) == (shift_st is None):
        raise ProsodyError("give one of f0_hz and shift_st")
    name, given = ("shift_st", shift_st) if f0_hz is None else ("f0_hz", f0_hz)
    points_s, values = _curve(times_s, given, name, audio.duration_s)
    stages = _choose(renderer, tracker, options)
    voiced, tail = [], audio.samples[:0]
    for start, part, kept in _parts(audio):
        frames_s = start / audio.rate_hz + frame_times_s(frame_count(part.duration_s))
        weight, curve = _on_frames(points_s, values, frames_s)
        if weight.any():
            part, found = _follow(stages, part, weight, curve, absolute=f0_hz is not None)
            voiced.append(found)
        samples = part.samples[kept].copy()
        # Parts meet in a pause, where they are the same, unless the voice never rests.
        head = samples[: len(tail)].T
        head += (tail.T - head) * np.linspace(1, 0, len(tail))
        tail = part.samples[kept.stop :][: round(FADE_S * audio.rate_hz)]
        yield samples
    if voiced and not any(voiced):
        warnings.warn("found no voice to retune, so the audio is unchanged", ProsodyWarning, 3)


def _parts(audio: Audio) -> Iterator[tuple[int, Audio, slice]]:
    """Cut at the quietest tenth of a second: each part's first sample, and what to keep of it."""
    longest, overlap, hop = (round(audio.rate_hz * s) for s in (PART_S, OVERLAP_S, 0.1))
    start, first = 0, 0
    # The last part is never brief: with no speech in it, a tracker would take hum for a voice.
    while len(audio.samples) - start > 4 * longest // 3:
        samples = audio.samples[start : start + longest]
        cuts = range(2 * longest // 3, longest - overlap, hop // 2)
        cut = min(cuts, key=lambda at: samples[at - hop // 2 : at + hop // 2].var())
        yield start, Audio(samples[: cut + overlap], audio.rate_hz), slice(first, cut)
        start, first = start + cut - overlap, overlap
    yield start, Audio(audio.samples[start:], audio.rate_hz), slice(first, 2 * longest)


def _follow(
    stages: _Stages, audio: Audio, weight: Floats, curve: Floats, *, absolute: bool
) -> tuple[Audio, bool]:
    """The retuned audio, and whether it has a voice."""
    with stages.tracker.using() as tracker:
        track = tracker.track(audio)
        check_track(track, audio)
    if not track.f0_hz.any():
        return audio, False
    if absolute:
        curve = hz_to_st(np.maximum(curve, MIN_F0_HZ)) - track.pitch_st()
    edit = replace(Edit.none(len(curve)), shift_st=weight * curve)
    with stages.renderer.using() as renderer:
        result = renderer.render(audio, track, edit)
        check_rendering(result, audio, edit)
    # Another renderer may be a few samples out, which would add up over the parts.
    samples = np.concatenate([result.samples, audio.samples[len(result.samples) :]])
    return Audio(samples[: len(audio.samples)], audio.rate_hz), True


def _choose(renderer: str, tracker: str | None, options: Mapping[str, object]) -> _Stages:
    """As in a `Frontend`, a renderer that can track does so unless a tracker is chosen."""
    tracker_options, renderer_options = {}, {}
    for key, value in options.items():
        if key.startswith("tracker."):
            tracker_options[key.removeprefix("tracker.")] = value
        else:
            renderer_options[key.removeprefix("renderer.")] = value
    rendering = _make("renderer", renderer, renderer_options)
    if tracker is None and not tracker_options and implements(rendering.made, Tracker):
        return _Stages(rendering, rendering)
    return _Stages(_make("tracker", tracker or DEFAULTS["tracker"], tracker_options), rendering)


def _make(kind: str, name: str, options: Mapping[str, object]) -> _Stage:
    made = _registry().prepare(kind, name, options)() if options else _without_options(kind, name)
    return _Stage(f"{kind} '{name}'", made)


_registry = cache(Registry)


@cache
def _without_options(kind: str, name: str) -> Any:
    return _registry().prepare(kind, name)()


def _curve(
    times_s: ArrayLike | None, given: ArrayLike | None, name: str, duration_s: float
) -> tuple[Floats, Floats]:
    """Checked times and values, with NaN for the points that leave the sound alone."""
    values = _numbers(given, name)
    times = _numbers(0 if times_s is None else times_s, "times_s")
    if times_s is None and len(values) > 1:
        raise ProsodyError(f"{name} has {len(values)} values, so give times_s, a time for each")
    if np.ndim(given) == 0:  # type: ignore[arg-type]
        values = np.full(len(times), values[0])
    if len(times) != len(values):
        raise ProsodyError(f"times_s has {len(times)} values but {name} has {len(values)}")
    if not np.isfinite(times).all() or (times[1:] < times[:-1]).any():
        raise ProsodyError("times_s must be finite and in rising order")
    if times[0] > duration_s:
        raise ProsodyError(
            f"the curve starts at {times[0]:g} s, but the audio ends at {duration_s:.2f} s"
        )
    low, high = -MAX_SHIFT_ST, MAX_SHIFT_ST
    if name == "f0_hz":
        low, high, values = MIN_F0_HZ, MAX_F0_HZ, np.where(values == 0, np.nan, values)
    if len(wrong := values[(values < low) | (values > high)]):
        raise ProsodyError(f"{name} must be from {low:g} to {high:g}, not {wrong[0]:g}")
    return times, values


def _numbers(given: ArrayLike | None, name: str) -> Floats:
    try:
        values = np.atleast_1d(np.asarray(given, dtype=float).squeeze())
    except (TypeError, ValueError) as error:
        raise ProsodyError(f"{name} must be numbers: {error}") from error
    if values.ndim != 1 or not len(values):
        raise ProsodyError(f"{name} must be a number or a row of them, not of shape {values.shape}")
    return values


def _on_frames(points_s: Floats, values: Floats, frames_s: Floats) -> tuple[Floats, Floats]:
    """How fully the curve applies at each frame, from 0 to 1, and its value there."""
    first, last = np.searchsorted(points_s, frames_s[[0, -1]], "right")
    points_s, values = (row[max(0, first - 2) : last + 1] for row in (points_s, values))
    known = ~np.isnan(values)
    share = np.interp(frames_s, points_s, known)
    curve = np.interp(frames_s, points_s, np.where(known, values, 0)) / np.maximum(share, 1e-300)
    # Between a point and a blank one, ease out over EASE_S, or over the gap if that is shorter.
    gaps_s = np.diff(points_s, prepend=points_s[0], append=points_s[-1])
    gap_s = gaps_s[np.searchsorted(points_s, frames_s)]
    return np.maximum(1 - (1 - share) * np.maximum(gap_s / EASE_S, 1), 0), curve
