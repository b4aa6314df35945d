"""Standard Mandarin."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import ClassVar

from prosodyfe import FocusStyle, require
from prosodyfe_plugins.chinese import spelling
from prosodyfe_plugins.chinese.language import Chinese, Token


class Mandarin(Chinese):
    code = "cmn"
    dollar = "美元"
    phone_one = "幺"
    voices: ClassVar[Mapping[str, str]] = {"espeak": "cmn-latn-pinyin"}
    focus_style = FocusStyle(
        raise_st=0.5,
        expansion=1.4,
        length=1.35,
        gain_db=4.0,
        tilt_db=3.0,
        post_shift_st=-1.0,
        post_question_shift_st=0.0,
        post_range=0.8,
        post_gain_db=-3.0,
        question_rise_st=0.0,
    )

    def __init__(self) -> None:
        super().__init__()
        self._pypinyin = require("pypinyin", extra="cmn")

    @property
    def phones(self) -> Mapping[str, tuple[str, ...]]:
        return spelling.pinyin_syllables()

    def parse(self, word: str) -> list[str]:
        return spelling.parse_pinyin(word)

    def knows(self, char: str) -> bool:
        return ord(char) in self._pypinyin.constants.PINYIN_DICT

    def segment(self, simple: str) -> list[tuple[str, str]]:
        return self._jieba.tag(simple)

    def read(self, tokens: Sequence[Token]) -> list[list[str]]:
        p = self._pypinyin
        return [
            list(t.readings)
            or p.lazy_pinyin(t.simple, p.Style.TONE3, neutral_tone_with_five=True, tone_sandhi=True)
            if not t.english
            else []
            for t in tokens
        ]

    def homophone(self, reading: str) -> str:
        return reading
