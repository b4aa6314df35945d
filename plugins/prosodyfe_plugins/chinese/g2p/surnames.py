"""Characters that are read otherwise as a surname, and the places where they must be one."""

import re
from collections.abc import Mapping, Sequence

from prosodyfe_plugins.chinese.grammar import pairs
from prosodyfe_plugins.chinese.language import Token

MANDARIN = pairs(
    """曾 zeng1, 单 shan4, 解 xie4, 仇 qiu2, 区 ou1, 查 zha1, 朴 piao2, 翟 zhai2, 盖 ge3, 乐 yue4,
    任 ren2, 华 hua4, 燕 yan1, 纪 ji3, 缪 miao4, 覃 qin2, 召 shao4, 种 chong2, 秘 bi4, 繁 po2,
    葛 ge3, 牟 mou2, 宁 ning4, 应 ying1, 柏 bai3, 卜 bu3, 薄 bo2, 曲 qu1, 舍 she4, 谌 chen2,
    尉 wei4, 阚 kan4, 冼 xian3, 隗 wei3, 乜 nie4, 折 she2, 句 gou1, 员 yun4, 粘 nian2, 贲 ben1"""
)
CANTONESE = pairs(
    """曾 zang1, 单 sin6, 解 haai6, 仇 kau4, 区 au1, 查 zaa1, 朴 pok3, 翟 zaak6, 盖 gap3, 乐 ngok6,
    任 jam4, 华 waa6, 燕 jin1, 纪 gei2, 缪 miu6, 覃 cam4, 召 siu6, 费 fai3, 沈 sam2, 易 jik6,
    车 ce1, 贾 gaa2, 盛 sing6, 应 jing1, 冼 sin2, 薄 bok6, 尉 wai3, 宁 ning6"""
)

_TITLE = re.compile(
    "先生|女士|小姐|太太|夫人|老师|同学|师傅|阿姨|叔叔|爷爷|奶奶|伯伯|某(?![个些种一])"
)
# Elsewhere than at the start of a clause, a verb is likelier before these: 他任经理.
_POST = re.compile("医生|教授|经理|律师|主任|博士|老板|警官|[校局院部市县队]长|[生太总]$")


def apply(tokens: Sequence[Token], readings: Sequence[list[str]], table: Mapping[str, str]) -> None:
    """Mend the `readings` of each token, which has one for each character."""
    for index, token in enumerate(tokens):
        for position, char in enumerate(token.simplified[:2]):
            if char in table and _is_surname(tokens, index, position):
                readings[index][position] = table[char]


def _is_surname(tokens: Sequence[Token], index: int, position: int) -> bool:
    """Whether a character follows 姓, or starts a word and comes before a title."""
    token = tokens[index]
    previous = tokens[index - 1].simplified if index and not tokens[index - 1].pause else ""
    if position:
        return token.simplified[:position] == "姓"
    following = "" if token.pause else tokens[index + 1].simplified
    rest = token.simplified[1:]
    # The segmenter may cut a title, as in 曾老|师, but 曾经|理解 has none.
    after = (rest or following, rest + following if len(following) == 1 else "")
    if not rest and re.fullmatch("[本我你他她佢]?姓", previous):
        return True
    return any(_TITLE.match(text) or (not previous and _POST.match(text)) for text in after)
