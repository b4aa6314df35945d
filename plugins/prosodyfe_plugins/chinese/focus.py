"""Focus in Mandarin and Cantonese."""

from prosodyfe import Context, Sentence


class ChineseFocus:
    def predict(self, sentence: Sentence, context: Context) -> Sentence:
        return sentence.with_words(
            prominence=[0.7 if w.is_content else 0.15 for w in sentence.words]
        )
