"""Fit the bundled focus detectors on plain reading, in which training simulates the stress."""

from pathlib import Path

from benchmarks import read_speech
from prosodyfe import Frontend
from prosodyfe.training import train
from prosodyfe_plugins import detector

TRAINED_ON = (
    "simulated stress on LibriSpeech (CC BY 4.0), LJSpeech (public domain), "
    "AISHELL-3 (Apache-2.0) and HamBaangLaang (CC BY)"
)


def main() -> None:
    examples = read_speech.for_detector()
    for name in ("network", "cart"):
        frontend = Frontend(detector=name, options={"detector.fresh": True, "detector.copies": 30})
        model = train("detector", examples, frontend=frontend, trained_on=TRAINED_ON, progress=True)
        model.save(Path(detector.__file__).with_name(f"{name}.npz"))


if __name__ == "__main__":
    main()
