"""The English language stage."""

import re
import unicodedata
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from prosodyfe import FocusStyle, Intonation, ProsodyError, Sentence, Word
from prosodyfe_plugins.english import sentences, spoken, tables
from prosodyfe_plugins.english.grammar import Grammar
from prosodyfe_plugins.english.pronounce import syllables
from prosodyfe_plugins.english.spelling import is_spelt
from prosodyfe_plugins.english.words import Token, find_words, shadow, tidy


class English:
    """`pipeline` names an installed spaCy pipeline, or its folder, to use for the bundled one."""

    code = "en"
    focus_style = FocusStyle()
    split = staticmethod(sentences.split)
    say_as = staticmethod(spoken.say_as)

    def __init__(self, pipeline: str | None = None) -> None:
        self.defaults = {"focus": "svm", "engine": "piper"}
        self.voices = {"piper": "en_US-ljspeech-medium", "espeak": "en-us"}
        self._grammar = Grammar(pipeline)

    @cached_property
    def intonation(self) -> Intonation:
        return Intonation.load(Path(__file__).parent / "intonation.json")

    def analyse(self, text: str) -> Sentence:
        _refuse_chinese(text)
        spans = find_words(text)
        if not spans:
            return Sentence(text, (), lang=self.code)
        stops = [*(start for start, _ in spans[1:]), len(text)]
        tokens = [
            Token(tidy(text[start:end]), shadow(text[end:stop]))
            for (start, end), stop in zip(spans, stops, strict=True)
        ]
        shouting = text.isupper()
        calm = [replace(token, text=_calm(token.text, shouting)) for token in tokens]
        analyses = self._grammar.parse(shadow(text[: spans[0][0]]), calm)
        said = spoken.spoken_forms(
            [replace(t, pos=a.pos, tag=a.tag) for t, a in zip(tokens, analyses, strict=True)]
        )
        if tokens[-1].text.endswith(".") and not re.search("[.?!,;:]", tokens[-1].gap):
            said[-1] += "."  # "U.S." lends its stop to the sentence.
        words = tuple(
            Word(text[start:end], start, form, syllables(form, analysis.tag), *analysis)
            for (start, end), form, analysis in zip(spans, said, analyses, strict=True)
        )
        return Sentence(text, words, sentences.sentence_type(text), self.code)


def _calm(word: str, shouting: bool) -> str:
    """Lower a shouted word, which a tagger would take for a name."""
    if not word.isupper() or not re.fullmatch(r"[A-Z]+(?:['-][A-Z]+)*", word):
        return word
    if shouting:
        return word.lower()
    name = len(word) == 1 or word in tables.SPELT_AS_NAME or (word.isalpha() and is_spelt(word))
    return word if name else word.lower()


def _refuse_chinese(text: str) -> None:
    """A foreign word is romanised, but a whole sentence of Chinese shows the wrong `lang`."""
    letters = [] if text.isascii() else [unicodedata.name(c, "") for c in text if c.isalpha()]
    if len(letters) > 1 and all(name.startswith("CJK") for name in letters):
        raise ProsodyError(f"{text.strip()[:20]!r} is not English; choose the language cmn or yue")
