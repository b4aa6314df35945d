"""Question-answer congruence: the focus of an answer corresponds to the wh-word.

Questions are also found without their question mark, as a speech recogniser writes them.
"""

import re
from collections.abc import Iterator
from itertools import groupby

from prosodyfe import MAX_GUESS
from prosodyfe_plugins.chinese import grammar
from prosodyfe_plugins.chinese.focus.cues import CLEAR, HINT, LIKELY, Cue
from prosodyfe_plugins.chinese.focus.text import SWAP_SPEAKERS, Text

# Both tuned on benchmarks/focus_pairs/chinese_dev.tsv and on six HKCanCor recordings.
MAX_UNMARKED_CLAUSES = 2
MAX_NEW_WORDS = 4  # With more, an answer must stand in the question word's place, or be a value.

_TIME = "[什甚]么时|啥时|何时|几[时点号]|哪一?[天年]|边一?[日年]|[乜咩]嘢?时"
# The tags that answer a question word. The first pattern to match its start wins.
_ANSWER_TYPES = (
    ("谁|边[个位]", ("nr", "r", "n", "eng")),
    (_TIME, ("m", "t")),
    ("几|多", ("m",)),
    ("哪[里儿]|哪，|[什甚]么地方|何[处地]|边度|[喺去]边", ("ns", "s", "n", "f")),
    ("怎|点|如何|为", ("v", "a", "n")),
    ("", ("n", "eng", "a", "b", "m")),
)
_EXPLAIN = "怎|点|如何|为|[什甚]么[是叫]"

_REQUEST = re.compile(
    "想(?:知道?|问)|[你您](?:还|仲)?(?:知道?|记得)|知不知道|知唔知|记[不唔]记得|告诉我|话[畀俾]?我[知听]|[帮给同]我"
)
# Before a question word, these report a question or make it mean "any".
_EMBEDDING = re.compile(
    "知|明白|清楚|记得|忘|懂|不管|无论|不论|随便|唔理|唔明|是但|告诉|决定|取决|[^请我想]问(?!题)|如果|要是"
    "|(?:[没冇不]|没有|唔系|不是)$"
)
# After it, they do: 什么都行, 想吃什么就吃什么, 什么的.
_FREE_CHOICE = re.compile(".{0,3}?(?<![首成])[都也]|的$")
# 几 is also "a few", and in Cantonese "quite". A full stop leaves only the uses that must ask.
_HOW_MANY = re.compile("几(?:[点时号岁多耐钱]|，)")
_UNABLE = re.compile(
    "不知道|不清楚|不确定|无法|[找查]不到|没有?[找查听]|唔知|唔清楚|唔肯定|[揾搵查]唔到|不记得|唔记得"
)


def _is_interrogative(text: Text, match: re.Match[str]) -> bool:
    """Whether a question word, or the "or" of a choice, asks something."""
    kind = text.sentence.type
    before = text.chars[: match.start()].rpartition("，")[2]
    after = text.chars[match.end() :].partition("，")[0]
    if kind == "exclamation" or _FREE_CHOICE.match(after):
        return False
    if kind == "wh_question":
        return True
    if kind == "yes_no_question" or grammar.A_NOT_A.search(before):
        return bool(_REQUEST.search(before))
    if _EMBEDDING.search(before) and not _REQUEST.search(before):
        return False
    # With no question mark, only the last clause of a short sentence is taken to ask.
    if len(text.clauses) > MAX_UNMARKED_CLAUSES or match.start() < text.clauses[-1][0]:
        return False
    if "就" in after or ("就" in before and match[0] in before):
        return False
    if match[0] == "几" and after and text.sentence.lang == "yue":
        quite = text.words[text.at(match.end(), match.end() + 1)[0]].pos in ("ADJ", "ADV", "VERB")
        if quite and after[0] not in "多耐大高远长重深":
            return False
    has_full_stop = re.search("[。.]", text.sentence.gaps[-1])
    if has_full_stop and match[0] in ("几", "多少", "还是", "定"):
        return bool(_HOW_MANY.match(text.chars, match.start()) or _REQUEST.search(before))
    return True


def _find_interrogative(text: Text, pattern: re.Pattern[str]) -> re.Match[str] | None:
    return next(
        (match for match in pattern.finditer(text.chars) if _is_interrogative(text, match)), None
    )


def _alternative_question(text: Text) -> re.Match[str] | None:
    match = _find_interrogative(text, grammar.CHOICE.get(text.sentence.lang, grammar.CHOICE["cmn"]))
    # 还是 is also "still", which has no option before it.
    has_first = match and any(text.words[i].is_content for i in text.candidates(0, match.start()))
    return match if has_first else None


