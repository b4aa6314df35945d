"""From a book, its source and its clips to the finished file."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any, BinaryIO

from lxml import etree

from prosodyfe import Book, BookFile, Clip, ProsodyError
from prosodyfe_plugins.books import chapters
from prosodyfe_plugins.books.archive import href_to
from prosodyfe_plugins.books.blocks import Block, Piece
from prosodyfe_plugins.books.epub import Epub
from prosodyfe_plugins.books.markup import EPUB, XHTML, tag_of
from prosodyfe_plugins.books.overlays import smil, spans, upgrade
from prosodyfe_plugins.books.overlays.new_epub import new_epub
from prosodyfe_plugins.books.overlays.package import Package, serialised

_ACTIVE_CLASS = "-epub-media-overlay-active"
_ACTIVE_STYLE = f".{_ACTIVE_CLASS} {{ background-color: #ffe680; color: #000; }}\n"
_SHEET = "overlays/active.css"
_SMIL_TYPE = "application/smil+xml"


def write(book: Book, source: BookFile | None, clips: Sequence[Clip], output: BinaryIO) -> None:
    epub = Epub(source or new_epub(book))
    package = Package(epub)
    blocks = list(_chosen(epub, book)) if source else epub.contents.blocks
    parts: dict[str, list[tuple[Piece, spans.Position]]] = {}
    for document, piece, position in spans.locate(blocks, clips):
        parts.setdefault(document, []).append((piece, position))
    found = [
        (position, name, fragment)
        for name in parts
        for fragment, position in spans.wrap(epub.documents[name], parts[name]).items()
    ]
    is_old = not package.root.get("version", "").startswith("3")
    if is_old:
        upgrade.upgrade_package(package)
    _remove_overlays(package)
    _add_overlays(package, smil.pars(found, clips))
    for name, root in epub.documents.items():
        if is_old:
            upgrade.upgrade_document(root, package.items[name], epub.contents.title)
        if is_old or name in parts or not root.tag.startswith("{"):
            package.files[name] = _xhtml(root, f"{name} in {epub.archive.name}")
    package.set_meta("dcterms:modified", datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"))
    package.write(output)


def _chosen(epub: Epub, book: Book) -> Iterator[Block]:
    """The blocks of the book's chapters. A chapter's label counts those of its kind."""
    by_kind: dict[str, list[chapters.Section]] = {}
    for section in chapters.divide(epub.contents):
        by_kind.setdefault(section.kind, []).append(section)
    for chapter in book.chapters:
        sections, number = by_kind.get(chapter.kind, []), int(chapter.label.lstrip("fbn") or 0)
        if not 0 < number <= len(sections):
            raise ProsodyError(f"the chapter {chapter.title!r} is not from {epub.archive.name}")
        yield from sections[number - 1].blocks


def _remove_overlays(package: Package) -> None:
    """Those that the book had, with their audio, unless a document plays it too."""
    epub = package.epub
    names = [epub.name_of(item) for item in epub.of_type(_SMIL_TYPE)]
    audio = {
        epub.locate(name, element.get("src", ""))[0]
        for name in filter(epub.archive.find, names)
        for element in epub.archive.xml(name).iter("{*}audio")
    }
    audio -= {
        epub.locate(name, element.get("src", ""))[0]
        for name, root in epub.documents.items()
        for element in root.iter("{*}audio", "{*}source")
    }
    package.remove([*names, *audio])
    for item in package.items.values():
        item.attrib.pop("media-overlay", None)
    for meta in package.metadata.findall("{*}meta[@property='media:narrator']"):
        package.metadata.remove(meta)


def _add_overlays(package: Package, pars: Sequence[smil.Par]) -> None:
    audio_names = {}
    for number, path in enumerate(dict.fromkeys(par.audio for par in pars), 1):
        is_mp3 = path.suffix.lower() == ".mp3"
        audio_names[path] = package.new_name(
            f"overlays/audio-{number}.{'mp3' if is_mp3 else 'm4a'}"
        )
        package.add(audio_names[path], path, "audio/mpeg" if is_mp3 else "audio/mp4")
    by_document: dict[str, list[smil.Par]] = {}
    for par in pars:
        by_document.setdefault(par.document, []).append(par)
    sheet = package.new_name(_SHEET)
    package.add(sheet, _ACTIVE_STYLE.encode(), "text/css")
    total_ms = 0
    for number, (document, timed) in enumerate(by_document.items(), 1):
        name = package.new_name(f"overlays/text-{number}.smil")
        item = package.add(name, serialised(smil.document(name, timed, audio_names)), _SMIL_TYPE)
        package.items[document].set("media-overlay", item.get("id"))
        duration_ms = sum(par.end_ms - par.start_ms for par in timed)
        package.add_meta("media:duration", smil.clock(duration_ms), item)
        total_ms += duration_ms
        if (head := package.epub.documents[document].find("{*}head")) is not None:
            link = {"rel": "stylesheet", "type": "text/css", "href": href_to(document, sheet)}
            etree.SubElement(head, head.tag.removesuffix("head") + "link", link)
    package.set_meta("media:duration", smil.clock(total_ms))
    package.set_meta("media:active-class", _ACTIVE_CLASS)


def _xhtml(root: Any, name: str) -> bytes:
    """A document that was not XHTML was parsed as HTML, to which a namespace is an attribute."""
    if root.tag.startswith("{") or tag_of(root) != "html":
        return serialised(root)
    root.attrib.pop("xmlns", None)
    declarations = f'<html xmlns="{XHTML}"'
    if "xmlns:epub" not in root.attrib and "epub" not in root.nsmap:
        declarations += f' xmlns:epub="{EPUB}"'
    content = serialised(root).replace(b"<html", declarations.encode(), 1)
    try:
        etree.fromstring(content, etree.XMLParser(huge_tree=True, resolve_entities=False))
    except etree.XMLSyntaxError as error:
        raise ProsodyError(f"{name} is too damaged to write back: {error.msg}") from error
    return content
