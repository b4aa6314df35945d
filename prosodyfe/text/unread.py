"""Reports the letters, digits and symbols that a language left between its words."""

import re
import unicodedata
import warnings

from prosodyfe.core.errors import ProsodyWarning
from prosodyfe.core.sentence import Sentence, is_wide

MAX_REPORTS = 10  # For one text, however long.

# Emoji and emoticons.
_SILENT = re.compile(
    "[\U0001f000-\U0001faff❤❣♥♡☺☹✌☝✍☀]|.\ufe0f"
    r"|(?<!\S)(?:[:;=]-?[DPpO()3]|[xX]D|<3|\^_*\^)(?!\w)"
)
# Unicode files these under punctuation, but they stand for words. So does a minus.
_SIGN = re.compile(r"[#%&@*\\§¶†‡′″‰‱＃％＆＠]|(?<![^\s(])[-–](?=\d)")


class Unread:
    """Warns once of each."""

    def __init__(self) -> None:
        self._reported: set[str] = set()

    def report(self, sentence: Sentence) -> None:
        for text in unread(sentence):
            if text not in self._reported and len(self._reported) < MAX_REPORTS:
                self._reported.add(text)
                note = f"'{sentence.lang}' cannot read {text!r}, so it is not spoken"
                if len(self._reported) == MAX_REPORTS:
                    note += "; no more of these are reported"
                warnings.warn(note, ProsodyWarning, stacklevel=2)


def unread(sentence: Sentence) -> list[str]:
    text = sentence.text
    found: list[str] = []
    starts = [0, *(word.end for word in sentence.words)]
    stops = [*(word.offset for word in sentence.words), len(text)]
    for start, stop in zip(starts, stops, strict=True):
        if text[start:stop].strip(" .,"):
            silent = {at for match in _SILENT.finditer(text, start) for at in range(*match.span())}
            left = (
                text[at] if at not in silent and _has_meaning(text, at) else " "
                for at in range(start, stop)
            )
            found += (part[:20] for part in "".join(left).split())
    return found


def _has_meaning(text: str, at: int) -> bool:
    category = unicodedata.category(text[at])
    if category == "So" and is_wide(text[at]) and text[at] < "\u2e80":
        return False  # The older emoji, such as ⭐.
    return category[0] in "LNS" or bool(_SIGN.match(text, at))
