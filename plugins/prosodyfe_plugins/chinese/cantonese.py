"""Hong Kong Cantonese: word segmentation with an HKCanCor lexicon, and G2P by ToJyutping."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from prosodyfe import FocusStyle, Model, require
from prosodyfe_plugins.chinese.g2p import ranker, romanisation, surnames
from prosodyfe_plugins.chinese.g2p.ranker import Polyphone
from prosodyfe_plugins.chinese.language import Chinese, Token, characters_in_range

LEXICON = Path(__file__).with_name("yue_lexicon.npz")
# Set by hand: brings the corpus's counts up to the scale of jieba's Mandarin ones.
_COUNT_SCALE = 400


class Cantonese(Chinese):
    """`lexicon` adds Cantonese words, with counts and tags, to jieba's, and ranks readings."""

    code = "yue"
    tags = ("zh-HK", "zh-MO", "zh-yue")
    alphabet = "jyutping"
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
        self._traditional = require("opencc", extra="yue").OpenCC("s2hk")
        self._jieba = self._jieba.Jieba()  # Our own, since Mandarin uses the library's.
        with Model.opened(lexicon, "language", "yue") as data:
            words, counts, tags = (data[name].tolist() for name in ("words", "counts", "tags"))
            for word, count, tag in zip(words, counts, tags, strict=True):
                self._jieba.add_word(word, count * _COUNT_SCALE, tag)
            # The characters whose readings the ranker chooses among, and its weights.
            self._readings, self._weights = data["readings"], data["weights"]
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

    def g2p(self, tokens: Sequence[Token], text: str) -> list[list[str]]:
        found = self.look_up(tokens)
        for polyphone in list(self.polyphones(tokens, found)):
            found[polyphone.token][polyphone.position] = polyphone.best(self._weights)
        surnames.apply(tokens, found, surnames.CANTONESE)
        # A few characters, such as 瓩, have two syllables.
        return [
            list(token.readings) or " ".join(readings).split()
            for token, readings in zip(tokens, found, strict=True)
        ]

    def polyphones(
        self, tokens: Sequence[Token], looked_up: Sequence[Sequence[str]]
    ) -> Iterator[Polyphone]:
        """Those that ToJyutping gave their usual reading, and so may have found in no phrase."""
        for index, token in enumerate(tokens):
            for position, char in enumerate(token.simplified):
                usual, *others = self._readings.get(char, [""])
                if looked_up[index][position] == usual and token.text == token.han:
                    # The corpus is colloquial, so what it shows of one word is no guide to another.
                    alone = re.fullmatch(
                        f"{char}[下吓咗紧过晒]?", token.simplified
                    )  # Or inflected.
                    word = f"in {token.simplified}"
                    around = ranker.context(tokens, index, position) if alone else [word]
                    readings = {r: {f"{char}{r} {name}": 1.0 for name in around} for r in others}
                    yield Polyphone(index, position, {usual: {"ToJyutping": 1.0}} | readings)

    def look_up(self, tokens: Sequence[Token]) -> list[list[str]]:
        """ToJyutping's reading of each character of each token."""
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
            [next(found) or self._character_reading(char) for char in token.simplified]
            for token in tokens
        ]

    def is_guess(self, name: str) -> bool:
        doubtful = name[:1] in surnames.CANTONESE or self._readings.keys() & name
        return bool(doubtful) and name not in self._tags

    def _character_reading(self, char: str) -> str:
        return self._jyutping.get_jyutping_list(char)[0][1] or ""

    def script(self, simplified: str) -> str:
        return str(self._traditional.convert(simplified))

    def common_characters(self) -> Iterator[tuple[str, Sequence[str]]]:
        # Big5's 5,401 commonest characters, and those of written Cantonese that it lacks.
        for char in (
            *characters_in_range("big5", 0xA440, 0xC67E),
            *"嘅咗哋啲嗰喺佢冇嘢咁噉嚟攞睇諗啱嘥揾瞓㗎喎咩噃",
        ):
            yield self._jyutping.get_jyutping_candidates(char)[0]
