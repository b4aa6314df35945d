"""A focus predictor: the last content word that has not been said before."""

from prosodyfe import MAX_GUESS, Context, Sentence


class MyStage:
    """`confidence`, from 0 to 1, is how often the guess is right."""

    def __init__(self, confidence: float = 0.5) -> None:
        self.confidence = confidence

    def predict(self, sentence: Sentence, context: Context) -> Sentence:
        given = {word.text.lower() for earlier in context.sentences for word in earlier.words}
        new = [
            word for word in sentence.words if word.is_content and word.text.lower() not in given
        ]
        chosen = [word in new[-1:] for word in sentence.words]
        return sentence.with_words(
            prominence=[0.8 if word in new else 0.2 for word in sentence.words],
            focus=[MAX_GUESS * self.confidence if is_chosen else 0.0 for is_chosen in chosen],
            reason=["the last new word" if is_chosen else "" for is_chosen in chosen],
        )
