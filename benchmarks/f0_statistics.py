"""Pitch across sentences: how well it is predicted, and what correcting it does to a chapter.

Every model here is fitted without the reader that it is tried on.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import parselmouth

from benchmarks import read_speech
from prosodyfe import Audio, Context, Edit, Example, Floats, Frontend, Utterance, hz_to_st, st_to_hz
from prosodyfe.frontend import pipeline_of
from prosodyfe_plugins.f0stats import fitting
from prosodyfe_plugins.f0stats.regressors import Ridge

CHAPTER = "northanger-30.opus"
OFFSET_ST = 3.0
DRAWS = 4
BLOCK = 5  # Neighbouring sentences are resampled together, since they are not independent.


def without(examples: Sequence[Example], speaker: str) -> Ridge:
    ridge = Ridge()
    ridge.stats_model = fitting.fit([example for example in examples if example.speaker != speaker])
    return ridge


def prediction(examples: Sequence[Example]) -> None:
    used, stats = fitting.measured(examples)
    means_st = np.array([example.utterance.track.stats().mean_st for example in used]) - stats[:, 0]
    readers = {name: without(examples, name).stats_model for name in {e.speaker for e in used}}
    dropped = {
        "the reader's habits alone": ("text", "previous"),
        "with the text": ("previous",),
        "with the previous sentence too": (),
    }
    print(
        f"| RMSE over {len(used)} sentences | maximum, Hz | mean | range | maximum | start | end |"
    )
    squares_hz = {}
    for name, blocks in dropped.items():
        models = {
            speaker: replace(reader, **{block: 0 * getattr(reader, block) for block in blocks})
            for speaker, reader in readers.items()
        }
        found = np.array([models[e.speaker].predict(e.sentence, e.context) for e in used])
        squares_hz[name] = (
            st_to_hz(found[:, 2] + means_st) - st_to_hz(stats[:, 2] + means_st)
        ) ** 2
        errors_st = np.sqrt(np.mean((found - stats) ** 2, axis=0))
        cells = " | ".join(f"{error:.2f}" for error in errors_st)
        print(f"| {name} | {np.sqrt(squares_hz[name].mean()):.2f} | {cells} |")
    starts = np.random.default_rng(0).integers(len(used), size=(2000, len(used) // BLOCK, 1))
    draws = ((starts + np.arange(BLOCK)) % len(used)).reshape(len(starts), -1)
    names = list(squares_hz)
    for before, after in (names[:2], names[1:]):
        gain = 1 - np.sqrt(squares_hz[after].mean() / squares_hz[before].mean())
        gains = 1 - np.sqrt(squares_hz[after][draws].mean(1) / squares_hz[before][draws].mean(1))
        low, high = np.percentile(gains, [2.5, 97.5])
        print(f"gain in the maximum {after}: {gain:.1%} (95%: {low:.1%} to {high:.1%})")


def praat_st(audio: Audio, voice_hz: float) -> tuple[float, float]:
    """A sentence's median pitch, and that of its first half second of voicing."""
    sound = parselmouth.Sound(audio.mono(16_000), 16_000)
    pitch = sound.to_pitch(0.01, pitch_floor=0.55 * voice_hz, pitch_ceiling=2.2 * voice_hz)
    f0_hz = pitch.selected_array["frequency"]
    pitch_st = hz_to_st(f0_hz[f0_hz > 0]) if f0_hz.any() else [np.nan]
    return float(np.median(pitch_st)), float(np.median(pitch_st[:50]))


def heights_st(utterances: Sequence[Utterance], audio: Sequence[Audio] = ()) -> Floats:
    """Of the utterances themselves, or of the `audio` that was made from them."""
    voice_hz = np.median(np.concatenate([u.track.f0_hz[u.track.f0_hz > 0] for u in utterances]))
    return np.array([praat_st(own, voice_hz) for own in audio or [u.audio for u in utterances]])


def row(name: str, utterances: Sequence[Utterance], *runs_st: Floats) -> None:
    steps_st = np.diff(runs_st, axis=1)
    opens = np.array([u.sentence.opens == "paragraph" for u in utterances[1:]])
    resets = " | ".join(f"{step_st:+.2f}" for step_st in np.nanmean(steps_st[:, opens], (0, 1)))
    print(f"| {name} | {np.nanmean(np.abs(steps_st[..., 0])):.2f} | {resets} |")


def corrected(frontend: Frontend, utterances: Sequence[Utterance], recorded: bool) -> list[Audio]:
    context, found = Context(), []
    for utterance in utterances:
        speech = pipeline_of(frontend).realise(utterance, context, recorded=recorded)
        context = speech.context
        found.append(speech.audio)
    return found


def shifted(frontend: Frontend, utterance: Utterance, by_st: float) -> Utterance:
    edit = Edit.none(len(utterance.track.f0_hz))
    audio = pipeline_of(frontend).stages.render(
        utterance, replace(edit, shift_st=edit.shift_st + by_st)
    )
    return replace(utterance, audio=audio, track=pipeline_of(frontend).stages.track(audio))


def correction(examples: Sequence[Example]) -> None:
    frontend = Frontend(focus="marks", regressor=without(examples, read_speech.CHAPTERS[CHAPTER]))
    human = [example.utterance for example in read_speech.chapter(CHAPTER)]
    piper = [example.utterance for example in read_speech.piper(CHAPTER)]
    print(f"\n| {len(human)} sentences, st | Mean step | Into a paragraph | At its start |")
    own_st, after_st = heights_st(human), heights_st(human, corrected(frontend, human, True))
    row("the reader", human, own_st)
    row("the reader, through apply", human, after_st)
    runs_st = []
    for draw in np.random.default_rng(0).uniform(-OFFSET_ST, OFFSET_ST, (DRAWS, len(human))):
        offset = [shifted(frontend, *pair) for pair in zip(human, draw, strict=True)]
        runs_st.append((heights_st(offset), heights_st(offset, corrected(frontend, offset, True))))
    row(f"with offsets of up to {OFFSET_ST:g} st", human, *(run[0] for run in runs_st))
    row("with offsets, through apply", human, *(run[1] for run in runs_st))
    row("Piper", piper, heights_st(piper))
    row("Piper, through say", piper, heights_st(piper, corrected(frontend, piper, False)))
    row("Piper, through apply", piper, heights_st(piper, corrected(frontend, piper, True)))
    for name in sorted(read_speech.CHAPTERS.keys() - {CHAPTER}):
        other = [example.utterance for example in read_speech.chapter(name)]
        row(f"for comparison, {name}", other, heights_st(other))
    kept = after_st[:, 0].std() / own_st[:, 0].std()
    alike = np.corrcoef(own_st[:, 0], after_st[:, 0])[0, 1]
    print(f"the reader keeps {kept:.0%} of their spread, with a correlation of {alike:.3f}")


def main() -> None:
    examples = [example for book in read_speech.books() for example in book]
    prediction(examples)
    correction(examples)


if __name__ == "__main__":
    main()
