"""Make the sentence of speech that `prosodyfe.testing` ships, with Piper's own word times.

python -m recipes.testing_recording      # seconds; needs the `piper` extra
"""

import json

import numpy as np
import soundfile

from prosodyfe import Frontend
from prosodyfe.frontend import pipeline_of
from prosodyfe.testing.builders import RECORDING

TEXT = "Daniel watered the yellow roses on Monday."
RATE_HZ = 16000
MARGIN_S = 0.4  # Silence at each end, so that sharing the time out evenly is no alignment.


def main() -> None:
    fe = Frontend("en", engine="piper", options={"engine.noise_w_scale": 0.0})
    spoken = pipeline_of(fe).synthesise(fe.plan(TEXT).sentences[0])
    samples = np.pad(spoken.audio.mono(RATE_HZ), round(MARGIN_S * RATE_HZ))
    soundfile.write(RECORDING, samples, RATE_HZ)
    words_s = np.round(spoken.timing.words_s + MARGIN_S, 3).tolist()
    RECORDING.with_suffix(".json").write_text(json.dumps({"text": TEXT, "words_s": words_s}) + "\n")


if __name__ == "__main__":
    main()
