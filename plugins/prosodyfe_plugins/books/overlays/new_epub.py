"""A plain EPUB 3, for a book that came from another format."""

import hashlib
import io
import uuid
import zipfile
from typing import Any

from lxml import etree
from lxml.builder import ElementMaker

from prosodyfe import Book, BookFile, Chapter
from prosodyfe_plugins.books.epub import Link
from prosodyfe_plugins.books.markup import CONTROL, XML
from prosodyfe_plugins.books.overlays.package import OPF, serialised
from prosodyfe_plugins.books.overlays.upgrade import DC, child, navigation, page

_CONTAINER = """<?xml version="1.0"?>
<container version="1.0" xmlns="urn:oasis:names:tc:opendocument:xmlns:container"><rootfiles>
<rootfile full-path="EPUB/package.opf" media-type="application/oebps-package+xml"/>
</rootfiles></container>"""
_XHTML_TYPE = {"media-type": "application/xhtml+xml"}
_BLOCK_TAGS = {"chapter": "h1", "heading": "h2"}
_MARK_TAGS = {"moderate": "em", "strong": "strong"}


def new_epub(book: Book) -> BookFile:
    title = _legal(book.title or book.chapters[0].title) or "Untitled"
    files, links = {}, []
    for number, chapter in enumerate(book.chapters, 1):
        links.append(Link(_legal(chapter.title) or title, f"chapter-{number}.xhtml", "", 0))
        files[links[-1].document] = serialised(_document(chapter, links[-1].title, book.lang))
    digest = hashlib.sha256(b"".join(files.values())).hexdigest()
    files["nav.xhtml"] = serialised(navigation("nav.xhtml", title, links))
    opf = ElementMaker(namespace=OPF, nsmap={None: OPF, "dc": DC})
    dc = ElementMaker(namespace=DC, nsmap={"dc": DC})
    items = [opf.item(_XHTML_TYPE, id=link.document, href=link.document) for link in links]
    items.append(opf.item(_XHTML_TYPE, id="nav", href="nav.xhtml", properties="nav"))
    if book.cover:
        kind = "png" if book.cover.startswith(b"\x89PNG") else "jpeg"
        files[f"cover.{kind}"] = book.cover
        media_type = {"media-type": f"image/{kind}"}
        items.append(
            opf.item(media_type, id="cover", href=f"cover.{kind}", properties="cover-image")
        )
    package = opf.package(
        {"version": "3.0", "unique-identifier": "id"},
        opf.metadata(
            dc.identifier(uuid.uuid5(uuid.NAMESPACE_OID, digest).urn, id="id"),
            dc.title(title),
            dc.language(book.lang or "und"),
            *(dc.creator(_legal(author)) for author in book.authors),
        ),
        opf.manifest(*items),
        opf.spine(*(opf.itemref(idref=link.document) for link in links)),
    )
    etree.indent(package)
    files["package.opf"] = serialised(package)
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("META-INF/container.xml", _CONTAINER)
        for name, content in files.items():
            archive.writestr(f"EPUB/{name}", content)
    return BookFile("the new EPUB", stream)


def _document(chapter: Chapter, title: str, lang: str) -> Any:
    root, body = page(title)
    root.set(f"{{{XML}}}lang", lang or "und")
    block = last = None
    for run in chapter.runs:
        if block is None or run.opens not in (None, "clause"):
            if run.opens == "scene" and block is not None:
                child(body, "hr")
            # Markup may open a block in a run of its own, with no text.
            if block is None or block.text or len(block):
                block, last = child(body, "p"), None
                block.tail = "\n"
            block.tag = block.tag.rpartition("}")[0] + "}" + _BLOCK_TAGS.get(run.opens or "", "p")
        if run.mark in _MARK_TAGS and run.text:
            last = child(block, _MARK_TAGS[run.mark])
            last.text = _legal(run.text)
        elif last is None:
            block.text = (block.text or "") + _legal(run.text)
        else:
            last.tail = (last.tail or "") + _legal(run.text)
    return root


def _legal(text: str) -> str:
    return CONTROL.sub(" ", text)
