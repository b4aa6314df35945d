"""The HTML that Markdown may hold, and SSML tags with no <speak> around them, as plain marks."""

import html
import re
import warnings

from prosodyfe import ssml_values
from prosodyfe.errors import ProsodyError, ProsodyWarning

_MARKS = {"b": "**", "strong": "**", "i": "*", "em": "*", "emphasis": "*"}
_SSML = ("prosody", "say-as", "phoneme", "voice", "lang")
_INLINE = ("a", "code", "kbd", "mark", "s", "small", "span", "sub", "sup", "u", *_MARKS, *_SSML)
_BLOCKS = ("p", "div", "li", "ul", "ol", "details", "summary", "center")
_LONE = ("br", "hr", "img", "break")

_TAG = re.compile(
    rf"<(?P<closes>/?)(?P<name>{'|'.join((*_INLINE, *_BLOCKS, *_LONE))})"
    r"""(?P<attributes>(?:\s+[\w:-]+=(?:"[^"<>]*"|'[^'<>]*'))*+)\s*(?P<lone>/?)>""",
    re.IGNORECASE,
)
_ATTRIBUTE = re.compile(r"""\s([\w:-]+)=["']([^"']*)""")
_ANY = re.compile(
    rf"`[^`]{{1,300}}`|{_TAG.pattern}|(?P<entity>&#?\w{{2,10}};)"
    r"|(?P<silent><!--[^<>]*-->|\[\^\w{1,20}\]:?)",  # A comment, or the sign of a footnote.
    re.IGNORECASE,
)


def as_marks(text: str) -> str:
    """Rewrite one paragraph. A tag that it never closes is being talked about, and stays."""
    closed = {tag["name"].lower() for tag in _TAG.finditer(text) if tag["closes"]}
    waiting: list[str] = []

    def rewrite(match: re.Match[str]) -> str:
        if match["entity"]:
            return html.unescape(match[0])
        if not match["name"]:
            return "" if match["silent"] else match[0]
        name, attributes = match["name"].lower(), dict(_ATTRIBUTE.findall(match["attributes"]))
        if name == "break" and not match["closes"]:
            try:
                return f"[pause {ssml_values.break_s(attributes):f}]"
            except ValueError as error:
                raise ProsodyError(f"{match[0]}: {error}") from error
        if _is_lone(match) or name in _BLOCKS:
            return " "
        if name not in closed:
            return match[0]
        if name in _SSML:
            note = f"SSML: <{name}> is ignored, because the text does not start with <speak>"
            warnings.warn(note, ProsodyWarning, stacklevel=2)
        if match["closes"]:
            return waiting.pop() if waiting else ""
        levels = {"strong": "**", "none": "", "reduced": ""}
        waiting.append(levels.get(attributes.get("level", ""), _MARKS.get(name, "")))
        return waiting[-1]

    return _ANY.sub(rewrite, text)


def masked(text: str) -> str:
    """The text at the same length, with asterisks for paired tags and spaces for lone ones."""
    return _TAG.sub(lambda tag: (" " if _is_lone(tag) else "*") * len(tag[0]), text)


def are_closed(text: str) -> bool:
    paired = [tag for tag in _TAG.finditer(text) if not _is_lone(tag)]
    return 2 * sum(bool(tag["closes"]) for tag in paired) >= len(paired)


def _is_lone(tag: re.Match[str]) -> bool:
    return bool(tag["lone"]) or tag["name"].lower() in _LONE
