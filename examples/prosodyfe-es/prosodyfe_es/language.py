"""Spanish."""

import re

from prosodyfe import FocusStyle, Intonation, Sentence, SentenceType, Template, Word
from prosodyfe_es.numbers import spell_out
from prosodyfe_es.sounds import syllables

WORD = re.compile(r"[^\W_]+(?:(?<=\d)[.,]\d+)*")
STOP = re.compile(r"(?<!\bSr)(?<!\bSra)(?<!\bDr)(?<!\bDra)[.?!…][»”\"]?\s+(?=[¿¡«“\"A-ZÁÉÍÓÚÑ])")
TITLES = {"Sr": "señor", "Sra": "señora", "Dr": "doctor", "Dra": "doctora"}
WH = re.compile(r"(?i)(^|¿)(\w+ )?(qué|quién|cuál|cómo|a?dónde|cuándo|cuánt[oa])(e?s)?\b")
UNACCENTED = re.compile(
    r"(?i)el|l[aeo]s?|[mts]e|n?os|(mi|tu|su)s?|al?|del?|en|con|por|para|sin|[yeou]|ni|que|si|pero"
)


class Spanish:
    code = "es"
    # Chosen values. A Spanish accent rises through its syllable and peaks late.
    intonation = Intonation(
        templates={"accent": Template((-0.5, 0.5, 2.5)), "weak": Template((0.5, 0.0, -0.5))},
        boundaries={
            "statement": Template((-1.0, -3.0, -4.0)),
            "wh_question": Template((0.0, -2.0, -4.0)),
            "yes_no_question": Template((-1.0, 2.0, 6.0)),
            "continuation": Template((0.0, 1.0, 2.0)),
        },
    )
    focus_style = FocusStyle(length=1.4)

    def __init__(self) -> None:
        self.defaults = {"engine": "espeak"}
        self.voices = {"espeak": "es"}

    def split(self, text: str) -> list[int]:
        return [0, *(stop.end() for stop in STOP.finditer(text))]

    def analyse(self, text: str) -> Sentence:
        words = []
        for match in WORD.finditer(text):
            written, spoken = match[0], TITLES.get(match[0]) or spell_out(match[0])
            if written in TITLES and text.startswith(".", match.end()):
                written += "."  # Left between the words, it would end the engine's sentence.
            parts = tuple(part for word in spoken.split() for part in syllables(word))
            pos = "X" if UNACCENTED.fullmatch(written) else "NOUN"
            words.append(Word(written, match.start(), spoken, parts, pos))
        kind: SentenceType = "exclamation" if "!" in text else "statement"
        if "?" in text:
            kind = "wh_question" if WH.search(text) else "yes_no_question"
        return Sentence(text, tuple(words), kind)
