"""Is a marked word higher and longer? `Frontend.apply` on every LJSpeech and LibriSpeech clip.

One seeded content word a clip gets a moderate mark. Praat tracks the pitch. Both versions are
aligned afresh, so the length is measured and not taken from the edit.
"""

import random

import numpy as np
import parselmouth

import prosodyfe
from benchmarks import cases


def height_st(speech: prosodyfe.Speech, index: int) -> list[float]:
    """The word's peak and median F0 above its sentence's median."""
    sound = parselmouth.Sound(speech.audio.mono(), speech.rate_hz)
    f0_hz = sound.to_pitch(0.005, 60, 600).selected_array["frequency"]
    middle_hz = np.median(f0_hz[f0_hz > 0])
    pitch = sound.to_pitch(0.005, middle_hz / 2, middle_hz * 2.6)
    f0_hz, word = pitch.selected_array["frequency"], speech.words[index]
    inside_hz = f0_hz[(f0_hz > 0) & (pitch.xs() >= word.start_s) & (pitch.xs() < word.end_s)]
    if len(inside_hz) < 3:
        return [np.nan, np.nan]
    return list(12 * np.log2(np.percentile(inside_hz, [90, 50]) / np.median(f0_hz[f0_hz > 0])))


def main() -> None:
    frontend, rng, rows = prosodyfe.Frontend(), random.Random(0), []
    for _, audio, text in cases.recordings():
        before = frontend.align(audio.samples, audio.rate_hz, text)
        words = before.plan.words
        index = rng.choice([i for i, word in enumerate(words) if word.is_content])
        at = 0
        for word in words[: index + 1]:
            at = text.index(word.text, at) + len(word.text)
        marked = f"{text[: at - len(word.text)]}*{word.text}*{text[at:]}"
        result = frontend.apply(audio.samples, audio.rate_hz, marked)
        after = frontend.align(result.samples, result.rate_hz, text)
        length = np.diff(after.timing.words_s[index]) / np.diff(before.timing.words_s[index])
        rows.append([*np.subtract(height_st(after, index), height_st(before, index)), *length])
    print(f"{len(rows)} clips")
    names = ["peak F0, st", "median F0, st", "length"]
    for name, least, values in zip(names, [2, 2, 1.1], np.transpose(rows), strict=True):
        print(f"| {name} | {np.nanmedian(values):.2f} | {np.mean(values >= least):.0%} ≥ {least} |")


if __name__ == "__main__":
    main()
