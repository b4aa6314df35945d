"""Hong Kong Cantonese."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from prosodyfe import FocusStyle, require
from prosodyfe_plugins.chinese import spelling
from prosodyfe_plugins.chinese.language import Chinese, Token


class Cantonese(Chinese):
    code = "yue"
    dollar = "蚊"
    phone_one = "一"
    voices: ClassVar[Mapping[str, str]] = {"espeak": "yue-latn-jyutping"}
    focus_style = FocusStyle(
        raise_st=0.0,
        expansion=1.1,
        length=1.5,
        gain_db=6.0,
        tilt_db=4.0,
        post_shift_st=0.0,
        post_question_shift_st=0.0,
        post_range=1.0,
        post_gain_db=0.0,
        question_rise_st=0.0,
    )

    def __init__(self) -> None:
        super().__init__()
        self._jyutping = require("ToJyutping", extra="yue")

    @property
    def phones(self) -> Mapping[str, tuple[str, ...]]:
        return spelling.jyutping_syllables()

    def parse(self, word: str) -> list[str]:
        return spelling.parse_jyutping(word)

    def knows(self, char: str) -> bool:
        return bool(self._jyutping.get_jyutping_list(char)[0][1])

    def segment(self, simple: str) -> list[tuple[str, str]]:
        return self._jieba.tag(simple)

    def read(self, tokens: Sequence[Token]) -> list[list[str]]:
        text = "".join(t.han + " " * (t.pause or not t.han) for t in tokens)
        found = iter(r for char, r in self._jyutping.get_jyutping_list(text) if char != " ")
        return [
            list(t.readings) or " ".join(next(found) or "" for _ in t.han).split() for t in tokens
        ]

    def homophone(self, reading: str) -> str:
        return reading
