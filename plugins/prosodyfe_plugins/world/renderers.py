"""The renderer stages. They differ only in how they make an edited voiced sound."""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

import numpy as np

from prosodyfe import Audio, Edit, Floats, ProsodyError, Track
from prosodyfe_plugins.world import loudness, splicing, tracker
from prosodyfe_plugins.world.arrays import Flags, Ints, blocks, excerpt, widen
from prosodyfe_plugins.world.cycles import Span, mark_cycles
from prosodyfe_plugins.world.excitation import resynthesise
from prosodyfe_plugins.world.splicing import Piece

LOWEST_HZ, HIGHEST_HZ = 20.0, 2400.0  # No F0 is believed or made outside these.
BRIDGE = 2  # Chosen: voicing carries on across a gap of twice this many frames.
TIE = 5  # Chosen: fewer unedited frames of voice than this are not worth bending the pitch to meet.

_KEPT, _VOICED, _LONGER, _SHORTER = range(4)


class World:
    """Keeps the voice's own excitation.

    F0 is sought between `floor_hz` and `ceiling_hz`; within them, the speaker's range is found.
    """

    _block_s = 0.45  # Every cycle of a block costs as much as its longest, so they are short.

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
        edited = np.any([edit.shift_st, edit.stretch - 1, edit.gain_db, edit.tilt_db], axis=0)
        if not edited.any() or not len(audio.samples):
            return audio
        rate_hz = audio.rate_hz
        source = audio.samples.reshape(len(audio.samples), -1).T
        length = round(float(edit.output_s(audio.duration_s)) * rate_hz)

        stretch = splicing.spare_bursts(audio, edit.stretch)
        at = splicing.time_map(audio, stretch, length)

        margin = splicing.margin(rate_hz)
        padded = np.zeros((length + 2 * margin, len(source)), source.dtype)
        parts = self._parts(source, rate_hz, track, _knots(edit.shift_st), stretch, at)
        while batch := list(islice(parts, 64)):
            made = iter(self._voices(source, rate_hz, [p for p in batch if isinstance(p, Span)]))
            pieces = (
                p if isinstance(p, Piece) else Piece(p.start + margin, next(made)) for p in batch
            )
            splicing.join(pieces, padded.T, margin)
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
    ) -> Iterator[Piece | Span]:
        """The output in order: kept sound, edited voice, and retimed noise."""
        highest_hz = min(HIGHEST_HZ, rate_hz / 3)
        f0_hz, voiced = _pitch(track, highest_hz)
        new_f0_hz = (f0_hz * np.exp2(shift_st.clip(-60, 60) / 12)).clip(LOWEST_HZ, highest_hz)
        frequency, level_db = np.array([f0_hz, new_f0_hz]) / rate_hz, _knots(track.level_db)
        moved = (shift_st[:-1] != 0) | (shift_st[1:] != 0) | (stretch != 1)
        kinds = np.where(
            moved & voiced, _VOICED, _LONGER * (stretch > 1) + _SHORTER * (stretch < 1)
        )
        margin = splicing.margin(rate_hz)
        for first, last in pairwise(
            [0, *(np.flatnonzero(np.diff(kinds)) + 1).tolist(), len(kinds)]
        ):
            knots = slice(first, last + 1)
            read, start, stop = int(at[0, first]), int(at[1, first]), int(at[1, last])
            if start == stop:
                continue
            if kinds[first] == _KEPT:
                yield Piece(start, excerpt(source, read - margin, read + stop - start + margin))
            elif kinds[first] == _VOICED:
                sides = voiced[max(0, first - TIE) : first], voiced[last : last + TIE]
                tied = bool(sides[0].sum() == TIE), bool(sides[1].sum() == TIE)
                cycles = mark_cycles(
                    at[:, knots], frequency[:, knots], level_db[knots], tied, margin
                )
                for low, high in blocks(start, stop, round(self._block_s * rate_hz)):
                    yield Span.of(cycles, low - margin, high + margin)
            else:
                yield from splicing.unvoiced_pieces(source, rate_hz, at[:, knots])

    def _voices(self, source: Floats, rate_hz: int, spans: Sequence[Span]) -> list[Floats]:
        return resynthesise(source, rate_hz, spans)


class WorldClassic(World):
    """Makes edited voiced sound from pulses and noise, as the WORLD vocoder does."""

    _block_s = 20.0  # Its blocks do not agree in phase, so they should be few.

    def _voices(self, source: Floats, rate_hz: int, spans: Sequence[Span]) -> list[Floats]:
        from prosodyfe_plugins.world.classic import synthesise

        return [synthesise(source, rate_hz, span) for span in spans]


def _knots(frames: Floats) -> Floats:
    return np.concatenate([frames, frames[-1:]])


def _pitch(track: Track, highest_hz: float) -> tuple[Floats, Flags]:
    """An F0 at every knot, and whether the voice may be heard from each knot to the next."""
    f0_hz = track.f0_hz
    if isinstance(track, tracker.FullTrack):
        f0_hz = np.where(f0_hz > 0, f0_hz, track.faint_f0_hz)
    f0_hz = _knots(f0_hz)
    voiced = (f0_hz >= LOWEST_HZ) & (f0_hz <= highest_hz)
    known = np.flatnonzero(voiced)
    if not len(known):
        return np.full(len(voiced), LOWEST_HZ), voiced[1:]
    # Each side of a gap holds its own F0, which may be far from the other's.
    nearest = np.rint(np.interp(np.arange(len(voiced)), known, np.arange(len(known)))).astype(int)
    voiced = ~widen(~widen(voiced, BRIDGE), BRIDGE)
    return f0_hz[known[nearest]], voiced[:-1] | voiced[1:]
