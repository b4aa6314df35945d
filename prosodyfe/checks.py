"""The contracts of `prosodyfe.stages`. Each check raises `ValueError` with what is wrong."""

import math
import typing
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from prosodyfe.plan import VOWELS, Control, F0Stats, Sentence, SentenceType, Word
from prosodyfe.sound import Audio, Edit, Timing, Track
from prosodyfe.units import Floats, frame_count

PHONES = VOWELS | set("B CH D DH F G HH JH K L M N NG P R S SH T TH V W Y Z ZH".split())  # noqa: SIM905
MAX_SHIFT_ST = 24.0
MAX_STRETCH = 10.0
MAX_PAUSE_S = 60.0


def need(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def _instance(value: object, kind: type) -> None:
    need(isinstance(value, kind), f"expected a {kind.__name__}, got {type(value).__name__}")


def _within(name: str, value: float | None, low: float, high: float) -> None:
    if value is not None and not low <= value <= high:
        raise ValueError(f"{name} is {value:g}, outside {low:g} to {high:g}")


def _array(name: str, values: Floats, shape: tuple[int, ...], low: float, high: float) -> None:
    need(isinstance(values, np.ndarray), f"{name} must be a NumPy array")
    need(values.shape == shape, f"{name} has shape {values.shape}, not {shape}")
    if values.size:
        _within(f"a value of {name}", values.min(), low, high)
        _within(f"a value of {name}", values.max(), low, high)


def check_starts(starts: Sequence[int], text: str) -> None:
    need(len(starts) and starts[0] == 0, "the first sentence must start at offset 0")
    need(all(a < b for a, b in pairwise([*starts, len(text)])), "offsets must rise within the text")


def check_sentence(sentence: Sentence, text: str) -> None:
    _instance(sentence, Sentence)
    need(sentence.text == text, f"the sentence's text must stay {text!r}")
    need(sentence.type in typing.get_args(SentenceType), f"unknown type {sentence.type!r}")
    end, count = 0, len(sentence.words)
    for word in sentence.words:
        try:
            need(word.text and word.offset >= end, "it is empty or overlaps the word before")
            need(text[word.offset : word.end] == word.text, f"it is not at offset {word.offset}")
            _check_word(word, count)
        except ValueError as error:
            raise ValueError(f"word {word.text!r}: {error}") from error
        end = word.end
    check_stats(sentence.f0)
    _within("pause_before_s", sentence.pause_before_s, 0, MAX_PAUSE_S)
    for name, index in sentence.bookmarks:
        _within(f"the word of bookmark {name!r}", index, 0, count)
    for control in sentence.controls:
        check_control(control, count)


def _check_word(word: Word, count: int) -> None:
    need(word.spoken.strip(), "it has no spoken form")
    need(word.syllables, "it has no syllables")
    for syllable in word.syllables:
        if not (syllable.phones and PHONES.issuperset(syllable.phones)):
            raise ValueError(f"phones {syllable.phones} are not ARPAbet without stress digits")
    _within("head", word.head, -1, count - 1)
    _within("prominence", word.prominence, 0, 1)
    _within("focus", word.focus, 0, 1)
    _within("reduction", word.reduction, 0, 1)
    _within("pause_s", word.pause_s, 0, MAX_PAUSE_S)


def check_control(control: Control, words: int) -> None:
    need(0 <= control.first <= control.last < words, "a control covers words that are not there")
    _within("pitch_st", control.pitch_st, -MAX_SHIFT_ST, MAX_SHIFT_ST)
    _within("pitch_add_hz", control.pitch_add_hz, -1000, 1000)
    _within("pitch_hz", control.pitch_hz, 30, 1000)
    _within("pitch_range", control.pitch_range, 0, 10)
    _within("range_add_hz", control.range_add_hz, -1000, 1000)
    _within("range_hz", control.range_hz, 0, 1000)
    _within("rate", control.rate, 1 / MAX_STRETCH, MAX_STRETCH)
    _within("duration_s", control.duration_s, 0, 600)
    _within("volume_db", control.volume_db, -120, 24)
    for position, value, _ in control.contour:
        need(math.isfinite(position + value), "a contour point is not finite")


def check_prediction(predicted: Sentence, sentence: Sentence) -> None:
    check_sentence(predicted, sentence.text)
    same = [w.text for w in predicted.words] == [w.text for w in sentence.words]
    need(same, "it must keep the sentence's words")


def check_stats(stats: F0Stats) -> None:
    _instance(stats, F0Stats)
    for name, value in vars(stats).items():
        _within(name, value, -48, 144)


def check_audio(audio: Audio) -> None:
    _instance(audio, Audio)
    samples = audio.samples
    need(isinstance(samples, np.ndarray) and samples.dtype.kind == "f", "samples must be floats")
    need(samples.ndim in (1, 2) and len(samples), f"samples have shape {samples.shape}")
    need(np.isfinite(samples).all(), "samples are not all finite")
    _within("rate_hz", audio.rate_hz, 4000, 384_000)


def check_rendering(rendered: Audio, audio: Audio, edit: Edit) -> None:
    check_audio(rendered)
    same = (rendered.rate_hz, rendered.samples.shape[1:]) == (
        audio.rate_hz,
        audio.samples.shape[1:],
    )
    need(same, "it must keep the rate and the channels")
    due_s = float(edit.output_s(audio.duration_s))
    _within("the length in seconds", rendered.duration_s, due_s - 0.01, due_s + 0.01)


def check_track(track: Track, audio: Audio) -> None:
    _instance(track, Track)
    shape = (frame_count(audio.duration_s),)
    _array("f0_hz", track.f0_hz, shape, 0, 2000)
    _array("level_db", track.level_db, shape, -1000, 200)


def check_timing(timing: Timing, words: Sequence[Word], audio: Audio) -> None:
    _instance(timing, Timing)
    syllables = sum(len(word.syllables) for word in words)
    for name, rows in (
        ("words_s", len(words)),
        ("syllables_s", syllables),
        ("vowels_s", syllables),
    ):
        times_s = getattr(timing, name)
        _array(name, times_s, (rows, 2), -1e-6, audio.duration_s + 0.02)
        need((np.diff(times_s.ravel()) > -1e-6).all(), f"{name} overlap or run backwards")


def check_edit(edit: Edit, track: Track) -> None:
    _instance(edit, Edit)
    shape = track.f0_hz.shape
    _array("shift_st", edit.shift_st, shape, -MAX_SHIFT_ST, MAX_SHIFT_ST)
    _array("stretch", edit.stretch, shape, 1 / MAX_STRETCH, MAX_STRETCH)
    _array("gain_db", edit.gain_db, shape, -120, 24)
    _array("tilt_db", edit.tilt_db, shape, -24, 24)


def check_probabilities(values: Floats, rows: int, *, columns: bool = False) -> None:
    shape = (rows, np.shape(values)[-1]) if columns else (rows,)
    _array("the probabilities", values, shape, 0, 1 + 1e-6)
