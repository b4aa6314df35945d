"""Focus from comparing a clause with an earlier one: what differs is stressed."""

from collections.abc import Container
from dataclasses import dataclass, replace

from prosodyfe_plugins.focus.english_rules.relations import (
    ALIKE,
    RELATED,
    SIMILAR,
    Pairs,
    align,
    fresh,
    likeness,
    repeated,
    same,
)
from prosodyfe_plugins.focus.english_rules.tokens import (
    AUXILIARIES,
    CLEAR,
    HINT,
    LIKELY,
    PERSONS,
    SECOND,
    SPEAKERS,
    Cue,
    Span,
    Token,
    first,
    nucleus,
    words,
)

# Words that leave open whether what they introduce is so.
_DOUBTING = words(
    "doubt wish hope wonder suppose should ought if whether why promise think say claim must "
    "might may would try want need deny sure expect pretend"
)
_ADDING = words("also too either")
_PAST = words("was were did had")
_BARE = words("pronoun aux neg filler conj vague demonstrative")  # All that "I can't" leaves.
_REVERSED, _AFFIRMS = "roles are reversed", "affirms it"


@dataclass(frozen=True)
class Claim:
    """A clause, less such framing as "I think"."""

    tokens: Span
    negative: bool
    asked: bool
    doubted: bool  # It is only supposed, wished or reported.

    @staticmethod
    def of(whole: Span, said: Container[Token]) -> "Claim":
        tokens = [token for token in whole if token in said]
        if len(tokens) > 2 and tokens[0].kind == "aux" and "?" in whole[-1].gap:
            # Put the subject first, as the reply will have it.
            subject = first(i for i, token in enumerate(tokens) if token.thing) or 0
            tokens.insert(subject, tokens.pop(0))
        return Claim(
            tokens=tokens,
            negative=any(token.negative for token in whole),
            asked="?" in whole[-1].gap,
            doubted=any(token.among(_DOUBTING) for token in whole),
        )


def compare(
    claim: Claim, rival: Claim, *, opposed: bool, one_speaker: bool, chance: float
) -> list[Cue]:
    """`opposed` says that a word such as "no" has announced a difference.

    `chance` is how much likeness to expect by accident.
    """
    clause, earlier = claim.tokens, rival.tokens
    new = fresh(clause, earlier)
    echoes = [t for t in clause if t.content and t not in new]
    if chance > 0.8 + len(echoes):
        return []
    pairs = align(clause, earlier)
    swaps = {a: b for a, b in pairs.items() if a in new and not repeated(b, clause)}
    small = _small_swaps(clause, earlier, pairs, one_speaker)
    frame = sum(
        same(a, b) or a.kind == b.kind == "pronoun" for a, b in pairs.items() if not a.content
    )
    flipped = claim.negative != rival.negative
    lost = [t for t in earlier if t.content and not repeated(t, clause)]
    elliptical = not echoes and not new and any(t.has_auxiliary for t in clause)
    if not new and (echoes or elliptical or small) and chance < 0.8 + 0.4 * len(echoes):
        if crossed := _crossed(clause, earlier, one_speaker):
            return [Cue(crossed[1], CLEAR, _REVERSED), Cue(crossed[0], SECOND, _REVERSED)]
        cues = _all_given(claim, rival, pairs, small, opposed)
        # A writer repeats a clause for many reasons, and insists only by leaving the rest out.
        if one_speaker and cues and cues[0].reason == _AFFIRMS and cues[0].token is not clause[-1]:
            return [replace(cues[0], weight=HINT)]
        return cues
    if (
        flipped
        and len(new) <= 2
        and not (lost or small or chance > 1)
        and _echoes_predicate(clause, echoes)
    ):
        return _polarity(clause, HINT if one_speaker else LIKELY)
    if not new:
        return []
    # "It isn't X. It's Y": the denial left a gap, if the rest is the same.
    subject = next(t for t in clause if t.kind not in ("filler", "conj"))
    resumes = subject in pairs and (subject.kind == "pronoun" or same(subject, pairs[subject]))
    resumes &= not claim.asked
    opposed |= flipped and rival.negative and (bool(echoes) or resumes) and len(new) <= 2
    opposed |= bool(echoes) and any(t.text in _ADDING for t in clause)
    # Chosen: the evidence that the clauses are parallel, less what is left unexplained.
    in_order = sum(t in pairs for t in echoes)
    support = (len(echoes) + in_order) / 2 + 0.3 * min(frame, 3) + opposed - chance
    support -= 0.15 * max(len(lost) - len(swaps) - 1, 0)
    # The accent moves when its usual place is a given word's, or is left out: "Her son doesn't".
    later = [t for t in clause if t.index >= new[-1].index]
    later = later[: next((i + 1 for i, t in enumerate(later) if t.gap), len(later))]
    left_out = (
        later[-1].kind == "aux" and not any(t.kind == "verb" for t in clause) and new[-1].thing
    )
    moved = left_out or any(t in echoes for t in later)
    support += left_out
    narrow = (moved or (opposed and bool(echoes))) and len(new) <= 2 and support >= 0.5 + chance
    return _differences(new, swaps, small, support, narrow, framed=bool(echoes) or opposed)


