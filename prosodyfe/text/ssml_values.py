"""The attribute values of SSML's `prosody` and `break`. A bad one raises `ValueError`."""

import math
import re
from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import Any, Literal

from prosodyfe.core.sentence import Control
from prosodyfe.core.validate_text import check_control

PROSODY = {"pitch", "contour", "range", "rate", "duration", "volume"}

# SSML only orders the labels; their sizes are set by hand, about "medium".
PITCH_ST = {"x-low": -4, "low": -2, "medium": 0, "default": 0, "high": 2, "x-high": 4}
RANGE = {"x-low": 0.3, "low": 0.65, "medium": 1, "default": 1, "high": 1.35, "x-high": 1.7}
RATE = {"x-slow": 0.6, "slow": 0.8, "medium": 1, "default": 1, "fast": 1.25, "x-fast": 1.6}
VOLUME_DB = {
    "silent": -120,
    "x-soft": -12,
    "soft": -6,
    "medium": 0,
    "default": 0,
    "loud": 3,
    "x-loud": 6,
}
BREAK_S = {"none": 0, "x-weak": 0.1, "weak": 0.25, "medium": 0.5, "strong": 1, "x-strong": 1.5}
# By attribute: the fields of a `Control` in Hz that its labels have no way to offset, when unset.
IN_HZ: dict[str, dict[str, Any]] = {
    "pitch": {"pitch_hz": None},
    "range": {"range_hz": None, "range_add_hz": 0.0},
}

_QUANTITY = re.compile(r"([+-]?)(\d{1,9}(?:\.\d*)?|\.\d+)\s*([a-z%]*)")
_POINT = re.compile(r"\(([^(),]*),([^(),]*)\)")


def break_s(attributes: Mapping[str, str]) -> float:
    if "time" in attributes:
        return _time_s("time", attributes["time"])
    strength = attributes.get("strength", "medium")
    if strength not in BREAK_S:
        raise ValueError(f"break strength {strength!r:.40} is not one of {', '.join(BREAK_S)}")
    return BREAK_S[strength]


def is_label(name: str, attributes: Mapping[str, str]) -> bool:
    """For `pitch` or `range`, which have the same labels."""
    return attributes.get(name, "").strip().lower() in PITCH_ST


def control(attributes: Mapping[str, str], outer: Sequence[Control]) -> Control:
    """A label or an unsigned rate replaces what the `outer` controls made; the rest change it."""
    fields: dict[str, Any] = {}
    unit: str
    values = {name: value.strip().lower() for name, value in attributes.items()}
    if "contour" in values:
        fields["contour"] = _contour(values["contour"])
    elif "pitch" in values:
        value, unit = _pitch("pitch", values["pitch"])
        fields[{"st": "pitch_st", "+hz": "pitch_add_hz", "hz": "pitch_hz"}[unit]] = value
        if values["pitch"] in PITCH_ST:
            fields["pitch_st"] -= sum(c.pitch_st for c in outer)
            fields["pitch_add_hz"] = -sum(c.pitch_add_hz for c in outer)
    if values.get("range") in RANGE:
        around = math.prod(c.pitch_range for c in outer)
        fields["pitch_range"] = RANGE[values["range"]] / max(around, 0.2)
    elif values.get("range") == "-100%":
        fields["pitch_range"] = 0.0
    elif "range" in values:
        value, unit = _pitch("range", values["range"])
        name = {"st": "pitch_range", "+hz": "range_add_hz", "hz": "range_hz"}[unit]
        fields[name] = 2 ** (min(value, 48) / 12) if unit == "st" else value
    if "duration" in values:
        fields["duration_s"] = _time_s("duration", values["duration"])
    elif values.get("rate") in RATE:
        fields["rate"] = RATE[values["rate"]] / math.prod(c.rate for c in outer)
    elif "rate" in values:
        value, signed, unit = _quantity("rate", values["rate"], ("%", ""), RATE)
        rate = value / 100 if unit else value
        fields["rate"] = 1 + rate if signed else rate / math.prod(c.rate for c in outer)
    if values.get("volume") in VOLUME_DB:
        around_db = sum(c.volume_db for c in outer)
        fields["volume_db"] = min(max(VOLUME_DB[values["volume"]] - around_db, -120), 144)
    elif "volume" in values:
        # A bare number is SSML 1.0's, where 100 is the usual amplitude.
        value, signed, unit = _quantity("volume", values["volume"], ("db", "%", ""), VOLUME_DB)
        ratio = max(value / 100 + signed, 1e-6)
        fields["volume_db"] = value if unit == "db" else 20 * math.log10(ratio)
    made = Control(0, 0, **fields)
    check_control(made, 1, max_volume_db=144 if values.get("volume") in VOLUME_DB else 24)
    return made


def _quantity(
    name: str, text: str, units: Sequence[str], labels: Mapping[str, float] | None = None
) -> tuple[float, bool, str]:
    match = _QUANTITY.fullmatch(text.strip().lower())
    if not match or match[3] not in units:
        choices = f", or one of {', '.join(labels)}" if labels else ""
        raise ValueError(
            f"{name}={text!r:.60} is not a number in {' or '.join(filter(None, units))}{choices}"
        )
    return float(match[1] + match[2]), bool(match[1]), match[3]


def _time_s(name: str, text: str) -> float:
    value, _, unit = _quantity(name, text, ("s", "ms"))
    if value < 0:
        raise ValueError(f"{name}={text!r:.60} is negative")
    return value / 1000 if unit == "ms" else value


def _pitch(name: str, text: str) -> tuple[float, Literal["st", "+hz", "hz"]]:
    if text.strip() in PITCH_ST:
        return PITCH_ST[text.strip()], "st"
    value, signed, unit = _quantity(name, text, ("hz", "st", "%"), PITCH_ST)
    if unit == "%":
        if value <= -100:
            raise ValueError(f"{name}={text!r:.60} leaves nothing")
        return 12 * math.log2(1 + value / 100), "st"
    if unit == "st":
        return value, "st"
    return value, "+hz" if signed else "hz"


def _contour(text: str) -> tuple[tuple[float, float, Literal["st", "+hz", "hz"]], ...]:
    if _POINT.sub("", text).strip(" ,\t\n") or not text:
        raise ValueError(f"contour={text!r:.60} is not a list of pairs such as (50%,+2st)")
    points = [
        (_quantity("a contour position", at, ("%",))[0] / 100, *_pitch("contour", target))
        for at, target in _POINT.findall(text)
    ]
    return tuple(sorted((point for point in points if 0 <= point[0] <= 1), key=itemgetter(0)))
