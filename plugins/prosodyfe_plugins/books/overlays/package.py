"""An EPUB that is being changed: its package document, and the files to write."""

import posixpath
import zipfile
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

from lxml import etree

from prosodyfe import ProsodyError
from prosodyfe_plugins.books.archive import href_to, name_of
from prosodyfe_plugins.books.epub import Epub
from prosodyfe_plugins.books.markup import tag_of

OPF = "http://www.idpf.org/2007/opf"


def serialised(root: Any) -> bytes:
    doctype = "<!DOCTYPE html>" if tag_of(root) == "html" else None
    return etree.tostring(root, encoding="utf-8", xml_declaration=True, doctype=doctype)


class Package:
    def __init__(self, epub: Epub) -> None:
        self.epub = epub
        self.root = epub.package
        self.metadata = self.root.find(f"{{{OPF}}}metadata")
        self.manifest = self.root.find(f"{{{OPF}}}manifest")
        if self.metadata is None or self.manifest is None:
            raise ProsodyError(f"{epub.archive.name} lacks the package of an EPUB 2 or 3")
        self.items = {epub.name_of(item): item for item in epub.items.values()}  # By file name.
        self.files: dict[str, bytes | Path] = {}  # New and changed ones.
        self._removed = {"mimetype", "META-INF/signatures.xml"}  # A signature would be false.
        self._ids = {element.get("id") for element in self.root.iter("{*}*")}
        self._numbers = count(1)

    def new_id(self) -> str:
        return next(name for n in self._numbers if (name := f"added-{n}") not in self._ids)

    def new_name(self, wanted: str) -> str:
        """A name in the package's folder that no other file has."""
        stem, suffix = posixpath.splitext(wanted)
        folder = posixpath.dirname(self.epub.package_name)
        names = (posixpath.join(folder, f"{stem}{f'-{n}' if n else ''}{suffix}") for n in count())
        return next(
            name
            for name in names
            if name not in self.files
            and (name in self._removed or not self.epub.archive.find(name))
        )

    def add(self, name: str, content: bytes | Path, media_type: str) -> Any:
        self.files[name] = content
        href = href_to(self.epub.package_name, name)
        attributes = {"id": self.new_id(), "href": href, "media-type": media_type}
        self.items[name] = _appended(self.manifest, "item", attributes)
        return self.items[name]

    def remove(self, names: Iterable[str]) -> None:
        gone = set()
        for name in names:
            self._removed.add(name)
            if (item := self.items.pop(name, None)) is not None:
                gone.add(f"#{item.get('id')}")
                item.getparent().remove(item)
        for meta in self.metadata.findall("{*}meta"):
            if meta.get("refines") in gone:
                self.metadata.remove(meta)

    def add_meta(self, name: str, value: str, refines: Any = None) -> Any:
        meta = _appended(self.metadata, "meta", {"property": name})
        meta.text = value
        if refines is not None:
            refines.set("id", refines.get("id") or self.new_id())
            meta.set("refines", f"#{refines.get('id')}")
        return meta

    def set_meta(self, name: str, value: str) -> None:
        """Replace a property of the whole book."""
        for meta in self.metadata.findall(f"{{*}}meta[@property='{name}']"):
            if not meta.get("refines"):
                self.metadata.remove(meta)
        self.add_meta(name, value)

    def write(self, output: BinaryIO) -> None:
        files = self.files | {self.epub.package_name: serialised(self.root)}
        unchanged = {name_of(info): info for info in self.epub.archive.files}
        with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("mimetype", "application/epub+zip", zipfile.ZIP_STORED)
            for name, info in unchanged.items():
                # A name that leads out of the archive is a danger to whoever unpacks it.
                escapes = name.startswith("/") or ".." in name.replace("\\", "/").split("/")
                if name not in files and name not in self._removed and not escapes:
                    with archive.open(name, "w") as stream:
                        self.epub.archive.copy(info, stream)
            for name, content in files.items():
                if isinstance(content, Path):  # Audio, which a player must be able to seek in.
                    archive.write(content, name, zipfile.ZIP_STORED)
                else:
                    archive.writestr(name, content)


def add_property(item: Any, name: str) -> None:
    item.set("properties", " ".join(dict.fromkeys([*item.get("properties", "").split(), name])))


def _appended(parent: Any, tag: str, attributes: dict[str, str]) -> Any:
    element = etree.SubElement(parent, f"{{{OPF}}}{tag}", attributes)
    element.tail = "\n"
    return element