def _echoes_predicate(clause: Span, echoes: Span) -> bool:
    verbs = [t for t in clause if t.kind == "verb"]
    return verbs[0] in echoes if verbs else any(t.kind == "adj" for t in echoes)


def _small_swaps(clause: Span, earlier: Span, pairs: Pairs, one_speaker: bool) -> Pairs:
    """Function words that stand against another. A pronoun for a noun is usually the same thing."""
    found = {}
    for a, b in pairs.items():
        slight = a.kind in ("article", "filler", "vague", "neg") and likeness(a, b) < RELATED
        if a.content or same(a, b) or slight:
            continue
        if a.kind == "pronoun":
            own, other = PERSONS[a.text], PERSONS.get(b.text)
            if other is None:
                differs = own in SPEAKERS and b.nominal
            elif own in SPEAKERS and other in SPEAKERS:
                differs = one_speaker and "we" not in (own, other)  # A reply turns "you" into "I".
            else:
                differs = "it" not in (own, other)
        elif a.kind == "aux":
            differs = b.kind == "aux" and {AUXILIARIES[a.text], AUXILIARIES[b.text]} != {"do"}
        else:
            differs = (a.kind == b.kind or likeness(a, b) >= RELATED) and not repeated(a, earlier)
            differs &= a.kind != "conj" or {a.text, b.text} == {"and", "or"}
            differs &= a.text.removesuffix("to") != b.text.removesuffix("to")  # "In" and "into".
            differs &= "PART" not in (a.word.pos, b.word.pos) and "of" not in (a.text, b.text)
        if differs:
            found[a] = b
    return found


def against(a: Token, b: Token, weight: float) -> Cue:
    return Cue(a, weight, f"contrasts with '{b.word.text}'")


def _all_given(claim: Claim, rival: Claim, pairs: Pairs, small: Pairs, opposed: bool) -> list[Cue]:
    """No content word is new, so the point is a function word, polarity or tense."""
    clause, flipped = claim.tokens, claim.negative != rival.negative
    echoes = [t for t in clause if t.content]
    ranked = sorted(small, key=lambda t: (t.kind != "aux", t.kind != "pronoun", t.index))
    if ranked and not (ranked[-1].kind == "aux" and (flipped or rival.asked or not echoes)):
        best = ranked[-1]
        sure = bool(echoes) or opposed or (flipped and clause[-1].kind == "aux")
        others = [t for t in ranked[:-1] if t.kind == best.kind == "pronoun" and sure]
        cues = [against(t, small[t], SECOND) for t in others]
        return [against(best, small[best], CLEAR if sure else HINT), *cues]
    subjects = [t for t in clause if t.kind == "pronoun" and t in pairs]
    if not (echoes or subjects):
        return []
    if flipped and not (rival.asked or claim.asked):
        bare = not echoes and any(t.kind not in _BARE for t in clause)
        return _polarity(clause, HINT if bare else CLEAR)
    for a, b in pairs.items():
        tensed = a.kind == b.kind == "verb" and {a.word.tag, b.word.tag} - {"VBZ", "VBP"} == {"VBD"}
        if tensed and a.text != b.text and same(a, b) and not rival.asked:
            return [against(a, b, LIKELY)]
    copula = first(t for t in clause if t.is_be)
    before = first(t for t in rival.tokens if t.is_be)
    if echoes and copula and before and (copula.text in _PAST) != (before.text in _PAST):
        return [against(copula, before, LIKELY if opposed or not rival.doubted else HINT + 0.1)]
    # After "no", with nothing else to correct, "she" cannot be the one who was named.
    other = first(t for t in subjects if pairs[t].nominal and t.text != "it")
    if other and opposed and not (flipped or rival.negative):
        return [against(other, pairs[other], HINT + 0.1)]
    if (rival.asked or rival.doubted) and not claim.asked:
        sure = opposed or rival.negative or (not rival.asked and len(clause) <= 6)
        return _polarity(clause, LIKELY if sure else HINT)
    # Word for word the same, so "I" and "you" are other people than they were.
    turned = [t for t in subjects if PERSONS[t.text] in SPEAKERS and pairs[t].kind == "pronoun"]
    if turned and (claim.asked or (echoes and all(t in pairs for t in clause if t.verbal))):
        return [Cue(turned[0], LIKELY if opposed else HINT, "another person")]
    return _polarity(clause, HINT)


