"""Text under one set of marks, which is what every kind of markup is parsed to."""

from dataclasses import dataclass

from prosodyfe.core.sentence import Control, Mark, Opening, Syllable


@dataclass(frozen=True)
class Run:
    """Text under one set of marks. The pause and the bookmark come just before it.

    >>> runs = Run("I said ", opens="paragraph"), Run("no", mark="moderate"), Run(".")
    """

    text: str = ""
    mark: Mark | None = None
    controls: tuple[Control, ...] = ()  # Their `first` and `last` count the script's characters.
    lang: str = ""
    opens: Opening | None = None
    pause_s: float | None = None
    bookmark: str | None = None
    voice: str = ""
    spoken: str | None = None  # The words to say in place of the text.
    ipa: str = ""  # The text's pronunciation,
    syllables: tuple[Syllable, ...] = ()  # or else its language's reading of a romanisation.
    normalised: bool = False  # `spoken` is to be said just as it is.
