"""The readings of signs, in simplified characters, and which signs are only punctuation."""

import re
import unicodedata

from prosodyfe_plugins.chinese.grammar import pairs
from prosodyfe_plugins.chinese.normalise import CURRENCIES, DASH, RANGE_START, UNITS, cardinal

_READINGS = (
    pairs(
        """+ 加, = 等于, == 等于, != 不等于, × 乘, ÷ 除以, & 和, ± 正负, ≈ 约等于, ≠ 不等于,
        ≡ 恒等于, > 大于, < 小于, ≥ 大于等于, ≤ 小于等于, >= 大于等于, <= 小于等于,
        ≧ 大于等于, ≦ 小于等于, ⩾ 大于等于, ⩽ 小于等于, √ 根号, ∞ 无穷大, ∈ 属于, ∩ 交, ∪ 并,
        ∠ 角, ⊥ 垂直于, ∥ 平行于, ∵ 因为, ∴ 所以, → 到, -> 到, => 到, ↑ 上升, ↓ 下降,
        % 百分号, ‰ 千分号, # 井号, @ 艾特, ✓ 对, ✔ 对, ✅ 对, ☑ 已完成, ✗ 错, ✘ 错, ❌ 错,
        ☐ 未完成, © 版权, № 编号, α 阿尔法, β 贝塔, γ 伽马, δ 德尔塔, Δ 德尔塔, ε 艾普西隆,
        θ 西塔, λ 兰姆达, μ 缪, π 派, σ 西格玛, Σ 西格玛, φ 斐, ω 欧米伽, Ω 欧米伽"""
    )
    | {sign: name for sign, name in CURRENCIES.items() if len(sign) == 1}
    | {sign: name for sign, name in UNITS.items() if not sign[0].isascii() and sign[0] != "μ"}
)
_GREEK = "\u0370-\u03ff"
_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_OPERAND = r"(?:[\d)]|(?<![A-Za-z])[A-Za-z])"  # A number, or a letter that is no part of a word.
_NEXT_OPERAND = r"(?:[\d(]|[A-Za-z](?![A-Za-z]))"
_FORMULA = re.compile("[=<>≤≥≠≈+×÷*^]|等于")
_MENU = re.compile("设置|菜单|点击|打开|进入|选择|前往|选项")
_CALENDAR = "(?:(?:周|星期|礼拜)[一二三四五六日天]|十?[一二三四五六七八九十]月)"
_BLOOD = re.compile("血|Rh")
# As round a title or a tag, not as in 如果x<y且y>0.
_BRACKETED = re.compile(r"(?<![A-Za-z\d ])<[^<>=\d ][^<>=]{0,40}>(?! ?[-\d])|</?[a-z]+ ?/?>(?!\d)")
SIGN = re.compile(
    rf"""(?P<stars>[★⭐]+☆*|☆{{2,}})
    |(?P<power>\^[-−]?\d+(?:\.\d+)?|⁻?[{_SUPERSCRIPTS}]+)
    |(?P<listed>{"|".join(map(re.escape, sorted(_READINGS, key=len, reverse=True)))})
     (?<![{_GREEK}]{{2}})(?!(?<=[{_GREEK}])[{_GREEK}])
    |[-−–—~〜*/x$]""",
    re.VERBOSE,
)


def read(match: re.Match[str], dollar: str) -> str:
    """The reading of a match of `SIGN` in a whole sentence; "" if it has none there."""
    sign, text = match[0], match.string
    start, end = match.span()
    before, after = text[max(0, start - 40) : start], text[end : end + 40]
    if match["stars"]:
        return _count(len(sign.rstrip("☆"))) + "颗星"
    if match["power"]:
        power = unicodedata.normalize("NFKC", sign).lstrip("^")
        general = f"的{'负' * (power[0] in '-−')}{cardinal(power.lstrip('-−'))}次方"
        return {"2": "的平方", "3": "的立方"}.get(power, general)
    if _is_bracket(match) or _is_ornament(sign, before, after):
        return ""
    if sign == ">" and _MENU.search(before) and not re.match(r" ?-?\d", after):
        return "下的"
    if sign == "#" and re.search(r"\d$", before):
        return "号"
    if match["listed"] or sign == "$":
        return _READINGS.get(sign, dollar)
    return _by_context(sign, before, after)


def _count(value: int) -> str:
    return "两" if value == 2 else cardinal(str(value))


def _is_ornament(sign: str, before: str, after: str) -> bool:
    """Whether an emoji only adds to words that say the same, as in ✅ 已完成."""
    leads = not before.strip() and re.match(r" ?\w", after)
    return sign == "✅" and bool(leads or (not after.strip() and re.search(r"[\w!。] ?$", before)))


def _is_bracket(match: re.Match[str]) -> bool:
    if match[0] not in ("<", ">"):
        return False
    found = _BRACKETED.finditer(match.string, max(0, match.start() - 42), match.end() + 44)
    return any(match.start() in (pair.start(), pair.end() - 1) for pair in found)


def _by_context(sign: str, before: str, after: str) -> str:
    """For the signs that are punctuation, or a letter, as often as not."""
    operand_follows = re.match(f" ?[-−]?{_NEXT_OPERAND}", after)
    between = operand_follows and re.search(f"(?:{_OPERAND}|[{_SUPERSCRIPTS}]) ?$", before)
    formula = _FORMULA.search(before + after)
    if sign == "x":
        return "乘" if re.search(r"\d ?$", before) and re.match(r" ?\d", after) else ""
    if sign == "*":
        return "乘" if between else ""
    if sign == "/":
        if re.search(r"\d ?[^\x00-\x7f]{1,3}$|\d ?[A-Za-z]+$", before) and after[:1].isalpha():
            return "每"
        if between and formula:
            return "除以"
        # Nobody says it in 和/或, or in a name such as TCP/IP.
        silent = re.match(" ?或", after) or re.fullmatch("[A-Z]{2}", before[-1:] + after[:1])
        return "斜杠" if re.match(r" ?\w", after) and not silent else ""
    if between and (sign == "−" or (formula and sign in "-–")):
        return "减"
    if re.search(f"{RANGE_START} ?$", before) and re.match(rf"{DASH}? ?[-−]?[$¥€£]?\d", after):
        return "到"
    if re.search(f"{_CALENDAR} ?$", before) and re.match(f" ?{_CALENDAR}", after):
        return "到"
    if sign in "~〜":
        return "到" if between else "约" if re.match(r"[$¥€£]?\d", after) else ""
    if sign == "−" or (re.search("[=<>≤≥≠≈+×÷*(] ?$", before) and re.match(_NEXT_OPERAND, after)):
        return "负"
    if re.search(r"(?<![A-Za-z])(?:[A-DO]|AB|Rh)$", before) and not re.match(r"[A-Za-z\d-]", after):
        return "" if sign == "—" else "阴性" if _BLOOD.search(before + after) else "减"
    return ""
