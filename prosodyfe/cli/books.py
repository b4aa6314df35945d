"""The arguments that choose what to read of a book."""

import argparse
import sys
from typing import Any

from prosodyfe.core.book import Book
from prosodyfe.core.errors import ProsodyError
from prosodyfe.core.sentence import is_wide
from prosodyfe.files import write_text
from prosodyfe.files.reading import BookFile, open_book
from prosodyfe.host.registry import Registry
from prosodyfe.text import books


class _ListChapters(argparse.Action):
    """Runs in place of the command, so it needs none of the command's arguments."""

    def __call__(self, parser: argparse.ArgumentParser, args: argparse.Namespace, *_: Any) -> None:
        args.instead = list_chapters
        for action in parser._actions:
            action.required = False


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("a book as --text-file (EPUB, HTML or Project Gutenberg's)")
    group.add_argument(
        "--list-chapters", action=_ListChapters, nargs=0, help="list its chapters, and stop"
    )
    group.add_argument(
        "--chapters", metavar="LIST", help="such as 2-5,9 or front,body or all (default: body)"
    )
    group.add_argument(
        "--keep",
        type=lambda names: names.split(","),
        default=[],
        metavar="LIST",
        help=f"also read any of {', '.join(books.KEEPABLE)}",
    )
    group.add_argument("--reader", metavar="NAME", help="its format, if that is not recognised")


def read(args: argparse.Namespace, file: BookFile) -> Book | None:
    """The file as a book, if it is one. Its language becomes the default of `args.lang`."""
    registry = Registry()
    reader = args.reader or books.find_reader(file, registry)
    if reader is None and args.chapters is None:
        return None
    book = books.choose(books.read_whole(file, reader, registry), args.chapters)
    if book.lang and not args.lang:
        args.lang = registry.language_code(book.lang)
        if not args.lang:
            raise ProsodyError(
                f"{file.name} is in '{book.lang:.40}', which no language plugin speaks; "
                "choose a language with --lang"
            )
    if book.left_out and not vars(args).get("quiet"):
        print(f"left out: {_printable('; '.join(book.left_out))}", file=sys.stderr)
    return book


def refuse(file: BookFile) -> None:
    if books.find_reader(file, Registry()):
        raise ProsodyError(f"{file.name} is a book; this command takes only the words to change")


def list_chapters(args: argparse.Namespace) -> None:
    if args.text_file is None:
        raise ProsodyError("--list-chapters needs a book as --text-file")
    registry = Registry()
    with open_book(args.text_file, args.encoding, args.keep) as file:
        book = books.read_whole(file, args.reader or books.find_reader(file, registry), registry)
    chosen = {chapter.label for chapter in books.choose(book, args.chapters).chapters}
    lines = [", ".join(filter(None, [book.title, *book.authors])), "chapter   words  title"]
    for chapter in book.chapters:
        text = "".join(" " * bool(run.opens) + run.text for run in chapter.runs)
        words = sum(sum(map(is_wide, word)) or 1 for word in text.split())
        title = chapter.title or f"{text.strip()[:40]}…"
        remark = "" if chapter.label in chosen else "  (left out)"
        lines.append(f"{chapter.label:>7} {words:7}  {title}{remark}")
    lines += [f"also left out: {'; '.join(book.left_out)}"] if book.left_out else []
    write_text("-", "".join(f"{_printable(line)}\n" for line in lines if line))


def _printable(text: str) -> str:
    """A book's titles must not send control codes to the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
