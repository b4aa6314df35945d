"""Makes an engine of a plain function."""

from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from prosodyfe.audiofile import as_audio
from prosodyfe.core.audio import Audio
from prosodyfe.core.errors import ProsodyError
from prosodyfe.core.sentence import Sentence
from prosodyfe.core.timing import TimedWord, Timing
from prosodyfe.host import caller


@dataclass(eq=False)
class FunctionEngine:
    """`function(text)` gives `(samples, rate_hz)`, and may add `[(word, start_s, end_s), ...]`.

    It may instead yield such pairs, or Piper's chunks, which are put end to end. It may be async.
    """

    function: Callable[[str], Any]
    rate_hz: int | None = None  # That of its last answer.

    def speak(self, sentence: Sentence) -> tuple[Audio, Timing | None]:
        result = caller.awaited(self.function(sentence.spoken))
        if isinstance(result, AsyncIterator):
            result = iter(caller.awaited(_collected(result)))
        if isinstance(result, Iterator) and (chunks := [*map(_audio, result)]):
            result = np.concatenate([chunk.samples for chunk in chunks]), chunks[0].rate_hz
        audio = _audio(result)
        self.rate_hz = audio.rate_hz
        if not (isinstance(result, tuple | list) and result[2:] and result[2]):
            return audio, None
        from prosodyfe.timingfile import match_timings

        timed = [word if isinstance(word, TimedWord) else TimedWord(*word) for word in result[2]]
        return audio, match_timings(sentence.words, timed, audio.duration_s)


async def _collected(chunks: AsyncIterator[Any]) -> list[Any]:
    return [chunk async for chunk in chunks]


def _audio(result: Any) -> Audio:
    caller.check_wanted()  # Between the chunks of a long sentence.
    if hasattr(result, "audio_float_array"):
        result = result.audio_float_array, result.sample_rate
    if not isinstance(result, tuple | list) or len(result) not in (2, 3):
        raise ProsodyError(
            "an engine function must return (samples, rate_hz) or (samples, rate_hz, words), "
            f"not {type(result).__name__}"
        )
    # SciPy and Gradio put the rate first.
    samples, rate_hz = result[1::-1] if isinstance(result[0], Real) else result[:2]
    # Neural models return a batch of one, as (1, samples) or (1, 1, samples).
    return as_audio(samples.squeeze() if hasattr(samples, "squeeze") else samples, rate_hz)
