"""Evidence for focus in a sentence and in what came before it.

Patterns run over simplified characters, so they do not depend on where words were cut.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby

from prosodyfe import MAX_GUESS, MODERATE, Sentence, Word
from prosodyfe_plugins.chinese import grammar

# Chosen. All stay under a writer's mark.
CLEAR = MODERATE - 0.05
LIKELY = 0.6
PAIRED = 0.5  # The first half of a contrast.
HINT = MAX_GUESS * 0.7  # Only a guess, but the best one.


@dataclass(frozen=True)
class Cue:
    word: int
    strength: float
    reason: str


@dataclass(frozen=True)
class Markers:
    """A language's focus constructions. The group `x` holds the focus."""

    denial: str  # Opens a reply.
    correction: str  # The group `old` holds what is denied.
    cleft: str
    even: str
    only: str
    too: str


MANDARIN = Markers(
    denial="(?:不是?|不对|没有?|错了?|其实|才不是)[的啊呀]?，|其实",
    correction="(?:不是|并非)(?P<old>[^，]+?)(?:，?而是|，[^，]{0,3}?(?<![不但可就还于只总])是)(?P<x>[^，]+)",
    cleft="(?<![但可于还总要或真只不算像倒这那])是(?!不是|否)(?P<x>[^，]{2,})的[吗吧啊呀]?，",
    even="(?<![接相一牵关])连(?![续接忙])(?P<x>[^，]+?)[都也]|甚至(?!连)(?P<y>[^，]+)",
    only="(?<!不)(?:只有|唯有|唯独)(?P<x>[^，]+?)(?:才|，)"
    "|(?!(?:^|(?<=，))只是)(?<![不一二两三四五六七八九十几这那每哪船])(?:只(?![好得要不有见])|仅仅?)(?P<y>[^，]+)",
    too="(?P<x>也|又)",
)
CANTONESE = Markers(
    denial="(?:唔系|唔啱|冇|错|其实|不是?)[啊呀喎㖞]?，|其实",
    correction="(?:唔系|不是)(?P<old>[^，]+?)(?:，?而[系是]|，[^，]{0,3}?(?<![唔但就净只])[系是])(?P<x>[^，]+)",
    cleft="(?<![但净只真梗唔定关联即于])系(?!唔系|咪)(?P<x>[^，]{2,})(?:嘅|㗎|𠺢|噶)[呀喎㖞]?，",
    even="(?<![接相一牵关])连(?![续接忙])(?P<x>[^，]+?)都|甚至(?!连)(?P<y>[^，]+)",
    only="(?:净系得|只有|(?:^|(?<=，))得(?![闲到意]))(?P<x>[^，]+?)(?:先|至|，)"
    "|(?<!唔)(?:净系|只系|斋)(?P<y>[^，]+)|得(?P<z>[^，]+?)[咋啫]",
    too="(?P<x>都|又|亦)",
)

_NEGATORS = ("不", "没", "没有", "唔", "冇", "未")
_EMPTY = frozenset("是 系 不是 唔系 而是 就 都 也 还 又 其实 对 不对 唔啱 错 左右".split())  # noqa: SIM905
_GRAMMATICAL = set("不是系唔很的嘅了咗也都没有在一个")
# A particle must be a word, or start one with a verb: not the 连 of 大连 or of 连夜.
_PARTICLE = re.compile("连|甚至于?|[只仅唯净].{0,2}|斋|得")
_SPEAKERS = str.maketrans("你您我", "我我你")
# The tags that answer a question word. The first pattern to match its start wins.
_ANSWERS = (
    ("谁|边[个位]", ("nr", "r", "n", "eng")),
    ("[什甚]么时|何时|几[时点]|哪[天年]|边日", ("t", "m")),
    ("几|多", ("m",)),
    ("哪[里儿]|[什甚]么地方|何[处地]|边度|[喺去]边", ("ns", "s", "f", "n")),
    ("怎|点|如何|为", ("v", "a", "n")),
    ("", ("n", "eng", "a", "b")),
)
_EXPLAIN = "怎|点[解样算]|如何|为|[什甚]么[是叫]"


class Text:
    """A sentence as one string, in which every clause ends with a comma."""

    def __init__(self, sentence: Sentence) -> None:
        self.words = sentence.words
        self.type, self.lang = sentence.type, sentence.lang
        self.chars = ""
        self._owners: list[int] = []
        for i, (word, gap) in enumerate(zip(sentence.words, sentence.gaps, strict=True)):
            ends = i == len(self.words) - 1 or bool(grammar.PAUSE.search(gap))
            self.chars += word.lemma + "，" * ends
            self._owners += [i] * (len(self.chars) - len(self._owners))
        self.clauses = [clause.span() for clause in re.finditer("[^，]+", self.chars)]

    def at(self, start: int, end: int) -> list[int]:
        """The words that overlap a span of characters."""
        return list(dict.fromkeys(self._owners[start:end]))

    def candidates(self, start: int, end: int) -> list[int]:
        """The words that start in a span and could be a focus."""
        inside = self.at(start, end)
        if start and inside and self._owners[start - 1] == inside[0] and len(inside) > 1:
            inside = inside[1:]
        return [i for i in inside if can_focus(self.words[i])]

    def mentions(self, word: Word) -> bool:
        return word.lemma in self.chars


