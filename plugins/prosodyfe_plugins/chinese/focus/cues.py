"""Focus cues, and the constructions that give them: corrections, focus particles and clefts."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from prosodyfe import MAX_GUESS, MODERATE
from prosodyfe_plugins.chinese import grammar
from prosodyfe_plugins.chinese.focus.text import NEGATORS, Text

# Set by hand, to rank the cues. All stay under a writer's mark.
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
    correction="(?:(?<!是)不是|并非)(?P<old>[^，]+?)(?:，?而是|，[^，]{0,3}?(?<![不但可就还于只总])是)(?P<x>[^，]+)",
    cleft="(?<![但可于还总要或真只不算像倒这那])是(?!不是|否)(?P<x>[^，]{2,})的[吗吧啊呀]?，",
    even="(?<![接相一牵关])连(?![续接忙])(?P<x>[^，]+?)[都也]|甚至(?!连)(?P<y>[^，]+)",
    only="(?<!不)(?:只有|唯有|唯独)(?P<x>[^，]+?)(?:才|，)"
    "|(?!(?:^|(?<=，))只是)(?<![不一二两三四五六七八九十几这那每哪船])(?:只(?![好得要不有见])|仅仅?)(?P<y>[^，]+)",
    too="(?P<x>也|又)",
)
CANTONESE = Markers(
    denial="(?:唔系|唔啱|冇|错|其实|不是?)[啊呀喎㖞]?，|其实",
    correction="(?<![系是])(?:唔系|不是)(?P<old>[^，]+?)(?:，?而[系是]|，[^，]{0,3}?(?<![唔但就净只即真梗])[系是])(?P<x>[^，]+)",
    cleft="(?<![但净只真梗唔定关联即于])系(?!唔系|咪)(?P<x>[^，]{2,})(?:嘅|㗎|𠺢|噶)[呀喎㖞]?，",
    even="(?<![接相一牵关])连(?![续接忙])(?P<x>[^，]+?)都|甚至(?!连)(?P<y>[^，]+)",
    only="(?:净系得|只有|(?:^|(?<=，))得(?![闲到意]))(?P<x>[^，]+?)(?:先|至|，)"
    "|(?<!唔)(?:净系|只系|斋)(?P<y>[^，]+)|得(?P<z>[^，]+?)[咋啫]",
    too="(?P<x>都|又|亦)",
)

# A particle must be a word, or start one with a verb: not the 连 of 大连 or of 连夜.
_PARTICLE = re.compile("连|甚至于?|[只仅唯净].{0,2}|斋|得")


def correction(text: Text, markers: Markers) -> Iterator[Cue]:
    """Not X but Y, and Y, not X."""
    reverse = "(?P<x>[^，]+)，而?(?:不是|唔系)(?P<old>[^，]+)，$"
    found = list(re.finditer(markers.correction, text.chars))
    for match in found or re.finditer(f"(?:^|(?<=，)){reverse}", text.chars):
        old, new = (
            [i for i in text.candidates(*match.span(a)) if text.words[i].lemma not in match[b]]
            for a, b in (("old", "x"), ("x", "old"))
        )
        # 两 in place of 2 corrects nothing.
        said = [text.values[i] for i in old if i in text.values]
        new = [i for i in new if i not in text.values or not any(map(text.values[i].equals, said))]
        if old and new and not grammar.WH.search(match["old"]):
            # In 不是他买的，是我, the denied word is the one most like the new one.
            denied = text.head(old, (text.tag(new[-1])[:1], "")) if len(new) == 1 else old[-1]
            tag = text.tag(denied)
            yield Cue(text.head(new, (tag, tag[:1], "")), CLEAR, "corrects")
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
                word = words[0] if subject else text.head(words)
                # Before a verb, it may go with anything that follows.
                sure = group != "y" or len(words) <= 2 or text.tag(word) == "m"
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


def additive_or_polarity(
    text: Text, markers: Markers, given: Sequence[bool], previous: Text
) -> Iterator[Cue]:
    """Where all that follows is given, "too" or a new "not" takes the focus."""
    negators = "|".join(NEGATORS)
    # A-not-A, and a final "or not", ask and do not deny.
    before = re.sub("(?:没有?|未|不)[呀啊]?，$", "", grammar.A_NOT_A.sub("", previous.chars))
    was_negative = re.search(f"{negators}|(?<![特区分告级])别(?![的人墅])|咪", before)
    for match in re.finditer(f"{markers.too}|{negators}", text.chars):
        if not match["x"] and text.sentence.type.endswith("question"):
            continue
        word = text.at(*match.span())[0]
        rest = text.candidates(match.end(), text.chars.index("，", match.end()))
        # A new subject may come before "too", but nothing new may come with "not".
        rest = rest if match["x"] or not rest else text.candidates()
        old = all(given[i] or text.words[i].pos == "PRON" for i in rest)
        is_new = match[0] not in before if match["x"] else not was_negative
        if rest and old and is_new and text.words[word].lemma.startswith(match[0]):
            yield Cue(word, LIKELY, "adds to what was said" if match["x"] else "denies")
            return
