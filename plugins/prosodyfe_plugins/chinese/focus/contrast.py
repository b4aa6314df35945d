"""Contrastive and corrective focus: words that replace others in a parallel clause or a repair."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from prosodyfe_plugins.chinese import grammar
from prosodyfe_plugins.chinese.focus import answers
from prosodyfe_plugins.chinese.focus.cues import (
    CLEAR,
    HINT,
    LIKELY,
    PAIRED,
    Cue,
    Markers,
    correction,
)
from prosodyfe_plugins.chinese.focus.text import SWAP_SPEAKERS, Text

_GRAMMATICAL = set("不是系唔很的嘅了咗也都没有在一个我你他她佢们哋这那呢嗰就啊呀啦吧喇㗎，#")
_PERSONS = frozenset("我你您")
# How a speaker starts to put a mistake right.
_REPAIR = re.compile(
    "我(?:刚才|头先)?(?:[说要指]的是|是说|[讲话要]嘅系|系[话讲]|话)|[改换][成为做到去]"
)
_NO = re.compile("(?:不是|不对|错了|唔系|唔啱)[啊呀]?|不，")


def _mask_values(text: Text, span: tuple[int, int]) -> tuple[str, list[int]]:
    """A clause with "#" for each value, and the word of each character."""
    chars, owners = "", []
    for i in text.at(*span):
        piece = text.words[i].lemma
        if i in text.values:
            piece = "#" if i in text.value_heads else ""
        chars += piece
        owners += [i] * len(piece)
    return chars, owners


def _are_alternatives(new: Text, i: int, old: Text, j: int) -> bool:
    """Whether one word could be said instead of the other, and would mean something else."""
    if i in new.values or j in old.values:
        return i in new.values and j in old.values and new.values[i].is_alternative(old.values[j])
    ours, theirs = new.words[i], old.words[j]
    if ours.lemma in theirs.lemma or theirs.lemma in ours.lemma:  # 歌 and 歌曲.
        return False
    if grammar.WH.search(ours.lemma + theirs.lemma) or theirs.lemma in grammar.FINAL_PARTICLES:
        return False
    if old is not new and _PERSONS.issuperset((ours.lemma, theirs.lemma)):  # The speaker changed.
        return False
    if "t" in (ours.tag, theirs.tag):
        return ours.tag == theirs.tag
    nominal = ("NOUN", "PROPN", "PRON", "X")
    return ours.pos == theirs.pos or (ours.pos in nominal and theirs.pos in nominal)


def _replacements(
    new: Text, span: tuple[int, int], old: Text, other: tuple[int, int]
) -> list[tuple[int, int]]:
    """The pairs of words that differ between two clauses, if these are otherwise alike."""
    (ours, our_words), (theirs, their_words) = _mask_values(new, span), _mask_values(old, other)
    if old is not new and answers.is_question(old):
        theirs = theirs.translate(SWAP_SPEAKERS)
    matcher = SequenceMatcher(None, ours, theirs)
    same = "".join(ours[at : at + size] for at, _, size in matcher.get_matching_blocks())
    # Shared letters are no sign that two clauses in pinyin are alike, nor is shared grammar.
    if ours.isascii() or len(same) < 0.5 * max(len(ours), len(theirs), 4):
        return []
    if _GRAMMATICAL.issuperset(same):
        return []
    found = []
    for kind, a, b, c, d in matcher.get_opcodes():
        pairs = []
        if kind == "equal":
            aligned = zip(our_words[a:b], their_words[c:d], strict=True)
            pairs = [(i, j) for i, j in aligned if i in new.values]
        elif kind == "replace":
            here = [i for i in dict.fromkeys(our_words[a:b]) if new.can_focus(i)]
            here = [i for i in here if new.words[i].lemma not in theirs]
            there = [j for j in their_words[c:d] if old.can_focus(j)]
            pairs = [(i, j) for i in here for j in there] if len(here) <= 3 else []
        found += [(i, j) for i, j in pairs if _are_alternatives(new, i, old, j)][-1:]
    return found if len(found) <= 2 else []


def contrast(text: Text, previous: Text | None, markers: Markers) -> Iterator[Cue]:
    """What takes another word's place in a parallel clause, here or in the last sentence."""
    denial = re.match(markers.denial, text.chars) if previous else None
    corrected = False
    for number, span in enumerate(text.clauses):
        others = [(text, text.clauses[number - 1])] if number else []
        others += [(previous, other) for other in previous.clauses[-3:]] if previous else []
        for old, other in others:
            pairs = _replacements(text, span, old, other)
            corrects = bool(denial) and old is previous
            if old is previous and not denial:
                # A reply often puts a request into other words, and means the same.
                reworded = ("VERB", "ADV") if _is_reply(text, old) else ()
                pairs = [(i, j) for i, j in pairs if text.words[i].pos not in reworded]
                pairs = [(i, j) for i, j in pairs if not old.mentions(text, i)]
            for i, j in pairs:
                corrected |= corrects
                if corrects:
                    yield Cue(i, CLEAR, "corrects")
                else:
                    yield Cue(i, LIKELY if i == pairs[-1][0] else PAIRED, "contrasts")
                if old is text:
                    yield Cue(j, PAIRED, "contrasts")
            if pairs:
                break
    if denial and previous and not corrected and not denial[0].startswith("其实"):
        yield from _denied(text, previous, denial.end())


def _is_reply(text: Text, previous: Text) -> bool:
    done = re.search("已|正在|[帮为][你您]", text.chars)
    return bool(done) or text.framing.has_opener or answers.is_question(previous)


def _denied(text: Text, previous: Text, start: int) -> Iterator[Cue]:
    """After "no", the new word that stands for one that is not repeated."""
    new = [i for i in text.candidates(start) if not previous.mentions(text, i)]
    dropped = [j for j in previous.candidates() if not text.mentions(previous, j)]
    found = [i for i in new if any(_are_alternatives(text, i, previous, j) for j in dropped)]
    if found:
        word = text.head(found)
        yield Cue(word, CLEAR if len(new) <= 2 or word in text.values else HINT, "corrects")


def repair(
    text: Text, earlier: Sequence[Text], markers: Markers, *, after_opener: bool
) -> Iterator[Cue]:
    """A reply's echo of what the last speaker put right: 我说的是十五分钟。抱歉，十五分钟。"""
    previous = earlier[-1]
    marker = _REPAIR.search(previous.chars) or _NO.match(previous.chars)
    # Someone who denies a thing and carries on is not replying.
    if not marker or not (after_opener or _is_reply(text, previous)):
        return
    # Without its comma, 不是北京是南京 still denies the first.
    denied = re.match("(?:不是|唔系)[^，]+?(?<![不唔])[是系]", previous.chars)
    explicit = [cue.word for cue in correction(previous, markers) if cue.strength == CLEAR]
    words = explicit or previous.candidates((denied or marker).end())
    words = [j for j in words if previous.words[j].pos not in ("VERB", "ADV", "PRON", "DET")]
    words = [j for j in words if not any(old.mentions(previous, j) for old in earlier[:-1])]
    if not words:
        return
    # In 卧室的灯, the modifier is what tells it from the other.
    word = next((j for j in words if j in previous.values), words[0])
    for i in text.candidates():
        if value := previous.values.get(word):
            echoes = i in text.values and value.equals(text.values[i])
        else:
            echoes = text.words[i].lemma == previous.words[word].lemma
        if echoes:
            yield Cue(i, CLEAR, "repeats the correction")
            return
