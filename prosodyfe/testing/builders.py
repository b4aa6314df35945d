"""Ready-made values to give a stage."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from prosodyfe.audiofile import read_audio
from prosodyfe.core.audio import Audio, Track
from prosodyfe.core.sentence import MODERATE, STRONG, Sentence, Syllable, Word
from prosodyfe.core.timing import Timing
from prosodyfe.core.units import FRAME_S, frame_count, frame_slice, frame_times_s, st_to_hz
from prosodyfe.core.utterance import Utterance
from prosodyfe.frontend import Frontend, pipeline_of

RECORDING = Path(__file__).parent / "recording.flac"
SYLLABLE_S = 0.2
MARGIN_S = 0.2
_SILENCE_DB = -100.0


def sentence(text: str, tones: Sequence[int] = ()) -> Sentence:
    """A sentence in no language, with `*word*` and `**word**` in focus.

    Each run of vowel letters is a syllable "ma", and takes the next of `tones`. A word is stressed
    on its first syllable, and is a noun if it has over three letters.

    >>> sentence("We *left*.").emphasis[1]
    0.8
    """
    plain, remaining, words = text.replace("*", ""), iter(tones), []
    for match in re.finditer(r"(\**)(\w+)", text):
        written, stars = match[2], min(len(match[1]), 2)
        parts = re.findall(r"(?i)[^aeiouy]*[aeiouy]+", written) or [written]
        syllables = tuple(
            Syllable(part, ("M", "AA"), int(i == 0), next(remaining, None))
            for i, part in enumerate(parts)
        )
        offset = match.start(2) - text.count("*", 0, match.start(2))
        content = len(written) > 3 or stars > 0
        word = Word(written, offset, written, syllables, "NOUN" if content else "X")
        focus = (0.0, MODERATE, STRONG)[stars]
        words.append(replace(word, lemma=written.lower(), prominence=float(content), focus=focus))
    return Sentence(plain, tuple(words), "yes_no_question" if "?" in text else "statement")


def utterance(
    said: str | Sentence, f0_hz: float = 120.0, rate_hz: int = 16000, contours_st: ArrayLike = 0.0
) -> Utterance:
    """A steady vowel for each syllable, whose timing and track are exact.

    `contours_st` has a row of evenly spaced points for each syllable. An `f0_hz` of 0 whispers.

    Each syllable lasts 0.2 s, with 0.2 s of silence at each end. The points are in semitones
    above `f0_hz`.

    >>> utterance("ma ma", contours_st=[[-3, 3], [3, -3]]).audio.samples.shape
    (12800,)
    """
    said = sentence(said) if isinstance(said, str) else said
    edges_s = MARGIN_S + SYLLABLE_S * np.cumsum([0, *(len(w.syllables) for w in said.words)])
    timing = Timing.from_words(said.words, np.column_stack([edges_s[:-1], edges_s[1:]]))
    times_s = np.arange(round((edges_s[-1] + MARGIN_S) * rate_hz)) / rate_hz
    frames_s = frame_times_s(frame_count(len(times_s) / rate_hz))

    rows_st = np.atleast_2d(np.asarray(contours_st, dtype=float))
    rows_st = np.broadcast_to(rows_st, (len(said.syllables), rows_st.shape[1]))
    starts_s, ends_s = timing.syllables_s.T
    points_s = np.linspace(starts_s, ends_s - FRAME_S, max(2, rows_st.shape[1]), axis=1)
    pitch_st = np.interp(frames_s, points_s.ravel(), np.broadcast_to(rows_st, points_s.shape).flat)
    pitch_hz = st_to_hz(pitch_st, f0_hz)

    if f0_hz:
        cycles = np.cumsum(np.interp(times_s, frames_s, pitch_hz)) / rate_hz
        harmonics = np.arange(1, 0.45 * min(rate_hz, 8000) / pitch_hz.max())
        samples = np.sin(2 * np.pi * np.outer(cycles, harmonics)) @ (1 / harmonics)
    else:
        samples = np.random.default_rng(0).standard_normal(len(times_s))
    ramp_s = np.array([0, 0.01, -0.01, 0]) + edges_s[[0, 0, -1, -1]]
    samples *= 0.1 / samples.std() * np.interp(times_s, ramp_s, [0, 1, 1, 0])
    speaking = np.zeros(len(frames_s), dtype=bool)
    speaking[frame_slice(edges_s[0], edges_s[-1])] = True
    track = Track(pitch_hz * speaking, np.where(speaking, -20.0, _SILENCE_DB))
    return Utterance(said, Audio(samples, rate_hz), timing, track)


def recording() -> Utterance:
    """A neural voice's "Daniel watered the yellow roses on Monday.", with its own word times.

    >>> recording().timing.words_s.shape
    (7, 2)
    """
    known = json.loads(RECORDING.with_suffix(".json").read_text("utf-8"))
    pipeline = pipeline_of(Frontend("en", focus="marks", regressor="none"))
    audio = read_audio(RECORDING)
    (said,) = pipeline.sentences(known["text"])
    timing = Timing.from_words(said.words, known["words_s"])
    return Utterance(said, audio, timing, pipeline.stages.track(audio))