def is_question(text: Text) -> bool:
    asked = text.sentence.type.endswith("question") or grammar.A_NOT_A.search(text.chars)
    return bool(asked or _find_interrogative(text, grammar.WH) or _alternative_question(text))


def answer(text: Text, question: Text) -> Iterator[Cue]:
    """The new words that stand where the question word stood, or the option that was taken."""
    # A speaker who goes on after asking is seldom giving the answer.
    if is_question(text) or question.framing.is_unclosed or _UNABLE.search(text.chars):
        return
    if wh := _find_interrogative(question, grammar.WH):
        yield from _wh_answer(text, question, wh)
    elif choice := _alternative_question(question):
        yield from _alternative_answer(text, question, choice)


def _alternative_answer(text: Text, question: Text, choice: re.Match[str]) -> Iterator[Cue]:
    """Of the words that only one option has, the one nearest to the "or"."""
    gaps = {}
    for i in text.candidates():
        if value := text.values.get(i):
            same = [j for j in question.value_heads if value.equals(question.values[j])]
            spans = [question.span(j, j) for j in same]
        else:
            lemma = re.escape(text.words[i].lemma.translate(SWAP_SPEAKERS))
            spans = [match.span() for match in re.finditer(lemma, question.chars)]
        if len(spans) == 1:
            gaps[i] = max(spans[0][0] - choice.end(), choice.start() - spans[0][1])
    if gaps:
        yield Cue(min(gaps, key=gaps.__getitem__), CLEAR, "chooses an option")


def _wh_answer(text: Text, question: Text, wh: re.Match[str]) -> Iterator[Cue]:
    asked = question.chars.translate(SWAP_SPEAKERS)
    form = asked[wh.start() :]
    tags = next(tags for start, tags in _ANSWER_TYPES if re.match(start, form))
    left, right = asked[: wh.start()][-1:] or "，", asked[wh.end() :]
    candidates = text.candidates()

    def is_given(i: int) -> bool:
        lemma = text.words[i].lemma
        if text.words[i].pos == "PRON":  # It answers only "who", and only as the subject.
            return lemma.replace("您", "你") in asked or "r" not in tags or i != candidates[0]
        return question.mentions(text, i)

    def kind(run: list[int]) -> float:
        kinds = [any(text.tag(i).startswith(tag) for i in run) for tag in tags]
        return 2 - kinds.index(True) / len(tags) if any(kinds) else 0

    def place(run: list[int]) -> int:
        """On how many sides it has the question word's neighbours."""
        start, end = text.span(run[0], run[-1])
        return ((text.chars[:start][-1:] or "，") == left) + (text.chars[end] in right[:3])

    new = [i for i in candidates if not is_given(i)]
    runs = [[i for _, i in run] for _, run in groupby(enumerate(new), lambda p: p[1] - p[0])]
    if not runs:
        return
    best = max(runs, key=lambda run: kind(run) + place(run))
    word = text.head(best, tags)
    explains = re.match(_EXPLAIN, form)
    # An amount or a time is answered by nothing else.
    needs_value = tags[0] == "m"
    fits = kind(best) > 0 or (not needs_value and place(best) == 2)
    if not fits or grammar.WH.search(text.words[word].lemma):
        return
    echoes = any(text.words[i].is_content for i in candidates if i not in new)
    # With no echo, a reply that has a verb of its own may be no answer at all.
    fragment = all(text.words[i].pos != "VERB" for i in candidates)
    if echoes or (fragment and len(candidates) <= (3 if needs_value else 2)):
        strength = CLEAR
    elif needs_value and [word] == text.value_heads:
        strength = LIKELY
    else:
        strength = HINT
    # A reason, a method, a definition or a list is the whole of the reply, and no one word.
    listed = "、" in text.sentence.text and not needs_value
    rambles = len(new) > MAX_NEW_WORDS and not needs_value and place(best) < 2
    if listed or rambles or (explains and len(new) > 2):
        strength = HINT
    yield Cue(word, strength, "answers the question" if strength > HINT else "may be the answer")


def question(text: Text) -> Iterator[Cue]:
    """What a question asks about. Voices already stress it a little, so it counts as a guess."""
    if text.sentence.type == "wh_question":
        for pattern, confidence in ((grammar.WH, 0.9), (grammar.A_NOT_A, 0.6)):
            if match := pattern.search(text.chars):
                word = text.at(*match.span())[-1 if pattern is grammar.WH else 0]
                yield Cue(word, MAX_GUESS * confidence, "is asked about")
                return
