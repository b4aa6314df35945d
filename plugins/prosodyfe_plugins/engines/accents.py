"""A word's IPA in a voice's own accent, as espeak-ng would write it.

A voice knows only the symbols that it was trained on. Those of Piper's en_US-ljspeech are
espeak-ng's British ones, although its speaker is American.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal

from prosodyfe import MAX_GUESS, Syllable, Word, phonetics

Accent = Literal["us", "gb", ""]  # "" is any other language, whose IPA is left as it is.
Parts = tuple[str, str, str]  # A syllable's onset, nucleus and coda.

STRESS_MARKS = ("", "ˈ", "ˌ")


def table(text: str) -> dict[str, str]:
    return dict(pair.split(":") for pair in text.split())


_VOWELS = table("u:uː ɑ:ɑː ɔ:ɔː ɜ:ɜː ɝ:ɜː ɝː:ɜː e:ɛ eː:eɪ ai:aɪ au:aʊ ei:eɪ ɔi:ɔɪ aː:ɑː")
_VOWELS_OF = {
    "us": _VOWELS | table("a:æ ɒ:ɑː o:oʊ oː:oʊ ou:oʊ əʊ:oʊ"),
    "gb": _VOWELS | table("æ:a ᵻ:ɪ n\u0329:ən ɚ:ə o:əʊ oː:əʊ ou:əʊ oʊ:əʊ ɪə:iə ɛə:eə ɛː:eə"),
}
# The vowel that is left when a British accent drops the r after it.
_BEFORE_R = table("ɪ:iə i:iə iː:iə ɛ:eə a:eə eɪ:eə ʊ:ʊə uː:ʊə əʊ:ɔː ɒ:ɔː aɪ:aɪə aʊ:aʊə ʌ:ɜː")
_WEAK_VOWELS = frozenset(("ə", "ɐ", "ɪ", "ᵻ", "i", "ʊ", "ɚ", "ʌ"))
# Vowels that accents, and dictionaries of one accent, share out among words in different ways.
_MERGED = table("ɒ:ɑː ɔː:ɑː oː:ɑː i:iː iə:ɪ eə:ɛ ʊə:ʊ")
# After these, espeak-ng gives its noun, its verb and its past participle.
_CARRIERS = ("the", "to", "have")


def accent_of(espeak_voice: str) -> Accent:
    name = espeak_voice.lower().rpartition("/")[2]
    if not re.match(r"en\b", name):
        return ""
    return "us" if name.startswith("en-us") else "gb"


def parts(syllable: Syllable) -> Parts:
    """Of a syllable whose text is its IPA."""
    found = phonetics.segments(syllable.text)
    texts = [segment.text for segment in found]
    nuclei = [at for at, segment in enumerate(found) if segment.syllabic] or [0, len(found) - 1]
    first, stop = nuclei[0], nuclei[-1] + 1
    return "".join(texts[:first]), "".join(texts[first:stop]), "".join(texts[stop:])


def in_accent(syllables: Sequence[Syllable], accent: Accent, spelling: str) -> list[Parts]:
    """One word's syllables, whose texts are their IPA, in any accent of English."""
    rows = [parts(syllable) for syllable in syllables]
    if not accent:
        return rows
    result: list[Parts] = []
    carried = ""  # The r of "her", which starts the next syllable in "furry".
    for index, (syllable, row) in enumerate(zip(syllables, rows, strict=True)):
        onset, given, coda = (part.replace("r", "ɹ").replace("\u0361", "") for part in row)
        onset = onset or carried
        if given in ("ə", "ɜ", "ɜː") and coda.startswith("ɹ"):
            given, coda = "ɚ" if given == "ə" else "ɝ", coda[1:]
        is_open_end = index == len(rows) - 1 and not coda
        vowel = _VOWELS_OF[accent].get(given, given)
        if given == "i" and (syllable.stress or coda not in ("", "z", "d")):
            vowel = "iː"  # But not in "city", "cities" or "pitied".
        elif given == "e" and is_open_end:
            vowel = "eɪ"
        carried = "ɹ" if given[0] in "ɚɝ" and not coda and vowel != "ɚ" else ""
        if accent == "gb":
            onset = re.sub("[ɾʔ]", "t", onset)
            if coda.startswith("ɹ"):
                vowel, coda = _BEFORE_R.get(vowel, vowel), coda[1:]
            elif given == "ɑ" and not is_open_end and re.search("o|qua|wh?a", spelling.lower()):
                vowel = "ɒ"  # Americans have one vowel in "bother" and "father".
        result.append((onset, vowel, coda))
    return result


