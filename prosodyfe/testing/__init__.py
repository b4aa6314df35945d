"""For plugin authors: data to test a stage on, and the checks that every built-in passes."""

from prosodyfe.testing.builders import recording, sentence, utterance
from prosodyfe.testing.runner import faults

__all__ = ["faults", "recording", "sentence", "utterance"]
