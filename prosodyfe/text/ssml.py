"""SSML 1.1 in. An element that is not supported is reported, and its text is still spoken."""

import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import cast, get_args
from xml.parsers import expat

from prosodyfe.core.errors import PluginError, ProsodyError, ProsodyWarning
from prosodyfe.core.run import Run
from prosodyfe.core.sentence import Mark, Opening, is_wide
from prosodyfe.host.stages import Stages
from prosodyfe.text import ssml_values
from prosodyfe.text.segmentation import checked_pause_s, clean

MAX_DEPTH = 32

_START = re.compile(
    r"[\s\ufeff]*+(?>(?:<!--.*?-->\s*)*)<(\?xml|!DOCTYPE|(\w+:)?speak[\s>/])", re.DOTALL
)
# A DOCTYPE that only names a DTD, which is never fetched.
_DOCTYPE = re.compile(r"(?>(?:\s|<\?.*?\?>|<!--.*?-->)*)(<!DOCTYPE[^\[>]*>)", re.DOTALL)
_STRUCTURE: dict[str, Opening] = {"p": "paragraph", "s": "sentence"}
_SILENT = ("desc", "meta", "metadata")  # SSML says that their content is not spoken.
_TOKENS = ("w", "token")


def is_ssml(text: str) -> bool:
    return bool(_START.match(text))


def parse(text: str, stages_for: Callable[[str], Stages], opens: Opening) -> list[Run]:
    reader = _Reader(stages_for, opens)
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = reader.start
    parser.EndElementHandler = reader.end
    parser.CharacterDataHandler = reader.text
    parser.StartDoctypeDeclHandler = _refuse_entities
    text = clean(text)
    if doctype := _DOCTYPE.match(text):
        # Left in, it would make the parser skip unknown entities, and so lose their text.
        blanks = re.sub(r"\S", " ", doctype[1])
        text = text[: doctype.start(1)] + blanks + text[doctype.end() :]
    body = text.lstrip()  # XML allows nothing before its declaration, but people indent it.
    skipped = text[: len(text) - len(body)]
    try:
        parser.Parse(body, True)
    except (expat.ExpatError, ValueError, ProsodyError) as error:
        line, column = parser.CurrentLineNumber, parser.CurrentColumnNumber + 1
        if line == 1:
            column += len(skipped.rpartition("\n")[2])
        why = expat.ErrorString(error.code) if isinstance(error, expat.ExpatError) else error
        if why in (expat.errors.XML_ERROR_INVALID_TOKEN, expat.errors.XML_ERROR_UNDEFINED_ENTITY):
            why = f"{why}; in text, write & as &amp; and < as &lt;"
        place = f"line {line + skipped.count(chr(10))}, column {column}"
        raise ProsodyError(f"SSML, {place}: {why}") from error
    for note in reader.notes:
        warnings.warn(note, ProsodyWarning, stacklevel=2)
    return reader.runs


def _refuse_entities(*_: object) -> None:
    # Entities can blow a small text up, or name a file.
    raise ValueError("a DOCTYPE with declarations of its own, such as entities, is refused")


@dataclass
class _Element:
    name: str
    attributes: Mapping[str, str]
    style: Run  # The mark, controls and language inside it.
    first_run: int = 0
    gathered: list[str] | None = None  # The text of an element that is replaced or not spoken.


