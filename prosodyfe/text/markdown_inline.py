"""The markup within one paragraph: emphasis marks, pauses, code, links and HTML."""

import html.entities
import math
import re
from collections import defaultdict
from dataclasses import dataclass

from prosodyfe.core.errors import ProsodyError
from prosodyfe.core.sentence import Opening, is_wide
from prosodyfe.text import ssml_values
from prosodyfe.text.segmentation import Run, clean

DEFAULT_PAUSE_S = 0.5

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
_SIGN = re.compile(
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
class Sign:
    """Characters that may be markup. If they prove not to be, they say themselves."""

    start: int
    end: int
    says: Run
    emphasis: int = 0  # The levels that it opens, or if negative closes.
    until: float = 0  # Where what it opens is closed; infinite if it never is.
    ignored: str = ""  # The name of an SSML element that has no effect here.


_Waiting = list[tuple[Sign, re.Match[str]]]  # Signs of one kind that are not closed yet.


def signs(text: str) -> list[Sign]:
    found = []
    waiting: dict[str, _Waiting] = defaultdict(list)
    for match in _SIGN.finditer(text):
        found.append(sign := Sign(*match.span(), Run(match[0])))
        if match["marks"]:
            _mark(sign, match, waiting[match[0][0]])
        elif match["tag"]:
            _tag(sign, match, waiting[match["name"].lower()])
        elif match["bracket"]:
            waiting["["].append((sign, match))
        elif match["link"]:
            if waiting["["]:
                opening, _ = waiting["["].pop()
                opening.until = sign.end
                if match["address"]:
                    opening.says = sign.says = Run()
        elif match["pause"]:
            unit_s = 0.001 if match["ms"] else 60 if match["minutes"] else 1
            sign.says = Run(" ", pause_s=float(match["length"] or DEFAULT_PAUSE_S) * unit_s)
        elif match["entity"]:
            if match[0][1] == "#" or match[0][1:] in html.entities.html5:
                sign.says = Run(clean(html.unescape(match[0])))
        else:
            sign.says = Run(match["escaped"] or match["code"] or "")
    return found


def _mark(sign: Sign, match: re.Match[str], waiting: _Waiting) -> None:
    """Let a run of asterisks or underscores close earlier ones, or else open an emphasis."""
    text, count = match.string, len(match[0])
    before, after = _neighbours(match)
    inner = _is_inner(match)
    if count > 3 or (inner and (match[0][0] == "_" or before.isdigit() or after.isdigit())):
        return  # snake_case, 2*3
    anywhere = inner or is_wide(before) or is_wide(after)
    closes = not before.isspace() and (anywhere or not after.isalnum())
    while closes and waiting and -sign.emphasis < count:
        opening, opened = waiting[-1]
        content = text[max(opening.end, sign.start - 40) : sign.start]
        # Inside a word, only "un*believ*able" is emphasis: not "a*b*c" or "sh*t, f*ck".
        if (content.isalpha() and len(content) > 1) or not (inner or _is_inner(opened)):
            used = min(len(opened[0]) - opening.emphasis, count + sign.emphasis)
            opening.emphasis, sign.emphasis = opening.emphasis + used, sign.emphasis - used
            opening.says = sign.says = Run()
            if opening.emphasis == len(opened[0]):
                waiting.pop()[0].until = sign.end
        elif _is_inner(opened):
            waiting.pop()
        else:
            break
    if not sign.emphasis and not after.isspace() and (anywhere or not before.isalnum()):
        waiting.append((sign, match))
        sign.until = 0 if inner else math.inf


def _neighbours(match: re.Match[str]) -> tuple[str, str]:
    text, (start, end) = match.string, match.span()
    return text[start - 1 : start] or " ", text[end : end + 1] or " "


def _is_inner(match: re.Match[str]) -> bool:
    return all(side.isalnum() and not is_wide(side) for side in _neighbours(match))


def _tag(sign: Sign, match: re.Match[str], waiting: _Waiting) -> None:
    name, attributes = match["name"].lower(), _attributes(match)
    if name in _SSML or "alias" in attributes or (name == "mark" and "name" in attributes):
        sign.ignored = name
    if name == "break" and not match["closes"]:
        try:
            sign.says = Run(" ", pause_s=ssml_values.break_s(attributes))
        except ValueError as error:
            raise ProsodyError(f"{match[0]:.80}: {error}") from error
    elif match["lone"] or name in _LONE:
        sign.says = Run(" ")
    elif match["closes"]:
        opens = _BLOCKS.get(name)
        following = "paragraph" if opens in ("chapter", "heading") else opens
        sign.says = Run(", " * (name in _CELLS), opens=following)
        if waiting:
            opening, opened = waiting.pop()
            levels = {"strong": 2, "none": 0, "reduced": 0}
            level = levels.get(_attributes(opened).get("level", ""), _EMPHASIS.get(name, 0))
            opening.says, opening.until = Run(opens=opens), min(opening.until, sign.end)
            opening.emphasis, sign.emphasis = level, -level
    else:
        waiting.append((sign, match))
        # A bare tag among words is being talked about, unless it is closed later on.
        before = match.string[max(sign.start - 2, 0) : sign.start].strip()[-1:]
        is_markup = attributes or before in ("", ">")
        if is_markup:
            sign.says = Run(opens=_BLOCKS.get(name))
        sign.until = math.inf if name in _EMPHASIS or not is_markup else 0


def _attributes(tag: re.Match[str]) -> dict[str, str]:
    pairs = re.findall(_ATTRIBUTE, tag["attributes"] + ">")
    return {name.lower(): value.strip("\"'") for name, value in pairs}
