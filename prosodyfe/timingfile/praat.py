"""Praat's text files: TextGrid and PitchTier, long or short.

praatio writes our TextGrids. They are read here by Praat's own rule, that only strings and
free-standing numbers count, since praatio's reader drops minus signs, fails on exponents and
comments, and takes a file that was cut short for a whole one.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from prosodyfe.core.errors import ProsodyError
from prosodyfe.core.timing import TimedWord
from prosodyfe.core.units import Floats
from prosodyfe.files import StrPath, read_text, write_text

Tier = tuple[str, list[TimedWord]]

_TOKEN = re.compile(r'"(?P<string>(?>(?:[^"]++|"")*))"|!.*|\[[\d ]*\]|(?P<word>[^\s"=\[]+)')


class _Tokens:
    def __init__(self, text: str, path: StrPath) -> None:
        self._text, self._path = text, path
        self.found = (
            match
            for match in _TOKEN.finditer(text)
            if match["string"] is not None or (match["word"] or " ")[0] in "+-.0123456789"
        )

    def string(self) -> str:
        match = self._next()
        if match["string"] is None:
            raise self.error(match, "a quoted text")
        return match["string"].replace('""', '"')

    def number(self, match: re.Match[str] | None = None) -> float:
        match = match or self._next()
        try:
            if math.isfinite(value := float(match[0])):
                return value
        except ValueError:
            pass
        raise self.error(match, "a number")

    def _next(self) -> re.Match[str]:
        if match := next(self.found, None):
            return match
        raise ProsodyError(f"{self._path} is cut short")

    def error(self, match: re.Match[str], wanted: str) -> ProsodyError:
        line = self._text.count("\n", 0, match.start()) + 1
        return ProsodyError(f"{self._path}, line {line}: expected {wanted}, not {match[0]!r:.40}")


def _after_header(text: str, path: StrPath, kind: str) -> _Tokens:
    tokens = _Tokens(text, path)
    tokens.string()
    if (found := tokens.string()) != kind:
        raise ProsodyError(f"{path} is a {found!r:.40}, not a {kind}")
    tokens.number(), tokens.number()
    return tokens


def interval_tiers(text: str, path: StrPath) -> Iterator[Tier]:
    """The name and intervals of each interval tier of a TextGrid."""
    tokens = _after_header(text, path, "TextGrid")
    for _ in range(int(tokens.number())):
        kind, name = tokens.string(), tokens.string()
        tokens.number(), tokens.number()
        rows = range(int(tokens.number()))
        if kind == "IntervalTier":
            entries = [(tokens.number(), tokens.number(), tokens.string()) for _ in rows]
            yield name, [TimedWord(label, start_s, end_s) for start_s, end_s, label in entries]
        else:
            for _ in rows:
                tokens.number(), tokens.string()
    if extra := next(tokens.found, None):
        raise tokens.error(extra, "the end of the file")


def textgrid(tiers: Mapping[str, Sequence[TimedWord]], duration_s: float) -> str:
    """A long-form TextGrid. Praat allows no interval without length, so those are left out."""
    from praatio.utilities.constants import Interval
    from praatio.utilities.textgrid_io import getTextgridAsStr

    span = {"xmin": 0, "xmax": duration_s}
    grid = [
        {
            "class": "IntervalTier",
            "name": name,
            "entries": [Interval(e.start_s, e.end_s, e.text) for e in tier if e.end_s > e.start_s],
            **span,
        }
        for name, tier in tiers.items()
    ]
    return getTextgridAsStr({"tiers": grid, **span}, "long_textgrid", includeBlankSpaces=True)


def read_pitch_tier(path: StrPath) -> tuple[Floats, Floats]:
    """Times in seconds and F0 in Hz, from any text form, the headerless spreadsheet included."""
    text = read_text(path)
    if "ooTextFile" in text[:200]:
        tokens = _after_header(text, path, "PitchTier")
        values = [tokens.number() for _ in range(2 * int(tokens.number()))]
        if extra := next(tokens.found, None):
            raise tokens.error(extra, "the end of the file")
    else:
        values = _two_columns(text, path)
    if not values:
        raise ProsodyError(f"{path} has no pitch points")
    points = np.reshape(values, (-1, 2))
    if (points[:, 1] < 0).any():
        raise ProsodyError(f"{path} has a negative F0, {points[:, 1].min():g} Hz")
    times_s, f0_hz = points[np.argsort(points[:, 0], kind="stable")].T
    return times_s, f0_hz


def _two_columns(text: str, path: StrPath) -> list[float]:
    values: list[float] = []
    for number, line in enumerate(text.splitlines(), 1):
        if not re.search(r"\d" if values else r'\d[.,]\d|^[\s"]*\d', line):
            continue  # A heading or an empty row.
        plain = line.replace(",", ".") if re.search(r"\d[;\t]", line) else line  # "0,25;110,5"
        plain = re.sub(
            r'(?i)(--undefined--|nan)"?\s*$', "0", plain
        )  # Praat's and NumPy's unvoiced.
        try:
            time_s, f0_hz = map(float, re.findall(r'[^\s,;"]+', plain))
        except ValueError:
            time_s = f0_hz = math.nan
        if not math.isfinite(time_s + f0_hz):
            raise ProsodyError(
                f"{path}, line {number}: expected a time and an F0, such as 0.25 110.5, "
                f"not {line!r:.40}"
            )
        values += time_s, f0_hz
    return values


def write_pitch_tier(
    path: StrPath, times_s: ArrayLike, f0_hz: ArrayLike, duration_s: float
) -> None:
    """Unvoiced points, at 0 Hz, are left out."""
    points = np.column_stack([times_s, f0_hz]).astype(float)
    voiced = points[points[:, 1] > 0].tolist()
    lines = ['File type = "ooTextFile"', 'Object class = "PitchTier"', ""]
    lines += ["xmin = 0", f"xmax = {float(duration_s)}", f"points: size = {len(voiced)}"]
    for number, (time_s, hz) in enumerate(voiced, 1):
        lines += [f"points [{number}]:", f"    number = {time_s:.6f}", f"    value = {hz:.4f}"]
    write_text(path, "\n".join(lines) + "\n")
