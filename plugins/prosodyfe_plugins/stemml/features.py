"""What is known of each phrase, word and syllable before its pitch: the names a model may weigh."""

import numpy as np

from prosodyfe import Sentence, Syllable, Word

Features = dict[str, float]

# Consonants push the pitch of the next vowel up or down, and high vowels are higher than low ones.
_ONSETS = {"stop": "P T K CH", "fricative": "F TH S SH", "h": "HH", "lax": "B D G JH V DH Z ZH"}
_ONSET = {phone: name for name, phones in _ONSETS.items() for phone in phones.split()}
_HEIGHT = dict.fromkeys(("IY", "IH", "UW", "UH"), 1.0) | dict.fromkeys(
    ("AA", "AE", "AY", "AW"), -1.0
)


def template_name(word: Word, syllable: Syllable) -> str:
    if syllable.tone is not None:
        return str(syllable.tone)
    return "accent" if syllable.stress == 1 and word.prominence > 0.5 else "weak"


def of_phrase(sentence: Sentence, phrase: range, duration_s: float) -> Features:
    return {
        "log seconds": float(np.log(np.clip(duration_s, 0.3, 4.0) / 1.5)),
        "not first": phrase.start > 0,
        "not last": phrase.stop < len(sentence.words),
    }


def of_word(sentence: Sentence, phrase: range, index: int) -> Features:
    word = sentence.words[index]
    return {
        f"pos {word.pos}": 1.0,
        f"length {min(len(word.syllables), 4)}": 1.0,
        "phrase initial": index == phrase[0],
        "phrase final": index == phrase[-1],
        "sentence initial": index == 0,
        "sentence final": index == len(sentence.words) - 1,
        "place in phrase": (index - phrase[0] + 0.5) / len(phrase) - 0.5,
        "prominence": word.prominence - 0.5,
    }


def of_syllables(words: tuple[Word, ...], lengths_s: list[float], ends: bool) -> list[Features]:
    """For each syllable of one phrase."""
    places = [(word, at) for word in words for at in range(len(word.syllables))]
    syllables = [word.syllables[at] for word, at in places]
    names = [template_name(word, word.syllables[at]) for word, at in places]
    onsets = [_ONSET.get(syllable.phones[0]) for syllable in syllables]
    last_accent = max((i for i, name in enumerate(names) if name == "accent"), default=len(names))
    rows = []
    for i, (name, syllable, (word, at)) in enumerate(zip(names, syllables, places, strict=True)):
        final = i + 1 == len(names)
        row = {
            f"{name} after {names[i - 1]}" if i else f"{name} first": 1.0,
            f"{name} last" if final else f"{name} before {names[i + 1]}": 1.0,
            f"{name} in word": at / max(len(word.syllables) - 1, 1)
            - 0.5 * (len(word.syllables) > 1),
            f"{name} log seconds": float(np.log(np.clip(lengths_s[i], 0.08, 0.5) / 0.22)),
            f"onset {onsets[i]}": onsets[i] is not None,
            "high vowel": _HEIGHT.get(syllable.phones[syllable.nucleus[0]], 0.0),
            "checked": syllable.phones[-1] in ("P", "T", "K"),
            f"{name} from last accent": i >= last_accent,
            "particle": word.pos == "PART",
        }
        row[f"{name} voiceless"] = onsets[i] not in (None, "lax")
        row[f"{name} ends sentence"] = final and ends
        if i > 1:
            row[f"two after {names[i - 2]}"] = 1.0
        if not final:
            row[f"{name} before voiceless"] = onsets[i + 1] not in (None, "lax")
        if not final and onsets[i + 1]:
            row[f"next onset {onsets[i + 1]}"] = 1.0
        rows.append({key: value for key, value in row.items() if value})
    return rows
