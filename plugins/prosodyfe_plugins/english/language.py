"""The English language stage: tokenise, parse, normalise, then G2P."""

import json
import re
import warnings
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from prosodyfe import FocusStyle, Intonation, ProsodyError, ProsodyWarning, Sentence, Syllable, Word
from prosodyfe_plugins.english import sentences, tables
from prosodyfe_plugins.english.g2p.pronounce import syllables
from prosodyfe_plugins.english.normalise import spoken
from prosodyfe_plugins.english.normalise.say_as import say_as
from prosodyfe_plugins.english.normalise.spelling import is_initialism, spell
from prosodyfe_plugins.english.parser import Parser
from prosodyfe_plugins.english.words import Token, find_words, fold_characters, normalise_token

_HAN = re.compile("[\u3400-\u9fff]")


class English:
    """`pipeline` names an installed spaCy pipeline, or its folder, to replace the bundled one.

    `lexicon` is a JSON file of written words and what to say for them: {"Nguyen": "win"}.
    """

    code = "en"
    focus_style = FocusStyle()
    split = staticmethod(sentences.split)
    say_as = staticmethod(say_as)

    def __init__(self, pipeline: str | None = None, lexicon: Path | None = None) -> None:
        self.defaults = {"focus": "encoder", "engine": "piper"}
        self.voices = {"piper": "en_US-ljspeech-medium", "kokoro": "af_heart", "espeak": "en-us"}
        self._parser = Parser(pipeline)
        self._lexicon = _read_lexicon(lexicon) if lexicon else {}

    @cached_property
    def intonation(self) -> Intonation:
        return Intonation.load(Path(__file__).parent / "intonation.json")

    def check_text(self, text: str) -> None:
        """Chinese within English is romanised, but a text of it shows the wrong `lang`."""
        characters = len(_HAN.findall(text))
        if characters > 1 and characters > len(re.findall("[A-Za-z]", text)):
            raise ProsodyError(
                f"{text.strip()[:20]!r} is not English; choose the language cmn or yue"
            )

    def pronounce(self, text: str) -> tuple[Syllable, ...]:
        """For English words within another language, which should not wait for spaCy to load."""
        return syllables(spell(text) if re.fullmatch("[A-Z]", text) else _normalise_untagged(text))

    def analyse(self, text: str) -> Sentence:
        if _HAN.search(text) and not re.search("[A-Za-z]", text):
            note = (
                'Chinese is read in English letters; to hear it, use <lang xml:lang="cmn"> or yue'
            )
            warnings.warn(note, ProsodyWarning, stacklevel=2)
        spans = find_words(text)
        if not spans:
            return Sentence(text, (), lang=self.code)
        stops = [*(start for start, _ in spans[1:]), len(text)]
        tokens = [
            Token(normalise_token(text[start:end]), fold_characters(text[end:stop]))
            for (start, end), stop in zip(spans, stops, strict=True)
        ]
        all_caps = text.isupper()
        lowered = [replace(token, text=_lower_all_caps(token.text, all_caps)) for token in tokens]
        analyses = self._parser.parse(fold_characters(text[: spans[0][0]]), lowered)
        said = spoken.spoken_forms(
            [replace(t, pos=a.pos, tag=a.tag) for t, a in zip(tokens, analyses, strict=True)]
        )
        for i, token in enumerate(tokens):
            stem, possessive, _ = token.key.partition("'s")
            if stem in self._lexicon:
                said[i] = self._lexicon[stem] + possessive
        if tokens[-1].text.endswith(".") and not re.search("[.?!,;:]", tokens[-1].gap):
            said[-1] += "."  # "U.S." lends its stop to the sentence.
        words = tuple(
            Word(text[start:end], start, form, syllables(form, analysis.tag), *analysis)
            for (start, end), form, analysis in zip(spans, said, analyses, strict=True)
        )
        return Sentence(text, words, sentences.sentence_type(text), self.code)


def _read_lexicon(path: Path) -> dict[str, str]:
    try:
        entries = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise ProsodyError(f"cannot read the lexicon {path}: {error}") from error
    if not isinstance(entries, dict):
        raise ProsodyError(f'the lexicon {path} must be like {{"Nguyen": "win"}}')
    lexicon = {}
    for written, said in entries.items():
        if not (isinstance(said, str) and find_words(said) and len(find_words(written)) == 1):
            raise ProsodyError(
                f"{path}: {written!r} must be one word, with the words to say for it"
            )
        lexicon[Token(normalise_token(written)).key] = _normalise_untagged(said)
    return lexicon


def _normalise_untagged(text: str) -> str:
    """The spoken form, as far as it can be told with no POS tags."""
    return " ".join(
        spoken.spoken_forms([Token(normalise_token(text[a:b]), " ") for a, b in find_words(text)])
    )


def _lower_all_caps(word: str, all_caps: bool) -> str:
    """Lower-case an all-caps word, which a tagger would take for a name."""
    if not word.isupper() or not re.fullmatch(r"[A-Z]+(?:['-][A-Z]+)*", word):
        return word
    if all_caps:
        return word.lower()
    name = len(word) == 1 or word in tables.AMBIGUOUS_INITIALISMS or is_initialism(word)
    return word if name else word.lower()
