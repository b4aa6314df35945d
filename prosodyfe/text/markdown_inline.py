"""The markup within one paragraph: emphasis marks, pauses, code, links and HTML."""

import html.entities
import math
import re
from collections import defaultdict
from dataclasses import dataclass

from prosodyfe.core.errors import ProsodyError
from prosodyfe.core.run import Run
from prosodyfe.core.sentence import Opening, is_wide
from prosodyfe.text import ssml_values
from prosodyfe.text.segmentation import clean

DEFAULT_PAUSE_S = 0.5
MAX_VOICE_DEPTH = 32

_EMPHASIS = {"b": 2, "strong": 2, "i": 1, "em": 1, "emphasis": 1}
_SSML = ("speak", "prosody", "say-as", "phoneme", "voice", "lang", "audio")
_LONE = ("br", "hr", "img", "break")
_CELLS = ("td", "th")
_BLOCKS: dict[str, Opening] = {
    "h1": "chapter",
    **dict.fromkeys(("h2", "h3", "h4", "h5", "h6"), "heading"),
    **dict.fromkeys(("p", "div", "ul", "ol", "table", "blockquote", "pre"), "paragraph"),
    **dict.fromkeys(("li", "tr", "thead", "tbody", "details", "summary", "center"), "sentence"),
}
_OTHERS = ("a", "code", "del", "kbd", "mark", "s", "small", "span", "sub", "sup", "u")
_NAMES = "|".join((*_EMPHASIS, *_SSML, *_LONE, *_CELLS, *_BLOCKS, *_OTHERS))
_ATTRIBUTE = r"""\s+([\w:-]+)\s?=\s?("[^"<>]*"|'[^'<>]*'|[^\s"'<>]+?(?=\s|/?>))"""
_ADDRESS = r'\((?>(?:[^()\s]|\([^()\s]{0,200}\)){1,2000})(?: "[^"]{0,300}")?\)'

# Each search stops at the next opening of its kind, so one that is never closed costs little.
HIDDEN = re.compile(
    r"<!--(?:(?!<!--).)*?-->|<(?P<raw>style|script)\b[^<>]*>[^<]*+</(?P=raw)>", re.DOTALL
)
_TOKEN = re.compile(
    rf"\\(?P<escaped>[!-/:-@\[-`{{-~])|(?<!`)`++(?P<code>[^`]{{1,300}})`+|(?P<marks>\*+|_+)"
    rf"|(?P<silent>{HIDDEN.pattern}|\[\^\w{{1,20}}\]:?)|(?P<entity>&#?\w{{2,10}};)"
    r"|(?P<pause>\[pause(?:[ :=]\s?(?P<length>\d*\.\d+|\d+)\s?"
    r"(?:(?P<ms>ms|milliseconds?)|(?P<minutes>min(?:ute)?s?)|s|sec(?:ond)?s?)?)?\])"
    rf"|(?P<bracket>!?\[)|(?P<link>\](?P<address>{_ADDRESS})?)"
    rf"|(?P<tag><(?P<closes>/?)(?P<name>{_NAMES})"
    rf"(?P<attributes>(?>(?:{_ATTRIBUTE}|\s+(?:open|hidden))*))\s*(?P<lone>/?)>)",
    re.IGNORECASE | re.DOTALL,
)


@dataclass
class MarkupToken:
    """Characters that may be markup. If they prove not to be, `run` is their own text."""

    start: int
    end: int
    run: Run
    emphasis: int = 0  # The levels that it opens, or if negative closes.
    closed_at: float = 0  # Where what it opens is closed; infinite if it never is.
    ignored: str = ""  # The name of an SSML element that has no effect here.


_Unclosed = list[tuple[MarkupToken, re.Match[str]]]  # Tokens of one kind that are not closed yet.


def tokenise(text: str) -> list[MarkupToken]:
    found = []
    unclosed: dict[str, _Unclosed] = defaultdict(list)
    for match in _TOKEN.finditer(text):
        found.append(token := MarkupToken(*match.span(), Run(match[0])))
        if match["marks"]:
            _mark(token, match, unclosed[match[0][0]])
        elif match["tag"]:
            _tag(token, match, unclosed[match["name"].lower()])
        elif match["bracket"]:
            unclosed["["].append((token, match))
        elif match["link"]:
            if unclosed["["]:
                opening, _ = unclosed["["].pop()
                opening.closed_at = token.end
                if match["address"]:
                    opening.run = token.run = Run()
        elif match["pause"]:
            unit_s = 1.0
            if match["ms"]:
                unit_s = 0.001
            elif match["minutes"]:
                unit_s = 60.0
            token.run = Run(" ", pause_s=float(match["length"] or DEFAULT_PAUSE_S) * unit_s)
        elif match["entity"]:
            if match[0][1] == "#" or match[0][1:] in html.entities.html5:
                token.run = Run(clean(html.unescape(match[0])))
        else:
            token.run = Run(match["escaped"] or match["code"] or "")
    return found


