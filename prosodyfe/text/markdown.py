"""Plain text and Markdown: paragraphs, headings, lists and tables, as runs."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import replace

from prosodyfe.core.errors import ProsodyError, ProsodyWarning
from prosodyfe.core.run import Run
from prosodyfe.core.sentence import Mark, Opening, is_wide
from prosodyfe.text import markdown_inline
from prosodyfe.text.segmentation import checked_pause_s, clean

_FENCE = re.compile(r"```+ ?[\w+#.-]*")
_RULE = re.compile(r"[ *_=|:~-]*|~~~\w+")  # Blank, a rule or an underline.
_SCENE_BREAK = re.compile(r"(?:[*_~-] ?){3,}")
_TABLE_RULE = re.compile(r"(?=.*\|)[ |:-]+")
_HEADING = re.compile(r"(#{1,6}) (.*?)(?: #+)?")
_BULLET = re.compile(r"[-*+•·‣◦] (\[[ xX]\] )?")
_NUMBERED = re.compile(r"\d{1,3}[.)] ")
_TITLE = re.compile(r"\w+ (\d+|[IVXLC]+)\.")  # "Chapter 12."
_UNBREAKABLE = re.compile(r"[!-~]{25,}")  # Such as an address, which overruns a wrapped line.
_FRONT_MATTER = re.compile(
    r"\A---\s*?\n[a-z][\w-]*:.*\n(?:(?:[a-z][\w-]*:|[ \t]|- ).*\n)*?---\r?\n"
)
_DEFINITION = re.compile(r'^\[([^\[\]^\n]+)\]: <?(?:https?://|[./#])\S*(?: ".*")?[ \r]*$', re.M)
_REFERENCE = re.compile(r"\]\[([^\[\]]+)\]")


def parse(text: str, opens: Opening = "paragraph") -> Iterator[Run]:
    """`opens` says how the text begins, for a caller that has it in chunks."""
    # A comment may hold blank lines, which end no paragraph.
    shown = markdown_inline.HIDDEN.sub(
        lambda match: " ".join(match[0].split()), _without_metadata(clean(text))
    )
    for index, (kind, block) in enumerate(_blocks(shown)):
        yield Run(opens=opens if not index and kind == "paragraph" else kind)
        yield from _runs(block, text)


def ends_scene(text: str) -> bool:
    return bool(_SCENE_BREAK.fullmatch(text.rstrip().rpartition("\n")[2].strip()))


def _without_metadata(text: str) -> str:
    """Drop what Markdown never shows: front matter, and the labels and addresses of links."""
    labels = {label.lower() for label in _DEFINITION.findall(text)}
    text = _DEFINITION.sub("", _FRONT_MATTER.sub("", text))
    return _REFERENCE.sub(lambda found: "](#)" if found[1].lower() in labels else found[0], text)


def _blocks(text: str) -> Iterator[tuple[Opening, str]]:
    lines: list[str] = []
    in_code = False
    for raw in text.splitlines():
        line = " ".join(raw.lstrip("> \t").split())
        fence = bool(_FENCE.fullmatch(line))
        in_code ^= fence
        heading = None if in_code else _HEADING.fullmatch(line)
        if not (heading or fence or _RULE.fullmatch(line)):
            lines.append(line)
        elif not _TABLE_RULE.fullmatch(line):
            yield from _paragraph(lines, closed=not (in_code or fence))
            lines = []
            if heading:
                yield "chapter" if heading[1] == "#" else "heading", heading[2]
            elif not in_code and _SCENE_BREAK.fullmatch(line):
                yield "scene", ""
    # A lone phrase at the very end is a fragment to say, not a heading over nothing.
    yield from _paragraph(lines, closed=False)


def _paragraph(lines: list[str], *, closed: bool) -> Iterator[tuple[Opening, str]]:
    """Join hard-wrapped lines, but keep list items, table rows and titles apart."""
    if not lines:
        return
    width = max(len(_UNBREAKABLE.sub("", line)) for line in lines)
    items: list[list[str]] = []
    previous, in_list = "", False
    for line in lines:
        # A wrapped line may begin with a dash or a number too, but only in mid-sentence.
        wrapped = len(previous) > 0.7 * width > 25 and previous[-1].isalnum() and not in_list
        listed = bool(_BULLET.match(line) or _NUMBERED.match(line)) and not wrapped
        row = line.startswith("|") or " | " in line
        short = len(previous) + len(line.split()[0]) < 0.7 * width or width < 25
        titled = short and previous[-1:].isalnum() and line[0].isupper()
        if listed or row or titled or not items:
            items.append([])
        elif not (is_wide(previous[-1]) and is_wide(line[0])):
            items[-1].append(" ")
        previous, in_list = line, in_list or listed
        if bullet := _BULLET.match(line):
            line = line[bullet.end() :]
        items[-1].append(", ".join(map(str.strip, line.strip("|").split("|"))) if row else line)
    for index, item in enumerate(map("".join, items)):
        if index:
            yield "sentence", item
        elif (closed or len(items) > 1) and not in_list and _is_title(item.strip("*_ ")):
            yield "heading", item
        else:
            yield "paragraph", item


def _is_title(line: str) -> bool:
    unfinished = line[-1:].isalnum()
    capitals = line.isupper() and line.endswith(".")
    return len(line.encode()) <= 70 and (unfinished or capitals or bool(_TITLE.fullmatch(line)))


def _runs(text: str, whole: str) -> Iterator[Run]:
    depth, at = 0, 0
    mark: Mark | None = None
    for token in markdown_inline.tokenise(text):
        try:
            checked_pause_s(token.run.pause_s or 0)
        except ProsodyError as error:
            raise ProsodyError(
                f"{_place(text[token.start : token.end], whole)}: {error}"
            ) from error
        yield Run(text[at : token.start], mark)
        yield replace(token.run, mark=mark)
        depth, at = depth + token.emphasis, token.end
        if depth > 1:
            mark = "strong"
        elif depth:
            mark = "moderate"
        else:
            mark = None
        if token.ignored and not token.run.text.strip():
            note = (
                f"SSML: <{token.ignored}> is ignored, because the text does not start with <speak>"
            )
            warnings.warn(note, ProsodyWarning, stacklevel=2)
    yield Run(text[at:])


def _place(token: str, whole: str) -> str:
    """Where a token first stands in the text as it was given, whose lines may have been joined."""
    found = re.search(r"\s+".join(map(re.escape, token.split())), whole)
    if not found:
        return f"{token:.80}"
    *lines, last = whole[: found.start()].split("\n")
    return f"line {len(lines) + 1}, column {len(last) + 1}, {token:.80}"
