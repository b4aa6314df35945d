"""Mandarin citation readings: lexicon lookup, polyphone disambiguation and the neutral tone.

Polyphones are disambiguated by rules on the neighbouring words and their POS tags. The rules were
written on the first 4,000 sentences of the Baker corpus.
"""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from prosodyfe import require
from prosodyfe_plugins.chinese.language import Token

_NUMERAL = "[一二两三四五六七八九十百千万几半每这那哪某]"
_DEGREE = "(?:很|太|真|最|更|好|挺|多|较|越|么|常|不|变|超|特别?)"
_SUBJECT = "(?:[我你您他她咱们]|还|就|也|都|总|可|必须|先)"
# For a word of one character: its reading where the text before, and the tag and text of the
# word after, match. The first rule that matches wins.
_POLYPHONE_RULES: dict[str, list[tuple[str, str, str]]] = {
    "得": [
        ("dei3", _SUBJECT, "[vdpa]"),
        ("de2", "", "u|m|$"),
        ("de2", "^|[不可所没]", ""),
        ("de5", "", ""),
    ],
    "地": [
        ("di4", f"^|{_NUMERAL}|[的在块片种扫拖满此该各两]", ""),
        ("de5", "", "[vpda]"),
        ("di4", "", ""),
    ],
    "长": [
        ("chang2", _DEGREE, ""),
        ("zhang3", "", r"\w+ [得了着出满成在高胖大]"),
        ("chang2", "", ""),
    ],
    "还": [("huan2", "", r"\w+ (?:钱|书|债|给|了|清|[我你他她]$)|$")],
    "只": [("zhi1", _NUMERAL, "")],
    "行": [("hang2", f"{_NUMERAL}|[各本该]", "")],
    "种": [("zhong3", f"{_NUMERAL}|[各多此有]", ""), ("zhong4", "", r"\w+ [了着树花菜地田下在的]")],
    "为": [
        ("wei2", "[以称视].{1,6}", ""),
        ("wei4", "^", ""),
        ("wei4", "", r"r|nr|\w+ [了此人]"),
        ("wei2", "", ""),
    ],
    "干": [("gan1", f"{_DEGREE}(?<!不)(?<!么)|[晒吹擦烘晾]", ""), ("gan4", "", "")],
    "教": [("jiao1", "", "")],
    "数": [("shu3", "", r"\w+ [了着一到钱]")],
    "倒": [
        ("dao3", "[摔跌病打推撞晕绊吓难压]", ""),
        ("dao3", "", r"\w+ [在下了]"),
        ("dao4", "", ""),
    ],
    "调": [("tiao2", "", r"\w+ [高低大小好成整一]")],
    "弹": [("tan2", "", "")],
    "重": [("chong2", _NUMERAL, ""), ("chong2", "^|[要再得]", "v")],
    "背": [("bei1", "", r"\w+ [着起上包]")],
    "空": [("kong4", "[有没抽]", "")],
    "觉": [("jiao4", "[睡个一了着]|[睡午懒].", "")],
    "了": [("liao3", "[不得]", "(?!$)")],
    "着": [("zhao2", "[不睡]", "")],
    "处": [("chu4", "", "")],
    "曾": [("zeng1", "姓", ""), ("zeng1", "", r"\w+ (?:先生|女士|老师|某)")],
    "单": [("shan4", "姓", ""), ("shan4", "", r"\w+ (?:先生|女士|老师)")],
    "量": [("liang2", "", r"\w+ (?:了|一下|体温|血压)"), ("liang4", "", "")],
    "转": [("zhuan4", "", r"\w+ (?:圈|来转去)")],
    "假": [("jia4", "[请放休天个]", "")],
    "散": [("san4", "", "")],
    "卷": [("juan3", "", "")],
    "盛": [("cheng2", "", r"\w+ [饭汤了满一]")],
    "系": [("ji4", "", r"\w+ (?:[上好紧着]|鞋带|领带|安全带)")],
}
# Traditional characters that tell apart what simplification merged.
_TRADITIONAL = {"髮": "fa4", "隻": "zhi1", "幹": "gan4", "鬥": "dou4", "劃": "hua4", "噹": "dang1"}
# Where 子 is a full syllable, and where 头 is only a suffix.
_FULL_ZI = re.compile(
    "[男女父母长次独天太王公君学赤弟才孔孟荀墨电原分离粒质中量因精卵孢莲松棋之爱幼养游浪甲]子"
)
_SUFFIX_TOU = re.compile("[石木骨舌枕拳馒念苗兴来甜苦看想盼里外上前后丫指罐锄斧跟码]头")
# Potential and degree complements, as in 跑得快 and 看不见.
_COMPLEMENT = re.compile(
    "[^不获取赢所]得[^了]|[^从绝决并也还都就再永]不[见到了起懂动完住清出着开上下来去及]"
)
_REDUPLICATED_NOUNS = frozenset("爸妈哥姐弟妹爷奶叔婶舅姑伯姥公婆太娃宝星猩嫂")
_REDUPLICATED_VERBS = frozenset("看想试说听走聊谈问坐等尝找瞧歇逛谢玩摸笑猜读写算闻查")


