"""Question-answer congruence: an answer's focus is what corresponds to the question's wh-phrase."""

from dataclasses import dataclass

from prosodyfe_plugins.focus import wordnet
from prosodyfe_plugins.focus.english_rules.relations import (
    entailed,
    new_words,
    repeated,
    same_lemma,
    similarity,
)
from prosodyfe_plugins.focus.english_rules.tokens import (
    AUXILIARIES,
    CERTAIN,
    HINT,
    PRONOUN_LEMMAS,
    SPEAKERS,
    Cue,
    Span,
    Token,
    asserted,
    clauses,
    first,
    nucleus,
    words,
)

_ASKING = words("ask wonder guess curious unclear question inquire enquire")
# These ask only in a request or a denial: "tell me who", "I don't know who".
_KNOWING = words("tell know remember recall say explain sure idea forget find decide remind")
_ANSWER_TYPES = {
    "who": "person",
    "whom": "person",
    "whose": "owner",
    "where": "place",
    "when": "time",
}
_ANSWER_TYPES |= {"why": "reason", "how": "manner", "what": "thing", "which": "thing"}
_TIMES = words("today tomorrow yesterday tonight soon early late recently ago o'clock earlier")
_PLACES = (wordnet.LOCATION, wordnet.ARTIFACT, wordnet.OBJECT)
_SPATIAL = words(
    "in at on to under behind near by beside inside from above below into over between outside"
)
# Tuned by hand on the development pairs: so few content words after a question are a fragment
# answer, even if they repeat nothing of it.
_MAX_FRAGMENT_WORDS = 3


@dataclass(frozen=True)
class Question:
    tokens: Span
    wh: Token
    answer_type: str
    noun: Token | None  # The "train" of "which train".
    subject: bool  # The gap is the subject.


def wh_question(tokens: Span) -> Question | None:
    """The last thing that a sentence asks, directly or as in "I wonder who came"."""
    asks = any("?" in token.gap for token in tokens)
    openers = {
        first(t for t in clause if t.kind not in ("prep", "conj", "filler"))
        for clause in clauses(tokens)
    }
    for i, wh in enumerate(tokens):
        if wh.kind != "wh":
            continue
        near = tokens[max(i - 3, 0) : i]
        open_ = asks or tokens[0].kind in ("verb", "filler")
        open_ |= any(t.negative or t.text in ("to", "forget") for t in tokens[max(i - 6, 0) : i])
        embedded = any(t.has_stem_in(_ASKING) or (open_ and t.has_stem_in(_KNOWING)) for t in near)
        opens = not any(t.verbal for t in tokens[:i]) or (wh in openers and wh.text != "when")
        embedded &= len(tokens) - i <= 12 and not any(t.text == "to" for t in tokens[i + 1 : i + 2])
        if embedded or (asks and (opens or "?" in wh.gap)):
            return _parse_question(tokens, wh, tokens[i + 1 :])
    return None


def _parse_question(tokens: Span, wh: Token, rest: Span) -> Question | None:
    answer_type, noun = _ANSWER_TYPES[wh.text], None
    phrase = rest[: next((i for i, t in enumerate(rest) if t.verbal), len(rest))]
    phrase = [] if wh.clitic else phrase
    if rest and rest[0].word.text.lower() in ("about", "if", "don't", "don’t", "not"):
        return None  # A suggestion.
    if wh.text == "how" and phrase and phrase[0].kind in ("adj", "adv", "quantifier"):
        answer_type = "amount"
    elif wh.text in ("what", "which") and any(t.kind in ("noun", "adj") for t in phrase):
        noun = ([t for t in phrase if t.kind == "noun"] or phrase)[-1]
        answer_type = (
            "time" if noun.entry.supersense == wordnet.TIME or noun.text == "time" else "sort"
        )
    elif wh.text == "what":
        verbs = [t for t in rest if t.verbal]
        acts = any(AUXILIARIES.get(t.text) == "do" for t in verbs[1:]) or any(
            t.text == "doing" or t.has_stem_in(words("happen")) for t in verbs
        )
        answer_type = "action" if acts and rest[-1].text != "living" else answer_type
    after = [t for t in rest[len(phrase) :] if t.kind not in ("aux", "neg", "filler")]
    subject = wh.text not in ("where", "when", "why") and answer_type not in ("action", "manner")
    subject &= not after or after[0].kind in ("verb", "prep", "adj", "adv")

    subject |= (
        len(rest) > len(phrase) and rest[len(phrase)].word.pos == "VERB" and answer_type == "person"
    )
    if phrase and phrase[-1].is_argument and phrase[0].kind in ("pronoun", "article", "name"):
        subject = False  # "Guess who I met."
    return Question(tokens, wh, answer_type, noun, subject and bool(rest))


