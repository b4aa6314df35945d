"""Turns of a conversation: openers, questions that a recogniser left unmarked, and corrections."""

import re
from dataclasses import replace

from prosodyfe_plugins.focus.english_rules.relations import same_lemma
from prosodyfe_plugins.focus.english_rules.tokens import CERTAIN, Cue, Span, Token, first, words

MAX_OPENER_WORDS = 8  # Set by hand: a longer turn has something to say.
_OPENER_WORDS = words(
    "sure thing right alright got gotcha understood noted certainly course problem worries glad "
    "happy help great good nice excellent interesting fun easy question one moment second sec "
    "minute hold hang give bear wait check checking look looking see think find quick take pull "
    "sorry apologies apology apologize apologise mistake bad oops whoops hmm um hello hi hey go"
)
_MAX_LEAD_IN_WORDS = 4  # As in "um hey jarvis so what time is it".
_LEAD_INS = words("hey hi hello um uh er erm hmm wait quick question")
_CORRECTS = re.compile(r"(?:(?:no|nope|wait|sorry) )*i (?:said|meant?) |(?:no|nope) (?:wait )?")
_MAX_VALUE_WORDS = 3


def is_opener(tokens: Span) -> bool:
    """It only acknowledges a turn or holds the floor, as "Sure! Let me check." does."""
    return (
        len(tokens) <= MAX_OPENER_WORDS
        and all(t.text in _OPENER_WORDS for t in tokens if t.content)
        and any(t.text in _OPENER_WORDS or t.kind == "filler" for t in tokens)
        and not any(t.negative or t.text in ("no", "nope") or "?" in t.gap for t in tokens[:1])
        and not any(t.kind in ("aux", "wh") for t in tokens)
    )


def punctuated(tokens: list[Token]) -> list[Token]:
    """Give a question that has no punctuation its question mark, and drop what leads into it."""
    if any(token.gap for token in tokens):
        return tokens
    for start, token in enumerate(tokens[: _MAX_LEAD_IN_WORDS + 1]):
        if _starts_question(tokens[start:]):
            return [*tokens[start:-1], replace(tokens[-1], gap="?")]
        wake_word = token.nominal and (start == 0 or tokens[start - 1].text in _LEAD_INS | {"ok"})
        if not (wake_word or token.text in _LEAD_INS or token.kind in ("filler", "conj", "prep")):
            break
    return tokens


def _starts_question(tokens: Span) -> bool:
    if len(tokens) < 2:
        return False
    head, second = tokens[:2]
    if head.kind == "wh":
        # "When I get home" and "what a day" ask nothing.
        return bool(head.clitic) or second.kind not in ("pronoun", "article")
    commands = head.text in ("do", "have", "be") and second.kind != "pronoun"
    return head.kind == "aux" and not commands and second.kind not in ("verb", "neg")


def repeated_correction(tokens: Span, turn: Span) -> list[Cue]:
    """After "No, the bedroom lights", a reply stresses the corrected value, though it is given."""
    lead = _CORRECTS.match(" ".join(token.text for token in turn))
    if not lead:
        return []
    value = turn[len(lead[0].split()) :]
    content = [token for token in value if token.content]
    # "No, turn it off" orders and "No rain today" denies; only a bare phrase replaces a value.
    bare = not any(t.verbal or t.negative or t.kind in ("pronoun", "conj") for t in value)
    if not (bare and 0 < len(content) <= _MAX_VALUE_WORDS):
        return []
    if lead[0] == "no " and not turn[0].gap and value[0].kind not in ("article", "number"):
        return []
    echoes = [t for t in tokens if any(same_lemma(t, other) for other in content)]
    if not any(same_lemma(t, content[0]) for t in echoes):
        return []
    # A number or a modifier is what changed, but a full name has its accent on the surname.
    changed = first(t for t in echoes if t.kind == "number") or echoes[0]
    if all(t.kind == "name" for t in echoes):
        changed = echoes[-1]
    return [Cue(changed, CERTAIN + 0.2, "repeats the correction")]
