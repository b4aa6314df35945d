"""SSML 1.1 in. An element that is not supported is reported, and its text is still spoken."""

import re
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any, cast, get_args

from prosodyfe._util import safe_xml
from prosodyfe.core.errors import PluginError, ProsodyWarning
from prosodyfe.core.run import Run
from prosodyfe.core.sentence import Control, Mark, Opening, is_wide
from prosodyfe.host.stages import Stages
from prosodyfe.lexicon import ALPHABETS, pronunciation
from prosodyfe.text import ssml_values
from prosodyfe.text.overrides import as_usable
from prosodyfe.text.segmentation import checked_pause_s, clean

MAX_DEPTH = 32

_START = re.compile(
    r"[\s\ufeff]*+(?>(?:<!--.*?-->\s*)*)<(\?xml|!DOCTYPE|(\w+:)?speak[\s>/])", re.DOTALL
)
_STRUCTURE: dict[str, Opening] = {"p": "paragraph", "s": "sentence"}
_SILENT = ("desc", "meta", "metadata")  # SSML says that their content is not spoken.
_TOKENS = ("w", "token")
_REPLACED = ("sub", "say-as", "phoneme")
# The elements that are supported, with the attributes that are. Any may have `xml:lang`.
_ATTRIBUTES: dict[str, set[str]] = {
    **{name: set() for name in ("lang", *_STRUCTURE, *_TOKENS)},
    "speak": {"version"},
    "voice": {"name"},
    "emphasis": {"level"},
    "prosody": ssml_values.PROSODY,
    "break": {"time", "strength"},
    "mark": {"name"},
    "sub": {"alias"},
    "say-as": {"interpret-as", "format"},
    "phoneme": {"alphabet", "ph"},
}


def is_ssml(text: str) -> bool:
    return bool(_START.match(text))


def parse(text: str, stages_for: Callable[[str], Stages], opens: Opening) -> list[Run]:
    reader = _Reader(stages_for, opens)
    safe_xml.parse(clean(text), "SSML", reader.start, reader.end, reader.text)
    for note in reader.notes:
        warnings.warn(note, ProsodyWarning, stacklevel=2)
    return reader.runs


@dataclass
class _Element:
    name: str
    attributes: Mapping[str, str]
    style: Run  # The mark, controls, language and voice inside it.
    first_run: int = 0
    gathered: list[str] | None = None  # The text of an element that is replaced or not spoken.


