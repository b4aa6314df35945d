"""Chinese text normalisation: numbers, dates, times, money and units, in simplified script."""

import re
import unicodedata
from decimal import Decimal

from prosodyfe_plugins.chinese.grammar import pairs

_UNITS = pairs(
    """km/h 公里每小时, km 公里, cm 厘米, mm 毫米, m 米, m² 平方米, ㎡ 平方米, km² 平方公里,
    m³ 立方米, kg 公斤, ㎏ 公斤, mg 毫克, μg 微克, g 克, ml 毫升, mL 毫升, L 升, kHz 千赫, Hz 赫兹,
    kW 千瓦, V 伏, °C 摄氏度, ℃ 摄氏度, °F 华氏度, ℉ 华氏度, ° 度, h 小时, min 分钟, s 秒,
    ms 毫秒, m/s 米每秒, μg/m³ 微克每立方米"""
)
SIGNS = pairs(
    """+ 加, = 等于, × 乘, ÷ 除以, & 和, ± 正负, ≈ 约等于, ≠ 不等于, > 大于, < 小于, ≥ 大于等于,
    ≤ 小于等于, >= 大于等于, <= 小于等于, √ 根号, / 每, - 到, ~ 到, – 到, — 到, 〜 到"""
)
_CURRENCIES = pairs("HK$ 港元, US$ 美元, NT$ 新台币, ¥ 元, € 欧元, £ 英镑")
_SHARES = {"%": "百分之", "‰": "千分之"}
# Classifiers and measure words. Before these, a lone 2 is 两.
CLASSIFIER = re.compile(
    "[个位只条张本件次天年周岁点块元毛角倍种名家辆台部把杯瓶碗双对份场间座篇首句颗棵片支枝头匹斤"
    "米吨克秒人口套节门项千万亿百蚊架啲粒勺袋盒包箱根顿趟遍轮款类所封幅枚晚升餐碟步声]"
    "|小时|分钟|公[里斤]|星期|[美港欧]元|[厘毫]米"
)
_ORDERED = re.compile("年级|号")
# Numbers that name something are read digit by digit.
_CODE_BEFORE = re.compile(
    r"(?:电话|手机|热线|[号密证]码|拨打?|邮编|[编尾房单账学工卡Q]号)"
    r"[是为系: ]*(?:\d{3}[或、和])*$"
    "|(?<![A-Z])[A-Z]{1,2}$"
)
_CODE_AFTER = re.compile("室|房间?|次列车|大学|高校|院校|工程|工作制")
_SCORE_BEFORE = re.compile("比分|比例|以$")
_SCORE_AFTER = re.compile("[战获击胜负赢输]|不敌|[大完险力绝逆][胜败克杀转]")
_DASH = "[-~–—〜]"
# What may end the first half of a range, as in 5日-10日.
_RANGE_START = r"(?:(?<=\d)|(?<=\d[日号月年点时分秒元万岁天度℃%]))"
SIGN = re.compile(
    rf"[<>]=|[+=×÷&±≈≠≥≤√]|[<>](?= ?-?\d)|{_RANGE_START}{_DASH}(?=-?\d)"
    r"|(?<=\d[元块次个克人件])/(?=[^\W\d])"
)

_VALUE = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?"
_UNIT = "|".join(map(re.escape, sorted(_UNITS, key=len, reverse=True)))
_SIGN = rf"(?<![A-Za-z])(?!{_RANGE_START})[-−+]"
NUMBER = re.compile(
    rf"""(?P<date>\d{{4}}(?P<cut>[-/.])(?:1[0-2]|0?[1-9])(?P=cut)(?:3[01]|[12]\d|0?[1-9])(?!\d))
    |(?P<time>(?:2[0-4]|[01]?\d)(?::[0-5]\d){{1,2}}(?!\d))
    |(?P<phone>\+?\d{{2,4}}(?:-\d{{3,8}}){{2,3}}|0\d{{2,3}}-\d{{7,8}}
     |\+\d{{1,3}}(?:[ ]\d{{3,11}})+|(?:1\d\d[ ]\d{{4}}|[2-9](?!0)\d{{3}}(?<!00))[ ]\d{{4}}(?!\d))
    |(?P<dotted>\d+(?:\.\d+){{2,}})
    |(?P<ratio>\d+(?::\d+)+)
    |(?P<fraction>\d+/\d+|[¼-¾⅐-⅞])
    |(?P<numeral>[Ⅰ-Ⅻ①-⒛₀-₉])
    |(?P<sign>{_SIGN})?(?P<currency>(?:HK|US|NT)?\$|[¥€£])?(?P<value>{_VALUE})
     (?:[%‰]?{_DASH}(?P<to>{_VALUE})(?![\d:]))?
     (?(currency)(?P<scale>[KMB](?![A-Za-z])|[万萬亿億]*))
     (?:(?P<share>[%‰])|[ ]?(?P<unit>{_UNIT})(?![A-Za-z]))?""",
    re.VERBOSE,
)


def digits(text: str, one: str = "一") -> str:
    return "".join(f"零{one}二三四五六七八九"[int(char)] for char in text if char.isdecimal())


def cardinal(text: str) -> str:
    """From digits, with optional commas and a decimal point."""
    whole, _, decimals = text.replace(",", "").partition(".")
    if len(whole) > 16 or (len(whole) > 1 and whole[0] == "0"):
        spoken = digits(whole)
    else:
        spoken = re.sub("^一十", "十", _whole(int(whole)))
        spoken = re.sub("^二(?=[百千万亿])|(?<=[万亿零])二(?=千)", "两", spoken)
    return spoken + ("点" + digits(decimals) if decimals else "")


