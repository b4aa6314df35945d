"""Writes a plan's phones, stresses and tones in the symbols that Kokoro was trained on.

They are IPA, with a capital for each English diphthong and an arrow for each Mandarin tone. Other
languages have espeak-ng's IPA, with one symbol for each diphthong and affricate.
"""

import re
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from prosodyfe import MAX_GUESS, VOWELS, Floats, Sentence, Syllable, Timing, Word, phonetics
from prosodyfe_plugins.engines import accents
from prosodyfe_plugins.engines.accents import STRESS_MARKS, Parts, table

# Any other ARPAbet phone is its own letter.
_ENGLISH = table(
    "AA:ɑ AE:æ AH:ʌ AO:ɔ AW:W AY:I EH:ɛ ER:ɜɹ EY:A IH:ɪ IY:i OW:O OY:Y UH:ʊ UW:u "
    "CH:ʧ DH:ð G:ɡ HH:h JH:ʤ NG:ŋ R:ɹ SH:ʃ TH:θ Y:j ZH:ʒ"
)
_UNSTRESSED = table("AH:ə ER:əɹ")
_WEAK_CLASSES = ("ADP", "AUX", "CCONJ", "DET", "PART", "PRON", "SCONJ")
# Words of those classes that are seldom weak.
_STRONG_WORDS = re.compile(
    "all|both|each|no|none|not|off|out|up|down|this|these|those|what|which|who|whose|whom|why|"
    "how|when|where|mine|yours|hers|ours|theirs|one"
)
# The vowels of words that have two forms, where a dictionary's first entry will not do.
_STRONG_FORMS = table("a:A an:æ and:æ the:i to:u")
_WEAK_FORMS = table("a:ɐ an:ɐ and:æ the:ə to:ə")
_WEAK_FORMS_BEFORE_VOWEL = _WEAK_FORMS | table("the:i to:ʊ")

_SYMBOLS = frozenset(
    "abcdefhijklmnopqrstuvwxyzɑɐɒæβɔɕçɖðəɚɛɜɟɡɥɨɪʝɯɰŋɳɲɴøɸθœɹɾɻʁɽʂʃʈʊʋʌɣɤχʎʒʔᵻːʰʲ\u0303"
)
_FUSED = table("aɪ:I aʊ:W eɪ:A oʊ:O əʊ:Q ɔɪ:Y dʒ:ʤ tʃ:ʧ d͡z:ʣ t͡s:ʦ s͡s:S")
_BRITISH = table("eə:ɛː iə:ɪə")

_INITIALS = table(
    "b:p p:pʰ m:m f:f d:t t:tʰ n:n l:l g:k k:kʰ h:x j:ʨ q:ʨʰ x:ɕ zh:ꭧ ch:ꭧʰ sh:ʂ r:ɻ z:ʦ c:ʦʰ s:s"
)
_FINALS = table(
    "a:a o:wo e:ɤ ai:ai ei:ei ao:au ou:ou an:an en:ən ang:aŋ eng:əŋ ong:ʊŋ er:ɚ i:i ia:ja io:jo "
    "ie:je iao:jau iu:jou iou:jou ian:jɛn in:in iang:jaŋ ing:iŋ iong:jʊŋ u:u ua:wa uo:wo uai:wai "
    "ui:wei uei:wei uan:wan un:wən uen:wən uang:waŋ ueng:wəŋ v:y ve:ɥe van:ɥɛn vn:yn"
)
_SYLLABIC = table("m:m n:n ng:ŋ hm:hm hng:hŋ o:ɔ")
_TONES = {1: "→", 2: "↗", 3: "↓", 4: "↘"}
PAUSES = ".,;:…—?!"
_PUNCTUATION = str.maketrans("。、，？！；：．–()（）", ".,,?!;:.—,,,,")


@dataclass(frozen=True, eq=False)
class Phonemes:
    text: str
    # A row for each syllable: where in `text` it starts, its nucleus starts and ends, and it ends.
    syllables: NDArray[np.intp]

    def timing(self, sentence: Sentence, edges_s: Floats) -> Timing:
        """`edges_s` has each symbol's start, and the last one's end."""
        times_s = edges_s[self.syllables]
        stops = np.cumsum([len(word.syllables) for word in sentence.words])
        words_s = np.column_stack([times_s[np.r_[0, stops[:-1]], 0], times_s[stops - 1, 3]])
        return Timing(words_s, times_s[:, [0, 3]], times_s[:, [1, 2]])


def phonemes(sentence: Sentence, mark_focus: bool, british: bool = False) -> Phonemes:
    """With `mark_focus`, an emphasised word gets a primary stress."""
    text = ""
    rows: list[NDArray[np.intp]] = []
    for index, (word, gap) in enumerate(zip(sentence.words, sentence.gaps, strict=True)):
        focused = mark_focus and sentence.emphasis[index] > MAX_GUESS
        following = sentence.words[index + 1 : index + 2]
        before_vowel = bool(following) and following[0].syllables[0].phones[0] in VOWELS
        if sentence.lang.partition("-")[0] in ("", "en", "cmn"):
            toneless = _english(word, focused, before_vowel, british)
        else:
            toneless = _from_ipa(word, focused)
        for syllable, parts in zip(word.syllables, toneless, strict=True):
            if syllable.tone and sentence.lang == "cmn":  # A word may have both kinds.
                parts = _toned_ipa(syllable) if word.ipa else _mandarin(syllable)
            row = len(text) + np.cumsum([0, *map(len, parts)])
            if rows and text[-2:-1] not in PAUSES:  # A bare space is heard as the next sound.
                row[0] = rows[-1][3]
            rows.append(row)
            text += "".join(parts)
        mark = _punctuation(gap, word, last=not following)
        text += f"{mark} " if following else mark
    return Phonemes(text, np.array(rows))


