"""Polyphone disambiguation: a log-linear model ranks a character's readings by their features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from prosodyfe_plugins.chinese.language import Token

Features = dict[str, float]


@dataclass(frozen=True)
class Polyphone:
    token: int
    position: int  # In the token.
    readings: Mapping[str, Features]

    def best(self, weights: Mapping[str, float]) -> str:
        """Of readings that tie, the first."""

        def score(reading: str) -> float:
            features = self.readings[reading].items()
            return sum(weights.get(name, 0.0) * value for name, value in features)

        return max(self.readings, key=score)


def neighbours(tokens: Sequence[Token], index: int) -> tuple[Token | None, Token | None]:
    """The words on each side of one, within its clause."""
    left = tokens[index - 1] if index and not tokens[index - 1].pause else None
    return left, None if tokens[index].pause else tokens[index + 1]


def context(tokens: Sequence[Token], index: int, position: int) -> list[str]:
    """The names of what is around a character. The empty one stands for the character itself."""
    token, (left, right) = tokens[index], neighbours(tokens, index)
    word = token.simplified
    before = (left.simplified if left else "") + word[:position]
    after = word[position + 1 :] + (right.simplified if right else "")
    names = ["", f"after {before[-1:]}", f"before {after[:1]}"]
    if len(word) > 1:
        place = "first" if not position else "last" if position == len(word) - 1 else "inner"
        return [*names, place, f"tag {token.tag}"]
    return [
        *names,
        "alone",
        f"after tag {left.tag[0] if left else ''}",
        f"after length {min(len(left.text), 3) if left else 0}",
        f"before tag {right.tag[0] if right else ''}",
    ]
