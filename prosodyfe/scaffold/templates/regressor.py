"""An F0 statistics regressor: a paragraph starts high."""

from dataclasses import replace

from prosodyfe import Context, F0Stats, Sentence


class MyStage:
    def __init__(self, reset_st: float = 1.5) -> None:
        self.reset_st = reset_st

    def predict(self, sentence: Sentence, context: Context) -> F0Stats:
        """In semitones about the speaker's usual mean."""
        mean_st = self.reset_st if sentence.opens in ("paragraph", "scene") else 0.0
        return F0Stats(mean_st, 2.5, mean_st + 5, mean_st + 2, mean_st - 2)

    def correct(self, sentence: Sentence, heard: F0Stats, context: Context) -> F0Stats:
        """In semitones above 1 Hz, as `heard` is."""
        names = ("mean_st", "max_st", "start_st", "end_st")
        return replace(
            heard, **{name: getattr(heard, name) + sentence.f0.mean_st for name in names}
        )
