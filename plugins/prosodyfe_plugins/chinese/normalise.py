"""Chinese text normalisation: numbers, dates, times, money and units, in simplified script."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal

from prosodyfe_plugins.chinese.grammar import pairs

UNITS = pairs(
    """km 公里, KM 公里, cm 厘米, mm 毫米, μm 微米, nm 纳米, m 米, ㎞ 公里, ㎝ 厘米, ㎜ 毫米,
    m² 平方米, m2 平方米, ㎡ 平方米, km² 平方公里, ㎢ 平方公里, cm² 平方厘米, mm² 平方毫米,
    m³ 立方米, m3 立方米, ㎥ 立方米, cm³ 立方厘米, kg 公斤, KG 公斤, Kg 公斤, ㎏ 公斤, mg 毫克,
    ㎎ 毫克, μg 微克, g 克, t 吨, lb 磅, oz 盎司, ft 英尺, ml 毫升, mL 毫升, dL 分升, L 升,
    Hz 赫兹, kHz 千赫, MHz 兆赫, GHz 吉赫, W 瓦, w 瓦, kW 千瓦, kw 千瓦, MW 兆瓦, kWh 千瓦时,
    V 伏, kV 千伏, mA 毫安, mAh 毫安时, Ω 欧姆, dB 分贝, Pa 帕, hPa 百帕, kPa 千帕, MPa 兆帕,
    mmHg 毫米汞柱, kcal 千卡, kJ 千焦, mol 摩尔, mmol 毫摩尔, °C 摄氏度, ℃ 摄氏度, °F 华氏度,
    ℉ 华氏度, ° 度, h 小时, min 分钟, s 秒, ms 毫秒, mph 英里每小时"""
)
CURRENCIES = pairs(
    """¥ 元, CN¥ 元, CNY 元, RMB 元, US$ 美元, USD 美元, HK$ 港元, HKD 港元, NT$ 新台币, TWD 新台币,
    NTD 新台币, MOP$ 澳门元, MOP 澳门元, A$ 澳元, AU$ 澳元, AUD 澳元, C$ 加元, CA$ 加元, CAD$ 加元,
    CAD 加元, S$ 新加坡元, SGD 新加坡元, NZ$ 新西兰元, NZD 新西兰元, R$ 雷亚尔, J¥ 日元, JP¥ 日元,
    JPY¥ 日元, JPY 日元, € 欧元, EUR 欧元, £ 英镑, GBP 英镑, CHF 瑞士法郎, ₩ 韩元, KRW 韩元,
    ₽ 卢布, RUB 卢布, ₹ 卢比, INR 卢比, ฿ 泰铢, THB 泰铢, ₫ 越南盾, ₪ 谢克尔, ₺ 里拉, ₱ 比索,
    ₴ 格里夫纳, ₿ 比特币, ¢ 美分"""
)
_SHARES = {"%": "百分之", "‰": "千分之", "‱": "万分之"}
_POWERS = {"k": 3, "K": 3, "w": 4, "W": 4, "M": 6, "B": 9}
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
_CODE_AFTER = re.compile(
    "室|房间?|次列车|大学|高校|院校|工程|工作制|打电话|电话|热线|客服|报警|急救|大促"
)
_CALL_BEFORE = re.compile("(?:打给?|致电|呼叫|联系|报警|call ?)$")
_SERVICE_NUMBER = re.compile(r"11[0249]|12[02]|911|999|1\d{4}|9[56]\d{3}")
_SCORE_BEFORE = re.compile("比分|比例|(?:以|[战打踢]成|[队国]|[半全]场|领先|落后|定格在) ?$")
_SCORE_AFTER = re.compile("[战获击胜负赢输]|不敌|[大完险力绝逆][胜败克杀转]|领先|落后|[打逼踢]平")
_SUM_AFTER = re.compile(r" ?(?:[-+×÷*/] ?[\d.]+ ?)*(?:[=≈<>≠+×÷*]|等于)")
_SUM_BEFORE = re.compile("[=+×÷*] ?$")
_POWER_NEAR = re.compile("功[率耗]|瓦|灯|[快闪]充|充电|电源|输出|电机")
_MONEY_NEAR = re.compile("薪|工资|收入|[价赚花费款卖]|预算|粉丝|播放|点赞|人|元|块")
_SEASON = re.compile("赛季|学年|财年|年")
DASH = "[-~–—〜]"
# What may end the first half of a range, as in 5日-10日.
RANGE_START = r"(?:(?<=\d)|(?<=\d[日号月年点时分秒元块万亿岁天周度米斤个人次倍楼℃°%]))"


def _any_of(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(names, key=len, reverse=True)))


_VALUE = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?"
# The letters of 4s店 and 5g网络 are no units.
_UNIT = rf"(?:{_any_of(UNITS)})(?![A-Za-z店网網]|(?<=\d)\d|手[机機]|信[号號])"
_CURRENCY = rf"(?:{_any_of([*CURRENCIES, '$'])})"
_SIGN = rf"(?<![A-Za-z])(?!{RANGE_START})[-−–+]"
_YEAR, _MONTH, _DAY = r"(?:19|20)\d\d", "(?:1[0-2]|0?[1-9])", r"(?:3[01]|[12]\d|0?[1-9])"
_DATES = {
    order: re.compile(r"([-/.])".join(parts[:2]) + "".join(rf"\1{part}" for part in parts[2:]))
    for order, parts in {
        "ymd": (r"\d{4}", _MONTH, _DAY),
        "mdy": (_MONTH, _DAY, _YEAR),
        "dmy": (_DAY, _MONTH, _YEAR),
        "ym": (_YEAR, rf"(?!(?<=\.)\d$){_MONTH}"),
        "my": (rf"(?![1-9]\d?\.){_MONTH}", _YEAR),
        # Only a leading zero tells these from a range, a fraction or a decimal.
        "md": (rf"(?=0|\d+[-/]0){_MONTH}", _DAY),
    }.items()
}
NUMBER = re.compile(
    rf"""(?P<date>\d{{4}}(?P<cut>[-/.]){_MONTH}(?P=cut){_DAY}(?!\d)
     |{_DAY}(?P<cut2>[-/.]){_DAY}(?P=cut2){_YEAR}(?!\d))
    |(?P<time>(?:2[0-4]|[01]?\d)(?:(?::[0-5]\d){{1,2}}(?!\d|\.\d)|(?=[ ]?(?i:[ap]m)(?![A-Za-z\d]))))
     (?:[ ]?(?P<half>[AaPp])\.?[Mm](?![A-Za-z])(?:\.(?=.))?)?
    |(?P<phone>\+?\d{{2,4}}(?:-\d{{3,8}}){{2,3}}|0\d{{2,3}}-\d{{7,8}}
     |\+\d{{1,3}}(?:[ ]\d{{3,11}})+|(?:1\d\d[ ]\d{{4}}|[2-9](?!0)\d{{3}}(?<!00))[ ]\d{{4}}(?!\d))
    |(?P<chain>\d+(?:(?:-\d+){{2,}}|(?:/\d+){{2,}})(?!\d|[.:/]\d))
    |(?P<event>{_MONTH}[·•]{_DAY}(?!\d))
    |(?P<dotted>\d+(?:\.\d+){{2,}})
    |(?P<ratio>\d+(?:\.\d+)?(?::\d+(?:\.\d+)?)+)
    |(?P<angle>\d+°[ ]?\d+['′](?:[ ]?\d+(?:\.\d+)?["″])?)
    |(?P<sign>{_SIGN})?
     (?:(?P<fraction>\d+/\d+(?!\d|\.\d)|(?P<whole>\d*)[¼-¾⅐-⅞])
      |(?:(?P<currency>{_CURRENCY})[ ]?(?P<debt>[-−–])?)?(?P<value>{_VALUE}|(?<![\w.])\.\d+)
       (?:(?:(?=[%‰]{DASH}{_VALUE}[%‰]).)?{DASH}(?P<to>{_VALUE})(?![\d:/]))?
       (?(currency)(?P<scale>[kKwWMB](?![A-Za-z])|[万萬亿億]*)))
     (?:[ ]?(?P<share>[%‰‱])|[ ]?(?P<unit>{_UNIT})(?:/(?P<per>{_UNIT}))?
      |(?(currency)|[ ]?(?P<suffix>{_CURRENCY})(?![A-Za-z]|[ ]?\d)))?
    |(?P<numeral>[Ⅰ-ⅿ①-⒛⓪-⓾❶-➓㈠-㈩㊀-㊉₀-₉])""",
    re.VERBOSE,
)


def digits(text: str, one: str = "一") -> str:
    return "".join(f"零{one}二三四五六七八九"[int(char)] for char in text if char.isdecimal())


def cardinal(text: str) -> str:
    """From digits, with optional commas and a decimal point."""
    whole, _, decimals = text.replace(",", "").partition(".")
    whole = whole or "0"
    if len(whole) > 16 or (len(whole) > 1 and not int(whole[0])):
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


def _date_in_order(numbers: list[str], order: str) -> str:
    fields = dict(zip(order, numbers, strict=True))
    return date(*(fields.get(field, "") for field in "ymd"))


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
    if spoken := _date(text, before, after) or _pair(match, before, after):
        return spoken
    if match["chain"] or match["date"]:  # Such a date has no month.
        operator, mark = ("除以", "斜杠") if "/" in text else ("减", "杠")
        parts = map(cardinal, re.findall(r"\d+", text))
        return (operator if _SUM_AFTER.match(after) else mark).join(parts)
    if match["event"]:  # Named for its day, as 3·15 is.
        product = "乘".join(map(cardinal, re.findall(r"\d+", text)))
        return product if _SUM_AFTER.match(after) else digits(text)
    if match["time"]:
        return {"a": "上午", "p": "下午"}.get((match["half"] or "").lower(), "") + _time(
            match["time"]
        )
    if match["numeral"]:
        return cardinal(str(int(unicodedata.numeric(text))))
    if match["phone"] or _is_code(text, before, after):
        return ("加" if text.startswith("+") else "") + digits(text, one)
    if match["dotted"]:
        return "点".join(map(cardinal if text.count(".") < 3 else digits, text.split(".")))
    if match["angle"]:
        fields = zip(re.findall(r"[\d.]+", text), "度分秒", strict=False)
        return "".join(cardinal(value) + unit for value, unit in fields)
    if re.fullmatch(r"[05-9]0", text) and re.match("后", after):
        return digits(text)  # A generation.
    if re.fullmatch(r"\d\d", text) and re.search(r"(?<!\d)[12]米$", before):
        return digits(text)  # A height.
    return _quantity(match, before, after, dollar)


def _date(text: str, before: str, after: str) -> str:
    """The reading of a date, or "" if it is none."""
    order = next((order for order, form in _DATES.items() if form.fullmatch(text)), "")
    numbers = re.findall(r"\d+", text)
    if len(numbers) == 2:
        counts = CLASSIFIER.match(after) or re.match("[月日号]", after) or _SEASON.match(after)
        if counts or _SUM_AFTER.match(after) or _SUM_BEFORE.search(before):
            return ""
        if "." in text and re.search("[价额计共值收报数涨跌]", before[-4:]):
            return ""
    return order and _date_in_order(numbers, order)


def _pair(match: re.Match[str], before: str, after: str) -> str:
    """The reading of a score, a ratio, a difference or a span of years, or "" if it is none."""
    text, counts = match[0], CLASSIFIER.match(after) or re.match("[月号线]|日(?!本)", after)
    score = _SCORE_AFTER.match(after) or (_SCORE_BEFORE.search(before) and not counts)
    if match["ratio"] or (match["time"] and score and not match["half"]):
        return "比".join(map(cardinal, text.split(":")))
    pair = re.fullmatch(rf"({_VALUE})([-–])({_VALUE})", text)
    if not pair:
        return ""
    first, _, second = pair.groups()
    if _SUM_AFTER.match(after) or _SUM_BEFORE.search(before):
        return f"{cardinal(first)}减{cardinal(second)}"
    years = re.fullmatch(r"(?:1\d|20)\d\d.(?:1\d|20)?\d\d", text) and not score
    amounts = counts or first[2:] == second[2:] == "00"
    if years and (_SEASON.match(after) or not amounts):
        return f"{digits(first)}到{digits(second)}"
    # A range never runs downwards.
    falls = (
        re.fullmatch(r"\d{1,3}.\d{1,3}", text) and "." not in first and int(first) >= int(second)
    )
    return f"{cardinal(first)}比{cardinal(second)}" if score or (falls and not counts) else ""


def _is_code(text: str, before: str, after: str) -> bool:
    """Whether a number names something, and so is read digit by digit."""
    if re.fullmatch(r"\d{3,4}-\d{4}", text):
        return bool(_CODE_BEFORE.search(before))
    if not text.isdecimal() or len(text) < 3:
        return False
    if after.startswith("次") and re.search("[A-Z]$", before):  # A train.
        return True
    called = _SERVICE_NUMBER.fullmatch(text) and _CALL_BEFORE.search(before) and after[:1] != "分"
    named = len(text) >= 11 or called or _CODE_BEFORE.search(before)
    return bool(_CODE_AFTER.match(after) or (named and not CLASSIFIER.match(after)))


def _fraction(match: re.Match[str], before: str) -> str:
    whole = match["whole"] or ""
    plain = unicodedata.normalize("NFKC", match["fraction"].removeprefix(whole))
    numerator, denominator = map(cardinal, re.split("[/⁄]", plain))
    if re.search("血压|比分|比例", before) or match["unit"] == "mmHg" or plain == "50/50":
        return f"{numerator}比{denominator}"
    return f"{cardinal(whole) + '又' if whole else ''}{denominator}分之{numerator}"


def _quantity(match: re.Match[str], before: str, after: str, dollar: str) -> str:
    """A number or a range, with its sign, and its unit, share or currency."""
    scale, unit = match["scale"] or "", UNITS.get(match["unit"], "")
    near = before[-8:] + after[:4]
    is_sum = _MONEY_NEAR.search(near)
    if (
        match["unit"] in ("w", "W")
        and not _POWER_NEAR.search(near)
        and (is_sum or match["unit"] == "w")
    ):
        unit = "万"
    elif match["unit"] == "m" and re.search(r"\dh ?$", before):
        unit = "分钟"
    if match["per"]:
        unit += "每" + UNITS[match["per"]]
    if currency := match["currency"] or match["suffix"]:
        myriads = "" if scale in _POWERS else scale.translate(str.maketrans("萬億", "万亿"))
        unit = myriads + CURRENCIES.get(currency, dollar) + unit
    values = [value for value in (match["value"], match["to"]) if value]
    if currency:
        values = [_scaled(value, _POWERS.get(scale, 0)) for value in values]
    share = _SHARES.get(match["share"], "")
    after = "" if share else unit or after.lstrip()
    spoken = "到".join(share + _amount(value, before, after) for value in values)
    if match["fraction"]:
        spoken = share + _fraction(match, before)
    minus = "零下" if unit.endswith("氏度") or (unit or after).startswith("度") else "负"
    signs = ({"+": "加"}.get(sign, minus) for sign in (match["sign"], match["debt"]) if sign)
    return "".join(signs) + spoken + unit


def _scaled(value: str, power: int) -> str:
    """Times a power of ten, with no zeros left after the point."""
    scaled = f"{Decimal(value.replace(',', '') + f'e{power}'):f}"
    return scaled.rstrip("0").rstrip(".") if "." in scaled else scaled


def _amount(value: str, before: str, after: str) -> str:
    if re.fullmatch(r"1\d{3}|20\d\d", value) and re.match(
        "年(?!的?[历时])|[届级]|[财学]年|赛季", after
    ):
        return digits(value)
    if re.fullmatch(r"[05-9]\d", value) and re.match(r"年\d\d?月", after):
        return digits(value)  # A year, less its century.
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
                return _date_in_order(numbers, order)
        case "time" if re.fullmatch(r"\d\d?(:\d\d){1,2}", text):
            return _time(text)
    return None
