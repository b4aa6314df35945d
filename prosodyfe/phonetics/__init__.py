"""Pronunciations in IPA and ARPAbet, to and from syllables."""

from prosodyfe.phonetics.arpabet import from_arpabet, possessive, to_ipa
from prosodyfe.phonetics.ipa import Segment, clean_espeak, from_ipa, segments

__all__ = [
    "Segment",
    "clean_espeak",
    "from_arpabet",
    "from_ipa",
    "possessive",
    "segments",
    "to_ipa",
]
