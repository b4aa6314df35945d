"""Standard Mandarin: G2P by pypinyin, with polyphone disambiguation, erhua and tone sandhi."""

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from prosodyfe import FocusStyle, require
from prosodyfe_plugins.chinese.g2p import polyphones, romanisation, sandhi
from prosodyfe_plugins.chinese.g2p.sandhi import SandhiSyllable
from prosodyfe_plugins.chinese.language import Chinese, Token, characters_in_range


class Mandarin(Chinese):
    code = "cmn"
    tags = ("zh", "zh-CN", "zh-TW", "zh-cmn")
    dollar = "美元"
    phone_one = "幺"
    voices: ClassVar[Mapping[str, str]] = {"espeak": "cmn-latn-pinyin", "kokoro": "zf_xiaoxiao"}
    # After Liu and Xu (2005): on-focus range expansion, then post-focus compression. Tuned on one
    # AISHELL speaker: people compress further, but tones are then misrecognised more often.
    focus_style = FocusStyle(
        raise_st=0.0,
        expansion=1.5,
        length=1.35,
        gain_db=4.0,
        tilt_db=3.0,
        post_shift_st=-0.7,
        post_question_shift_st=0.0,
        post_range=0.85,
        post_gain_db=-2.5,
        reduced_length=0.9,
        question_rise_st=2.0,
    )

    def __init__(self) -> None:
        super().__init__()
        self._pypinyin = require("pypinyin", extra="cmn")

    @property
    def phones(self) -> Mapping[str, tuple[str, ...]]:
        return romanisation.pinyin_syllables()

    def parse_romanised(self, word: str) -> list[str]:
        return romanisation.parse_pinyin(word)

    def has_reading(self, char: str) -> bool:
        return ord(char) in self._pypinyin.constants.PINYIN_DICT

    def segment(self, simplified: str) -> list[tuple[str, str]]:
        words: list[tuple[str, str]] = []
        for word, tag in self.jieba_words(simplified):
            if word == "儿" and words:
                words[-1] = (words[-1][0] + word, words[-1][1])
            elif tag == "nr" and len(word) == 1 and words and words[-1][0] in ("小", "老"):
                words[-1] = (words[-1][0] + word, tag)
            else:
                words.append((word, tag))
        return words

    def g2p(self, tokens: Sequence[Token]) -> list[list[str]]:
        syllables: list[SandhiSyllable] = []
        start = 0
        for index, token in enumerate(tokens):
            found = token.readings or (
                polyphones.citation_readings(tokens, index) if token.simplified else ()
            )
            for i, reading in enumerate(found):
                char = token.simplified[i : i + 1]
                if char == "儿" and i and _is_erhua(token, i, syllables[-1].base):
                    syllables[-1].base += "r"
                else:
                    syllables.append(SandhiSyllable(char, reading[:-1], int(reading[-1]), index))
            if token.pause or token.english:
                sandhi.apply(syllables[start:], tokens, self._jieba.has_word)
                start = len(syllables)
        spoken: list[list[str]] = [[] for _ in tokens]
        for syllable in syllables:
            spoken[syllable.token].append(f"{syllable.base}{syllable.tone}")
        return spoken

    def common_characters(self) -> Iterator[tuple[str, Sequence[str]]]:
        yield from ((char, polyphones.lookup(char)) for char in "的了着们吗呢吧啊呀啦")
        options = {"heteronym": True, "neutral_tone_with_five": True}
        for char in characters_in_range(
            "gb2312", 0xB0A1, 0xD7F9
        ):  # Its 3,755 commonest characters.
            yield char, self._pypinyin.pinyin(char, self._pypinyin.Style.TONE3, **options)[0]


def _is_erhua(token: Token, i: int, before: str) -> bool:
    """Whether the 儿 at `i` is erhua, an r on the syllable before: 花儿, but not 女儿 or a name."""
    word = token.simplified
    if word[i - 1] in "点会块玩哪这那":
        return True
    full = word[i - 1] in "女婴幼孤健男胎少患生育弃宠孙侄妻托血" or before.endswith("r")
    return i == len(word) - 1 and not full and not (token.tag.startswith("nr") and i > 1)