def _turned(a: Token, b: Token, one_speaker: bool) -> bool:
    return not one_speaker and {PERSONS.get(a.text), PERSONS.get(b.text)} == {"i", "you"}


def _crossed(clause: Span, earlier: Span, one_speaker: bool) -> list[Token]:
    """Two people or things that have changed places around the same word."""
    places = [
        (token, found[0])
        for token in clause
        if token.thing
        if len(found := [t for t in earlier if same(token, t) or _turned(token, t, one_speaker)])
        == 1
    ]
    passive = any(t.text == "by" for t in (*clause, *earlier))
    for i, (a, was_a) in enumerate(places):
        for b, was_b in places[i + 1 :]:
            between = [t for t in earlier if was_b.index < t.index < was_a.index and not t.nominal]
            pivots = [t for t in clause if a.index < t.index < b.index and repeated(t, between)]
            replied = not one_speaker and {PERSONS.get(a.text), PERSONS.get(b.text)} <= {*SPEAKERS}
            if not (passive or replied) and any(t.kind in ("verb", "prep", "adj") for t in pivots):
                return [a, b]
    return []


def _polarity(clause: Span, weight: float) -> list[Cue]:
    if negation := first(t for t in reversed(clause) if t.negative):
        return [Cue(negation, weight, "denies what was said")]
    # Someone who insists reaches for an auxiliary, so a plain verb says less.
    finite = [t for t in clause[1:] if t.kind == "aux" and t.text not in ("be", "been", "being")]
    verb = first([*finite, *(t for t in clause if t.kind == "verb")])
    return [Cue(verb, weight if finite else HINT, _AFFIRMS)] if verb else []


def _differences(
    new: Span, swaps: Pairs, small: Pairs, support: float, narrow: bool, *, framed: bool
) -> list[Cue]:
    """What is new is a focus if it stands where something else did, or before given words."""
    liking = {a: likeness(a, b) for a, b in swaps.items()}
    small = {a: b for a, b in small.items() if a.kind == "pronoun" or likeness(a, b) >= RELATED}
    evidence = support + sum(value - SIMILAR for value in liking.values()) + 0.3 * len(small)
    evidence += 0.5 * (max(liking.values(), default=0) >= RELATED)
    evidence -= 0.6 * (len(new) - len(swaps)) + 0.25 * (len(new) - 1)
    rivals = [t for t in new if liking.get(t, 0) >= ALIKE]
    if rivals and evidence > 0 and (evidence >= 1 or not narrow):
        heads = [_best(run, liking) for run in _runs(rivals)]
        main = max(heads, key=lambda t: liking[t] + 0.3 * heads.index(t))
        if liking[heads[-1]] >= SIMILAR or heads[-1] is new[-1]:
            main = heads[-1]
        if evidence < 1 or not (framed or liking[main] >= RELATED or evidence >= 1.5):
            return [against(main, swaps[main], HINT + 0.1)]
        others = [t for t in heads if t is not main and liking[t] >= SIMILAR]
        others += [t for t in small if liking[main] >= SIMILAR]
        return [
            against(main, swaps[main], CLEAR + min(evidence, 5) / 10),
            *(against(t, (swaps | small)[t], SECOND) for t in others[-2:]),
        ]
    if narrow or support > 0.3 * (len(new) - 1):
        return [Cue(nucleus(new), LIKELY if narrow else HINT, "new, where the rest is given")]
    return []


def _runs(tokens: Span) -> list[list[Token]]:
    """Group neighbours that make one noun phrase."""
    runs: list[list[Token]] = []
    for token in tokens:
        last = runs[-1][-1] if runs else None
        if not (last and last.index + 1 == token.index and token.nominal and last.kind != "verb"):
            runs.append([])
        runs[-1].append(token)
    return runs


def _best(run: Span, liking: dict[Token, float]) -> Token:
    usual = nucleus(run)
    return max(run, key=lambda token: liking[token] + 0.6 * (token is usual))