def espeak_ipa(word: Word, accent: Accent, phonemise: Callable[[str], str], own: str = "") -> str:
    """`word.ipa` for a voice. Its `own` reading, or another by `phonemise`, wins if it agrees.

    A word with no `ipa` gets its strong form.
    """
    if not word.ipa:
        return own if "ˈ" in own else _strong_form(word.spoken, accent, phonemise)
    tones = (syllable.tone for syllable in word.syllables)  # Only those that the language has.
    wanted = " ".join(_written(part, tones, accent, word.text) for part in word.ipa.split())
    if accent:
        for reading in _readings(word.spoken, phonemise, own):
            if agree(reading, wanted) and ("ˈ" in reading or word.focus <= MAX_GUESS):
                return reading
    return wanted


def _strong_form(spoken: str, accent: Accent, phonemise: Callable[[str], str]) -> str:
    """A word that is said alone has its full vowel, but for "the"; not always its stress."""
    ipa = "ðˈiː" if accent and spoken.lower() == "the" else phonemise(spoken).strip()
    if "ˈ" in ipa:
        return ipa
    found = phonetics.segments(phonetics.clean_espeak(ipa.replace("ˌ", "")))
    first = next((at for at, segment in enumerate(found) if segment.syllabic), None)
    return "".join("ˈ" * (at == first) + segment.text for at, segment in enumerate(found))


def _written(ipa: str, tones: Iterator[int | None], accent: Accent, spelling: str) -> str:
    syllables = phonetics.from_ipa(ipa)
    return "".join(
        f"{onset}{STRESS_MARKS[syllable.stress]}{nucleus}{next(tones, None) or ''}{coda}"
        for syllable, (onset, nucleus, coda) in zip(
            syllables, in_accent(syllables, accent, spelling), strict=True
        )
    )


def _readings(spoken: str, phonemise: Callable[[str], str], own: str) -> Iterator[str]:
    yield own
    if spoken.isalpha():
        said = phonemise(", ".join(f"{carrier} {spoken}" for carrier in _CARRIERS))
        yield from re.findall(r"[^\s,]+", said)[1::2]


def differ(british: str, american: str, spelling: str) -> bool:
    """Whether the two accents have another word here, as "zed" and "zee", and not another sound."""
    return not agree(british, _written(american, iter(()), "gb", spelling))


def agree(first: str, second: str) -> bool:
    """Whether two readings of an English word differ by no more than two accents would."""
    return list(_outline(first)) == list(_outline(second))


def _outline(ipa: str) -> Iterable[str]:
    """The main stress, the vowels that are not reduced, and the consonants."""
    ipa = phonetics.clean_espeak(ipa).replace("ʲ", "").replace("n\u0329", "ən")
    ipa = re.sub("(?<=[tdnslz])j(?=[ˈˌ]?[uʊ])", "", re.sub("[ɾʔ]", "t", ipa))
    ipa = re.sub("(?<=[ˈˌ])iə", "ɪ", ipa).replace("ŋ", "n")
    if "ˈ" not in ipa:
        ipa = ipa.replace("ˌ", "ˈ", 1)
    found = phonetics.segments(ipa)
    one_syllable = sum(segment.syllabic for segment in found) == 1
    for before, segment in zip(["", *(s.text for s in found)], found, strict=False):
        if segment.syllabic and (one_syllable or before == "ˈ"):
            yield "ˈ" + _MERGED.get(segment.text, segment.text)
        elif segment.text in _WEAK_VOWELS:
            yield "ə"
        elif segment.letters and segment.text != "ɹ":
            yield _MERGED.get(segment.text, segment.text)
        elif segment.text == "ɹ" and not (before and phonetics.segments(before)[0].syllabic):
            yield "ɹ"
