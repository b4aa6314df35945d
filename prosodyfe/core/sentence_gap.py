"""The pause between two sentences."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real

from prosodyfe.core.errors import ProsodyError
from prosodyfe.core.sentence import Sentence
from prosodyfe.core.validate_text import MAX_PAUSE_S

MIN_GAP_S = 0.2  # A sentence keeps this much for its own faint start and end.


@dataclass(frozen=True)
class Gaps:
    """Seconds of silence before a sentence, by what it opens, and after a heading.

    The defaults are set by hand, within audiobook readers' range.
    """

    clause: float = 0.25
    sentence: float = 0.45
    paragraph: float = 0.9
    scene: float = 1.3
    heading: float = 1.3
    chapter: float = 2.0
    after_heading: float = 1.0

    @staticmethod
    def of(asked_s: Mapping[str, float]) -> "Gaps":
        known = vars(Gaps())
        if not isinstance(asked_s, Mapping):
            raise ProsodyError('pauses must be seconds by name, such as {"paragraph": 1.2}')
        for name, length_s in asked_s.items():
            if name not in known:
                raise ProsodyError(f"unknown pause '{name}' (only {', '.join(known)})")
            if not (isinstance(length_s, Real) and MIN_GAP_S <= length_s <= MAX_PAUSE_S):
                raise ProsodyError(
                    f"the {name} pause must be from {MIN_GAP_S:g} to {MAX_PAUSE_S:g} seconds, "
                    f"not {length_s!r:.40}"
                )
        return Gaps(**asked_s)


def gap_before_s(sentence: Sentence, previous: Sentence, gaps: Gaps | None = None) -> float:
    """The silence between two sentences of a text that is read aloud."""
    for asked_s in (sentence.pause_before_s, previous.words[-1].pause_s):
        if asked_s is not None:
            return asked_s
    gaps = gaps or Gaps()
    gap_s: float = getattr(gaps, sentence.opens)
    if not previous.is_heading:
        return gap_s
    if sentence.opens == "paragraph":
        return gaps.after_heading
    return max(gap_s, gaps.after_heading)