@dataclass
class _Reader:
    stages_for: Callable[[str], Stages]
    opens: Opening
    runs: list[Run] = field(default_factory=list)
    stack: list[_Element] = field(default_factory=list)
    notes: dict[str, None] = field(default_factory=dict)
    prefix: str = ""  # The root's namespace prefix, with its colon.
    length: int = 0
    last: str = " "  # The last character so far,
    tagged: bool = False  # and whether a tag that ends a word has come since.

    def start(self, name: str, attributes: dict[str, str]) -> None:
        if len(self.stack) >= MAX_DEPTH:
            raise ValueError(f"elements are nested more than {MAX_DEPTH} deep")
        if not self.stack:
            if name.rpartition(":")[2] != "speak":
                raise ValueError(f"the root element must be <speak>, not <{name}>")
            self.prefix = name.removesuffix("speak")
        outer = self.stack[-1] if self.stack else _Element("", {}, Run())
        if outer.name in _SILENT:
            self.stack.append(outer)
            return
        self.tagged |= not self._in_token()
        name = name.removeprefix(self.prefix)
        element = _Element(name, attributes, outer.style, len(self.runs), outer.gathered)
        self.stack.append(element)
        if name == "lang" or ("xml:lang" in attributes and name not in _SILENT):
            element.style = replace(element.style, lang=self._language(element))
        if name == "speak":
            self.runs.append(replace(element.style, opens=self.opens))
            self._ignore(name, attributes.keys() & {"startmark", "endmark"})
        elif name in _STRUCTURE:
            self.runs.append(replace(element.style, opens=_STRUCTURE[name]))
        elif name == "emphasis":
            level = attributes.get("level", "moderate")
            if level not in get_args(Mark):
                raise ValueError(f"emphasis level {level!r:.40} is not one of {get_args(Mark)}")
            element.style = replace(element.style, mark=cast(Mark, level))
        elif name == "prosody":
            control = ssml_values.control(attributes, outer.style.controls)
            element.style = replace(element.style, controls=(*outer.style.controls, control))
            self._ignore(name, attributes.keys() - ssml_values.PROSODY)
        elif name == "break":
            self._add(" ", pause_s=checked_pause_s(ssml_values.break_s(attributes)))
        elif name == "mark":
            self._add("", bookmark=_required(element, "name"))
        elif name in ("sub", "say-as", *_SILENT):
            element.gathered = []
        elif name not in ("lang", *_TOKENS):
            self.notes[f"SSML: <{name}> is not supported; its text is spoken as it is"] = None

    def text(self, content: str) -> None:
        if self.stack[-1].gathered is not None:
            self.stack[-1].gathered.append(content)
        elif text := re.sub(r"\s+", " ", clean(content)):
            joins = all(side.isalnum() and not is_wide(side) for side in (self.last, text[0]))
            self._add(f" {text}" if self.tagged and joins else text)

    def end(self, _: str) -> None:
        element = self.stack.pop()
        if element.name == "sub":
            self.text(_required(element, "alias"))
        elif element.name == "say-as":
            self.text(self._say_as(element))
        elif element.name in _STRUCTURE:
            self.runs.append(replace(self.stack[-1].style, opens=_STRUCTURE[element.name]))
        elif element.name == "prosody":
            self._set_extent(element)
        self.tagged |= not self._in_token()

    def _in_token(self) -> bool:
        """SSML lets a word run on through a tag only here."""
        return any(element.name in _TOKENS for element in self.stack)

    def _ignore(self, name: str, attributes: Iterable[str]) -> None:
        for attribute in sorted(attributes):
            self.notes[f"SSML: the attribute '{attribute}' of <{name}> is ignored"] = None

    def _add(self, text: str, pause_s: float | None = None, bookmark: str | None = None) -> None:
        self.runs.append(
            replace(self.stack[-1].style, text=text, pause_s=pause_s, bookmark=bookmark)
        )
        if text:
            self.length, self.last, self.tagged = self.length + len(text), text[-1], False

    def _set_extent(self, element: _Element) -> None:
        """Now that a `prosody` is closed, its control can say which characters it covers."""
        runs, depth = self.runs[element.first_run :], len(element.style.controls) - 1
        text = "".join(run.text for run in runs)
        first = self.length - len(text.lstrip())
        control = replace(element.style.controls[-1], first=first, last=first + len(text.strip()))
        self.runs[element.first_run :] = (
            replace(run, controls=(*run.controls[:depth], control, *run.controls[depth + 1 :]))
            for run in runs
        )

    def _language(self, element: _Element) -> str:
        tag = _required(element, "xml:lang")
        try:
            stages = self.stages_for(tag)
        except PluginError as error:
            self.notes[f"SSML: {error}; that text is spoken in the language around it"] = None
            return element.style.lang
        return "" if stages is self.stages_for("") else stages.language.code

    def _say_as(self, element: _Element) -> str:
        text, how = "".join(element.gathered or ()), _required(element, "interpret-as")
        stages = self.stages_for(element.style.lang)
        spoken = stages.say_as(text.strip(), how, element.attributes.get("format"))
        if not spoken:
            self.notes[f"SSML: cannot say {text!r} as '{how}'; it is spoken as it is"] = None
        return text.replace(text.strip(), spoken) if spoken else text


def _required(element: _Element, name: str) -> str:
    if name not in element.attributes:
        raise ValueError(f"<{element.name}> needs the attribute '{name}'")
    return element.attributes[name]
