"""A book, as a reader of its file gives it."""

from dataclasses import dataclass

from prosodyfe.core.run import Run


@dataclass(frozen=True)
class Chapter:
    """An entry of the table of contents. Its heading, if it has one, is among its runs.

    >>> chapter = Chapter("One", (Run("One", opens="chapter"), Run("We left.", opens="paragraph")))
    """

    title: str
    runs: tuple[Run, ...]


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
