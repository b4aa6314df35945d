"""Focus from comparing a clause with an earlier one: what differs is stressed."""

from collections.abc import Container
from dataclasses import dataclass

from prosodyfe_plugins.focus.relations import (
    ALIKE,
    OPPOSED,
    RELATED,
    SIMILAR,
    Pairs,
    align,
    fresh,
    likeness,
    repeated,
    same,
)
from prosodyfe_plugins.focus.tokens import (
    AUXILIARIES,
    CERTAIN,
    CLEAR,
    HINT,
    LIKELY,
    PERSONS,
    SECOND,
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
_SPEAKERS = ("i", "you", "we")
_BARE = words("pronoun aux neg filler conj vague demonstrative")  # All that "I can't" leaves.
_TITLES = words("mr mrs ms miss dr st")
_NOT_DENYING = words("even yet that much many long far less more very quite once")  # After "not".
_REVERSED = "roles are reversed"


@dataclass(frozen=True)
class Claim:
    """A clause, less such framing as "I think"."""

    tokens: Span
    negative: bool
    asked: bool
    doubted: bool  # It is only supposed, wished or reported.

    @staticmethod
    def of(whole: Span, said: Container[Token]) -> "Claim":
        return Claim(
            tokens=[token for token in whole if token in said],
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
    pairs = align(clause, earlier)
    swaps = {a: b for a, b in pairs.items() if a in new and not repeated(b, clause)}
    small = _small_swaps(clause, earlier, pairs, one_speaker)
    frame = sum(
        same(a, b) or a.kind == b.kind == "pronoun" for a, b in pairs.items() if not a.content
    )
    flipped = claim.negative != rival.negative
    lost = [t for t in earlier if t.content and not repeated(t, clause)]
    elliptical = not echoes and not new and any(t.has_auxiliary for t in clause)
    if not new and (echoes or elliptical or small) and (echoes or chance < 1):
        if crossed := _crossed(clause, earlier, one_speaker):
            return [Cue(crossed[1], CLEAR, _REVERSED), Cue(crossed[0], SECOND, _REVERSED)]
        return _all_given(claim, rival, pairs, small, opposed)
    if flipped and len(new) <= 2 and not (lost or small) and _echoes_predicate(clause, echoes):
        return _polarity(clause, LIKELY)
    if not new:
        return []
    # "It isn't X. It's Y": the denial left a gap, if the rest is the same.
    opposed |= flipped and rival.negative and (bool(echoes) or frame > 0) and len(new) <= 2
    opposed |= bool(echoes) and any(t.text in _ADDING for t in clause)
    # Chosen: the evidence that the clauses are parallel, less what is left unexplained.
    in_order = sum(t in pairs for t in echoes)
    support = (len(echoes) + in_order) / 2 + 0.3 * min(frame, 3) + opposed - chance
    support -= 0.15 * max(len(lost) - len(swaps) - 1, 0)
    return _differences(new, echoes, swaps, small, support, opposed)


def _echoes_predicate(clause: Span, echoes: Span) -> bool:
    verbs = [t for t in clause if t.kind == "verb"]
    return verbs[0] in echoes if verbs else any(t.kind == "adj" for t in echoes)


def _small_swaps(clause: Span, earlier: Span, pairs: Pairs, one_speaker: bool) -> Pairs:
    """Function words that stand against another. A pronoun for a noun is usually the same thing."""
    found = {}
    for a, b in pairs.items():
        if a.content or same(a, b) or a.kind in ("article", "filler", "vague", "neg"):
            continue
        if a.kind == "pronoun":
            own, other = PERSONS[a.text], PERSONS.get(b.text)
            if other is None:
                differs = own in _SPEAKERS and (b.kind == "name" or b.possessive)
            elif own in _SPEAKERS and other in _SPEAKERS:
                differs = one_speaker and "we" not in (own, other)  # A reply turns "you" into "I".
            else:
                differs = "it" not in (own, other)
        elif a.kind == "aux":
            differs = b.kind == "aux" and {AUXILIARIES[a.text], AUXILIARIES[b.text]} != {"do"}
        else:
            differs = (a.kind == b.kind or likeness(a, b) >= RELATED) and not repeated(a, earlier)
            differs &= a.kind != "conj" or {a.text, b.text} == {"and", "or"}
            differs &= "PART" not in (a.word.pos, b.word.pos) and "of" not in (a.text, b.text)
        if differs:
            found[a] = b
    return found


def _against(a: Token, b: Token, weight: float) -> Cue:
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
        cues = [_against(t, small[t], SECOND) for t in others]
        return [_against(best, small[best], CLEAR if sure else HINT), *cues]
    subjects = [t for t in clause if t.kind == "pronoun" and t in pairs]
    if not (echoes or subjects):
        return []
    if flipped and not (rival.asked or claim.asked):
        bare = not echoes and any(t.kind not in _BARE for t in clause)
        return _polarity(clause, HINT if bare else CLEAR)
    for a, b in pairs.items():
        tensed = a.kind == b.kind == "verb" and {a.word.tag, b.word.tag} - {"VBZ", "VBP"} == {"VBD"}
        if tensed and a.text != b.text and same(a, b) and not rival.asked:
            return [_against(a, b, LIKELY)]
    copula = first(t for t in clause if t.is_be)
    before = first(t for t in rival.tokens if t.is_be)
    if echoes and copula and before and (copula.text in _PAST) != (before.text in _PAST):
        return [_against(copula, before, LIKELY if opposed or not rival.doubted else HINT + 0.1)]
    if (rival.asked or rival.doubted) and not claim.asked:
        sure = opposed or rival.negative or (not rival.asked and len(clause) <= 6)
        return _polarity(clause, LIKELY if sure else HINT)
    # Word for word the same, so "I" and "you" are other people than they were.
    turned = [t for t in subjects if PERSONS[t.text] in _SPEAKERS and pairs[t].kind == "pronoun"]
    if turned and (echoes or claim.asked):
        return [Cue(turned[0], LIKELY if opposed else HINT, "another person")]
    return _polarity(clause, HINT)


def _crossed(clause: Span, earlier: Span, one_speaker: bool) -> list[Token]:
    """Two people or things that have changed places around the same word."""
    places = [
        (token, found[0])
        for token in clause
        if (token.nominal or token.kind == "pronoun") and not token.possessive
        if len(found := [other for other in earlier if same(token, other)]) == 1
    ]
    passive = any(t.text == "by" for t in (*clause, *earlier))
    for i, (a, was_a) in enumerate(places):
        for b, was_b in places[i + 1 :]:
            between = [t for t in earlier if was_b.index < t.index < was_a.index and not t.nominal]
            pivots = [t for t in clause if a.index < t.index < b.index and repeated(t, between)]
            replied = not one_speaker and {PERSONS.get(a.text), PERSONS.get(b.text)} <= {*_SPEAKERS}
            if not (passive or replied) and any(t.kind in ("verb", "prep", "adj") for t in pivots):
                return [a, b]
    return []


def _polarity(clause: Span, weight: float) -> list[Cue]:
    if negation := first(t for t in reversed(clause) if t.negative):
        return [Cue(negation, weight, "denies what was said")]
    verbs = [t for t in clause if t.kind in ("aux", "verb")]
    if not verbs:
        return []
    # Of "I thought you could", the second verb is the one in question.
    return [Cue(first(t for t in verbs if t.kind == "aux") or verbs[0], weight, "affirms it")]


def _differences(
    new: Span, echoes: Span, swaps: Pairs, small: Pairs, support: float, opposed: bool
) -> list[Cue]:
    """What is new is a focus if it stands where something else did, or before given words."""
    liking = {a: likeness(a, b) for a, b in swaps.items()}
    small = {a: b for a, b in small.items() if a.kind == "pronoun" or likeness(a, b) >= RELATED}
    evidence = support + sum(value - SIMILAR for value in liking.values()) + 0.3 * len(small)
    evidence += 0.5 * (max(liking.values(), default=0) >= RELATED)
    evidence -= 0.6 * (len(new) - len(swaps)) + 0.25 * (len(new) - 1)
    shifted = any(t.index > new[-1].index for t in echoes)  # The usual place is a given word's.
    narrow = bool(echoes) and (shifted or opposed) and len(new) <= 2 and support >= 0.5
    rivals = [t for t in new if liking.get(t, 0) >= ALIKE]
    if rivals and evidence > 0 and (evidence >= 1 or not narrow):
        heads = [_best(run, liking) for run in _runs(rivals)]
        main = max(heads, key=lambda t: liking[t] + 0.3 * heads.index(t))
        if liking[heads[-1]] >= SIMILAR or heads[-1] is new[-1]:
            main = heads[-1]
        if evidence < 1 or not (echoes or opposed or liking[main] >= RELATED or evidence >= 1.5):
            return [_against(main, swaps[main], HINT + 0.1)]
        others = [t for t in heads if t is not main and liking[t] >= SIMILAR]
        others += [t for t in small if liking[main] >= SIMILAR]
        return [
            _against(main, swaps[main], CLEAR + min(evidence, 5) / 10),
            *(_against(t, (swaps | small)[t], SECOND) for t in others[-2:]),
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


def modifiers(tokens: Span, earlier: Span) -> list[Cue]:
    """A noun comes back with another modifier: "the old car ... the new one"."""
    cues = []
    everything = [*earlier, *tokens]
    pairs = [
        (at, modifier, noun)
        for at, (modifier, noun) in enumerate(zip(everything, everything[1:], strict=False))
        if (noun.content or noun.text in ("one", "ones")) and not modifier.gap
        if modifier.possessive
        or modifier.kind in ("adj", "number", "name", "noun", "demonstrative")
    ]
    for i, (at, modifier, noun) in enumerate(pairs):
        if at < len(earlier):
            continue
        for was_at, other, other_noun in reversed(pairs[max(i - 6, 0) : i]):
            nominal = noun.nominal or other_noun.nominal
            stands_in = noun.kind == "vague" and modifier.kind == other.kind
            if not (nominal and (same(noun, other_noun) or stands_in)):
                continue
            if same(modifier, other):
                break
            value, inside = likeness(modifier, other), was_at >= len(earlier)
            close = at - was_at <= 8 and modifier.kind == other.kind != "demonstrative"
            close &= value >= SIMILAR or len(tokens) <= 15
            if modifier.text in _TITLES or modifier.kind == noun.kind == "name":
                break
            if value >= OPPOSED or (value >= RELATED and at - was_at <= 12) or (inside and close):
                cues.append(_against(modifier, other, LIKELY + 0.5))
                if inside:
                    cues.append(_against(other, modifier, SECOND))
                break
    return cues


def replacement(tokens: Span) -> list[Cue]:
    """One phrase is put for another: "X, not Y", "not X but Y", "X rather than Y"."""
    for i, token in enumerate(tokens[:-1]):
        before, after = tokens[:i], tokens[i + 1 :]
        if (token.text, after[0].text) in (("rather", "than"), ("instead", "of")):
            after, trailing = after[1:], any(t.content for t in before)
        elif token.text == "not" and after[0].text not in _NOT_DENYING:
            trailing = bool(before) and (bool(before[-1].gap) or before[-1].text in ("and", "but"))
            trailing &= any(t.content or t.kind == "pronoun" for t in before)
            # In "she left, not knowing why" nothing is replaced.
            trailing &= after[0].word.tag != "VBG" or any(t.word.tag == "VBG" for t in before[-4:])
        else:
            continue
        end = next((j for j, t in enumerate(after) if t.gap or t.text == "but"), len(after))
        denied, rest = after[: end + 1], after[end + 1 :]
        if trailing:
            offered = before[-12:]
        elif denied and (
            (rest and "but" in (denied[-1].text, rest[0].text))
            or (denied[-1].gap == "," and not any(t.verbal for t in before))
        ):
            offered = rest[: next((j + 1 for j, t in enumerate(rest) if t.gap), len(rest))][:8]
        else:
            continue
        finite = any(t.has_auxiliary for t in denied)
        brief = sum(t.content for t in denied) <= (3 if len(tokens) <= 20 else 2)
        if brief and not finite and (found := _rivals(offered, denied, trailing)):
            a, b = found
            return [Cue(a, CERTAIN, f"replaces '{b.word.text}'"), _against(b, a, SECOND)]
    return []


def _rivals(offered: Span, denied: Span, trailing: bool) -> tuple[Token, Token] | None:
    """The best pair of alternatives, favouring those that have the same neighbours."""

    def score(i: int, j: int) -> float:
        a, b = offered[i], denied[j]
        if {a.kind, b.kind} & {"article", "filler", "conj", "aux", "vague", "neg"}:
            return 0.0
        if not (value := likeness(a, b)) or repeated(a, denied) or repeated(b, offered):
            return 0.0
        for x, y in ((i - 1, j - 1), (i + 1, j + 1)):
            if 0 <= x < len(offered) and 0 <= y < len(denied):
                value += 0.5 * (same(offered[x], denied[y]) or denied[y].text == "one" and y > j)
        ends = (b is nucleus(denied)) + (a is nucleus(offered))
        return value + 0.3 * ends + 0.2 * b.content + 0.02 * (i if trailing else -i)

    options = [(score(i, j), i, j) for i in range(len(offered)) for j in range(len(denied))]
    value, i, j = max(options, default=(0.0, 0, 0))
    return (offered[i], denied[j]) if value >= SIMILAR else None
