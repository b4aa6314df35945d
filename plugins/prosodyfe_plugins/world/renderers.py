"""The renderer stages. They differ only in how they make an edited voiced sound."""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

import numpy as np

from prosodyfe import Audio, Edit, Floats, Track
from prosodyfe_plugins.world import loudness, splicing, tracker
from prosodyfe_plugins.world.arrays import Flags, Ints, blocks, excerpt, max_filter
from prosodyfe_plugins.world.excitation import resynthesise
from prosodyfe_plugins.world.pitch_marks import Span, place_marks
from prosodyfe_plugins.world.splicing import Grain

MIN_F0_HZ, MAX_F0_HZ = 20.0, 2400.0  # No F0 is believed or made outside these.
# Tuned by hand on the voices of `benchmarks.rendering --tuning`.
BRIDGE_FRAMES = 2  # Voicing carries on across a gap of twice this length.
MIN_TIE_FRAMES = 5  # Less unedited voice than this is not worth bending the pitch to meet in phase.

_KEPT, _VOICED, _LONGER, _SHORTER = range(4)


class World:
    """Pitch-synchronous resynthesis that keeps the voice's own excitation.

    Unless a tracker is chosen it also tracks, as `Rapt` does with `floor_hz` and `ceiling_hz`.
    """

    _block_s = 0.45  # Every cycle of a block costs as much as its longest, so they are short.

    def __init__(
        self, floor_hz: float = tracker.FLOOR_HZ, ceiling_hz: float = tracker.CEILING_HZ
    ) -> None:
        self._tracker = tracker.Rapt(floor_hz, ceiling_hz)

    def track(self, audio: Audio) -> Track:
        return self._tracker.track(audio)

    def render(self, audio: Audio, track: Track, edit: Edit) -> Audio:
        edited = np.any([edit.shift_st, edit.stretch - 1, edit.gain_db, edit.tilt_db], axis=0)
        if not edited.any() or not len(audio.samples):
            return audio
        rate_hz = audio.rate_hz
        source = audio.samples.reshape(len(audio.samples), -1).T
        length = round(float(edit.output_s(audio.duration_s)) * rate_hz)

        stretch = splicing.protect_transients(audio, edit.stretch)
        at = splicing.time_map(audio, stretch, length)

        margin = splicing.margin(rate_hz)
        padded = np.zeros((length + 2 * margin, len(source)), source.dtype)
        parts = self._parts(source, rate_hz, track, _knots(edit.shift_st), stretch, at)
        while batch := list(islice(parts, 64)):
            spans = [part for part in batch if isinstance(part, Span)]
            made = iter(self._synthesise(source, rate_hz, spans))
            grains = (
                p if isinstance(p, Grain) else Grain(p.start + margin, next(made)) for p in batch
            )
            splicing.join(grains, padded.T, margin)
        output = padded[margin:-margin]

        loudness.amplify(output.T, rate_hz, at[1], _knots(edit.gain_db), _knots(edit.tilt_db))
        ceiling = loudness.ceiling(source, edit.max_peak_rise_db)
        loudness.limit(output.T, rate_hz, ceiling, at[1], np.append(edited, edited[-1]))
        return Audio(output.reshape(length, *audio.samples.shape[1:]), rate_hz)

    def _parts(
        self,
        source: Floats,
        rate_hz: int,
        track: Track,
        shift_st: Floats,
        stretch: Floats,
        at: Ints,
    ) -> Iterator[Grain | Span]:
        """The output in order: kept sound, edited voice, and retimed noise."""
        max_f0_hz = min(MAX_F0_HZ, rate_hz / 3)
        f0_hz, voiced = _pitch(track, max_f0_hz)
        new_f0_hz = (f0_hz * np.exp2(shift_st.clip(-60, 60) / 12)).clip(MIN_F0_HZ, max_f0_hz)
        frequency, level_db = np.array([f0_hz, new_f0_hz]) / rate_hz, _knots(track.level_db)
        moved = (shift_st[:-1] != 0) | (shift_st[1:] != 0) | (stretch != 1)
        kinds = np.select(
            [moved & voiced, stretch > 1, stretch < 1], [_VOICED, _LONGER, _SHORTER], _KEPT
        )
        margin = splicing.margin(rate_hz)
        changes = (np.flatnonzero(np.diff(kinds)) + 1).tolist()
        for first, last in pairwise([0, *changes, len(kinds)]):
            knots = slice(first, last + 1)
            read, start, stop = int(at[0, first]), int(at[1, first]), int(at[1, last])
            if start == stop:
                continue
            if kinds[first] == _KEPT:
                yield Grain(start, excerpt(source, read - margin, read + stop - start + margin))
            elif kinds[first] == _VOICED:
                before = voiced[max(0, first - MIN_TIE_FRAMES) : first].sum()
                after = voiced[last : last + MIN_TIE_FRAMES].sum()
                tied = bool(before == MIN_TIE_FRAMES), bool(after == MIN_TIE_FRAMES)
                marks = place_marks(
                    at[:, knots], frequency[:, knots], level_db[knots], tied, margin
                )
                for low, high in blocks(start, stop, round(self._block_s * rate_hz)):
                    yield Span.of(marks, low - margin, high + margin)
            else:
                yield from splicing.unvoiced_grains(source, rate_hz, at[:, knots])

    def _synthesise(self, source: Floats, rate_hz: int, spans: Sequence[Span]) -> list[Floats]:
        return resynthesise(source, rate_hz, spans)


class WorldClassic(World):
    """Makes edited voiced sound from pulses and noise, as the WORLD vocoder does."""

    _block_s = 20.0  # Its blocks do not agree in phase, so they should be few.

    def _synthesise(self, source: Floats, rate_hz: int, spans: Sequence[Span]) -> list[Floats]:
        from prosodyfe_plugins.world.classic import synthesise

        return [synthesise(source, rate_hz, span) for span in spans]


def _knots(frames: Floats) -> Floats:
    return np.concatenate([frames, frames[-1:]])


def _pitch(track: Track, max_f0_hz: float) -> tuple[Floats, Flags]:
    """An F0 at every knot, and whether the voice may be heard from each knot to the next."""
    f0_hz = track.f0_hz
    if isinstance(track, tracker.FullTrack):
        f0_hz = np.where(f0_hz > 0, f0_hz, track.faint_f0_hz)
    f0_hz = _knots(f0_hz)
    voiced = (f0_hz >= MIN_F0_HZ) & (f0_hz <= max_f0_hz)
    known = np.flatnonzero(voiced)
    if not len(known):
        return np.full(len(voiced), MIN_F0_HZ), voiced[1:]
    # Each side of a gap holds its own F0, which may be far from the other's.
    nearest = np.rint(np.interp(np.arange(len(voiced)), known, np.arange(len(known)))).astype(int)
    voiced = ~max_filter(~max_filter(voiced, BRIDGE_FRAMES), BRIDGE_FRAMES)
    return f0_hz[known[nearest]], voiced[:-1] | voiced[1:]
