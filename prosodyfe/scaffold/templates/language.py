"""A language whose sounds and numbers are espeak-ng's. Until you edit it, it is Esperanto."""

from prosodyfe import EspeakLanguage

SYMBOLS = {"−": "minus", "=": "egalas", "<": "malpli ol", ">": "pli ol", "/": "super"}
ABBREVIATIONS = {"ekz.": "ekzemple", "d-ro": "doktoro"}


class MyStage(EspeakLanguage):
    code = "my-stage"
    espeak_voice = "eo"  # See `espeak-ng --voices`.
    locale_tag = "eo"  # For its script, units and dates. Remove it if the code is a BCP 47 tag.
    function_words = "la de en al kun por estas estis mi vi li ŝi ni ili ĉu ke"
    question_words = "kiu kiun kio kion kie kiam kial kiel kiom"
    negations = "ne neniam"
    denials = "ne fakte"
    conjunctions = "sed kaj"
    interjections = "jes dankon"
    symbols = SYMBOLS
    abbreviations = ABBREVIATIONS
