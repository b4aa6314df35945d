"""Speech and narration within a sentence: which words are which, and what follows from it."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from prosodyfe.core import sentence_slice
from prosodyfe.core.sentence import Context, Sentence
from prosodyfe.host.stages import Stages

_PUNCTUATION = re.compile(r"[.,;:!?…—–()。，、；：！？]")
_FULL_STOP = re.compile(r"(?<!\.)[.。](?!\s?\.)")
# In syllables. Longer narration is more than who spoke and how, and needs its accents. After a
# speech that ends its sentence, a clause must be shorter to be taken for one. Set by hand.
MAX_REPORTING_CLAUSE, MAX_REPORTING_SENTENCE = 10, 5


def with_speech(sentence: Sentence, start: int, edges: Sequence[int], stages: Stages) -> Sentence:
    """`start` is the sentence's offset in the paragraph that has those edges."""
    inside = [bool(bisect_left(edges, start + word.offset) % 2) for word in sentence.words]
    if not any(inside):
        return sentence
    sentence = replace(sentence.with_words(quoted=inside), quoted=2 * sum(inside) > len(inside))
    if all(inside) or not inside[sentence.ending]:
        return sentence
    # Whether the speech asks, and what kind of question, does not depend on who is said to ask.
    pairs = list(zip(sentence.words, sentence.gaps, strict=True))[: sentence.ending + 1]
    if not re.search("[?？؟]", pairs[-1][1]):
        return sentence
    speech = "".join(word.text + gap for word, gap in pairs if word.quoted)
    return replace(sentence, type=stages.analyse(speech.strip()).type)


def with_reporting_clauses(sentence: Sentence, context: Context) -> Sentence:
    """Deaccent each clause such as "she asked", but for what the writer marked in it."""
    words = list(sentence.words)
    for index in _reporting_words(sentence, context):
        if not words[index].mark:
            words[index] = replace(
                words[index], prominence=0.0, focus=0.0, reduction=1.0, reason="reporting clause"
            )
    return replace(sentence, words=tuple(words))


def _reporting_words(sentence: Sentence, context: Context) -> Iterator[int]:
    """The first phrase of the narration after a speech, if it is short."""
    words, gaps = sentence.words, sentence.gaps
    starts = [
        (index, MAX_REPORTING_CLAUSE)
        for index, (last, word) in enumerate(pairwise(words), 1)
        if last.quoted and not word.quoted and _PUNCTUATION.search(gaps[index - 1])
    ]
    if context.sentences and sentence.opens == "sentence" and not words[0].quoted:
        previous = context.sentences[-1]
        if previous.words[-1].quoted and not _FULL_STOP.search(previous.gaps[-1]):
            starts.append((0, MAX_REPORTING_SENTENCE))
    for start, max_syllables in starts:
        stop = start + 1
        while stop < len(words) and not (words[stop].quoted or _PUNCTUATION.search(gaps[stop - 1])):
            stop += 1
        # A sentence of its own needs a subject and a plain verb, unlike "No" or "It was not so".
        is_clause = start > 0 or (stop > 1 and all(word.pos != "AUX" for word in words[:stop]))
        if is_clause and sum(len(word.syllables) for word in words[start:stop]) <= max_syllables:
            yield from range(start, stop)


def in_voices(sentence: Sentence, dialogue_voice: str) -> Iterator[Sentence]:
    """Cut where speech starts or ends, and give it that voice. A `voice` of its own wins."""
    if sentence.voice or not dialogue_voice:
        yield sentence
        return
    stop = 0
    for quoted, words in groupby(sentence.words, lambda word: word.quoted):
        first, stop = stop, stop + len(list(words))
        part = sentence_slice.part(sentence, first, stop)
        yield replace(part, quoted=quoted, voice=dialogue_voice if quoted else "")