def answer(tokens: Span, question: Question, *, adjacent: bool) -> list[Cue]:
    """Rank the words by newness, by being the sort of thing asked for, and by their place."""
    said = asserted(tokens)
    new = new_words(said, question.tokens)
    if not new and question.answer_type == "reason":
        return []  # It rejects the question.
    if any(t.kind == "wh" and t.text == question.wh.text for t in said):
        return []
    if not new or question.subject:
        frame = [t for t in tokens if t not in said and repeated(t, question.tokens) and t.content]
        said = list(tokens) if frame else said
        new = new_words(said, question.tokens)
    echoes = [t for t in said if t.content and t not in new]
    parts = [part for part in clauses(said) if any(t.kind != "filler" for t in part)] or [said]
    main = max(parts, key=lambda part: sum(t in echoes for t in part))
    verb = first(t for t in main if t.kind == "verb" and t in echoes)
    verb = verb or first(t for t in main if t.verbal)
    because = first(t for t in said if t.text in ("because", "since"))

    def score(token: Token) -> float:
        at = said.index(token)
        before, after = said[:at], first(said[at + 1 : at + 2] if not token.gap else ())
        value = 0.0
        if token in new:
            value = 2.0
        elif token.content:
            value = -2.0
        if token.kind == "pronoun":
            personal = question.answer_type in ("person", "owner") or question.subject
            value += personal and token.text != "it"
            value -= _pronoun_givenness(token, question) + 0.8 * bool(new and not echoes)
        elif token.kind == "prep":
            value += 0.6 * (question.answer_type in ("place", "time")) - repeated(
                token, question.tokens
            )
        elif token.kind == "demonstrative" and question.wh.text == "which":
            value += not repeated(token, question.tokens)
        elif token.kind == "vague" and token.text.startswith(("no", "any", "some")):
            value += 1.5 * (not repeated(token, question.tokens))
        elif not token.content:
            return -9.0
        value += (
            2
            * _answer_type_match(token, before, after, question)
            * (token in new or not token.content)
        )
        if question.answer_type == "reason":
            late = because is None or token.index > because.index
            return value + late + (token is nucleus(new))
        value += 1.5 * (token in main)
        if verb is not None and token in main:
            early = token.index < verb.index or (token is verb and token.kind != "verb")
            agent = any(t.text == "by" for t in before[-3:])
            value += (2.5 if question.subject else 0.7) * ((early or agent) == question.subject)
        if token.kind == "verb" and question.answer_type != "action":
            value -= 1
        if question.answer_type not in ("time", "amount") and _is_time(token, after):
            value -= 1.5
        if token.kind == "number" and question.answer_type in ("time", "amount", "sort"):
            value += 0.5
        elif after is not None and _accent_falls_later(token, after, said[at + 2 : at + 4], new):
            value -= 0.9
        elif before and before[-1] in new and token is not nucleus([before[-1], token]):
            value -= 0.5
        return value - 0.01 * at  # What follows the answer is elaboration.

    best = max(said, key=score)
    if score(best) <= 0:
        return []
    short = sum(t.content for t in said) <= _MAX_FRAGMENT_WORDS
    rest = sum(t in new for t in main)
    direct = adjacent and any("?" in t.gap for t in question.tokens[-1:])
    apt = (
        _answer_type_match(best, said[: said.index(best)], None, question) >= 0.5
        or not best.content
    )
    # "Let's see" and "I'm not from here" evade the question.
    evades = any(t.text in ("let", "not") or t.clitic == "n't" for t in tokens[: best.index])
    apt &= best.text != "it" and not evades
    fits = rest <= 1 + 2 * len(echoes) if echoes else direct and short and apt
    fits &= adjacent or len(echoes) >= rest
    # In "a model inspired by the brain" the whole phrase answers, and no one word.
    tail = said[said.index(best) : said.index(best) + 2]
    fits &= best.gap != "" or not (tail[-1] in new and tail[-1].word.dep == "acl")
    if not (fits or (adjacent and len(new) <= 2 * _MAX_FRAGMENT_WORDS)):
        return []
    return [Cue(best, CERTAIN if fits else HINT, f"answers '{question.wh.text}'")]


