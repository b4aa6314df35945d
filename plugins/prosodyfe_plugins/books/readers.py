"""The readers. Every text file is shown to each, so the parsers are imported only to read one."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import BinaryIO

from prosodyfe import Book, BookFile, Clip

_HEAD_BYTES = 1 << 16
_HTML = re.compile(
    rb"(?:\s|<\?[^<>]*>|<!--.*?-->)*+<(?:!doctype html|html\b|head>|body\b)", re.I | re.S
)
_GUTENBERG = re.compile(
    rb"^(?:\*{3} ?START OF (?:THE|THIS) PROJECT GUTENBERG|\*END\*? ?THE SMALL PRINT)", re.M
)


class EpubReader:
    def recognises(self, file: BookFile) -> bool:
        return file.name.lower().endswith(".epub") or b"mimetypeapplication/epub" in file.head(100)

    def read(self, file: BookFile) -> Book:
        from prosodyfe_plugins.books import chapters, runs
        from prosodyfe_plugins.books.epub import Epub

        epub = Epub(file)
        book = runs.book_of(epub.contents, chapters.divide(epub.contents))
        return replace(book, cover=epub.cover(), lexicons=epub.lexicons())

    def write_overlays(
        self, book: Book, source: BookFile | None, clips: Sequence[Clip], output: BinaryIO
    ) -> None:
        from prosodyfe_plugins.books.overlays import writing

        writing.write(book, source, clips, output)


class HtmlReader:
    def recognises(self, file: BookFile) -> bool:
        named = file.name.lower().endswith((".html", ".htm", ".xhtml"))
        return named or bool(_HTML.match(_ascii_head(file)))

    def read(self, file: BookFile) -> Book:
        from prosodyfe_plugins.books import chapters, runs, webpage

        contents = webpage.read(file)
        return runs.book_of(contents, chapters.divide(contents))


class GutenbergReader:
    def recognises(self, file: BookFile) -> bool:
        others = EpubReader().recognises(file) or HtmlReader().recognises(file)
        return not others and bool(_GUTENBERG.search(_ascii_head(file)))

    def read(self, file: BookFile) -> Book:
        from prosodyfe_plugins.books import chapters, gutenberg, runs

        contents = gutenberg.read(file.text, file.keep)
        return runs.book_of(contents, chapters.divide(contents))


def _ascii_head(file: BookFile) -> bytes:
    """The start of a file, less a byte order mark and the zeros of UTF-16."""
    return file.head(_HEAD_BYTES).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
