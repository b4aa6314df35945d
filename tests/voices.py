"""A voice with known pitch and timing: each word is a steady vowel."""

import re

import numpy as np
import parselmouth

RATE_HZ = 16_000
WORD_S = 0.3


def hum(text, f0_hz=150.0):
    words = re.findall(r"[\w']+", text)
    times_s = np.arange(round(len(words) * WORD_S * RATE_HZ)) / RATE_HZ
    tone = sum(np.sin(2 * np.pi * k * f0_hz * times_s) / k for k in range(1, 25))
    silence = np.zeros(RATE_HZ // 5)
    timed = [(word, 0.2 + i * WORD_S, 0.2 + (i + 1) * WORD_S) for i, word in enumerate(words)]
    return np.concatenate([silence, 0.1 * tone, silence]), RATE_HZ, timed


def pitch_st(speech, start_s, end_s):
    """By Praat, in semitones above the hum."""
    pitch = parselmouth.Sound(speech.samples.astype(float), speech.rate_hz).to_pitch(0.005)
    f0_hz = pitch.selected_array["frequency"][(pitch.xs() > start_s) & (pitch.xs() < end_s)]
    return 12 * np.log2(f0_hz[f0_hz > 0] / 150)


def measures(speech):
    """Each word's median pitch, length and level."""
    rows = []
    for word in speech.words:
        samples = speech.audio.cut(*np.interp([1, 5], [0, 6], [word.start_s, word.end_s])).samples
        middle_st = np.median(pitch_st(speech, word.start_s, word.end_s))
        rows.append((middle_st, word.end_s - word.start_s, 10 * np.log10(np.mean(samples**2))))
    assert np.isfinite(rows).all()
    return np.transpose(rows)


def silences_s(speech):
    """The length of every silence, those at the two ends included."""
    loud = np.flatnonzero(np.abs(speech.samples) > 0.002)
    gaps = np.diff([0, *loud, len(speech.samples)]) / speech.rate_hz
    return gaps[gaps > 0.03]
