"""The renderer stages. They differ only in how they make an edited voiced sound."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from prosodyfe import FRAME_S, Audio, Edit, Floats, ProsodyError, Track, frame_count
from . import loudness, splicing, tracker
from .arrays import Flags, Ints, blocks, excerpt, widen
from .cycles import Cycles, mark_cycles
from .excitation import resynthesise
from .splicing import Piece

LOWEST_HZ, HIGHEST_HZ = 20.0, 2400.0  # No F0 is read or made outside these.
MAX_DB = 200.0
EXT, CLOSE = 0, 2
KEPT, VOICED, LONGER, SHORTER = range(4)


class World:
    """Keeps the voice's own excitation.

    F0 is sought between `floor_hz` and `ceiling_hz`; within them, the speaker's range is found.
    """

    block_s = 1.0  # Of voiced sound made at once.

    def __init__(self, floor_hz: float = 50.0, ceiling_hz: float = 1000.0) -> None:
        if not 25 <= floor_hz < ceiling_hz <= 1600:
            raise ProsodyError(
                "floor_hz must be below ceiling_hz, and both from 25 to 1600 Hz, "
                f"not {floor_hz:g} and {ceiling_hz:g}"
            )
        self.floor_hz, self.ceiling_hz = floor_hz, ceiling_hz

    def track(self, audio: Audio) -> Track:
        return tracker.track(audio, self.floor_hz, self.ceiling_hz)

    def render(self, audio: Audio, track: Track, edit: Edit) -> Audio:
        _check(audio, track, edit)
        edited = (
            (edit.shift_st != 0) | (edit.stretch != 1) | (edit.gain_db != 0) | (edit.tilt_db != 0)
        )
        if not edited.any() or not len(audio.samples):
            return audio
        rate_hz, count = audio.rate_hz, len(edited)
        source = audio.samples.reshape(len(audio.samples), -1).T
        length = round(float(edit.output_s(audio.duration_s)) * rate_hz)

        # One knot a frame, and one at the very end, each on a whole sample.
        stretch = splicing.spare_bursts(audio, edit.stretch)
        hop = FRAME_S * rate_hz
        source_at = np.rint(np.arange(count + 1) * hop).astype(int).clip(max=source.shape[1])
        added = np.rint(np.append(0, np.cumsum(stretch - 1)) * hop).astype(int)
        output_at = np.maximum.accumulate(source_at + added).clip(max=length)
        source_at[-1], output_at[-1] = source.shape[1], length

        margin = max(1, round(splicing.FADE_S * rate_hz / 2))
        padded = np.zeros((length + 2 * margin, len(source)), source.dtype)
        pieces = self._pieces(
            source, rate_hz, track, edit.shift_st, stretch, source_at, output_at, margin
        )
        splicing.join(pieces, padded.T, margin)
        output = padded[margin:-margin]

        gain_db, tilt_db = (_knots(db).clip(-MAX_DB, MAX_DB) for db in (edit.gain_db, edit.tilt_db))
        loudness.amplify(output.T, rate_hz, output_at, gain_db, tilt_db)
        ceiling = max(loudness.FULL_SCALE, loudness.peak(source))
        loudness.limit(output.T, rate_hz, ceiling, output_at, _knots(edited))
        return Audio(output.reshape(length, *audio.samples.shape[1:]), rate_hz)

    def _pieces(
        self, source, rate_hz, track, shift_st, stretch, source_at, output_at, margin
    ) -> Iterator[Piece]:
        f0_hz, voiced = _pitch(track, rate_hz)
        shift_st, level_db = _knots(shift_st), _knots(track.level_db)
        ratio = np.exp2(shift_st.clip(-60, 60) / 12).clip(
            LOWEST_HZ / f0_hz, min(HIGHEST_HZ, rate_hz / 3) / f0_hz
        )
        moved = (shift_st[:-1] != 0) | (shift_st[1:] != 0) | (stretch != 1)
        kinds = np.select(
            [moved & voiced, stretch > 1, stretch < 1], [VOICED, LONGER, SHORTER], KEPT
        )
        edges = [0, *(np.flatnonzero(np.diff(kinds)) + 1).tolist(), len(kinds)]
        for first, last in pairwise(edges):
            knots = slice(first, last + 1)
            start, stop = int(output_at[first]), int(output_at[last])
            if start == stop:
                continue
            if kinds[first] == KEPT:
                read = int(source_at[first])
                yield Piece(start, excerpt(source, read - margin, read + stop - start + margin))
            elif kinds[first] == VOICED:
                tied = first > 0 and voiced[first - 1], last < len(kinds) and voiced[last]
                cycles = mark_cycles(
                    source_at[knots],
                    output_at[knots],
                    f0_hz[knots] / rate_hz,
                    ratio[knots],
                    level_db[knots],
                    tied,
                    margin,
                )
                for low, high in blocks(start, stop, round(self.block_s * rate_hz)):
                    span = low - margin, high + margin
                    yield Piece(low, self._voice(source, rate_hz, cycles.covering(*span), *span))
            else:
                yield from splicing.unvoiced_pieces(
                    source, rate_hz, source_at[knots], output_at[knots], margin
                )

    def _voice(self, source: Floats, rate_hz: int, cycles: Cycles, start: int, stop: int) -> Floats:
        return resynthesise(source, rate_hz, cycles, start, stop)


class WorldClassic(World):
    """Makes edited voiced sound from pulses and noise, as the WORLD vocoder does."""

    block_s = 20.0

    def _voice(self, source: Floats, rate_hz: int, cycles: Cycles, start: int, stop: int) -> Floats:
        from .classic import synthesise

        return synthesise(source, rate_hz, cycles, start, stop)


def _check(audio: Audio, track: Track, edit: Edit) -> None:
    count = frame_count(audio.duration_s)
    for name, values in {**vars(track), **vars(edit)}.items():
        if np.shape(values) != (count,):
            raise ProsodyError(f"{name} has shape {np.shape(values)}; the audio has {count} frames")
    for name, values in {"level_db": track.level_db, **vars(edit)}.items():
        if not np.isfinite(values).all():
            raise ProsodyError(f"{name} has a value that is not finite")
    if edit.stretch.min() <= 0:
        raise ProsodyError(f"stretch must be above 0, not {edit.stretch.min():g}")


def _knots(values):
    return np.append(values, values[-1])


def _pitch(track: Track, rate_hz: int) -> tuple[Floats, Flags]:
    """An F0 at every knot, and whether the voice may be heard from each knot to the next."""
    f0_hz = track.f0_hz
    if isinstance(track, tracker.FullTrack):
        f0_hz = np.where(f0_hz > 0, f0_hz, track.faint_f0_hz)
    voiced = _knots((f0_hz >= LOWEST_HZ) & (f0_hz <= min(HIGHEST_HZ, rate_hz / 3)))
    known = np.flatnonzero(voiced[:-1])
    if not len(known):
        return np.full(len(voiced), 100.0), voiced[1:]
    f0_hz = np.interp(np.arange(len(voiced)), known, f0_hz[known])
    voiced = ~widen(~widen(voiced, EXT + CLOSE), CLOSE)
    return f0_hz, voiced[:-1] | voiced[1:]
