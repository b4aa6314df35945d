"""A book, as a reader of its file gives it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from prosodyfe.core.run import Run

ChapterKind = Literal["body", "front", "back", "notes"]


@dataclass(frozen=True)
class Chapter:
    """An entry of the table of contents. Its heading, if it has one, is among its runs.

    >>> chapter = Chapter("One", (Run("One", opens="chapter"), Run("We left.", opens="paragraph")))
    """

    title: str
    runs: tuple[Run, ...]
    kind: ChapterKind = "body"  # `read_book` leaves out the other kinds, unless they are chosen.
    label: str = ""  # What it is chosen by, such as "3" or "f1". `read_book` sets it.


@dataclass(frozen=True)
class Book:
    """A text in chapters, which can go wherever a text can.

    >>> book = Book((Chapter("One", (Run("We left.", opens="paragraph"),)),), title="Away")
    >>> Frontend().plan(book).sentences[0].text
    'We left.'
    """

    chapters: tuple[Chapter, ...]
    title: str = ""
    authors: tuple[str, ...] = ()
    lang: str = ""  # A BCP 47 tag, if the book states one.
    cover: bytes | None = None  # A JPEG or PNG file.
    lexicons: tuple[str, ...] = ()  # The book's own, as W3C PLS documents.
    left_out: tuple[str, ...] = ()  # What the file holds that is not read, in a few words each.


@dataclass(frozen=True)
class Clip:
    """A sentence of a book, and the stretch of an audio file that says it.

    >>> from pathlib import Path
    >>> clip = Clip("We left.", Path("one.mp3"), start_s=0.0, end_s=1.2)
    """

    text: str
    audio: Path
    start_s: float
    end_s: float  # The same as `start_s` for a sentence that is not heard.
    words: tuple[tuple[int, float], ...] = ()  # Each one's offset in `text`, and its start.