def can_focus(word: Word) -> bool:
    meaningful = word.is_content or word.pos in ("PRON", "DET", "X")
    return meaningful and word.pos != "INTJ" and word.lemma not in (*_EMPTY, *_NEGATORS)


def _head(text: Text, words: Sequence[int], tags: Iterable[str] = ("m", "")) -> int:
    """The last of the words with the first of the tags that any has."""
    for tag in tags:
        if found := [i for i in words if text.words[i].tag.startswith(tag)]:
            return found[-1]
    return words[-1]


def answer(text: Text, question: Text) -> Iterator[Cue]:
    """The new words that stand where the question word stood, or the option that was taken."""
    if question.type != "wh_question" or text.type.endswith("question"):
        return
    asked = question.chars.translate(_SPEAKERS)
    candidates = text.candidates(0, len(text.chars))
    wh = grammar.WH.search(asked)
    if not wh:
        if choice := grammar.CHOICE.get(question.lang, grammar.CHOICE["cmn"]).search(asked):
            once = [i for i in candidates if asked.count(text.words[i].lemma) == 1]
            places = {i: asked.index(text.words[i].lemma) for i in once}
            gaps = {
                i: max(at - choice.end(), choice.start() - at - len(text.words[i].lemma))
                for i, at in places.items()
            }
            if gaps:
                yield Cue(min(gaps, key=gaps.__getitem__), CLEAR, "chooses an option")
        return
    tags = next(tags for start, tags in _ANSWERS if re.match(start, asked[wh.start() :]))
    left, right = asked[: wh.start()][-1:] or "，", asked[wh.end() :]
    new = [i for i in candidates if text.words[i].lemma not in asked]

    def fit(run: list[int]) -> float:
        before = text.words[run[0] - 1].lemma[-1] if run[0] else "，"
        after = "".join(w.lemma for w in text.words[run[-1] + 1 : run[-1] + 2])[:1] or "，"
        kinds = [any(text.words[i].tag.startswith(tag) for i in run) for tag in tags]
        kind = 2 - kinds.index(True) / len(tags) if any(kinds) else 0
        return kind + (before == left) + (after in right[:3])

    runs = [[i for _, i in run] for _, run in groupby(enumerate(new), lambda p: p[1] - p[0])]
    if runs:
        best = max(runs, key=fit)
        echoes = any(text.words[i].is_content for i in candidates if i not in new)
        # With no echo, a reply that has a verb of its own may be no answer at all.
        fragment = all(text.words[i].pos != "VERB" for i in candidates)
        strength = LIKELY if fragment and fit(best) >= 2 else HINT
        if echoes or (fragment and len(candidates) <= 3):
            strength = CLEAR
        # A reason, a method or a definition is the whole of the reply, and no one word.
        if len(new) > 2 and re.match(_EXPLAIN, asked[wh.start() :]):
            strength = HINT
        yield Cue(_head(text, best, tags), strength, "answers the question")


def _replacements(
    new: Text, span: tuple[int, int], old: Text, other: tuple[int, int]
) -> list[tuple[list[int], list[int]]]:
    """The words that differ between two clauses, if these are otherwise alike."""
    ours, theirs = new.chars[slice(*span)], old.chars[slice(*other)]
    if old is not new and old.type.endswith("question"):
        theirs = theirs.translate(_SPEAKERS)
    matcher = SequenceMatcher(None, ours, theirs)
    same = "".join(ours[at : at + size] for at, _, size in matcher.get_matching_blocks())
    # Shared letters are no sign that two clauses in pinyin are alike, nor is shared grammar.
    if ours.isascii() or len(same) < 0.5 * max(len(ours), len(theirs), 4):
        return []
    if _GRAMMATICAL.issuperset(same):
        return []
    found = []
    for kind, a, b, c, d in matcher.get_opcodes():
        here = [i for i in new.at(span[0] + a, span[0] + b) if can_focus(new.words[i])]
        there = [i for i in old.at(other[0] + c, other[0] + d) if can_focus(old.words[i])]
        here = [i for i in here if new.words[i].lemma not in theirs]
        if kind == "replace" and here and there and len(here) <= 3:
            found.append((here, there))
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
            for here, there in pairs:
                corrects = bool(denial) and old is previous
                corrected |= corrects
                strength = CLEAR if corrects else LIKELY if here is pairs[-1][0] else PAIRED
                word = _head(text, here, (old.words[there[-1]].tag[:1], ""))
                yield Cue(word, strength, "corrects" if corrects else "contrasts")
                if old is text:
                    yield Cue(there[-1], PAIRED, "contrasts")
            if pairs:
                break
    if denial and previous and not corrected and not denial[0].startswith("其实"):
        heard = previous.chars + previous.chars.translate(_SPEAKERS)
        rest = text.candidates(denial.end(), len(text.chars))
        if new := [i for i in rest if text.words[i].lemma not in heard]:
            yield Cue(_head(text, new), CLEAR if len(new) <= 2 else HINT, "corrects")


