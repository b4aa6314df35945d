"""Lexical relations for givenness and contrast, by WordNet, and word alignment of two clauses."""

from prosodyfe_plugins.focus.english_rules.tokens import (
    AUXILIARIES,
    PRONOUN_LEMMAS,
    Span,
    Token,
    words,
)
from prosodyfe_plugins.focus.wordnet import CONCRETE

# How well two words serve as alternatives, tuned by hand on the development pairs. From RELATED
# up, they need little other proof.
UNLIKE, ALIKE, SIMILAR, RELATED, OPPOSED = 0.0, 0.4, 0.8, 1.3, 1.8

Pairs = dict[Token, Token]  # From a word to an earlier one.

# Sets of alternatives that WordNet does not join.
_ALTERNATIVE_SETS = [
    words(text)
    for text in (
        "always often usually sometimes rarely seldom never once twice",
        "today tomorrow yesterday tonight",
        "this that these those last next",
        "first second third fourth fifth sixth last next other",
        "here there",
        "now later soon",
        "some others other",
        "morning afternoon evening night day",
        "mum mom dad mother father brother sister son daughter uncle aunt cousin wife husband",
        "front back rear side top bottom middle left right upper lower",
        "in out inside outside on off up down over under above below behind",
        "before after during",
        "to from into",
        "in into out",
        "more less fewer",
        "for against with without",
    )
]
_SET_OF = {
    w: {i for i, group in enumerate(_ALTERNATIVE_SETS) if w in group}
    for s in _ALTERNATIVE_SETS
    for w in s
}
_UNITS = words(
    "o'clock a.m p.m percent degree degrees celsius fahrenheit dollar dollars pound pounds euro "
    "euros the a and"
)
_LIGHT_VERBS = words("get make take have")  # With so many senses, they are every verb's sibling.
_MODIFIERS = words("adj number quantifier demonstrative")


def same_lemma(a: Token, b: Token) -> bool:
    """Forms of one word."""
    if a.text == b.text:
        return True
    if a.kind == b.kind == "pronoun":
        return PRONOUN_LEMMAS[a.text] == PRONOUN_LEMMAS[b.text]
    if a.kind == b.kind == "aux":
        return AUXILIARIES[a.text] == AUXILIARIES[b.text]
    if "number" in (a.kind, b.kind):
        return _value(a) == _value(b)
    # "Bigger" says more than "big", and "lights" is no form of the adjective "light".
    graded = "adj" in (a.kind, b.kind) and "verb" not in (a.kind, b.kind)
    return a.content and b.content and not graded and a.has_stem_in(b.entry.stems)


def _value(token: Token) -> list[str]:
    """The words of a number without its unit, so that "7:00" is "seven" and "50%" is "50"."""
    spoken = token.word.spoken.lower().replace("-", " ").split()
    return [word for word in spoken if word not in _UNITS] or spoken


def entailed(token: Token, earlier: Token) -> bool:
    """A synonym of the earlier word, or a hypernym, as "dog" is of "poodle"."""
    kind = "noun" if earlier.kind == "name" else earlier.kind
    if token.kind != kind or kind not in ("noun", "verb", "adj", "adv"):
        return False
    a, b = token.entry, earlier.entry
    if b.supersense in CONCRETE:
        return not a.senses.isdisjoint(b.common) or not a.common.isdisjoint(b.senses | b.ancestors)
    # Abstract words have so many senses and such vague hypernyms that most links are accidents.
    return not a.common.isdisjoint(b.common | b.near_hypernyms if kind == "noun" else b.common)


def similarity(a: Token, b: Token) -> float:
    """How well two different words could fill one slot as alternatives."""
    x, y = a.entry, b.entry
    if x.antonyms & (y.senses | y.hypernyms) or y.antonyms & (x.senses | x.hypernyms):
        return OPPOSED
    if a.text in _SET_OF and not _SET_OF[a.text].isdisjoint(_SET_OF.get(b.text, ())):
        return RELATED
    if a.kind != b.kind:
        kinds = {a.kind, b.kind}
        if kinds <= {"noun", "name", "pronoun"}:
            return ALIKE if a.possessive == b.possessive else UNLIKE
        modifiers = kinds & _MODIFIERS and kinds <= _MODIFIERS | {"noun", "name", "adv"}
        if modifiers:
            return ALIKE
        return ALIKE / 2 if a.content and b.content else UNLIKE
    if a.kind in ("number", "quantifier") or (
        x.hypernyms & y.hypernyms and not a.has_stem_in(_LIGHT_VERBS)
    ):
        return RELATED
    if a.kind == "pronoun" and a.possessive != b.possessive:
        return ALIKE / 2
    if a.kind == "name":
        return RELATED if x.supersense == y.supersense else SIMILAR
    if a.kind == "noun" and x.near_hypernyms & y.near_hypernyms:
        return (RELATED + SIMILAR) / 2
    return SIMILAR if a.kind in ("noun", "verb") and x.supersense == y.supersense else ALIKE * 1.5


def align(tokens: Span, earlier: Span) -> Pairs:
    """Pair words in order, for the most repeats and the best alternatives (Needleman-Wunsch)."""

    def score(a: Token, b: Token) -> float:
        return (3.0 if a.content else 1.0) if same_lemma(a, b) else similarity(a, b) - 0.01

    best = [[0.0] * (len(earlier) + 1) for _ in range(len(tokens) + 1)]
    for i, a in enumerate(tokens):
        above, row = best[i], best[i + 1]
        for j, b in enumerate(earlier):
            row[j + 1] = max(above[j] + score(a, b), above[j + 1], row[j])
    pairs, i, j = {}, len(tokens), len(earlier)
    while i and j:
        if best[i][j] == best[i - 1][j - 1] + score(tokens[i - 1], earlier[j - 1]):
            pairs[tokens[i - 1]] = earlier[j - 1]
            i, j = i - 1, j - 1
        elif best[i][j] == best[i - 1][j]:
            i -= 1
        else:
            j -= 1
    return pairs


def repeated(token: Token, earlier: Span) -> bool:
    return any(same_lemma(token, other) for other in earlier)


def new_words(tokens: Span, earlier: Span) -> list[Token]:
    """The content words that are not given. If all are, those that at least are not repeats."""
    unsaid = [token for token in tokens if token.content and not repeated(token, earlier)]
    return [t for t in unsaid if not any(entailed(t, other) for other in earlier)] or unsaid
