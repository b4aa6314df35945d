"""IPA in espeak-ng's own ASCII names for phonemes, which it reads between [[ and ]].

Each language has its own names, so a voice is asked how it says each likely one.
"""

import string
from collections.abc import Callable

from prosodyfe import phonetics

_LETTERS = string.ascii_lowercase + string.ascii_uppercase + "@3&?*"
_VOWELS = "aeiouyAEIOUVWY@3&"
# The plainest first, since the first name for a sound is the one that is used.
_NAMES = (
    *_LETTERS,
    *(vowel + mark for mark in ":~#" for vowel in _VOWELS),
    *"aI aU eI oU OI OY e@ U@ i@ i@3 A@ O@ o@ ai au ei ou oi".split(),  # noqa: SIM905
    *"tS dZ ts dz pf n^ l^ s. z. t. d. S; Z; RR 0".split(),  # noqa: SIM905
)
_STRESSES = {"ˈ": "'", "ˌ": ",", ".": "", " ": " "}
# For a sound that a language lacks, by its nearest ARPAbet phone: the names to try in turn.
_NEAREST = {
    phone: names
    for phone, *names in map(
        str.split,
        (  # noqa: SIM905
            "AA A: a,AE a,AH @ a,AO O: O o,AW aU a,AY aI a,EH E e,ER 3: @ e,EY eI e,IH I i,IY i,"
            "OW oU o,OY OI o,UH U u,UW u: u,CH tS S,DH D d,HH h x,JH dZ Z,NG N n,R r R,SH S s,"
            "TH T t,W w u,Y j i,Z z s,ZH Z S"
        ).split(","),
    )
}


class Names:
    """`phonemise` gives a line of IPA for each line of its text."""

    def __init__(self, phonemise: Callable[[str], str]) -> None:
        # Before a stressed vowel, a sound keeps its voicing. An unknown name ends the word.
        lines = phonemise("".join(f"[[{name}|'a]]\n" for name in _NAMES)).splitlines()
        self._by_sound: dict[str, str] = {}
        self._with_r: dict[str, str] = {}  # English has one name for a vowel and the r after it.
        self._known = set()
        for name, line in zip(_NAMES, lines, strict=False):
            sound, stress, _ = phonetics.clean_espeak(line).rpartition("ˈ")
            if stress and (sounds := [s for s in phonetics.segments(sound) if s.letters]):
                self._known.add(name)
                whole = "".join(s.text for s in sounds) if len(name) > 1 else sounds[0].text
                # The vowel of the question may have brought a linking sound after it.
                self._by_sound.setdefault(whole.rstrip("ʲ").removesuffix("ɹ") or whole, name)
                if name[1:2] == "@":
                    self._with_r.setdefault(whole.rstrip("ɹ"), name)

    def write(self, ipa: str) -> str:
        found = phonetics.segments(ipa.replace("\u0361", ""))
        names: list[str] = []
        for at, segment in enumerate(found):
            vowel = found[at - 1].text if at else ""
            following = next((s for s in found[at + 1 :] if s.letters), segment)
            if segment.text == "ɹ" and vowel in self._with_r and not following.syllabic:
                names[-1] = self._with_r[vowel]
            else:
                names += self._of(segment)
        # A bar keeps two names from being read as one, but "i@" is one.
        text = "|".join(filter(None, names)).replace("i|@", "i@").replace("| |", " ")
        return f" [[{text}]]"  # It skips phonemes that come straight after a bracket.

    def _of(self, segment: phonetics.Segment) -> list[str]:
        if not segment.letters:
            return [_STRESSES.get(segment.text, segment.text)]
        if "\u0329" not in segment.text:  # A syllabic consonant needs its vowel.
            for sound in (segment.text, segment.letters, segment.letters + "ː"):
                if sound in self._by_sound:
                    return [self._by_sound[sound]]
        options = (_NEAREST.get(phone, [phone.lower()]) for phone in segment.phones)
        return [next((name for name in names if name in self._known), "") for names in options]
