"""Audio that is sent on in blocks, as it is made."""

from typing import Any

import numpy as np

from prosodyfe.core.audio import Audio
from prosodyfe.core.units import Floats


class Resampler:
    """Blocks at any rates, as one channel at `rate_hz`. Resampled one by one, they would click."""

    def __init__(self, rate_hz: int) -> None:
        self.rate_hz = self._source_hz = rate_hz
        self._stream: Any = None

    def push(self, block: Audio) -> Floats:
        """The last few milliseconds are held back, for the next block or `flush`."""
        import soxr

        rest = self.flush() if block.rate_hz != self._source_hz else np.zeros(0)
        samples, self._source_hz = block.mono(), block.rate_hz
        if block.rate_hz != self.rate_hz:
            if self._stream is None:
                self._stream = soxr.ResampleStream(block.rate_hz, self.rate_hz, 1, "float64")
            samples = self._stream.resample_chunk(samples)
        return np.concatenate([rest, samples])

    def flush(self) -> Floats:
        stream, self._stream = self._stream, None
        return np.zeros(0) if stream is None else stream.resample_chunk(np.zeros(0), last=True)


def pcm16(samples: Floats) -> bytes:
    """As little-endian 16-bit integers."""
    return np.round(samples * 32768).clip(-32768, 32767).astype("<i2").tobytes()