def _lines(name: str) -> list[list[str]]:
    text = Path(__file__).with_name(name).read_text(encoding="utf-8")
    return [line.split() for line in text.splitlines() if not line.startswith("#")]


@cache
def _tables() -> tuple[dict[str, list[str]], frozenset[str]]:
    words = {word: readings for word, *readings in _lines("cmn_words.txt")}
    return words, frozenset(word for line in _lines("cmn_neutral.txt") for word in line)


def lookup(word: str) -> list[str]:
    """One reading for each character, with no regard to the words around."""
    pypinyin = require("pypinyin", extra="cmn")
    words, neutral = _tables()
    found = pypinyin.lazy_pinyin(word, pypinyin.Style.TONE3, neutral_tone_with_five=True)
    found = list(words.get(word, found))
    for size in (2, 3):
        for start in range(len(word) - size + 1):
            part = word[start : start + size]
            found[start : start + size] = words.get(part, found[start : start + size])
            if part in neutral and (len(word) <= size + 1 or start % 2 == 0):
                found[start + size - 1] = neutralised(found[start + size - 1])
    return found


def neutralised(reading: str) -> str:
    return reading[:-1] + "5"


def citation_readings(tokens: Sequence[Token], index: int) -> list[str]:
    """The readings of one token before sandhi, one for each character."""
    token = tokens[index]
    word = token.simplified
    found = lookup(word)
    if word in _POLYPHONE_RULES:
        before = ""
        for other in reversed(tokens[max(0, index - 5) : index]):
            if other.pause:
                break
            before = (other.simplified or other.text) + before
        after = "" if token.pause else f"{tokens[index + 1].tag} {tokens[index + 1].simplified}"
        for reading, left, right in _POLYPHONE_RULES[word]:
            if re.search(f"(?:{left})$", before) and re.match(right, after):
                found = [reading]
                break
    for i, char in enumerate(token.han):
        if char in _TRADITIONAL and found[i][-1] != "5":
            found[i] = _TRADITIONAL[char]
    if _COMPLEMENT.fullmatch(word):
        found[1] = "de5" if word[1] == "得" else "bu5"
    return _ending(word, token.tag, found)


def _ending(word: str, tag: str, found: list[str]) -> list[str]:
    """Settle a word's last syllable: suffixes and reduplications take the neutral tone."""
    end = word[-2:]
    *start, last = found
    if len(word) > 1 and word[-1] == "子":
        last = "zi3" if _FULL_ZI.fullmatch(end) or (tag == "nr" and len(word) > 2) else "zi5"
    elif len(word) > 1 and word[-1] == "为" and end != "因为":
        last = "wei2"
    elif word == word[0] * 2 and word[0] in _REDUPLICATED_VERBS:
        start, last = [start[0].replace("3", "2")], neutralised(last)
    elif (
        (word[-1] == "个" and word != "整个")
        or _SUFFIX_TOU.fullmatch(end)
        or (end[0] in _REDUPLICATED_NOUNS and end == end[0] * 2)
    ):
        last = neutralised(last)
    return [*start, last]
