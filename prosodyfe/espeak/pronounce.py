"""Shares a sentence's IPA among its words.

espeak-ng does not say which word gave which sounds, and it joins and splits words. A word that is
read alone loses its liaison, agreement and weak form. So both are read, and aligned.
"""

from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import accumulate, pairwise

import numpy as np

from prosodyfe.core.sentence import Syllable
from prosodyfe.phonetics import from_ipa, segments

MAX_SNAP_SEGMENTS = 3  # A word's edge moves this far to meet a space. Set by hand.


def in_context(alone: Sequence[str], sentence_ipa: str) -> list[str]:
    """Each word's part of `sentence_ipa`, given its IPA when read `alone`."""
    words = [[*(s.text for s in segments(ipa)), " "] for ipa in alone]
    heard = [*(s.text for s in segments(sentence_ipa)), " "]
    matcher = SequenceMatcher(None, [s for word in words for s in word], heard, autojunk=False)
    pairs = [(-1, -1)]
    for a, b, size in matcher.get_matching_blocks():
        pairs += [(a + i, b + i) for i in range(max(size, 1))]
    alone_at, heard_at = np.array(pairs).T
    spaces = [at for at, text in enumerate(heard) if text == " "]
    edges = [-1]
    for end in accumulate(map(len, words[:-1])):
        edge = round(float(np.interp(end - 1, alone_at, heard_at)))
        nearest = min(
            (at for at in spaces if at > edges[-1]), key=lambda at: abs(at - edge), default=edge
        )
        edges.append(nearest if abs(nearest - edge) <= MAX_SNAP_SEGMENTS else edge)
    parts = ["".join(heard[max(a, 0) : b]).strip() for a, b in pairwise([*edges, len(heard)])]
    return [part if from_ipa(part) else own for part, own in zip(parts, alone, strict=True)]


def syllables(ipa: str, tones: Sequence[int]) -> tuple[Syllable, ...]:
    """A syllable with none of the language's `tones` takes the first, if it has any."""
    default = tones[0] if tones else None
    return tuple(s if s.tone in tones else replace(s, tone=default) for s in from_ipa(ipa))
