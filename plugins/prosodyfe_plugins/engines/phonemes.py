"""Times a sentence's phones from an engine's IPA phonemes.

Engines fuse words ("in the") and split them, so nothing is paired by position: the two phone
strings are aligned by weighted edit distance, anchored by the word gaps that both have.
"""

from collections.abc import Sequence

import numpy as np

from prosodyfe import VOWELS, Floats, Timing, Word

# The IPA letters that begin each phone, as espeak-ng writes them.
_LETTERS = {
    "AA": "ɑɒaɔ", "AE": "æa", "AH": "ʌəɐᵻɪɤ", "AO": "ɔoɒ", "AW": "a", "AY": "a", "EH": "ɛe",
    "ER": "ɚɜə", "EY": "e", "IH": "ɪᵻiɨ", "IY": "iɪy", "OW": "oə", "OY": "ɔ", "UH": "ʊ",
    "UW": "uy", "B": "bp", "CH": "t", "D": "dɾt", "DH": "ð", "F": "f", "G": "ɡgk", "HH": "hx",
    "JH": "dt", "K": "k", "L": "lɫ", "M": "m", "N": "n", "NG": "ŋn", "P": "p", "R": "ɹrʐ",
    "S": "s", "SH": "ʃʂɕ", "T": "tɾʔ", "TH": "θ", "V": "v", "W": "w", "Y": "j", "Z": "zs",
    "ZH": "ʒ", " ": " ",
}  # fmt: skip
_VOWEL_LETTERS = set("".join(_LETTERS[vowel] for vowel in VOWELS) + "øœɯʏɵʉɘ")
_ONE_PHONE = {"aɪ", "aʊ", "eɪ", "oʊ", "əʊ", "ɔɪ", "tʃ", "dʒ"}
_STRESSES = "ˈˌ"
_BREAKS = ' .,;:!?()—…"-'
MAX_COST = 0.6  # For each phone, set by hand. Above it, the engine said something else.


def match_phonemes(
    words: Sequence[Word], phonemes: Sequence[str], edges_s: Floats
) -> Timing | None:
    """`edges_s` has each phoneme's start, and the last one's end."""
    spoken, spoken_s = _segments(phonemes, edges_s)
    expected = [p for w in words for p in (*(p for s in w.syllables for p in s.phones), " ")][:-1]
    partner, cost = _align(expected, spoken)
    is_phone = np.array([phone != " " for phone in expected])
    found = np.flatnonzero((partner >= 0) & is_phone)
    if cost > MAX_COST * len(expected) or not len(found):
        return None
    # A phone runs to the next one's start, taking in any extra sounds, unless a pause follows.
    # Phones that the engine dropped share the time of the one before.
    starts_s = spoken_s[partner[found], 0]
    ends_s = np.append(starts_s[1:], spoken_s[-1, 1])
    starts_s[0] = spoken_s[0, 0]
    for at, (first, stop) in enumerate(
        zip(partner[found], [*partner[found[1:]], len(spoken)], strict=True)
    ):
        if "," in spoken[first:stop]:
            pause = spoken.index(",", first)
            ends_s[at] = spoken_s[pause, 0]
            starts_s[at + 1 : at + 2] = spoken_s[pause, 1]
    owner = np.maximum(np.searchsorted(found, np.flatnonzero(is_phone), side="right") - 1, 0)
    rank = np.arange(len(owner)) - np.searchsorted(owner, owner)
    share_s = ((ends_s - starts_s) / np.bincount(owner))[owner]
    return Timing.from_phones(
        words, starts_s[owner, None] + share_s[:, None] * (rank[:, None] + [0, 1])
    )


def _segments(phonemes: Sequence[str], edges_s: Floats) -> tuple[list[str], Floats]:
    """Join letters to phones. A word gap is " " and has no length; a pause is ","."""
    names: list[str] = []
    spans_s: list[list[float]] = []
    stress_s = None
    for letter, start_s, end_s in zip(phonemes, edges_s[:-1], edges_s[1:], strict=True):
        last = names[-1] if names else ""
        if letter in _STRESSES:  # Written before its vowel, and spoken as part of it.
            stress_s = start_s
        elif letter in _BREAKS and last in (" ", ","):
            if letter != " ":
                names[-1] = ","
            spans_s[-1][1] = end_s
        elif letter in _BREAKS:
            names.append("," if letter != " " else " ")
            spans_s.append([start_s, end_s])
        elif (
            last
            and stress_s is None
            and (last + letter in _ONE_PHONE or letter in "ːʰʲ" or not letter.isalpha())
        ):
            if last not in " ,":
                names[-1] += letter
            spans_s[-1][1] = end_s
        else:
            names.append(letter)
            spans_s.append([start_s if stress_s is None else stress_s, end_s])
            stress_s = None
    for at, name in enumerate(names[:-1]):
        if name == " ":  # The voice is already on the next word's first sound.
            spans_s[at + 1][0] = spans_s[at][0]
    first = int(names[0] in " ,")
    if names[-1] == "," and len(names) > 1:  # The last sound dies away during the full stop.
        spans_s[-2][1] = spans_s[-1][1]
    stop = len(names) - (names[-1] in " ,")
    return names[first:stop], np.array(spans_s[first:stop])


def _align(expected: Sequence[str], spoken: Sequence[str]) -> tuple[np.ndarray, float]:
    """For each expected phone, the index of its partner or -1; and the cost of the alignment."""
    letters = [" " if name == "," else name[0] for name in spoken]
    kinds = np.array([2 if letter == " " else letter in _VOWEL_LETTERS for letter in letters])
    costs = {}
    for phone in set(expected):
        same = np.array([letter in _LETTERS[phone] for letter in letters], dtype=bool)
        kind = 2 if phone == " " else phone in VOWELS
        costs[phone] = np.where(same, 0, np.where(kinds == kind, 4 if kind else 7, 30))
    gap = 8  # Costs are in tenths, so that the backtrace can compare them exactly.
    ramp = np.arange(len(spoken) + 1) * gap
    table = np.tile(ramp, (len(expected) + 1, 1))
    for row, phone in enumerate(expected):
        best = table[row] + gap
        best[1:] = np.minimum(best[1:], table[row, :-1] + costs[phone])
        table[row + 1] = np.minimum.accumulate(best - ramp) + ramp
    partner = np.full(len(expected), -1)
    row, column = len(expected), len(spoken)
    while row and column:
        if table[row, column] == table[row - 1, column - 1] + costs[expected[row - 1]][column - 1]:
            row, column = row - 1, column - 1
            partner[row] = column
        elif table[row, column] == table[row - 1, column] + gap:
            row -= 1
        else:
            column -= 1
    return partner, table[-1, -1] / 10
