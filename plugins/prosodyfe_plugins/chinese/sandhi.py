"""Mandarin tone sandhi: 一, 不 and third tones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from prosodyfe_plugins.chinese.language import Token
from prosodyfe_plugins.chinese.numerals import COUNTED

_DIGITS = frozenset("零一二三四五六七八九十幺")
_ORDINAL_AFTER = ("月", "号", "楼", "级", "年级", "等奖", "季度", "线")


@dataclass
class Slot:
    """One syllable, while its tone is being settled."""

    char: str  # "" if it was typed in pinyin.
    base: str
    tone: int
    token: int


def apply(slots: Sequence[Slot], tokens: Sequence[Token], is_word: Callable[[str], bool]) -> None:
    """Change the tones of one stretch of syllables between pauses."""
    for slot in slots:
        if slot.char in ("一", "不") and slot.tone != 5:
            slot.tone = 1 if slot.char == "一" else 4
    for i in reversed(range(len(slots) - 1)):
        slot = slots[i]
        if slot.char == "一" and slot.tone != 5:
            slot.tone = _yi(slots, i, tokens[slot.token], tokens[slots[i + 1].token])
        elif slot.char == "不" and slot.base == "bu" and slot.tone != 5:
            slot.tone = _bu(slots, i)
    _third_tones(slots, tokens, is_word)


def _falls(slot: Slot) -> bool:
    return slot.tone == 4 or slot.char == "个"


def _yi(slots: Sequence[Slot], i: int, token: Token, following: Token) -> int:
    before = slots[i - 1].char if i else ""
    after = "".join(slot.char for slot in slots[i + 1 : i + 3])
    ends_word = len(token.simple) > 1 and slots[i + 1].token != slots[i].token
    counts = COUNTED.match(after) or following.tag in ("q", "m")
    if before and before == after[:1] and token.tag != "m" and before not in _DIGITS:
        return 5
    if (
        before in ("第", "初")
        or (before in _DIGITS and after[:1] not in ("百", "千"))
        or after[:1] in _DIGITS
        or after.startswith(_ORDINAL_AFTER)
        or (before == "月" and after[:1] == "日")
        or (before == "点" and token.tag == "m")
        or (after[:1] == "点" and after[1:] in _DIGITS)
        or (token.text != token.han == "一" and not counts)  # A lone digit, as in 3比1获胜.
        or (ends_word and before not in "这那哪每某另同上下前后有是")
    ):
        return 1
    return 2 if _falls(slots[i + 1]) else 4


def _bu(slots: Sequence[Slot], i: int) -> int:
    if i and slots[i - 1].char == slots[i + 1].char and (i < 2 or slots[i - 2].char != "不"):
        return 5
    return 2 if _falls(slots[i + 1]) else 4


def _third_tones(
    slots: Sequence[Slot], tokens: Sequence[Token], is_word: Callable[[str], bool]
) -> None:
    """A third tone rises before another. The closest pairs go first: 展览|馆, but 纸|老虎."""
    pairs = [i for i in range(len(slots) - 1) if slots[i].tone == slots[i + 1].tone == 3]
    for i in sorted(pairs, key=lambda i: _distance(slots, i, tokens, is_word)):
        if slots[i + 1].tone == 3:
            slots[i].tone = 2


def _distance(
    slots: Sequence[Slot], i: int, tokens: Sequence[Token], is_word: Callable[[str], bool]
) -> int:
    left, right = slots[i], slots[i + 1]
    if left.token == right.token:
        return 0 if is_word(left.char + right.char) else 1
    sizes = [len(tokens[s.token].simple or tokens[s.token].readings) for s in (left, right)]
    return 2 if sizes == [1, 1] else 3 if 1 in sizes else 4
