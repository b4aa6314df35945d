"""A text with no words, such as an emoji or a break, is spoken as silence."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from prosodyfe._util.muting import no_warnings
from prosodyfe.core.audio import Audio
from prosodyfe.core.errors import ProsodyError
from prosodyfe.core.segment import Segment
from prosodyfe.core.sentence import Context, Sentence
from prosodyfe.core.utterance import Speech
from prosodyfe.host.stages import Stages
from prosodyfe.text import markdown, segmentation, ssml

MIN_SILENCE_S = 0.25  # Some players fail on an empty file.
DEFAULT_RATE_HZ = 22_050  # For an engine that does not state its own. It is espeak-ng's.


class NoWords(ProsodyError):
    """Whoever speaks the text catches this, and gives `speech` instead."""

    text = ""

    def speech(self, stages: Stages, context: Context) -> Speech:
        """Silence as long as the text's pauses. For an empty text, the error stands."""
        with no_warnings():
            if ssml.is_ssml(self.text):
                runs = ssml.parse(self.text, stages.for_language, "paragraph")
                empty = not any(run.text.strip() or run.pause_s is not None for run in runs)
            else:
                runs = list(markdown.parse(self.text))
                empty = not segmentation.clean(self.text).strip()
        if empty:
            raise self
        length_s = max(sum(run.pause_s or 0 for run in runs), MIN_SILENCE_S)
        rate_hz = getattr(stages.get("engine"), "rate_hz", None) or DEFAULT_RATE_HZ
        audio = Audio(np.zeros(round(length_s * rate_hz), np.float32), rate_hz)
        return Segment(audio).unchanged(context)


def non_empty(sentences: Iterator[Sentence], text: Callable[[], object]) -> Iterator[Sentence]:
    """`text` gives what the sentences came from, which a stream knows only at its end."""
    first = next(sentences, None)
    if first is None:
        error = NoWords("the text is empty: it has no words to speak")
        error.text = given if isinstance(given := text(), str) else ""
        raise error
    yield first
    yield from sentences


def or_silence(speeches: Iterable[Speech], stages: Stages, context: Context) -> Iterator[Speech]:
    try:
        yield from speeches
    except NoWords as error:
        yield error.speech(stages, context)
