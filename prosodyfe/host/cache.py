"""The seam at which a job can store and reuse the results of the slow stages."""

from collections.abc import Callable, Sequence

from prosodyfe.core.audio import Audio
from prosodyfe.core.sentence import Word
from prosodyfe.core.timing import Timing
from prosodyfe.core.utterance import Edit


class Cache:
    """Each method is given a call's inputs, and `compute`, which makes it. This one stores none."""

    def timing(self, audio: Audio, words: Sequence[Word], compute: Callable[[], Timing]) -> Timing:
        return compute()

    def rendering(self, audio: Audio, edit: Edit, compute: Callable[[], Audio]) -> Audio:
        return compute()