def _punctuation(gap: str, word: Word, last: bool) -> str:
    gap = re.sub(r"\.\s?\.[ .]*", "…", re.sub(r"--|\s-\s", "—", gap)).translate(_PUNCTUATION)
    if found := re.search("[?!]", gap) or re.search(f"[{PAUSES}]", gap):
        return found[0]
    if last:
        return "."
    return "," if word.pause_s else ""


def _stresses(word: Word, focused: bool) -> list[int]:
    stresses = [syllable.stress for syllable in word.syllables]
    return [1, *stresses[1:]] if focused and 1 not in stresses else stresses


def _english(word: Word, focused: bool, before_vowel: bool, british: bool) -> list[Parts]:
    spelling, stresses = word.spoken.lower(), _stresses(word, focused)
    forms = _STRONG_FORMS if focused else {}
    is_weak = word.pos in _WEAK_CLASSES and not _STRONG_WORDS.fullmatch(spelling)
    if is_weak and len(stresses) == 1 and not focused:
        forms, stresses = _WEAK_FORMS_BEFORE_VOWEL if before_vowel else _WEAK_FORMS, [0]
    form = "" if word.ipa else forms.get(spelling, "")
    if british:
        rows, form = _british(word, before_vowel), form.replace("æ", "a")
    else:
        rows = _american(word, stresses)
    return [
        (onset, STRESS_MARKS[stress] + (form or nucleus), coda)
        for stress, (onset, nucleus, coda) in zip(stresses, rows, strict=True)
    ]


def _american(word: Word, stresses: list[int]) -> list[Parts]:
    result, previous = [], ""
    for syllable, stress in zip(word.syllables, stresses, strict=True):
        own = _ENGLISH if stress or syllable.stress else _ENGLISH | _UNSTRESSED
        symbols = [own.get(phone, phone.lower()) for phone in syllable.phones]
        first, last = syllable.nucleus
        onset, nucleus, coda = map("".join, np.split(symbols, [first, last + 1]))
        if onset == "t" and previous in (*VOWELS, "R") and not stress and coda != "n":
            onset = "T"  # The flap of "water".
        result.append((onset, nucleus, coda))
        previous = syllable.phones[-1]
    return result


def _british(word: Word, before_vowel: bool) -> list[Parts]:
    syllables = phonetics.from_ipa(word.ipa)
    if len(syllables) != len(word.syllables):
        syllables = tuple(map(_with_ipa_text, word.syllables))
    rows = accents.in_accent(syllables, "gb", word.spoken)
    if before_vowel and word.syllables[-1].phones[-1] in ("R", "ER"):
        rows[-1] = (*rows[-1][:2], rows[-1][2] + "ɹ")
    return [(_symbols(a), _BRITISH.get(b) or _symbols(b), _symbols(c)) for a, b, c in rows]


def _with_ipa_text(syllable: Syllable) -> Syllable:
    return replace(syllable, text=phonetics.to_ipa([syllable]).lstrip("ˈˌ"))


def _from_ipa(word: Word, focused: bool) -> list[Parts]:
    result = []
    for syllable, stress in zip(word.syllables, _stresses(word, focused), strict=True):
        try:
            onset, nucleus, coda = map(_symbols, accents.parts(syllable))
        except ValueError:  # A language need not write its syllables in IPA.
            onset, nucleus, coda = map(_symbols, accents.parts(_with_ipa_text(syllable)))
        result.append((onset, STRESS_MARKS[stress] + (nucleus or "ə"), coda))
    return result


def _toned_ipa(syllable: Syllable) -> Parts:
    onset, nucleus, coda = map(_symbols, accents.parts(syllable))
    return onset, (nucleus or "ə") + _TONES.get(syllable.tone or 5, ""), coda


def _symbols(ipa: str) -> str:
    """A letter that Kokoro lacks gives way to the nearest, and such a diacritic is dropped."""
    symbols = ""
    for segment in phonetics.segments(ipa):
        text = segment.text
        for letters, symbol in _FUSED.items():
            text = text.replace(letters, symbol).replace("\u0361".join(letters), symbol)
        for symbol in text:
            if symbol in _SYMBOLS or symbol in _FUSED.values():
                symbols += symbol
            elif phonetics.Segment(symbol).letters:
                phones = phonetics.segments(symbol)[0].phones
                symbols += "".join(_ENGLISH.get(phone, phone.lower()) for phone in phones)
    return symbols


def _mandarin(syllable: Syllable) -> Parts:
    """From pinyin such as "huar1". The tone's arrow follows the vowel."""
    pinyin, tone = syllable.text.rstrip("012345"), _TONES.get(syllable.tone or 5, "")
    erhua = "ɻ" if pinyin.endswith("r") and pinyin != "er" else ""
    pinyin = pinyin.removesuffix("r") if erhua else pinyin
    if pinyin in _SYLLABIC:
        return "", _SYLLABIC[pinyin] + tone, erhua
    for spelt, meant in ("^yu", "v"), ("^yi?", "i"), ("^wu?", "u"), ("(?<=[jqx])u", "v"):
        pinyin = re.sub(spelt, meant, pinyin)
    initial = next((pinyin[:size] for size in (2, 1) if pinyin[:size] in _INITIALS), "")
    final = pinyin.removeprefix(initial)
    apical = final == "i" and initial in ("z", "c", "s", "zh", "ch", "sh", "r")
    rhyme = "ɨ" if apical else _FINALS[final]
    vowel = rhyme.rstrip("nŋ")
    return _INITIALS.get(initial, ""), vowel + tone, erhua or rhyme.removeprefix(vowel)
