"""The regressor stages."""

from prosodyfe import Context, F0Stats, Sentence


class Unchanged:
    """Leaves every sentence at the pitch that the voice gave it."""

    def predict(self, sentence: Sentence, context: Context) -> F0Stats:
        return F0Stats()

    def correct(self, sentence: Sentence, heard: F0Stats, context: Context) -> F0Stats:
        return heard


class Ridge(Unchanged):
    def predict(self, sentence: Sentence, context: Context) -> F0Stats:
        reset_st = float(sentence.opens == "paragraph")
        return F0Stats(reset_st, 2.5, 5 + reset_st, 2 + reset_st, -2)
