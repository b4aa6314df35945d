"""Train the bundled focus model on the Helsinki Prosody Corpus.

PROSODYFE_DATA=DIR python -m recipes.focus      # about 6 CPU minutes
"""

import tempfile
from pathlib import Path

from benchmarks import data
from prosodyfe import Frontend
from prosodyfe.training import train
from prosodyfe_plugins.focus.lexical.svm import BUNDLED

TRAINED_ON = "Helsinki Prosody Corpus (Talman et al. 2019, CC BY 4.0): train-100, then dev"


def main() -> None:
    """The large set has an earlier labelling, so the small one, with the final, comes last."""
    options = {"focus.discourse": False}  # Labels measured from audio do not judge the rules.
    with tempfile.TemporaryDirectory() as scratch:
        first = Path(scratch) / "first.npz"
        early = data("en/helsinki/train_100_early.txt.gz")
        train("focus", early, frontend=Frontend(options=options), progress=True).save(first)
        adapting = Frontend(focus=first, options=options | {"focus.adapt": True})
        final = data("en/helsinki/dev.txt.gz")
        train("focus", final, frontend=adapting, trained_on=TRAINED_ON, progress=True).save(BUNDLED)


if __name__ == "__main__":
    main()
