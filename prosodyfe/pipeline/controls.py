"""Direct changes on top of a generator's edit: the sentence's register, and the user's controls."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from prosodyfe.core.audio import Track
from prosodyfe.core.sentence import Control, F0Stats
from prosodyfe.core.units import FRAME_S, Floats, frame_slice, hz_to_st, st_to_hz
from prosodyfe.core.utterance import Edit, Utterance
from prosodyfe.core.validate_text import MAX_SHIFT_ST, MAX_STRETCH
from prosodyfe.pipeline.pauses import silence_s

RAMP_S = 0.03  # A control fades in and out over this time, outside its words.
MIN_F0_HZ = 30.0
MAX_PEAK_RISE_DB = 0.9  # Under 1 dB, even once the samples are rounded.


def with_register(edit: Edit, track: Track, heard: F0Stats, wanted: F0Stats) -> Edit:
    """Move the mean and the slope from start to end, and scale the range, to those wanted."""
    if wanted == heard:
        return edit
    voiced = np.cumsum(track.f0_hz > 0)
    slope_st = (wanted.end_st - wanted.start_st) - (heard.end_st - heard.start_st)
    scale = np.clip(wanted.range_st / heard.range_st, 0.5, 2) if heard.range_st > 0.1 else 1.0
    shift_st = (
        (wanted.mean_st - heard.mean_st)
        + slope_st * (voiced / voiced[-1] - 0.5)
        + (scale - 1) * _smooth(track.pitch_st() - heard.mean_st)
    )
    return replace(edit, shift_st=edit.shift_st + shift_st)


def with_controls(edit: Edit, utterance: Utterance, voice: Control) -> Edit:
    """Apply `voice` to all of the audio, then the sentence's controls to their words."""
    track, words_s = utterance.track, utterance.timing.words_s
    times_s, source_st = track.times_s, track.pitch_st()
    spans = [(voice, 0.0, times_s[-1] + FRAME_S)]
    spans += [(c, words_s[c.first, 0], words_s[c.last, 1]) for c in utterance.sentence.controls]
    shift_st, stretch, gain_db = edit.shift_st.copy(), edit.stretch.copy(), edit.gain_db.copy()
    for control, start_s, end_s in spans:
        frames = frame_slice(start_s, end_s)
        inside = np.interp(
            times_s, [start_s - RAMP_S, start_s, end_s, end_s + RAMP_S], [0, 1, 1, 0]
        )
        gain_db += inside * control.volume_db
        stretch[frames] /= control.rate
        voiced = np.flatnonzero(track.f0_hz[frames]) + frames.start
        if len(voiced):
            position = (times_s - start_s) / (end_s - start_s)
            shift_st += inside * _pitch_change(control, source_st + shift_st, voiced, position)
    _meet_durations(stretch, utterance)
    return Edit(
        np.clip(shift_st, -MAX_SHIFT_ST, MAX_SHIFT_ST),
        np.clip(stretch, 1 / MAX_STRETCH, MAX_STRETCH),
        np.clip(gain_db, -120, 24),
        edit.tilt_db,
    )


def depends_on_contour(control: Control) -> bool:
    """Whether it sets or scales the pitch, for which the voice's own must be known exactly."""
    scales = control.pitch_range != 1 or control.range_add_hz or control.range_hz is not None
    return bool(scales or control.contour or control.pitch_hz)


def with_peak_limit(edit: Edit, asked: Iterable[Control]) -> Edit:
    """Keep a recording's headroom, unless a higher volume was asked for."""
    if any(control.volume_db > 0 for control in asked):
        return edit
    return replace(edit, max_peak_rise_db=MAX_PEAK_RISE_DB)


def _meet_durations(stretch: Floats, utterance: Utterance) -> None:
    """Inner durations are met first, and an outer one by the frames that they leave free."""
    words, words_s = utterance.sentence.words, utterance.timing.words_s
    free = np.ones(len(stretch), dtype=bool)
    for control in reversed(utterance.sentence.controls):
        if control.duration_s is None:
            continue
        first, last = control.first, control.last
        start_s, end_s = words_s[first, 0], words_s[last, 1]
        # Beside a pause, a word's times may take in silence that will be cut.
        if first == 0 or words[first - 1].pause_s is not None:
            start_s = silence_s(utterance, first)[1]
        if last == len(words) - 1 or words[last].pause_s is not None:
            end_s = silence_s(utterance, last + 1)[0]
        frames, wanted = frame_slice(start_s, end_s), control.duration_s / FRAME_S
        for index in range(first, last):
            # A pause that was asked for will replace this silence, and is part of the time.
            if (pause_s := words[index].pause_s) is not None:
                gap = frame_slice(*silence_s(utterance, index + 1))
                wanted -= pause_s / FRAME_S - stretch[gap].sum()
                free[gap] = False
        span, loose = stretch[frames], free[frames]
        span[loose] *= (wanted - span[~loose].sum()) / (span[loose].sum() or 1)
        free[frames] = False


def _pitch_change(
    control: Control, pitch_st: Floats, voiced: np.ndarray, position: Floats
) -> Floats | float:
    if control.contour:
        before_hz = float(st_to_hz(np.median(pitch_st[max(0, voiced[0] - 20) : voiced[0] + 5])))
        targets_hz = [_target_hz(value, unit, before_hz) for _, value, unit in control.contour]
        targets_st = hz_to_st(np.maximum(targets_hz, MIN_F0_HZ))
        return np.interp(position, [point[0] for point in control.contour], targets_st) - pitch_st
    low_hz, middle_hz, high_hz = st_to_hz(np.percentile(pitch_st[voiced], [5, 50, 95])).tolist()
    target_hz = max((control.pitch_hz or middle_hz) + control.pitch_add_hz, MIN_F0_HZ)
    change_st = control.pitch_st + float(hz_to_st(target_hz, middle_hz))
    width_hz = max(high_hz - low_hz, 1.0)
    wanted_hz = (width_hz if control.range_hz is None else control.range_hz) + control.range_add_hz
    scale = control.pitch_range * min(max(wanted_hz, 0) / width_hz, 10)
    if scale == 1:
        return change_st
    return change_st + (scale - 1) * _smooth(pitch_st - hz_to_st(middle_hz))


def _target_hz(value: float, unit: str, before_hz: float) -> float:
    if unit == "st":
        return before_hz * 2 ** (min(value, 48) / 12)
    return before_hz + value if unit == "+hz" else value


def _smooth(pitch_st: Floats) -> Floats:
    """The F0 contour without its jitter and creak, which a change of range must not magnify."""
    window = np.hanning(13)
    padded = np.pad(np.clip(pitch_st, -9, 15), 6, mode="edge")
    return np.convolve(padded, window / window.sum(), mode="valid")
