"""Dialogue turns: acknowledgements, and questions that a speech recogniser left unpunctuated."""

from dataclasses import replace

from prosodyfe_plugins.focus.english_rules.tokens import Span, Token, words

MAX_OPENER_WORDS = 8  # Set by hand: a longer turn has something to say.
_OPENER_WORDS = words(
    "sure thing right alright got gotcha understood noted certainly course problem worries glad "
    "happy help great good nice excellent interesting fun easy question one moment second sec "
    "minute hold hang give bear wait check checking look looking see think find quick take pull "
    "sorry apologies apology apologize apologise mistake bad oops whoops hmm um hello hi hey go"
)
_MAX_LEAD_IN_WORDS = 4  # As in "um hey jarvis so what time is it".
_LEAD_INS = words("hey hi hello um uh er erm hmm wait quick question")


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
    first, second = tokens[:2]
    if first.kind == "wh":
        # "When I get home" and "what a day" ask nothing.
        return bool(first.clitic) or second.kind not in ("pronoun", "article")
    commands = first.text in ("do", "have", "be") and second.kind != "pronoun"
    return first.kind == "aux" and not commands and second.kind not in ("verb", "neg")
