"""SSML 1.1 in. An element that is not supported is reported, and its text is still spoken."""

import re
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import cast, get_args
from xml.parsers import expat

from prosodyfe import ssml_values
from prosodyfe.errors import PluginError, ProsodyError, ProsodyWarning
from prosodyfe.script import Run, checked_pause_s, clean
from prosodyfe.sentence import Control, Mark, Opening
from prosodyfe.stageset import Stages

MAX_DEPTH = 32

_START = re.compile(
    r"[\s\ufeff]*+(?><!--.*?-->\s*)*+<(\?xml|!DOCTYPE|(\w+:)?speak[\s>/])", re.DOTALL
)
_STRUCTURE: dict[str, Opening] = {"p": "paragraph", "s": "sentence"}
_SILENT = ("desc", "meta", "metadata", "lexicon")  # SSML says that their content is not spoken.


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
    body = text.lstrip()  # XML allows nothing before its declaration, but people indent it.
    skipped = text[: len(text) - len(body)]
    try:
        parser.Parse(body, True)
    except (expat.ExpatError, ValueError, ProsodyError) as error:
        line, column = parser.CurrentLineNumber, parser.CurrentColumnNumber + 1
        column += len(skipped.rpartition("\n")[2]) * (line == 1)
        why = expat.ErrorString(error.code) if isinstance(error, expat.ExpatError) else error
        place = f"line {line + skipped.count(chr(10))}, column {column}"
        raise ProsodyError(f"SSML, {place}: {why}") from error
    for note in reader.notes:
        warnings.warn(note, ProsodyWarning, stacklevel=2)
    return reader.finished()


def _refuse_entities(name: str, system: str | None, public: str | None, internal: bool) -> None:
    # Entities can blow a small text up, or name a file.
    raise ValueError("a DOCTYPE, and so any entity of its own, is refused")


@dataclass
class _Element:
    name: str
    attributes: Mapping[str, str]
    style: Run  # The mark, controls and language inside it.
    start: int
    gathered: list[str] | None = None  # The text of an element that is replaced or not spoken.


@dataclass
class _Reader:
    stages_for: Callable[[str], Stages]
    opens: Opening
    runs: list[Run] = field(default_factory=list)
    stack: list[_Element] = field(default_factory=list)
    notes: dict[str, None] = field(default_factory=dict)
    extents: dict[int, Control] = field(default_factory=dict)  # By `id` of the open control.
    length: int = 0
    last_word_end: int = 0
    first_words: dict[int, int] = field(default_factory=dict)

    def start(self, name: str, attributes: dict[str, str]) -> None:
        name = name.removeprefix("ssml:")
        if len(self.stack) >= MAX_DEPTH:
            raise ValueError(f"elements are nested more than {MAX_DEPTH} deep")
        if not self.stack and name != "speak":
            raise ValueError(f"the root element must be <speak>, not <{name}>")
        outer = self.stack[-1] if self.stack else _Element("", {}, Run(), 0)
        element = _Element(name, attributes, outer.style, self.length, outer.gathered)
        self.stack.append(element)
        if name == "lang" or "xml:lang" in attributes:
            element.style = replace(element.style, lang=self._language(element))
        if name == "speak":
            self.runs.append(replace(element.style, opens=self.opens))
        elif name in _STRUCTURE:
            self.runs.append(replace(element.style, opens=_STRUCTURE[name]))
        elif name == "emphasis":
            level = attributes.get("level", "moderate")
            if level not in get_args(Mark):
                raise ValueError(f"emphasis level '{level}' is not one of {get_args(Mark)}")
            element.style = replace(element.style, mark=cast(Mark, level))
        elif name == "prosody":
            control = ssml_values.control(attributes, outer.style.controls)
            element.style = replace(element.style, controls=(*outer.style.controls, control))
            for unknown in attributes.keys() - ssml_values.PROSODY:
                self.notes[f"SSML: <prosody> has no attribute '{unknown}'; it is ignored"] = None
        elif name == "break":
            self._add(" ", pause_s=checked_pause_s(ssml_values.break_s(attributes)))
        elif name == "mark":
            self._add("", bookmark=_required(element, "name"))
        elif name in ("sub", "say-as", *_SILENT):
            element.gathered = []
        elif name != "lang":
            self.notes[f"SSML: <{name}> is not supported; its text is spoken as it is"] = None

    def text(self, content: str) -> None:
        if self.stack[-1].gathered is None:
            self._add(re.sub(r"\s+", " ", clean(content)))
        else:
            self.stack[-1].gathered.append(content)

    def end(self, _: str) -> None:
        element = self.stack.pop()
        if element.name == "sub":
            self.text(_required(element, "alias"))
        elif element.name == "say-as":
            self.text(self._say_as(element))
        elif element.name in _STRUCTURE:
            self.runs.append(replace(self.stack[-1].style, opens=_STRUCTURE[element.name]))
        elif element.name == "prosody":
            control = element.style.controls[-1]
            first = self.first_words.get(id(control), element.start)
            self.extents[id(control)] = replace(control, first=first, last=self.last_word_end)
            self.runs.append(element.style)  # Keeps the control alive, and so its `id` unique.

    def finished(self) -> list[Run]:
        return [
            replace(run, controls=tuple(self.extents[id(control)] for control in run.controls))
            for run in self.runs
        ]

    def _add(self, text: str, pause_s: float | None = None, bookmark: str | None = None) -> None:
        style = self.stack[-1].style
        self.runs.append(replace(style, text=text, pause_s=pause_s, bookmark=bookmark))
        if text.strip():
            for control in style.controls:
                self.first_words.setdefault(id(control), self.length + text.startswith(" "))
            self.last_word_end = self.length + len(text.rstrip())
        self.length += len(text)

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
        with self.stages_for(element.style.lang).using("language") as language:
            say_as = getattr(language, "say_as", None)
            spoken = say_as and say_as(text.strip(), how, element.attributes.get("format"))
        if not spoken:
            self.notes[f"SSML: cannot say {text!r} as '{how}'; it is spoken as it is"] = None
        return text.replace(text.strip(), spoken) if spoken else text


def _required(element: _Element, name: str) -> str:
    if name not in element.attributes:
        raise ValueError(f"<{element.name}> needs the attribute '{name}'")
    return element.attributes[name]
