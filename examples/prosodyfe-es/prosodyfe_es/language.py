"""Spanish."""

import re

from prosodyfe import EspeakLanguage, FocusStyle, Intonation, Template

SYMBOLS = {"−": "menos", "=": "igual a", "<": "menor que", ">": "mayor que", "&": "y"}
TITLES = {"Sr.": "señor", "Sra.": "señora", "Dr.": "doctor", "Dra.": "doctora"}


class Spanish(EspeakLanguage):
    code = "es"
    stemmer = "spanish"
    function_words = """el la los las lo un una le les me te se nos mi mis tu tus su sus
        a al de del en con por para o que si es son ha han"""
    question_words = "qué quién quiénes cuál cuáles cómo dónde adónde cuándo cuánto cuántos"
    negations = "no nunca ni"
    denials = "no perdón sino"
    conjunctions = "sino pero y"
    interjections = "sí gracias bueno"
    symbols = SYMBOLS
    abbreviations = TITLES
    ordinal = "{}º"
    focus_style = FocusStyle(length=1.4)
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

    def rewrite(self, spoken: str) -> str:
        """espeak-ng would say "veintiuno mil"."""
        return re.sub(r"\b21(\d{3})\b", lambda n: f"veintiún mil {int(n[1]) or ''}", spoken)