def _accent_falls_later(token: Token, after: Token, beyond: Span, new: Span) -> bool:
    """The accent falls later in the same phrase: "a young man", "went fishing", "a cup of tea"."""
    if after not in new:
        return after.text == "of" and any(t in new for t in beyond)
    return (
        token is not nucleus([token, after])
        if after.nominal
        else token.kind == after.kind == "verb"
    )


def _pronoun_givenness(pronoun: Token, question: Question) -> float:
    """How surely a pronoun stands for someone in the question. A reply swaps "I" and "you"."""
    if PRONOUN_LEMMAS[pronoun.text] not in SPEAKERS:
        return 1.5 if repeated(pronoun, question.tokens) else 2.0 * (pronoun.text == "they")
    named = any(
        PRONOUN_LEMMAS.get(t.text) in SPEAKERS and not t.possessive for t in question.tokens
    )
    return 1.5 * (named and not question.subject)


def _is_time(token: Token, after: Token | None) -> bool:
    timed = [t for t in (token, after) if t and t.nominal and t.entry.supersense == wordnet.TIME]
    return token.text in _TIMES or token in timed or bool(timed and token.text in ("last", "next"))


def _answer_type_match(
    token: Token, before: Span, after: Token | None, question: Question
) -> float:
    """How far the word is the sort of thing that was asked for, from 0 to 1."""
    sense, kind = token.entry.supersense, token.kind
    preposition = first(t.text for t in reversed(before[-4:]) if t.kind == "prep")
    match question.answer_type:
        case "person":
            animate = kind == "name" or sense in (wordnet.PERSON, wordnet.GROUP, wordnet.ANIMAL)
            if token.possessive:
                return 0.0
            return 1.0 if animate else 0.5 * (kind != "adj")
        case "owner":
            return token.possessive or token.text in words("mine yours hers ours theirs")
        case "place":
            placed = kind == "name" or sense in _PLACES
            return (token.nominal or kind == "adv") * (0.3 + 0.4 * (preposition in _SPATIAL)) + (
                0.3 * placed
            )
        case "time":
            if kind == "number":
                return 1.0
            return 0.9 if _is_time(token, None) else 0.3 * token.nominal
        case "amount":
            return 1.0 if kind in ("number", "quantifier") else 0.4 * (kind in ("adv", "adj"))
        case "manner":
            return 0.7 if kind in ("adv", "adj") else 0.5 * token.nominal
        case "action":
            return 0.5 if kind == "verb" else 0.6 * (token.nominal and not preposition)
        case "sort" if question.noun is not None:
            if after and (same_lemma(after, question.noun) or after.text in ("one", "ones")):
                return 1.0
            return (
                1.0
                if entailed(question.noun, token)
                else 0.5 * (token.nominal or kind in ("adj", "number"))
            )
    return 0.5 if token.nominal else 0.3 * (kind == "adj")


def alternative_answer(tokens: Span, question: Span) -> list[Cue]:
    """The answer to an alternative question ("this or that?") focuses the one that it takes."""
    at = first(i for i, token in enumerate(question) if token.text == "or")
    if at is None or "?" not in question[-1].gap:
        return []
    left, right = question[:at], question[at + 1 :]
    offered = [
        (similarity(a, b) + 0.3 * (a.kind == b.kind) + 0.3 * (a.index - b.index), a, b)
        for a in left
        for b in right
        if {a.kind, b.kind}.isdisjoint(("article", "aux", "vague", "filler"))
        and similarity(a, b)
        and ((a is left[-1] and a.kind == "pronoun") or not repeated(a, right))
        and not repeated(b, left)
    ]
    for _, a, b in sorted(offered, key=lambda option: -option[0])[:2]:
        taken = [t for t in tokens if same_lemma(t, a) or same_lemma(t, b)]
        if "pronoun" in (a.kind, b.kind):  # The reply may have turned "you" into "me".
            taken = [t for t in tokens if t.kind == "pronoun" or t in taken][::-1]
            taken.sort(key=lambda t: not t.possessive)
        if taken:
            return [Cue(taken[0], CERTAIN, f"chooses between '{a.word.text}' and '{b.word.text}'")]
    return []
