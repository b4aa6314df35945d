"""Titles, chapters and labels that plain text and Markdown show by their form alone."""

import re
from itertools import pairwise

from prosodyfe.core.run import Run

_TITLE = re.compile(r"\w+ (\d+|[IVXLC]+)\.")  # "Chapter 12."
_ROMAN = r"(?=[IVXL])(?:XC|XL|L?X{0,3})(?:IX|IV|V?I{0,3})"
_NUMERAL = re.compile(rf"({_ROMAN})(?<=[IVXLC])(?:\.(?= (?![A-Z]\.))|(?=\.?\Z|: | [-–—] ))")
_CHAPTER_WORD = r"(?=[A-Z])(?i:chapter|chapitre|kapitel|cap[ií]tulo|capitolo|hoofdstuk)"
_NUMBERED_CHAPTER = (
    rf"{_CHAPTER_WORD} (?:\d+|C*{_ROMAN}|C+)\b|第[\d〇零一二三四五六七八九十百千两]{{1,8}}[章回]"
)
CHAPTER = re.compile(rf"(?:{_NUMBERED_CHAPTER})\.?")  # A whole line, which can be nothing else.
# The start of a title, such as "Chapter 3: The Fall" or "CHAPTER ONE".
TITLED_CHAPTER = re.compile(rf"{_NUMBERED_CHAPTER}|{_CHAPTER_WORD} [A-Z][\w-]+(?:[.:]|\Z)")
_BOLD = r"(?:\*\*|__|<b>|<strong>)(?P<label>[^\s*_<>][^*_<>]{0,80}+)(?:\*\*|__|</b>|</strong>)"
_LINE_START = r"^[^\w*<]{0,8}(?:\* )?(?:\d{1,3}[.)] )?"
_SENTENCE_START = r"""(?<=[.!?…*_>"”’)\]] )|(?<=[。！？])"""
_LABEL = re.compile(
    rf"(?P<before>{_LINE_START}|{_SENTENCE_START})(?=[^:：]{{1,100}}[:：](?!\d)){_BOLD}"
)
_BOLD_START = re.compile(rf"(?P<before>{_LINE_START}){_BOLD}")


def is_title(line: str) -> bool:
    line = line.strip("*_ ")
    unfinished = line[-1:].isalnum()
    capitals = line.isupper() and line.endswith(".")
    return len(line.encode()) <= 70 and (unfinished or capitals or bool(_TITLE.fullmatch(line)))


def numeral(heading: str) -> Run | None:
    """The roman numeral that opens a heading, with any full stop that must not end it."""
    if not (found := _NUMERAL.match(heading)):
        return None
    values = [{"I": 1, "V": 5, "X": 10, "L": 50, "C": 100}[letter] for letter in found[1]]
    total = sum(-value if value < after else value for value, after in pairwise([*values, 0]))
    return Run(found[0], spoken=str(total))


def without_label(line: str, *, is_title: bool, listed: bool = False) -> str:
    """Take the bold off labels, which it only sets apart: "**Tip:** ...", or a whole title."""

    def plain(bold: re.Match[str]) -> str:
        return bold["before"] + bold["label"]

    def plain_if_label(bold: re.Match[str]) -> str:
        around_end = bold["label"].rstrip()[-1:] + bold.string[bold.end() : bold.end() + 1]
        return plain(bold) if re.search("[:：]", around_end) else bold[0]

    line = _LABEL.sub(plain_if_label, line)
    if (bold := _BOLD_START.match(line)) and bold["label"][-1] not in ".!?。！？":
        rest = line[bold.end() :]
        if (not rest and (is_title or listed)) or (listed and re.match(r" ?[-–—(]", rest)):
            return plain(bold) + rest
    return line