def _whole(value: int) -> str:
    for size, name in ((10**8, "亿"), (10**4, "万"), (1000, "千"), (100, "百"), (10, "十")):
        if value >= size:
            high, low = divmod(value, size)
            rest = ("零" if low < size // 10 else "") + _whole(low) if low else ""
            return _whole(high) + name + rest
    return digits(str(value))


def date(year: str = "", month: str = "", day: str = "") -> str:
    parts = [digits(year) + "年"] if year else []
    return "".join(
        parts + [cardinal(str(int(n))) + u for n, u in ((month, "月"), (day, "日")) if n]
    )


def _time(text: str) -> str:
    hour, *rest = (int(part) for part in text.split(":"))
    spoken = ("两" if hour == 2 else cardinal(str(hour))) + "点"
    for value, unit in zip(rest, "分秒", strict=False):
        if any(rest):
            spoken += ("零" if 0 < value < 10 else "") + cardinal(str(value)) + unit
    return spoken


def read_number(match: re.Match[str], before: str, after: str, dollar: str, one: str) -> str:
    """Read a match of `NUMBER`, given the simplified text on each side of it.

    `dollar` is the reading of $, and `one` that of 1 in a telephone number.
    """
    text = match[0]
    if match["date"]:
        return date(*text.split(match["cut"]))
    score = _SCORE_AFTER.match(after) or (
        _SCORE_BEFORE.search(before) and not CLASSIFIER.match(after)
    )
    if match["time"] and not score:
        return _time(text)
    if match["time"] or match["ratio"] or (score and re.fullmatch(r"\d+-\d+", text)):
        return "比".join(map(cardinal, re.split("[:-]", text)))
    if re.fullmatch(r"\d+-\d+", text) and after.lstrip().startswith("="):
        return "减".join(map(cardinal, text.split("-")))
    if match["numeral"]:
        return cardinal(str(int(unicodedata.numeric(text))))
    if match["phone"]:
        return ("加" if text.startswith("+") else "") + digits(text, one)
    if match["dotted"]:
        return "点".join(map(cardinal if text.count(".") < 3 else digits, text.split(".")))
    if match["fraction"]:
        numerator, denominator = re.split("[/⁄]", unicodedata.normalize("NFKC", text))
        if float(numerator) >= float(denominator):  # "120/80" and "50/50" are no fractions.
            return f"{cardinal(numerator)}比{cardinal(denominator)}"
        return f"{cardinal(denominator)}分之{cardinal(numerator)}"
    if re.fullmatch(r"[05-9]0", text) and re.match("后", after):
        return digits(text)  # A generation.
    if text.isdecimal() and len(text) > 2:
        named = len(text) >= 11 or _CODE_BEFORE.search(before)
        if _CODE_AFTER.match(after) or (named and not CLASSIFIER.match(after)):
            return digits(text, one)
    unit = _UNITS.get(match["unit"], "")
    values = [value for value in (match["value"], match["to"]) if value]
    if match["currency"]:
        power = {"K": 3, "M": 6, "B": 9}.get(match["scale"], 0)
        unit = "" if power else match["scale"].translate(str.maketrans("萬億", "万亿"))
        unit += _CURRENCIES.get(match["currency"], dollar)
        values = [f"{Decimal(value.replace(',', '') + f'e{power}'):f}" for value in values]
        values = [value.rstrip("0").rstrip(".") if "." in value else value for value in values]
    after = unit or after.lstrip()
    spoken = "到".join(
        _SHARES.get(match["share"], "") + _amount(value, before, "" if match["share"] else after)
        for value in values
    )
    minus = "零下" if unit.endswith("度") else "负"
    return {None: "", "+": "加"}.get(match["sign"], minus) + spoken + unit


def _amount(value: str, before: str, after: str) -> str:
    if re.fullmatch(r"1\d{3}|20\d\d", value) and re.match("年(?!的?[历时])|[届级]|财年", after):
        return digits(value)
    if re.match("[月日号点时]", after) and re.fullmatch(r"0\d", value):
        value = value[1]
    counts = CLASSIFIER.match(after) and not _ORDERED.match(after) and not before.endswith("第")
    return "两" if value == "2" and counts else cardinal(value)


def say_as(text: str, interpret_as: str, format: str | None, one: str) -> str | None:
    """SSML's say-as, or None for a request that is not understood."""
    numbers = re.findall(r"\d+", text)
    match interpret_as:
        case "characters" | "spell-out" | "verbatim" | "digits":
            spelt = re.sub(r"[A-Za-z]", lambda letter: f" {letter[0].upper()} ", text)
            return " ".join(re.sub(r"\d", lambda digit: digits(digit[0]), spelt).split())
        case "telephone" if numbers:
            return ("加" if text.startswith("+") else "") + "，".join(
                digits(part, one) for part in numbers
            )
        case "cardinal" | "number" | "ordinal" if re.fullmatch(f"[-−]?{_VALUE}", text):
            spoken = ("负" if text[0] in "-−" else "") + cardinal(text.lstrip("-−"))
            return "第" + spoken if interpret_as == "ordinal" else spoken
        case "date" if numbers and max(map(len, numbers)) <= 4:
            order = format or {1: "y", 2: "ym" if len(numbers[0]) == 4 else "md"}.get(len(numbers))
            order = order or "ymd"
            if len(order) == len(numbers) and set(order) <= set("ymd"):
                fields = dict(zip(order, numbers, strict=True))
                return date(*(fields.get(field, "") for field in "ymd"))
        case "time" if re.fullmatch(r"\d\d?(:\d\d){1,2}", text):
            return _time(text)
    return None
