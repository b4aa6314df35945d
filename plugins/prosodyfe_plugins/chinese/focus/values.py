"""Numbers, times and weekdays in simplified characters, compared by what they mean."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from prosodyfe_plugins.chinese.grammar import by_word

_DIGITS = {char: digit for digit, char in enumerate("零一二三四五六七八九")} | {"两": 2, "幺": 1}
_POWERS = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "亿": 10**8}
_UNITS = by_word(
    {
        "元": "元 块 块钱 蚊 港元 港币",
        "日": "日 号",
        "度": "度 摄氏度",
        "公里": "公里 千米",
        "公斤": "公斤 千克",
        "秒": "秒 秒钟",
        "分钟": "分钟 分",
        "周": "周 星期 个星期 礼拜 个礼拜",
    }
)
_MEASURES = "个位只条张本件次天年月岁倍种名家辆台部杯瓶碗份场间首样项斤米楼层路页集封"

# The lengths are bounded, so that a long run of digits costs no more than its length.
_DIGIT = "[零一二两三四五六七八九幺]"
_PLACE = f"(?:{_DIGIT}|[十廿卅百万亿]|千(?![米克]))"
_WHOLE = f"(?![万亿]|[百千]分){_PLACE}{{1,32}}(?!{_PLACE})"
_NUMBER = f"{_WHOLE}(?:点{_DIGIT}{{1,12}}(?![十刻分]|个字|{_DIGIT}))?"
_HOUR = "(?:小时|钟头|(?<=[个半])钟)"
_VALUE = re.compile(
    rf"""(?:星期|礼拜|周)(?P<weekday>[一二三四五六日天])
    |百分之(?P<percent>{_NUMBER})
    |(?P<hours>{_NUMBER})?个?(?P<half>半)?个?{_HOUR}(?(hours)(?P<more>半)?|(?(half)|(?!)))
    |(?P<hour>{_WHOLE})点(?:(?P<part>半|[一三]刻)|(?P<fives>{_WHOLE})个字
      |(?P<minute>(?=.?[十廿卅]|零.|.分){_WHOLE})分?|[钟整正]|(?!{_DIGIT}))
    |第?(?P<number>{_NUMBER})(?P<unit>{"|".join(sorted(_UNITS, key=len, reverse=True))}
      |[{_MEASURES}])?""",
    re.VERBOSE,
)
# These start with a numeral, and count nothing.
_IDIOM = re.compile(
    "一(?:[下些啲起齐直定样般切共会阵边向]|点(?![钟半整正零一二三四五十]))|十分(?!钟)|千万"
)
_TIME_OF_DAY = re.compile("(?:[上中下]午|凌晨|[上下晏]昼)$")


@dataclass(frozen=True)
class Value:
    amount: Fraction
    unit: str  # Empty for a bare number.

    def equals(self, other: "Value") -> bool:
        """A bare number may stand for one with any unit."""
        bare = not self.unit or not other.unit
        return self.amount == other.amount and (bare or self.unit == other.unit)

    def is_alternative(self, other: "Value") -> bool:
        return self.unit == other.unit and self.amount != other.amount


def number(text: str) -> Fraction:
    """From 一百零五, 二百五, 廿五, 三点五, or 二零二五 digit by digit."""
    whole, _, decimals = text.replace("廿", "二十").replace("卅", "三十").partition("点")
    if decimals:
        return number(whole) + number(decimals) / 10 ** len(decimals)
    for name, power in reversed(_POWERS.items()):
        if name in whole:
            high, _, low = whole.rpartition(name)
            # A lone last digit belongs to the next place down: 二百五 is 250.
            rest = number(low) * (power // 10 if low in _DIGITS else 1)
            return (number(high) if high else 1) * power + rest
    return Fraction("".join(str(_DIGITS[char]) for char in whole) or 0)


def find(chars: str) -> Iterator[tuple[int, int, Value]]:
    """The start, end and meaning of each value."""
    for match in _VALUE.finditer(chars):
        is_clock = match["hour"] and _TIME_OF_DAY.search(chars[: match.start()][-2:])
        if is_clock or not _IDIOM.match(chars, match.start()):
            yield *match.span(), _meaning(match)


def _meaning(match: re.Match[str]) -> Value:
    if day := match["weekday"]:
        return Value(Fraction(_DIGITS.get(day, 7)), "星期")
    if match["percent"]:
        return Value(number(match["percent"]), "%")
    if match["hour"]:
        minutes = number(match["minute"] or "") + 5 * number(match["fives"] or "")
        minutes += {"半": 30, "一刻": 15, "三刻": 45}.get(match["part"], 0)
        # On a 12-hour clock, since 三点 may be 15:00.
        return Value((number(match["hour"]) + minutes / 60 - 1) % 12 + 1, "点")
    if match["number"]:
        return Value(number(match["number"]), _UNITS.get(match["unit"], match["unit"] or ""))
    half = 30 if match["half"] or match["more"] else 0
    return Value(60 * number(match["hours"] or "") + half, "分钟")
