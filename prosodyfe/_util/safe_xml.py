"""XML from anyone: no file or address is read, and no entity can be declared."""

import re
from collections.abc import Callable
from xml.parsers import expat

from prosodyfe.core.errors import ProsodyError

# A DOCTYPE that only names a DTD, which is never fetched.
_DOCTYPE = re.compile(r"(?>(?:\s|<\?.*?\?>|<!--.*?-->)*)(<!DOCTYPE[^\[>]*>)", re.DOTALL)
# A tag that stops where a value should start, or inside one.
_BAD_QUOTES = re.compile(
    r"""<[\w:.-]++(?>(?:\s++[\w:.-]++\s*+=\s*+(?:"[^"]*+"|'[^']*+'))*)"""
    r"""\s++[\w:.-]++\s*+=\s*+(?:"[^"]*+|'[^']*+)?"""
)
_ESCAPES = "in text, write & as &amp; and < as &lt;"


def parse(
    text: str,
    what: str,
    start: Callable[[str, dict[str, str]], None],
    end: Callable[[str], object],
    content: Callable[[str], None],
) -> None:
    """A mistake, or a handler's `ValueError`, is an error that starts with `what` and the place."""
    opened: list[str] = []

    def on_start(name: str, attributes: dict[str, str]) -> None:
        opened.append(name)
        start(name, attributes)

    def on_end(name: str) -> None:
        end(name)
        opened.pop()

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = on_start
    parser.EndElementHandler = on_end
    parser.CharacterDataHandler = content
    parser.StartDoctypeDeclHandler = _refuse_entities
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
        why = str(error)
        if isinstance(error, expat.ExpatError):
            before = body.encode()[: parser.ErrorByteIndex].decode(errors="ignore")
            why = _explained(expat.ErrorString(error.code), before, opened)
        place = f"line {line + skipped.count(chr(10))}, column {column}"
        raise ProsodyError(f"{what}, {place}: {why}") from error


def _refuse_entities(*_: object) -> None:
    # Entities can blow a small text up, or name a file.
    raise ValueError("a DOCTYPE with declarations of its own, such as entities, is refused")


def _explained(fault: str, before: str, opened: list[str]) -> str:
    """The parser's fault in a writer's words. `before` is the text up to it."""
    match fault:
        case expat.errors.XML_ERROR_NO_ELEMENTS if opened:
            return f"the text ends before </{opened[-1]}>"
        case expat.errors.XML_ERROR_TAG_MISMATCH:
            return f"{fault}; <{opened[-1]}> is still open: end it with </{opened[-1]}> or />"
        case expat.errors.XML_ERROR_UNCLOSED_TOKEN:
            return "a tag lacks its >, or a value its closing quote"
        case expat.errors.XML_ERROR_JUNK_AFTER_DOC_ELEMENT:
            return "there is more after the last closing tag, which must end the text"
        case expat.errors.XML_ERROR_UNDEFINED_ENTITY:
            return f"{fault}; write the character itself, and {_ESCAPES}"
        case expat.errors.XML_ERROR_INVALID_TOKEN:
            last = before[before.rfind("<") :]
            if _BAD_QUOTES.fullmatch(last) and not re.search(r"&[#\w]*\Z", last[-40:]):
                return 'an attribute needs a value between two straight quotes, as in name="value"'
            return f"{fault}; {_ESCAPES}"
    return fault