def correction(text: Text, markers: Markers) -> Iterator[Cue]:
    """Not X but Y, and Y, not X."""
    reverse = "(?P<x>[^，]+)，而?(?:不是|唔系)(?P<old>[^，]+)，$"
    found = list(re.finditer(markers.correction, text.chars))
    for match in found or re.finditer(f"(?:^|(?<=，)){reverse}", text.chars):
        old, new = (
            [i for i in text.candidates(*match.span(a)) if text.words[i].lemma not in match[b]]
            for a, b in (("old", "x"), ("x", "old"))
        )
        if old and new:
            # In 不是他买的，是我, the denied word is the one most like the new one.
            denied = (
                _head(text, old, (text.words[new[-1]].tag[:1], "")) if new[1:] == [] else old[-1]
            )
            tag = text.words[denied].tag
            yield Cue(_head(text, new, (tag, tag[:1], "")), CLEAR, "corrects")
            yield Cue(denied, PAIRED, "is denied")


def particles(text: Text, markers: Markers, given: Sequence[bool]) -> Iterator[Cue]:
    for pattern, reason in ((markers.even, "goes with 'even'"), (markers.only, "goes with 'only'")):
        for match in re.finditer(pattern, text.chars):
            group = match.lastgroup or "x"
            words = text.candidates(*match.span(group))
            words = [i for i in words if not given[i]] or words
            opener = text.words[text.at(*match.span())[0]].lemma.removeprefix("就")
            if words and _PARTICLE.fullmatch(opener):
                subject = (
                    match[0].startswith(("只有", "唯", "净系得", "得")) and match[0][-1] == "，"
                )
                word = words[0] if subject else _head(text, words)
                # Before a verb, it may go with anything that follows.
                sure = group != "y" or len(words) <= 2 or text.words[word].tag == "m"
                yield Cue(word, LIKELY if sure else HINT, reason)
    for match in re.finditer(
        f"{markers.cleft}|^[是系](?!不是|否|唔系|咪)(?P<y>[^，]{{3,}})", text.chars
    ):
        words = text.candidates(*match.span(match.lastgroup or "x"))
        # A cleft has a verb, and its focus is what says who, when, where or how.
        verbs = [i for i in words[1:] if text.words[i].pos == "VERB"]
        said = [i for i in words if verbs and i < verbs[-1] and not given[i]]
        said = [i for i in said if text.words[i].pos not in ("VERB", "ADV")]
        if match[0].endswith(("嚟嘅，", "嚟㗎，")):  # It mostly means "is", and not "came".
            said = [i for i in said if text.words[i].tag == "t"]
        if said:
            yield Cue(said[0], LIKELY, "is singled out by 是 or 係")


def repetition(
    text: Text, markers: Markers, given: Sequence[bool], previous: Text
) -> Iterator[Cue]:
    """Where all that follows is given, "too" or a new "not" takes the stress."""
    negators = "|".join(_NEGATORS)
    for match in re.finditer(f"{markers.too}|{negators}", text.chars):
        word = text.at(*match.span())[0]
        rest = text.candidates(match.end(), text.chars.index("，", match.end()))
        # A new subject may come before "too", but nothing new may come with "not".
        rest = rest if match["x"] or not rest else text.candidates(0, len(text.chars))
        old = all(given[i] or text.words[i].pos == "PRON" for i in rest)
        repeated = rest and old and match[0] not in previous.chars
        if repeated and text.words[word].lemma.startswith(match[0]):
            yield Cue(word, LIKELY, "adds to what was said" if match["x"] else "denies")


def question(text: Text) -> Iterator[Cue]:
    """What a question asks about. Voices already stress it a little, so it counts as a guess."""
    if text.type == "wh_question":
        for pattern, confidence in ((grammar.WH, 0.9), (grammar.A_NOT_A, 0.6)):
            if match := pattern.search(text.chars):
                word = text.at(*match.span())[-1 if pattern is grammar.WH else 0]
                yield Cue(word, MAX_GUESS * confidence, "is asked about")
                return
