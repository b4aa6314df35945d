"""Mandarin tone sandhi by rule: third-tone sandhi, and that of 一 and 不."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from prosodyfe_plugins.chinese.language import Token
from prosodyfe_plugins.chinese.normalise import CLASSIFIER

_DIGITS = frozenset("零一二三四五六七八九十幺")
_ORDINAL_AFTER = ("月", "号", "楼", "级", "年级", "等奖", "季度", "线")


@dataclass
class SandhiSyllable:
    """One syllable, whose tone sandhi may change."""

    char: str  # "" if it was typed in pinyin.
    base: str
    tone: int
    token: int


def apply(
    syllables: Sequence[SandhiSyllable], tokens: Sequence[Token], is_word: Callable[[str], bool]
) -> None:
    """Change the tones of one sandhi domain: the syllables between two pauses."""
    for syllable in syllables:
        if syllable.char in ("一", "不") and syllable.tone != 5:
            syllable.tone = 1 if syllable.char == "一" else 4
    for i in reversed(range(len(syllables) - 1)):
        syllable = syllables[i]
        if syllable.char == "一" and syllable.tone != 5:
            syllable.tone = _yi(
                syllables, i, tokens[syllable.token], tokens[syllables[i + 1].token]
            )
        elif syllable.char == "不" and syllable.base == "bu" and syllable.tone != 5:
            syllable.tone = _bu(syllables, i)
    _third_tones(syllables, tokens, is_word)


def _is_fourth_tone(syllable: SandhiSyllable) -> bool:
    return syllable.tone == 4 or syllable.char == "个"


def _yi(syllables: Sequence[SandhiSyllable], i: int, token: Token, following: Token) -> int:
    before = syllables[i - 1].char if i else ""
    after = "".join(syllable.char for syllable in syllables[i + 1 : i + 3])
    ends_word = len(token.simplified) > 1 and syllables[i + 1].token != syllables[i].token
    counts = CLASSIFIER.match(after) or following.tag in ("q", "m")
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
    return 2 if _is_fourth_tone(syllables[i + 1]) else 4


def _bu(syllables: Sequence[SandhiSyllable], i: int) -> int:
    if (
        i
        and syllables[i - 1].char == syllables[i + 1].char
        and (i < 2 or syllables[i - 2].char != "不")
    ):
        return 5
    return 2 if _is_fourth_tone(syllables[i + 1]) else 4


def _third_tones(
    syllables: Sequence[SandhiSyllable], tokens: Sequence[Token], is_word: Callable[[str], bool]
) -> None:
    """A third tone rises before another. The closest pairs go first: 展览|馆, but 纸|老虎."""
    pairs = [
        i for i in range(len(syllables) - 1) if syllables[i].tone == syllables[i + 1].tone == 3
    ]
    for i in sorted(pairs, key=lambda i: _boundary_strength(syllables, i, tokens, is_word)):
        if syllables[i + 1].tone == 3:
            syllables[i].tone = 2


def _boundary_strength(
    syllables: Sequence[SandhiSyllable],
    i: int,
    tokens: Sequence[Token],
    is_word: Callable[[str], bool],
) -> int:
    """The strength of the boundary after syllable `i`, from 0 inside a word to 4."""
    left, right = syllables[i], syllables[i + 1]
    if left.token == right.token:
        return 0 if is_word(left.char + right.char) else 1
    sizes = [len(tokens[s.token].simplified or tokens[s.token].readings) for s in (left, right)]
    if sizes == [1, 1]:
        return 2
    return 3 if 1 in sizes else 4
