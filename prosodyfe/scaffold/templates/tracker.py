"""An F0 tracker: the highest peak of each frame's autocorrelation, with no smoothing."""

import numpy as np

from prosodyfe import FRAME_S, Audio, Track, frame_count

RATE_HZ = 16000
WINDOW = 640  # 40 ms, which holds two periods of a low voice.
MIN_LAG, MAX_LAG = RATE_HZ // 500, RATE_HZ // 60


class MyStage:
    """A frame is voiced if its normalised autocorrelation passes `voicing_threshold`."""

    def __init__(self, voicing_threshold: float = 0.4) -> None:
        self.voicing_threshold = voicing_threshold

    def track(self, audio: Audio) -> Track:
        samples = np.pad(audio.mono(RATE_HZ), (WINDOW // 2, WINDOW))
        count = frame_count(audio.duration_s)
        f0_hz, level_db = np.zeros(count), np.zeros(count)
        for index in range(count):
            start = round(index * FRAME_S * RATE_HZ)
            frame = samples[start : start + WINDOW]
            correlation = np.correlate(frame, frame, "full")[WINDOW - 1 :]
            lag = MIN_LAG + np.argmax(correlation[MIN_LAG:MAX_LAG])
            if correlation[lag] > self.voicing_threshold * correlation[0]:
                f0_hz[index] = RATE_HZ / lag
            level_db[index] = 10 * np.log10(correlation[0] / WINDOW + 1e-10)
        return Track(f0_hz, level_db)
