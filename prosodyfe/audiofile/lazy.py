"""An audio file that is sliced like an array, without ever being whole in memory."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from prosodyfe.audiofile import Source, open_audio
from prosodyfe.core.audio import Audio
from prosodyfe.core.units import Floats
from prosodyfe.files import StrPath


def lazy_audio(path: StrPath) -> Audio:
    """A file's audio, for code that takes only the length and slices of the samples."""
    return LazyAudio(open_audio(path)).audio


class LazyAudio:
    """Holds only its latest slice. One that starts before that is decoded from the beginning."""

    def __init__(self, source: Source) -> None:
        """Play the file through once, so that damage is found before any work is done."""
        self._source, self._length, self.peak = source, 0, 0.0
        for block in source.blocks():
            self._length += len(block)
            self.peak = max(self.peak, float(np.abs(block).max(initial=0)))
        self._held, self._start = block[:0], 0
        self._blocks: Iterator[Floats] = source.blocks()

    @property
    def audio(self) -> Audio:
        return Audio(cast(Floats, self), self._source.rate_hz)

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, span: slice) -> Floats:
        start, stop, _ = span.indices(self._length)
        if stop <= start:
            return self._held[:0].copy()
        if start < self._start:
            self._held, self._start, self._blocks = self._held[:0], 0, self._source.blocks()
        blocks, end = [self._held[start - self._start :]], self._start + len(self._held)
        while end < stop:
            block = next(self._blocks)
            if end + len(block) > start:
                blocks.append(block[max(0, start - end) :])
            end += len(block)
        self._held, self._start = np.concatenate(blocks), start
        return self._held[: stop - start]
