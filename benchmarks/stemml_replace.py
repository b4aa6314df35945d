"""Does `mode="replace"` give a monotone its melody back? `python -m benchmarks.stemml_replace`.

Recordings that no bundled model was fitted on are flattened, then given the model's contour.
Praat tracks the results.
"""

from dataclasses import replace
from itertools import islice

import numpy as np
import parselmouth
from scipy.stats import spearmanr

from benchmarks import data, read_speech
from benchmarks.chinese_data import baker, heard, rows
from benchmarks.stemml import row
from prosodyfe import Audio, Context, Floats, Frontend, Utterance, hz_to_st, retune
from prosodyfe.frontend import pipeline_of

COUNT = 20


def recordings(lang: str) -> list[Utterance]:
    if lang == "en":
        pairs = read_speech.ljspeech_clips()
    elif lang == "cmn":
        files = sorted(data("cmn/baker").glob("**/*.flac"))
        pairs = zip(files, (text for text, _ in baker()), strict=False)
    else:
        folder = data("yue/hambaanglaang")
        pages = [page for page in rows(folder / "pages.tsv") if not page["reader"]]
        pairs = ((folder / page["file"], page["text"]) for page in pages[::3])
    frontend = Frontend(lang)
    return [e.utterance for pair in islice(pairs, COUNT) for e in heard(frontend, *pair)]


def versions(frontend: Frontend, utterance: Utterance) -> dict[str, Utterance]:
    """As spoken, flattened and replaced, with no focus, so that all three keep the same times."""
    blank = [0.0] * len(utterance.sentence.words)
    sentence = utterance.sentence.with_words(focus=blank, reduction=blank)
    audio, track, renderer = utterance.audio, utterance.track, frontend.stage("renderer")
    level_hz = np.full(len(track.f0_hz), np.median(track.f0_hz[track.f0_hz > 0]))
    audio = Audio(
        retune(audio.samples, audio.rate_hz, track.times_s, f0_hz=level_hz), audio.rate_hz
    )
    flat = Utterance(sentence, audio, utterance.timing, renderer.track(audio))
    audio = pipeline_of(frontend).realise(flat, Context()).audio
    replaced = replace(flat, audio=audio, track=renderer.track(audio))
    return {"as spoken": utterance, "flattened": flat, "replaced": replaced}


def praat_st(utterance: Utterance) -> Floats:
    """About the median, on the track's frames; NaN where unvoiced."""
    sound = parselmouth.Sound(utterance.audio.mono(), utterance.audio.rate_hz)
    pitch = sound.to_pitch(0.005, 65, 600)
    f0_hz = pitch.selected_array["frequency"]
    pitch_st = hz_to_st(np.where(f0_hz > 0, f0_hz, np.nan))
    return np.interp(utterance.track.times_s, pitch.xs(), pitch_st - np.nanmedian(pitch_st))


def tones_heard(frontend: Frontend, utterances: list[Utterance]) -> str:
    found = np.concatenate([frontend.stage("tones").recognise(u).argmax(1) + 1 for u in utterances])
    tones = np.array([s.tone or 0 for u in utterances for s in u.sentence.syllables])
    return f"{np.mean((found == tones)[tones > 0]):.1%}"


def main() -> None:
    row("Language", "Speech", "Spread, st", "Correlation with the reader", "Tones recognised")
    for lang in ("en", "cmn", "yue"):
        frontend = Frontend(lang, mode="replace")
        made = [versions(frontend, utterance) for utterance in recordings(lang)]
        tracks_st = {}
        for name in made[0]:
            utterances = [version[name] for version in made]
            tracks_st[name] = pitch_st = np.concatenate(
                [np.resize(praat_st(v[name]), len(v["as spoken"].track.f0_hz)) for v in made]
            )
            both = np.isfinite(pitch_st + tracks_st["as spoken"])
            spread_st = np.diff(np.nanpercentile(pitch_st, [16, 84]))[0] / 2
            agreement = spearmanr(pitch_st[both], tracks_st["as spoken"][both]).statistic
            row(
                lang,
                name,
                spread_st,
                agreement,
                "" if lang == "en" else tones_heard(frontend, utterances),
            )


if __name__ == "__main__":
    main()
