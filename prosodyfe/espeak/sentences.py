"""Sentence boundaries, by the stops of any script."""

from collections.abc import Collection

import regex

# A stop (in Greek, ";" too), any closing quotes and brackets, a space, and the next word.
_END = regex.compile(
    r"(?<![\p{STerm}…])(?P<stop>[\p{STerm}…]++|;(?<=\p{Greek};))"
    r"(?>(?:[\p{Pe}\"'”’“»«›‹](?<!\s.)|\s»(?!\w))*)(?:\s++|(?<=[。！？」]))"
    r"(?=[^\w\s]{0,8}+\s?(?P<next>\p{L}[\p{L}\p{M}]{0,20}|\d))"
)
_LAST_WORDS = regex.compile(r"(?:(\w+)\s)?([\w.]*)$")
MAX_LOOK_BACK = 40


def split(
    text: str, abbreviations: Collection[str], months: Collection[str], articles: Collection[str]
) -> list[int]:
    """A number's dot is an ordinal's before one of `months` or after one of `articles`."""
    starts = [0]
    for end in _END.finditer(text):
        following = end["next"]
        if regex.match(r"(?V1)[\p{Ll}--\p{Georgian}]", following) and (
            end["stop"][-1] in ".…" or end[0].strip() != end["stop"]
        ):
            continue  # After an abbreviation, or a quotation that its speaker's name follows.
        if end["stop"] == ".":
            recent = text[max(0, end.start() - MAX_LOOK_BACK) : end.start()]
            before, word = _LAST_WORDS.search(recent).groups("")
            is_initial = regex.fullmatch(r"(?:\p{L}\.)*[\p{Lu}\p{Ll}]", word) and (
                word[-1].isupper() or len(following) == 1
            )
            # In a stream, the last word may yet become a month's name.
            may_be_month = following.lower() in months or (months and end.end("next") == len(text))
            is_ordinal = word.isdecimal() and (
                may_be_month or (len(word) < 4 and before.lower() in articles)
            )
            if is_initial or is_ordinal or f"{word.lower()}." in abbreviations:
                continue
        starts.append(end.end())
    return starts
