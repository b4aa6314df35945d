"""The renderer stages."""

import numpy as np
import pyworld

from prosodyfe import FRAME_S, Audio, Edit, Track, frame_count


class World:
    def __init__(self, floor_hz: float = 60.0, ceiling_hz: float = 600.0) -> None:
        self.floor_hz, self.ceiling_hz = floor_hz, ceiling_hz

    def track(self, audio: Audio) -> Track:
        count = frame_count(audio.duration_s)
        x = np.pad(audio.mono(16000), (0, 1600))
        f0, t = pyworld.dio(x, 16000, self.floor_hz, self.ceiling_hz, frame_period=FRAME_S * 1000)
        f0 = pyworld.stonemask(x, f0, t, 16000)
        power = np.convolve(x * x, np.ones(400) / 400, "same")[::80]
        return Track(f0[:count], 10 * np.log10(power[:count] + 1e-20))

    def render(self, audio: Audio, track: Track, edit: Edit) -> Audio:
        if not np.any([edit.shift_st, edit.stretch - 1, edit.gain_db, edit.tilt_db]):
            return audio
        rate, x, t = audio.rate_hz, audio.mono(), track.times_s
        length = round(float(edit.output_s(audio.duration_s)) * rate)
        sp, ap = pyworld.cheaptrick(x, track.f0_hz, t, rate), pyworld.d4c(x, track.f0_hz, t, rate)
        at = np.interp(np.arange(length / rate / FRAME_S + 2) * FRAME_S, edit.output_s(t), t)
        i = np.rint(at / FRAME_S).astype(int)
        f0 = np.minimum(track.f0_hz * 2 ** (edit.shift_st / 12), 1500)
        sp *= 10 ** (edit.gain_db[:, None] / 10)
        y = np.clip(pyworld.synthesize(f0[i], sp[i], ap[i], rate, FRAME_S * 1000)[:length], -1, 1)
        if audio.samples.ndim == 2:
            y = np.repeat(y[:, None], audio.samples.shape[1], axis=1)
        return Audio(y.astype(audio.samples.dtype), rate)