@dataclass
class _Reader:
    stages_for: Callable[[str], Stages]
    opens: Opening
    runs: list[Run] = field(default_factory=list)
    stack: list[_Element] = field(default_factory=list)
    notes: dict[str, None] = field(default_factory=dict)
    # For each attribute of `prosody`, the runs where a label for it replaces what is around them.
    labelled: dict[str, set[int]] = field(default_factory=dict)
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
        self._note_unsupported(element)
        if name == "speak":
            self.runs.append(replace(element.style, opens=self.opens))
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
        elif name == "voice" and (names := attributes.get("name", "").split()):
            element.style = replace(element.style, voice=names[0])  # The rest are second choices.
        elif name == "break":
            self._add(" ", pause_s=checked_pause_s(ssml_values.break_s(attributes)))
        elif name == "mark":
            self._add("", bookmark=_required(element, "name"))
        elif name in (*_REPLACED, *_SILENT):
            element.gathered = []

    def text(self, content: str, **said: Any) -> None:
        """`said` are the fields of a `Run` that say how it is spoken."""
        run = as_usable(Run(re.sub(r"\s+", " ", clean(content)), **said))
        if self.stack[-1].gathered is not None:
            self.stack[-1].gathered.append(run.text if run.spoken is None else run.spoken)
        elif run.text:
            joins = all(side.isalnum() and not is_wide(side) for side in (self.last, run.text[0]))
            said = {name: getattr(run, name) for name in said}
            self._add(f" {run.text}" if self.tagged and joins else run.text, **said)

    def end(self, _: str) -> None:
        element = self.stack.pop()
        written = "".join(element.gathered or ()) if element.name in _REPLACED else ""
        if element.name == "sub":
            self.text(written, spoken=" ".join(clean(_required(element, "alias")).split()))
        elif element.name == "say-as":
            self.text(written, spoken=self._say_as(element, written.strip()), normalised=True)
        elif element.name == "phoneme":
            self._phoneme(element, written)
        elif element.name in _STRUCTURE:
            self.runs.append(replace(self.stack[-1].style, opens=_STRUCTURE[element.name]))
        elif element.name == "prosody":
            self._set_extent(element)
        self.tagged |= not self._in_token()

    def _in_token(self) -> bool:
        """SSML lets a word run on through a tag only here."""
        return any(element.name in _TOKENS for element in self.stack)

    def _note_unsupported(self, element: _Element) -> None:
        name = element.name
        if name in _ATTRIBUTES:
            for attribute in sorted(element.attributes.keys() - _ATTRIBUTES[name]):
                if not attribute.startswith(("xml", "xsi:")):
                    self.notes[f"SSML: the attribute '{attribute}' of <{name}> is ignored"] = None
        elif name not in _SILENT:
            self.notes[f"SSML: <{name}> is not supported; its text is spoken as it is"] = None

    def _add(self, text: str, **fields: Any) -> None:
        self.runs.append(replace(self.stack[-1].style, text=text, **fields))
        if text:
            self.length, self.last, self.tagged = self.length + len(text), text[-1], False

    def _set_extent(self, element: _Element) -> None:
        """Now that a `prosody` is closed, its control can say which characters it covers."""
        runs, depth = self.runs[element.first_run :], len(element.style.controls) - 1
        text = "".join(run.text for run in runs)
        first = self.length - len(text.lstrip())
        control = replace(element.style.controls[-1], first=first, last=first + len(text.strip()))
        indices = range(element.first_run, len(self.runs))
        parts: dict[int, list[Control]] = {index: [] for index in indices}
        for name, fields in ssml_values.IN_HZ.items():
            labelled = self.labelled.setdefault(name, set())
            in_hz = {f: getattr(control, f) for f in fields if getattr(control, f) != fields[f]}
            if ssml_values.is_label(name, element.attributes):
                labelled.update(indices)
            elif in_hz and not labelled.isdisjoint(indices):
                # No inner control can undo a value in Hz, so it is applied around the labels.
                control = replace(control, **fields)
                for has_label, stretch in groupby(indices, labelled.__contains__):
                    part = Control(control.first, control.last, **in_hz)
                    for index in () if has_label else stretch:
                        parts[index].append(part)
        for index, run in zip(indices, runs, strict=True):
            outer, inner = run.controls[:depth], run.controls[depth + 1 :]
            self.runs[index] = replace(run, controls=(*outer, control, *parts[index], *inner))

    def _language(self, element: _Element) -> str:
        tag = _required(element, "xml:lang")
        try:
            stages = self.stages_for(tag)
        except PluginError as error:
            self.notes[f"SSML: {error}; that text is spoken in the language around it"] = None
            return element.style.lang
        return "" if stages is self.stages_for("") else tag

    def _say_as(self, element: _Element, text: str) -> str | None:
        how, stages = _required(element, "interpret-as"), self.stages_for(element.style.lang)
        spoken = stages.say_as(text, how, element.attributes.get("format"))
        if not spoken:
            self.notes[f"SSML: cannot say {text!r} as '{how}'; it is spoken as it is"] = None
        return spoken or None

    def _phoneme(self, element: _Element, written: str) -> None:
        name, value = element.attributes.get("alphabet", "ipa"), _required(element, "ph")
        if name.lower() not in ALPHABETS:
            note = f"SSML: the alphabet {name!r:.40} is not supported; its text is spoken as it is"
            self.notes[note] = None
            self.text(written)
            return
        read_as = self.stages_for(element.style.lang).read_as
        said = pronunciation(written.strip(), value, ALPHABETS[name.lower()], read_as)
        if said.ipa:
            self.text(written, ipa=said.ipa)
        else:
            self.text(written if written.strip() else value, syllables=said.syllables)


def _required(element: _Element, name: str) -> str:
    if name not in element.attributes:
        raise ValueError(f"<{element.name}> needs the attribute '{name}'")
    return element.attributes[name]
