"""Readers of books: EPUB 2 and 3, HTML and XHTML, and Project Gutenberg's plain text.

Each turns its file into blocks (`blocks`), which are divided into chapters (`chapters`) and
made into runs (`runs`).
"""

from prosodyfe import hookimpl


@hookimpl
def prosodyfe_reader() -> dict[str, str]:
    return {
        "epub": "prosodyfe_plugins.books.readers:EpubReader",
        "gutenberg": "prosodyfe_plugins.books.readers:GutenbergReader",
        "html": "prosodyfe_plugins.books.readers:HtmlReader",
    }
