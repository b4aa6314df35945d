"""Plain text and Markdown: paragraphs, headings, lists, emphasis marks and pauses."""

import re
from collections.abc import Iterator
from dataclasses import replace
from unicodedata import east_asian_width

from prosodyfe import tags
from prosodyfe.script import Run, checked_pause_s, clean
from prosodyfe.sentence import Opening

DEFAULT_PAUSE_S = 0.5

_RULE = re.compile(r"[\s*_=|:~-]*|(```|~~~)\w*")  # Blank, a rule, an underline, a code fence.
_TABLE_RULE = re.compile(r"(?=.*\|)[\s|:-]+")
_HEADING = re.compile(r"(#{1,6})\s+(.*)")
_BULLET = re.compile(r"[-*+•·‣◦]\s+(\[[ xX]\]\s+)?")
_NUMBERED = re.compile(r"\d{1,3}[.)]\s")
_TITLE = re.compile(r"\w+ (\d+|[IVXLC]+)\.")  # "Chapter 12."
_CODE = r"(?<!`)`++(?P<code>[^`]{1,300})`+"  # Tried once for each run of backticks.
_ADDRESS = r"(?:[^()\s]|\([^()\s]{0,200}\)){1,2000}+"
_LINK = re.compile(rf'!?\[([^\[\]]{{0,300}})\]\({_ADDRESS}(?: "[^"]{{0,300}}")?\)')
PAUSE = re.compile(
    r"\[pause(?:[ :=]\s?(?P<length>\d*\.\d+|\d+)\s?(?P<unit>ms|milliseconds?|s|sec(?:ond)?s?)?)?\]",
    re.IGNORECASE,
)
_INLINE = re.compile(
    rf"\\(?P<escaped>[*_\[\]`#\\])|{_CODE}|(?P<pause>{PAUSE.pattern})|(?P<marks>\*+|_+)",
    re.IGNORECASE,
)


def parse(text: str, opens: Opening = "paragraph") -> Iterator[Run]:
    """`opens` says how the text begins, for a caller that has it in pieces."""
    first = True
    for kind, block in _blocks(clean(text)):
        yield Run(opens=opens if first and kind == "paragraph" else kind)
        yield from _runs(_LINK.sub(r"\1", tags.as_marks(block)))
        first = False


def _blocks(text: str) -> Iterator[tuple[Opening, str]]:
    lines: list[str] = []
    for raw in text.splitlines():
        line = " ".join(raw.lstrip("> \t").split())
        heading = _HEADING.fullmatch(line)
        if heading or _RULE.fullmatch(line):
            if _TABLE_RULE.fullmatch(line):
                continue
            yield from _paragraph(lines, closed=True)
            lines = []
            if heading:
                yield "chapter" if heading[1] == "#" else "heading", heading[2].rstrip("# ")
        else:
            lines.append(line)
    # A lone phrase at the very end is a fragment to say, not a heading over nothing.
    yield from _paragraph(lines, closed=False)


def _paragraph(lines: list[str], *, closed: bool) -> Iterator[tuple[Opening, str]]:
    """Join hard-wrapped lines, but keep list items, table rows and titles apart."""
    if not lines:
        return
    width = max(map(len, lines))
    items: list[list[str]] = []
    previous, in_list = "", False
    for line in lines:
        # A wrapped line may begin with a dash or a number too, but only in mid-sentence.
        wrapped = len(previous) > 0.7 * width > 25 and previous[-1].isalnum() and not in_list
        listed = bool(_BULLET.match(line) or _NUMBERED.match(line)) and not wrapped
        row = line.startswith("|")
        short = len(previous) + len(line.split()[0]) < 0.7 * width or width < 25
        titled = short and previous[-1:].isalnum() and line[0].isupper()
        if listed or row or titled or not items:
            items.append([])
        elif not (_wide(previous[-1]) and _wide(line[0])):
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


def _wide(character: str) -> bool:
    """Scripts of wide characters put no spaces between words."""
    return east_asian_width(character) in "WF"


def pair_marks(text: str) -> tuple[dict[int, int], list[int]]:
    """Match the emphasis marks of one paragraph.

    Returns, by a mark's offset, how many characters of it open (positive) or close (negative)
    an emphasis; and the offsets of those that could open one and are not closed yet.
    """
    paired: dict[int, int] = {}
    waiting: dict[str, list[tuple[int, int, bool]]] = {"*": [], "_": []}
    for match in _INLINE.finditer(text):
        marks, start, end = match["marks"], match.start(), match.end()
        if not marks or len(marks) > 3:
            continue
        before, after = text[start - 1 : start] or " ", text[end : end + 1] or " "
        unspaced = _wide(before) or _wide(after)
        inner = before.isalnum() and after.isalnum() and not unspaced
        if inner and (marks[0] == "_" or before.isdigit() or after.isdigit()):
            continue  # snake_case, 2*3
        stack, left = waiting[marks[0]], len(marks)
        closes = not before.isspace() and (inner or unspaced or not after.isalnum())
        while closes and stack and left:
            at, count, opened_inner = stack[-1]
            content = text[max(at + count, start - 40) : start]
            # Inside a word, only "un*believ*able" is emphasis: not "a*b*c" or "sh*t, f*ck".
            if (inner or opened_inner) and not (content.isalpha() and len(content) > 1):
                if not opened_inner:
                    break
                stack.pop()
                continue
            used = min(count, left)
            paired[at] = paired.get(at, 0) + used
            paired[start] = paired.get(start, 0) - used
            left -= used
            stack[-1:] = [(at, count - used, opened_inner)] * (count > used)
        if (
            left == len(marks)
            and not after.isspace()
            and (inner or unspaced or not before.isalnum())
        ):
            stack.append((start, left, inner))
    return paired, [at for stack in waiting.values() for at, _, inner in stack if not inner]


def _runs(text: str) -> Iterator[Run]:
    paired, _ = pair_marks(text)
    depth, at = 0, 0

    def run(content: str) -> Run:
        return Run(content, "strong" if depth > 1 else "moderate" if depth else None)

    for match in _INLINE.finditer(text):
        yield run(text[at : match.start()])
        at = match.end()
        if match["pause"]:
            pause_s = float(match["length"] or DEFAULT_PAUSE_S)
            pause_s /= 1000 if (match["unit"] or "").lower().startswith("m") else 1
            yield replace(run(" "), pause_s=checked_pause_s(pause_s))
        elif match.start() in paired:
            depth += paired[match.start()]
        else:
            yield run(match["escaped"] or match["code"] or match["marks"])
    yield run(text[at:])
