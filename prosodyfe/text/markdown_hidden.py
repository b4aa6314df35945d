"""Takes code blocks and a language model's reasoning out of a text, whole or in pieces."""

import re
import warnings

from prosodyfe.core.errors import ProsodyWarning

_REASONING = ("think", "thinking", "thought", "reasoning")
_OPENING = re.compile(
    rf"(?<![`\\])<(?P<closes>/?)(?P<tag>{'|'.join(_REASONING)})>"
    # A row of tildes alone is a scene break, and backticks after other text may be inline code.
    r"|(?:^[ \t>]{0,20}(?:(?P<fence>`{3,20}+)[^`\n]{0,80}|(?P<tildes>~{3,20}+) ?\w[^~\n]{0,80})"
    r"|(?<=[ :])(?P<late>`{3,20}+)[\w+#]{1,20}\r?)\n",
    re.MULTILINE | re.IGNORECASE,
)
# What more text might make an opening of.
_PARTIAL = re.compile(
    r"(?:<[a-zA-Z/]{0,11}|^[ \t>]{0,20}(?:[`~]{1,2}|```[^\n]{0,100}|~~~[^\n]{0,100})?"
    r"|(?<=[ :])(?:``?|```[`\w+#\r]{0,40}))\Z",
    re.MULTILINE,
)
_MAX_HELD_CHARACTERS = 150  # Longer than any opening or closing.


class Filter:
    """`feed` gives the part of each piece that is to be read. An unclosed block runs to the end."""

    def __init__(self) -> None:
        self._held = ""
        self._before = "\n"  # The character before those that are held.
        self._closing: re.Pattern[str] | None = None
        self._started = False  # Something has been shown.
        self._hid = False

    def feed(self, piece: str, *, last: bool = False) -> str:
        text, at, shown = self._before + self._held + piece, 1, list[str]()
        while found := (self._closing or _OPENING).search(text, at):
            if self._closing:
                self._closing = None
            else:
                shown += self._show(text[at : found.start()]), self._show(self._open(found))
            at = found.end()
        end = max(at, len(text) - _MAX_HELD_CHARACTERS)
        if not self._closing:
            partial = None if last else _PARTIAL.search(text, end)
            end = partial.start() if partial else len(text)
            shown.append(self._show(text[at:end]))
        self._before, self._held = text[end - 1], text[end:]
        return "".join(shown)

    def _show(self, text: str) -> str:
        if self._hid and not self._started:
            text = text.lstrip()  # A reply does not open a new paragraph after its reasoning.
        self._started |= bool(text.strip())
        return text

    def _open(self, found: re.Match[str]) -> str:
        """Start hiding, and return what takes the block's place."""
        self._hid = True
        if found["closes"]:  # Some chat templates supply the opening tag themselves.
            return " "
        if tag := found["tag"]:
            self._closing = re.compile(f"</{tag}>", re.IGNORECASE)
            warn_unread(f"a <{tag.lower()}> block")
            return " "
        fence = found["fence"] or found["tildes"] or found["late"]
        self._closing = re.compile(rf"{fence}[ \t\r]{{0,80}}(?=\n)")
        warn_unread("a code block")
        return "\n\n"


def shown(text: str) -> str:
    return Filter().feed(text, last=True)


def warn_unread(what: str) -> None:
    warnings.warn(f"not read aloud: {what}", ProsodyWarning, stacklevel=2)
