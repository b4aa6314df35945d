"""Analyses a sentence that has overrides.

The language is given the sentence with each replacement in its place, so that it is parsed and
normalised in context. Its words are then put back on the written text.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace

from prosodyfe import phonetics
from prosodyfe.core.sentence import Sentence, Syllable, Word, is_wide
from prosodyfe.host.stages import Stages
from prosodyfe.lexicon.pronunciation import Pronunciation, guess_alphabet
from prosodyfe.text.overrides import JOINERS, POSSESSIVE, Override


class Substitution:
    """`text` is what is said for `written`. `spans` are the overrides, with offsets into it."""

    def __init__(self, written: str, overrides: Sequence[Override]) -> None:
        self.written = written
        self.overrides = [_with_possessive(override, written) for override in overrides]
        self.spans: list[Override] = []
        self._padding: list[tuple[int, int]] = []  # The extent of each span with its padding.
        text, at = "", 0
        for override in self.overrides:
            text += written[at : override.start]
            said, at = (
                _stand_in(written[override.start : override.end], override.said),
                override.end,
            )
            # Phones cannot be a part of one of the language's words.
            apart = bool(override.said.syllables)
            before = " " * _touch(text[-1:], said[:1], apart)
            after = " " * _touch(written[at : at + 1], said[-1:], apart)
            start = len(text + before)
            self.spans.append(replace(override, start=start, end=start + len(said)))
            self._padding.append((len(text), len(text + before + said + after)))
            text += before + said + after
        self.text = text + written[at:]

    def analyse(self, changes: Sequence[int], stages: Stages) -> Sentence:
        """The sentence as it is said. `changes` are as for `Stages.analyse`, in `written`."""
        edges = [at for span in self.spans for at in (span.start, span.end)]
        sentence = stages.analyse(self.text, sorted({*edges, *map(self._said_at, changes)}))
        romanised = [span for span in self.spans if span.said.syllables and not span.said.ipa]
        for span in romanised:
            sentence = _with_syllables(sentence, span, stages)
        if romanised:
            given = [
                index
                for index, word in enumerate(sentence.words)
                if any(_overlap(word, span) for span in romanised)
            ]
            sentence = stages.apply_sandhi(sentence, given)
        for span in self.spans:
            if span.said.ipa:
                sentence = _with_syllables(sentence, span, stages)
            elif span.said.normalised:
                words = (_as_written(w, stages) if _overlap(w, span) else w for w in sentence.words)
                sentence = replace(sentence, words=tuple(words))
        return sentence

    def on_written(self, sentence: Sentence) -> Sentence:
        """Words that stand for the same written text become one."""
        if not self.overrides:
            return sentence
        extents: list[tuple[int, int]] = []
        sizes: list[int] = []
        for word in sentence.words:
            start, end = self._written_at(word.offset, 0), self._written_at(word.end - 1, 1)
            if extents and start < extents[-1][1]:
                extents[-1] = extents[-1][0], end
                sizes[-1] += 1
            else:
                extents.append((start, end))
                sizes.append(1)
        words = (
            replace(word, text=self.written[start:end], offset=start)
            for word, (start, end) in zip(_merged(sentence, sizes), extents, strict=True)
        )
        return replace(sentence, text=self.written, words=tuple(words))

    def _said_at(self, offset: int) -> int:
        index = bisect_right(self.overrides, offset, key=lambda override: override.start) - 1
        if index < 0:
            return offset
        past = offset - self.overrides[index].end
        return self.spans[index].start if past < 0 else self._padding[index][1] + past

    def _written_at(self, offset: int, side: int) -> int:
        """The start (side 0) or the end (side 1) of what a character of `text` stands for."""
        index = bisect_left(self._padding, (offset + 1, 0)) - 1
        if index < 0:
            return offset + side
        override, past = self.overrides[index], offset - self._padding[index][1]
        if past >= 0:
            return override.end + past + side
        own = self.spans[index]
        if self.text[own.start : own.end] == self.written[override.start : override.end]:
            return override.start + min(max(offset + side - own.start, 0), own.end - own.start)
        return override.end if side else override.start


def _with_possessive(override: Override, text: str) -> Override:
    if override.said.ipa and (ending := POSSESSIVE.match(text, override.end)):
        ipa = phonetics.possessive(override.said.ipa)
        said = Pronunciation(None, phonetics.from_ipa(ipa), ipa)
        return replace(override, end=ending.end(), said=said)
    return override


def _stand_in(written: str, said: Pronunciation) -> str:
    if said.spoken is not None:
        return said.spoken.strip()
    # A voice that takes no phones can read neither a symbol nor the IPA itself.
    if said.ipa and (guess_alphabet(written) == "ipa" or not re.search(r"\w", written)):
        return "".join(phone for syllable in said.syllables for phone in syllable.phones).lower()
    return written


def _touch(neighbour: str, edge: str, apart: bool) -> bool:
    """Whether a replacement needs a space to keep it from the character beside it."""
    if not (neighbour and edge) or is_wide(neighbour) or is_wide(edge):
        return False
    return neighbour.isalnum() or (apart and neighbour in JOINERS)


def _overlap(word: Word, span: Override) -> bool:
    return word.offset < span.end and span.start < word.end


def _as_written(word: Word, stages: Stages) -> Word:
    """Undo a second normalisation, which would take a spelt V for five."""
    if word.spoken.casefold().rstrip(".") == word.text.casefold().rstrip("."):
        return word
    letters = [stages.analyse(part) for part in re.findall(r"\w+", word.text)]
    syllables = tuple(syllable for part in letters for syllable in part.syllables)
    return replace(word, spoken=word.text, syllables=syllables) if syllables else word


def _with_syllables(sentence: Sentence, span: Override, stages: Stages) -> Sentence:
    words, said = list(sentence.words), span.said
    first = bisect_right(words, span.start, key=lambda word: word.end)
    stop = bisect_left(words, span.end, key=lambda word: word.offset)
    covered = words[first:stop]
    syllables = _with_known_tones(said.syllables, covered, stages)
    if not said.ipa and sum(len(word.text) for word in covered) == len(syllables):
        # A syllable for each character, so the words can stay as they are.
        for at, word in enumerate(covered, first):
            own, syllables = syllables[: len(word.text)], syllables[len(word.text) :]
            words[at] = replace(word, syllables=own, ipa="")
        return replace(sentence, words=tuple(words))
    start, end = span.start, span.end
    if covered:
        sizes = [1] * first + [len(covered)] + [1] * (len(words) - stop)
        words = _merged(sentence, sizes)
        start, end = min(start, covered[0].offset), max(end, covered[-1].end)
    else:  # The language saw no word in it.
        words = [replace(word, head=word.head + (word.head >= first)) for word in words]
        words.insert(first, Word("", 0, sentence.text[start:end], (), "PROPN"))
    text = sentence.text[start:end]
    words[first] = replace(words[first], text=text, offset=start, syllables=syllables, ipa=said.ipa)
    return replace(sentence, words=tuple(words))


def _with_known_tones(
    syllables: Sequence[Syllable], words: Sequence[Word], stages: Stages
) -> tuple[Syllable, ...]:
    """A tone that the language has no template for gives way to the word's own, or to none."""
    own = [syllable.tone for word in words for syllable in word.syllables]
    tones = own if len(own) == len(syllables) else [None] * len(syllables)
    return tuple(
        syllable
        if syllable.tone and str(syllable.tone) in stages.language.intonation.templates
        else replace(syllable, tone=tone)
        for syllable, tone in zip(syllables, tones, strict=True)
    )


def _merged(sentence: Sentence, sizes: Sequence[int]) -> list[Word]:
    """Join the words in groups of these sizes. A group is parsed as its head was."""
    group_of = [index for index, size in enumerate(sizes) for _ in range(size)] + [-1]
    merged, at = [], 0
    for index, size in enumerate(sizes):
        group, at = sentence.words[at : at + size], at + size
        word = next((w for w in reversed(group) if group_of[w.head] != index), group[-1])
        if size > 1:
            text = sentence.text[: group[-1].end]
            word = replace(
                word,
                text=text[group[0].offset :],
                offset=group[0].offset,
                spoken=Sentence(text, group).spoken,
                syllables=tuple(syllable for member in group for syllable in member.syllables),
                ipa=" ".join(w.ipa for w in group) if all(w.ipa for w in group) else "",
            )
        merged.append(
            replace(word, head=-1 if group_of[word.head] == index else group_of[word.head])
        )
    return merged
