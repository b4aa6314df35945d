"""Fit the bundled F0 statistics regressor on read books."""

from benchmarks import read_speech
from prosodyfe import Frontend
from prosodyfe.training import train
from prosodyfe_plugins.f0stats.regressors import BUNDLED

TRAINED_ON = "three LibriSpeech chapters (CC BY 4.0) and 32 clips of LJSpeech (public domain)"


def main() -> None:
    examples = [example for book in read_speech.books() for example in book]
    frontend = Frontend(regressor="ridge", options={"regressor.fresh": True})
    train("regressor", examples, frontend=frontend, trained_on=TRAINED_ON).save(BUNDLED)


if __name__ == "__main__":
    main()
