"""Part of a sentence as a sentence, as when a reader leaves one or its voice changes."""

from dataclasses import replace

from prosodyfe.core.sentence import Sentence


def part(sentence: Sentence, first: int, stop: int) -> Sentence:
    """Words `first` to `stop`, with the punctuation, marks and controls that fall on them."""
    count = len(sentence.words)
    if (first, stop) == (0, count):
        return sentence
    start, end = _edge(sentence, first), _edge(sentence, stop)
    words = tuple(
        replace(
            word,
            offset=word.offset - start,
            head=word.head - first if first <= word.head < stop else -1,
        )
        for word in sentence.words[first:stop]
    )
    controls = []
    for control in sentence.controls:
        low, high = max(control.first, first) - first, min(control.last, stop - 1) - first
        if low <= high:
            share = (high - low + 1) / (control.last - control.first + 1)
            duration_s = control.duration_s and control.duration_s * share
            controls.append(replace(control, first=low, last=high, duration_s=duration_s))
    return replace(
        sentence,
        text=sentence.text[start:end].rstrip(),
        words=words,
        type=sentence.type if first <= sentence.ending < stop else "statement",
        opens="clause" if first else sentence.opens,
        controls=tuple(controls),
        bookmarks=tuple(
            (name, at - first)
            for name, at in sentence.bookmarks
            if (first <= at or not first) and at < stop + (stop == count)
        ),
        pause_before_s=None if first else sentence.pause_before_s,
    )


def _edge(sentence: Sentence, index: int) -> int:
    """Where to cut the text before a word, so that an opening quotation mark stays with it."""
    if index == 0:
        return 0
    if index == len(sentence.words):
        return len(sentence.text)
    gap = sentence.gaps[index - 1]
    return sentence.words[index - 1].end + (gap.rfind(" ") + 1 or len(gap.rstrip("“‘「『")))
