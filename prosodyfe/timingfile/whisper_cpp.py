"""whisper.cpp's JSON, which times tokens: parts of words, and even parts of characters."""

import math
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from prosodyfe.core.timing import TimedWord
from prosodyfe.files import StrPath, read_text
from prosodyfe.timingfile.matching import IDEOGRAPHS

_OPENING = re.compile(r'\s*\{\s*"systeminfo"')
_SPECIAL = re.compile(r"\[_\w+\]|<\|.*\|>")  # Such as [_BEG_] and [_TT_150].
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_CUT_CHARACTER = re.compile("[\udcc2-\udcf4][\udc80-\udcbf]{0,2}$")
_IDEOGRAPH = re.compile(f"[{IDEOGRAPHS}]")


def read_split_utf8(path: StrPath) -> str | None:
    """The text of a file of whisper.cpp's, with the bytes of split characters as surrogates."""
    if os.path.isfile(path) and _OPENING.match(content := read_text(path, "latin-1")):
        return content.encode("latin-1").decode("utf-8", "surrogateescape")
    return None


def timed_words(transcription: Any) -> list[TimedWord]:
    """From the tokens of `-ojf`, or else from the segments, which `-ml 1` makes as short."""
    tokens = list(_tokens(transcription))
    # A space opens each word, unless the file has none.
    spaced = any(token.text.startswith(" ") for token in tokens)
    words: list[TimedWord] = []
    for token in tokens:
        if not words or token.text.startswith(" "):
            words.append(token)
        elif not any(map(str.isalnum, token.text)):  # Punctuation is timed in the pause.
            words[-1] = replace(words[-1], text=words[-1].text + token.text)
        elif spaced and not _IDEOGRAPH.search(words[-1].text[-1] + token.text):
            words[-1] = _joined(words[-1], token)
        else:
            words.append(token)
    return words


def _tokens(transcription: Any) -> Iterator[TimedWord]:
    """Tokens of whole characters."""
    held = None
    for segment in transcription:
        timed = any("offsets" in row for row in segment.get("tokens", []))
        for row in segment["tokens"] if timed else [segment]:
            if not row["text"] or _SPECIAL.fullmatch(row["text"]):
                continue
            offsets_ms = row.get("offsets", {"from": math.nan, "to": math.nan})
            token = TimedWord(row["text"], offsets_ms["from"] / 1000, offsets_ms["to"] / 1000)
            token = _joined(held, token) if held else token
            held = token if _CUT_CHARACTER.search(token.text) else None
            if not held:
                yield replace(token, text=_STRAY_BYTE.sub("\ufffd", token.text))


def _joined(first: TimedWord, second: TimedWord) -> TimedWord:
    content = (first.text + second.text).encode("utf-8", "surrogateescape")
    return TimedWord(content.decode("utf-8", "surrogateescape"), first.start_s, second.end_s)