def _mark(token: MarkupToken, match: re.Match[str], unclosed: _Unclosed) -> None:
    """Let a run of asterisks or underscores close earlier ones, or else open an emphasis."""
    text, count = match.string, len(match[0])
    before, after = _neighbours(match)
    inner = _is_inner(match)
    if count > 3 or (inner and (match[0][0] == "_" or before.isdigit() or after.isdigit())):
        return  # snake_case, 2*3
    anywhere = inner or is_wide(before) or is_wide(after)
    closes = not before.isspace() and (anywhere or not after.isalnum())
    while closes and unclosed and -token.emphasis < count:
        opening, opened = unclosed[-1]
        content = text[max(opening.end, token.start - 40) : token.start]
        # Inside a word, only "un*believ*able" is emphasis: not "a*b*c" or "sh*t, f*ck".
        if (content.isalpha() and len(content) > 1) or not (inner or _is_inner(opened)):
            used = min(len(opened[0]) - opening.emphasis, count + token.emphasis)
            opening.emphasis, token.emphasis = opening.emphasis + used, token.emphasis - used
            opening.run = token.run = Run()
            if opening.emphasis == len(opened[0]):
                unclosed.pop()[0].closed_at = token.end
        elif _is_inner(opened):
            unclosed.pop()
        else:
            break
    if not token.emphasis and not after.isspace() and (anywhere or not before.isalnum()):
        unclosed.append((token, match))
        token.closed_at = 0 if inner else math.inf


def _neighbours(match: re.Match[str]) -> tuple[str, str]:
    text, (start, end) = match.string, match.span()
    return text[start - 1 : start] or " ", text[end : end + 1] or " "


def _is_inner(match: re.Match[str]) -> bool:
    return all(side.isalnum() and not is_wide(side) for side in _neighbours(match))


def _tag(token: MarkupToken, match: re.Match[str], unclosed: _Unclosed) -> None:
    name, attributes = match["name"].lower(), _attributes(match)
    if name in _SSML or "alias" in attributes or (name == "mark" and "name" in attributes):
        token.ignored = name
    if name == "break" and not match["closes"]:
        try:
            token.run = Run(" ", pause_s=ssml_values.break_s(attributes))
        except ValueError as error:
            raise ProsodyError(f"{match[0]:.80}: {error}") from error
    elif match["lone"] or name in _LONE:
        token.run = Run(" ")
    elif match["closes"]:
        opens = _BLOCKS.get(name)
        following = "paragraph" if opens in ("chapter", "heading") else opens
        token.run = Run(", " if name in _CELLS else "", opens=following)
        if unclosed:
            opening, opened = unclosed.pop()
            levels = {"strong": 2, "none": 0, "reduced": 0}
            level = levels.get(_attributes(opened).get("level", ""), _EMPHASIS.get(name, 0))
            opening.run, opening.closed_at = Run(opens=opens), min(opening.closed_at, token.end)
            opening.emphasis, token.emphasis = level, -level
    else:
        unclosed.append((token, match))
        # A bare tag among words is being talked about, unless it is closed later on.
        before = match.string[max(token.start - 2, 0) : token.start].strip()[-1:]
        is_markup = attributes or before in ("", ">")
        if is_markup:
            token.run = Run(opens=_BLOCKS.get(name))
        token.closed_at = math.inf if name in _EMPHASIS or not is_markup else 0


def _attributes(tag: re.Match[str]) -> dict[str, str]:
    pairs = re.findall(_ATTRIBUTE, tag["attributes"] + ">")
    return {name.lower(): value.strip("\"'") for name, value in pairs}


def open_voice_tags(text: str) -> str:
    """The `<voice>` tags that a text leaves open."""
    tags: list[str] = []
    for tag in re.findall(r"</?voice\b[^<>]*>", text, re.IGNORECASE):
        tags = tags[:-1] if tag[1] == "/" else [*tags[-MAX_VOICE_DEPTH:], tag]
    return "".join(tags)
