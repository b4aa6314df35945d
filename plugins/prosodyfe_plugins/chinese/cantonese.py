"""Hong Kong Cantonese: word segmentation with an HKCanCor lexicon, and G2P by ToJyutping."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from prosodyfe import FocusStyle, Model, require
from prosodyfe_plugins.chinese.g2p import romanisation
from prosodyfe_plugins.chinese.language import Chinese, Token, characters_in_range

LEXICON = Path(__file__).with_name("yue_lexicon.npz")
# Set by hand: brings the corpus's counts up to the scale of jieba's Mandarin ones.
_COUNT_SCALE = 400
_TRADITIONAL = str.maketrans(
    "两万亿点负于约欧币时兹摄华号钟减镑", "兩萬億點負於約歐幣時茲攝華號鐘減鎊"
)


class Cantonese(Chinese):
    """`lexicon` adds Cantonese words, with their counts and tags, to jieba's."""

    code = "yue"
    tags = ("zh-HK", "zh-MO", "zh-yue")
    dollar = "蚊"
    phone_one = "一"
    voices: ClassVar[Mapping[str, str]] = {"espeak": "yue-latn-jyutping"}
    # Set by hand after Wu and Xu (2010): duration and intensity, and no post-focus compression.
    focus_style = FocusStyle(
        raise_st=0.0,
        expansion=1.0,
        length=1.4,
        gain_db=5.0,
        tilt_db=4.0,
        post_shift_st=0.0,
        post_question_shift_st=0.0,
        post_range=1.0,
        post_gain_db=0.0,
        reduced_length=0.9,
        question_rise_st=3.0,
    )

    def __init__(self, lexicon: Path = LEXICON) -> None:
        super().__init__()
        self._jyutping = require("ToJyutping", extra="yue")
        self._jieba = self._jieba.Jieba()  # Our own, since Mandarin uses the library's.
        with Model.opened(lexicon, "language", "yue") as data:
            words, counts, tags = (data[name].tolist() for name in ("words", "counts", "tags"))
            for word, count, tag in zip(words, counts, tags, strict=True):
                self._jieba.add_word(word, count * _COUNT_SCALE, tag)
        self._tags = dict(zip(words, tags, strict=True))

    @property
    def phones(self) -> Mapping[str, tuple[str, ...]]:
        return romanisation.jyutping_syllables()

    def parse_romanised(self, word: str) -> list[str]:
        return romanisation.parse_jyutping(word)

    def has_reading(self, char: str) -> bool:
        return bool(self._character_reading(char))

    def segment(self, simplified: str) -> list[tuple[str, str]]:
        return [(word, self._tags.get(word, tag)) for word, tag in self.jieba_words(simplified)]

    def g2p(self, tokens: Sequence[Token]) -> list[list[str]]:
        # The whole text is looked up at once, since ToJyutping's phrases may span our words.
        text = "".join(
            token.han + " " if token.pause or not token.han else token.han for token in tokens
        )
        pairs = list(self._jyutping.get_jyutping_list(text))
        for asked in re.finditer(
            r"(\S)唔(?=\1)", text
        ):  # A-not-A: the second A has the whole verb.
            pairs[asked.start()] = pairs[asked.end()]
        found = (reading for char, reading in pairs if char != " ")
        return [
            list(token.readings)
            or " ".join(
                next(found) or self._character_reading(char) for char in token.simplified
            ).split()
            for token in tokens
        ]

    def _character_reading(self, char: str) -> str:
        return self._jyutping.get_jyutping_list(char)[0][1] or ""

    def script(self, simplified: str) -> str:
        return simplified.translate(_TRADITIONAL)

    def common_characters(self) -> Iterator[tuple[str, Sequence[str]]]:
        # Big5's 5,401 commonest characters, and those of written Cantonese that it lacks.
        for char in (
            *characters_in_range("big5", 0xA440, 0xC67E),
            *"嘅咗哋啲嗰喺佢冇嘢咁噉嚟攞睇諗啱嘥揾瞓㗎喎咩噃",
        ):
            yield self._jyutping.get_jyutping_candidates(char)[0]
