"""The seam at which a job can store and reuse the results of the slow stages."""

from collections.abc import Callable, Sequence

from prosodyfe.core.audio import Audio
from prosodyfe.core.draft import Rendition
from prosodyfe.core.sentence import Sentence, Word
from prosodyfe.core.timing import Timing
from prosodyfe.core.utterance import Edit

Spoken = tuple[Audio, Timing | None]


class Cache:
    """Each method is given a call's inputs, and `compute`, which makes it. This one stores none."""

    def speech(self, sentence: Sentence, compute: Callable[[], Spoken]) -> Spoken:
        return compute()

    def rendition(
        self, sentence: Sentence, edit: Edit, compute: Callable[[], Rendition]
    ) -> Rendition:
        return compute()

    def timing(self, audio: Audio, words: Sequence[Word], compute: Callable[[], Timing]) -> Timing:
        return compute()

    def rendering(self, audio: Audio, edit: Edit, compute: Callable[[], Audio]) -> Audio:
        return compute()
