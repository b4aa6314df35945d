"""The user's pronunciations: how they are written, read from a file, and found in a text."""

from prosodyfe.lexicon.files import Source, from_book, load
from prosodyfe.lexicon.matching import Entry, Lexicon
from prosodyfe.lexicon.pronunciation import ALPHABETS, Pronunciation, pronunciation

__all__ = [
    "ALPHABETS",
    "Entry",
    "Lexicon",
    "Pronunciation",
    "Source",
    "from_book",
    "load",
    "pronunciation",
]
