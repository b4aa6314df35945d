"""Linguistic features of each phrase, word and syllable, by the names that a model weights."""

import numpy as np

from prosodyfe import Floats, Sentence, Syllable, Word

Features = dict[str, float]

_VOICELESS = ("P", "T", "K", "CH", "F", "TH", "S", "SH", "HH")
_VOWEL_HEIGHTS = {"IY": 1, "IH": 1, "UW": 1, "UH": 1, "AA": -1, "AE": -1, "AY": -1, "AW": -1}
_BREAK_S = 0.02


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


def of_syllables(sentence: Sentence, phrase: range, syllables_s: Floats) -> list[Features]:
    """For each syllable of a phrase: its neighbours, its place, and its own sounds.

    The sounds account for microprosody: consonantal F0 perturbation and intrinsic vowel F0.
    """
    words = sentence.words[phrase.start : phrase.stop]
    places = [(word, at) for word in words for at in range(len(word.syllables))]
    syllables = [word.syllables[at] for word, at in places]
    names = [template_name(word, word.syllables[at]) for word, at in places]
    last_accent = max((i for i, name in enumerate(names) if name == "accent"), default=len(names))
    log_lengths = np.log(np.clip(np.diff(syllables_s).ravel(), 0.08, 0.5) / 0.22).tolist()
    breaks = (syllables_s[1:, 0] - syllables_s[:-1, 1] > _BREAK_S).tolist()
    rows = []
    for i, (name, syllable, (word, at)) in enumerate(zip(names, syllables, places, strict=True)):
        row: Features = {
            f"{name} place in word": (2 * at + 1) / len(word.syllables) - 1,
            f"{name} log seconds": log_lengths[i],
            f"{name} from last accent": i >= last_accent,
            f"{name} voiceless": syllable.phones[0] in _VOICELESS,
            f"onset {syllable.phones[0]}": syllable.nucleus[0] > 0,
            "high vowel": _VOWEL_HEIGHTS.get(syllable.phones[syllable.nucleus[0]], 0),
            "checked": syllable.phones[-1] in ("P", "T", "K"),
            "particle": word.pos == "PART",
        }
        if i == 0:
            row[f"{name} first"] = 1
        else:
            row[f"{name} after {names[i - 1]}"] = 1
            row[f"{name} after break"] = breaks[i - 1]
            row[f"two after {names[i - 2]}"] = i > 1
        if i + 1 == len(names):
            row[f"{name} last"] = 1
            ends, asks = phrase.stop == len(sentence.words), sentence.type == "yes_no_question"
            row[f"{name} ends sentence"] = ends and not asks
            row["question particle"] = ends and asks and word.pos == "PART"
        else:
            row[f"{name} before {names[i + 1]}"] = 1
            row[f"{name} before break"] = breaks[i]
            row[f"{name} before voiceless"] = syllables[i + 1].phones[0] in _VOICELESS
        rows.append({key: value for key, value in row.items() if value})
    return rows
