"""Predictors with no model: the two baselines of Hovy et al. (2013), and one for any language."""

from prosodyfe import MAX_GUESS, Context, Sentence

# Fitted: the share of content and function words that are accented in the Helsinki dev set.
CONTENT_ACCENTED = 0.77
FUNCTION_ACCENTED = 0.19

# Published: how often each baseline was right in the paper, which is all the confidence it has.
FIRST_NOUN_RIGHT = 0.13
POSITION_RIGHT = 0.20


class Marks:
    """No focus but the writer's. Content words are likely to be accented, and others are not."""

    def predict(self, sentence: Sentence, context: Context) -> Sentence:
        return _guess(sentence, None, 0.0, "")


class Position:
    """The word a fifth of the way in: the third of the paper's 10 to 15."""

    def predict(self, sentence: Sentence, context: Context) -> Sentence:
        index = round((len(sentence.words) - 1) * 0.2)
        return _guess(sentence, index, POSITION_RIGHT, "guess: usual position")


class FirstNoun:
    """The first noun, or failing that the first content word, or the first word."""

    def predict(self, sentence: Sentence, context: Context) -> Sentence:
        ranks = [(w.pos not in ("NOUN", "PROPN"), not w.is_content) for w in sentence.words]
        index = min(range(len(ranks)), key=ranks.__getitem__, default=None)
        return _guess(sentence, index, FIRST_NOUN_RIGHT, "guess: first noun")


def _guess(sentence: Sentence, index: int | None, confidence: float, reason: str) -> Sentence:
    chosen = [i == index for i in range(len(sentence.words))]
    return sentence.with_words(
        prominence=[
            CONTENT_ACCENTED if word.is_content or is_chosen else FUNCTION_ACCENTED
            for word, is_chosen in zip(sentence.words, chosen, strict=True)
        ],
        focus=[MAX_GUESS * confidence if is_chosen else 0.0 for is_chosen in chosen],
        reduction=[0.0] * len(chosen),
        reason=[reason if is_chosen else "" for is_chosen in chosen],
    )
