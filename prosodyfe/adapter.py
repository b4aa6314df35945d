"""Makes an engine of a plain function."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from prosodyfe.audiofile import as_audio
from prosodyfe.errors import ProsodyError
from prosodyfe.sentence import Sentence
from prosodyfe.sound import Audio, TimedWord, Timing


@dataclass(frozen=True)
class FunctionEngine:
    """`function(text)` gives `(samples, rate_hz)`, and may add `[(word, start_s, end_s), ...]`."""

    function: Callable[[str], Any]

    def speak(self, sentence: Sentence) -> tuple[Audio, Timing | None]:
        result = self.function(sentence.spoken)
        if not isinstance(result, tuple | list) or len(result) not in (2, 3):
            raise ProsodyError(
                "an engine function must return (samples, rate_hz) or (samples, rate_hz, words), "
                f"not {type(result).__name__}"
            )
        samples, rate_hz = result[:2]
        # Neural models return a batch of one, as (1, samples) or (1, 1, samples).
        audio = as_audio(samples.squeeze() if hasattr(samples, "squeeze") else samples, rate_hz)
        if len(result) == 2 or not result[2]:
            return audio, None
        from prosodyfe.timingfile import match_timings

        timed = [word if isinstance(word, TimedWord) else TimedWord(*word) for word in result[2]]
        return audio, match_timings(sentence.words, timed, audio.duration_s)
