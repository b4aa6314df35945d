"""Stretches of text that are said otherwise than they are written, by markup or by a lexicon."""

import re
import warnings
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from prosodyfe import phonetics
from prosodyfe.core.errors import ProsodyError, ProsodyWarning
from prosodyfe.core.run import Run
from prosodyfe.host.stages import Stages
from prosodyfe.lexicon import Entry, Lexicon, Pronunciation, pronunciation
from prosodyfe.lexicon.matching import MAX_ENTRY_CHARACTERS, UNSPACED

POSSESSIVE = re.compile(r"['’][sS]\b")
JOINERS = "-‐‑–/_"  # An entry may be one part of a word that has these.


@dataclass(frozen=True)
class Override:
    start: int
    end: int
    said: Pronunciation
    from_lexicon: bool = False


def as_usable(run: Run) -> Run:
    """A replacement with no text to stand for, or too long to be one word, becomes the text."""
    if run.spoken and (not run.text.strip() or len(run.spoken) > MAX_ENTRY_CHARACTERS):
        return replace(run, text=f" {run.spoken} ", spoken=None)
    if run.ipa and not run.text.strip():
        return replace(run, text=run.text + run.ipa)
    return run


def of_block(block: Sequence[Run], lexicons: Sequence[Lexicon], stages: Stages) -> list[Override]:
    """In order, and not overlapping. Markup comes first, and then each lexicon in turn."""
    text = "".join(run.text for run in block)
    starts = list(accumulate((len(run.text) for run in block), initial=0))
    found = [o for run, at in zip(block, starts, strict=False) for o in _of_run(run, at, stages)]
    pauses = [at for run, at in zip(block, starts, strict=False) if run.pause_s is not None]
    for lexicon in lexicons:
        if lexicon.entries:
            free = _blanked(text, found, "\0")  # No entry has this character.
            found += (
                Override(start, end, entry.pronunciation(stages.read_as), from_lexicon=True)
                for start, end, entry in lexicon.find(free)
                if bisect_right(pauses, start) == bisect_left(pauses, end)
            )
            found.sort(key=lambda override: override.start)
    return found


def _of_run(run: Run, at: int, stages: Stages) -> Iterator[Override]:
    written = run.text.strip()
    if written and run.ipa:
        try:
            said = pronunciation(written, run.ipa, "ipa", stages.read_as)
        except ValueError as error:
            raise ProsodyError(f"the pronunciation of {written!r:.60}: {error}") from error
    elif written and (run.syllables or run.spoken is not None):
        said = Pronunciation(run.spoken, run.syllables, normalised=run.normalised)
    else:
        return
    start = at + run.text.index(written)
    for override in _word_by_word(Override(start, start + len(written), said), written):
        size = max(override.end - override.start, len(override.said.ipa))
        if override.said.syllables and size > MAX_ENTRY_CHARACTERS:
            raise ProsodyError(
                f"{written!r:.60} or its pronunciation is over {MAX_ENTRY_CHARACTERS} characters "
                "long; give it a word at a time"
            )
        yield override


def usable(entries: Iterable[Entry], stages: Stages) -> Lexicon:
    """Those of a book's entries that are for this language. An unusable one is a warning."""
    kept, faults = [], []
    codes = {"": stages.language.code}
    for entry in entries:
        if entry.lang not in codes:
            codes[entry.lang] = stages.registry.language_code(entry.lang) or codes[""]
        if codes[entry.lang].partition("-")[0] == codes[""].partition("-")[0]:
            try:
                entry.pronunciation(stages.read_as)
                kept.append(entry)
            except ProsodyError as error:
                faults.append(error)
    if faults:
        more = f", nor are {len(faults) - 1} more" if faults[1:] else ""
        warnings.warn(f"{faults[0]}; it is not used{more}", ProsodyWarning, stacklevel=2)
    return Lexicon(kept)


def _word_by_word(override: Override, written: str) -> Iterator[Override]:
    """A phrase with as many words as its pronunciation keeps them, for their times and marks."""
    said, words = override.said, list(re.finditer(r"[^\s,;]+", written))
    parts = (said.ipa or said.spoken or "").split()
    if len(words) < 2 or len(words) != len(parts) or re.search(r"[,;:.]\s", said.spoken or ""):
        yield override
        return
    for word, part in zip(words, parts, strict=True):
        if said.ipa:
            own = Pronunciation(None, phonetics.from_ipa(part), part)
        else:
            own = replace(said, spoken=part)
        yield Override(override.start + word.start(), override.start + word.end(), own)


def _blanked(text: str, overrides: Iterable[Override], blank: str) -> str:
    characters = list(text)
    for override in overrides:
        characters[override.start : override.end] = blank * (override.end - override.start)
    return "".join(characters)


def masked(text: str, overrides: Sequence[Override]) -> str:
    """The text with letters for the signs in each override, so that no sentence ends there."""
    if not overrides:
        return text
    characters = list(text)
    for override in overrides:
        # A lexicon's "etc." may still end a sentence.
        end = override.end - (override.from_lexicon and text[override.end - 1] == ".")
        characters[override.start : end] = re.sub(r"\W", "x", text[override.start : end])
    return "".join(characters)


def edge_from(overrides: Sequence[Override], at: int) -> int:
    """The first offset from `at` that is not inside an override."""
    index = bisect_left(overrides, at, key=lambda override: override.start)
    return max(at, overrides[index - 1].end) if index else at


def within(overrides: Sequence[Override], start: int, stop: int) -> list[Override]:
    """Those that start in a stretch of the text, with offsets from its start."""
    first, last = (bisect_left(overrides, at, key=lambda o: o.start) for at in (start, stop))
    return [replace(o, start=o.start - start, end=o.end - start) for o in overrides[first:last]]


def on_words(text: str, overrides: Sequence[Override], stages: Stages) -> list[Override]:
    """Drop each match of a lexicon that is not a word or a part of one, as "don" in "don't"."""
    if not any(override.from_lexicon for override in overrides):
        return list(overrides)
    unmarked = _blanked(text, (o for o in overrides if not o.from_lexicon), " ")
    words = stages.analyse(unmarked).words
    inside = {at for word in words for at in range(word.offset + 1, word.end)}
    kept: list[Override] = []
    for override in overrides:
        start, end = override.start, override.end
        if override.from_lexicon:
            if text[end : end + 1] == "." and end in inside and end + 1 not in inside:
                end += 1  # An abbreviation's full stop.
            if end == len(text) and text[start:].endswith(".") and end - start > 1:
                end -= 1
            starts = start not in inside or text[start - 1] in JOINERS
            ends = end not in inside or text[end] in JOINERS + "." * (end == len(text) - 1)
            # Where words have no spaces, the segmenter may not know the entry.
            sure = end - start > 1 and UNSPACED.match(text, start)
            if not (sure or (starts and (ends or POSSESSIVE.match(text, end)))):
                continue
        kept += _word_by_word(replace(override, end=end), text[start:end])
    return kept
