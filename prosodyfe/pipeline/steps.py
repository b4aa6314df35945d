"""One sentence's path, from top to bottom: plan it, get it spoken, and realise the plan.

`runner` takes a whole text or recording along it.
"""

from dataclasses import replace

import numpy as np

from prosodyfe.core.audio import Audio
from prosodyfe.core.draft import DeferredAudio, DraftedUtterance, Rendition
from prosodyfe.core.errors import MismatchError, ProsodyError
from prosodyfe.core.plan import Plan
from prosodyfe.core.segment import Segment
from prosodyfe.core.sentence import Context, Control, Pitched, Sentence
from prosodyfe.core.timing import Timing
from prosodyfe.core.units import Floats
from prosodyfe.core.utterance import Edit, Speech, Utterance
from prosodyfe.host.stages import Stages
from prosodyfe.pipeline import (
    controls,
    focus_override,
    level_and_fade,
    music_detection,
    pauses,
    problems,
)

# 1. Plan it.


def plan(stages: Stages, sentence: Sentence, context: Context) -> Sentence:
    stages = stages.for_language(sentence.lang)
    if sentence.resets_context:
        context = replace(context, sentences=())
    sentence = focus_override.apply_marks(stages.predict_focus(sentence, context))
    return replace(sentence, f0=stages.predict_f0(sentence, context))


# 2. Get it spoken: by an engine, or as a segment of a recording.


def draft(stages: Stages, sentence: Sentence, voice: Control) -> Utterance:
    """The sentence as predicted by an engine that will take its edit, or else as spoken."""
    stages = stages.for_language(sentence.lang)
    predicted = stages.draft(sentence)
    if predicted is None:
        return synthesise(stages, sentence)
    asked = voice, *sentence.controls
    needs_exact_pitch = stages.imposes_contour() or any(map(controls.depends_on_contour, asked))
    if needs_exact_pitch and not predicted.exact_pitch:
        return synthesise(stages, sentence)

    def speak(edit: Edit) -> Rendition:
        said = stages.speak_draft(sentence, predicted, edit)
        return replace(said, audio=_levelled(said.audio, sentence))

    audio = DeferredAudio.of(predicted, lambda: speak(Edit.none(len(predicted.track.f0_hz))).audio)
    return DraftedUtterance(sentence, audio, predicted.timing, predicted.track, speak=speak)


def synthesise(stages: Stages, sentence: Sentence) -> Utterance:
    stages = stages.for_language(sentence.lang)
    audio, timing = stages.speak(sentence)
    audio = _levelled(audio, sentence)
    if timing is None:
        try:
            timing = stages.align(audio, sentence.words, known=stages.engine_is_faithful())
        except MismatchError as error:
            # An engine may misread one odd sentence, which must not cost a book its reading.
            problems.warn_unaligned(sentence, error)
            sentence, timing = _unedited(sentence, audio)
    return Utterance(sentence, audio, timing, stages.track(audio))


def _levelled(audio: Audio, sentence: Sentence) -> Audio:
    if not audio.samples.any():
        raise ProsodyError(f"the engine gave only silence for {sentence.text!r}")
    return level_and_fade.normalise_level(audio)


def _unedited(sentence: Sentence, audio: Audio) -> tuple[Sentence, Timing]:
    """The sentence with nothing to emphasise, and its words spread evenly over the audio."""
    zeros = [0.0] * len(sentence.words)
    reasons = ["not found in the engine's audio"] * len(zeros)
    shares = np.cumsum([0, *(len(word.syllables) for word in sentence.words)])
    edges_s = audio.duration_s * shares / shares[-1]
    timing = Timing.from_words(sentence.words, np.column_stack([edges_s[:-1], edges_s[1:]]))
    return sentence.with_words(focus=zeros, reduction=zeros, reason=reasons), timing


def measure(stages: Stages, segment: Segment) -> Utterance | None:
    if segment.sentence is None or segment.timing is None:
        return None
    return Utterance(segment.sentence, segment.audio, segment.timing, stages.track(segment.audio))


# 3. Realise the plan.


def realise(
    stages: Stages,
    utterance: Utterance,
    context: Context,
    voice: Control,
    *,
    recorded: bool,
    as_planned: bool,
) -> Speech:
    stages = stages.for_language(utterance.sentence.lang)
    if recorded and not as_planned:
        sentence = focus_override.keep_speaker_accent(stages, utterance)
        keep_ending = not focus_override.is_emphasised(sentence)
        utterance = replace(utterance, sentence=sentence, keep_ending=keep_ending)
    sentence = utterance.sentence
    edit = stages.generate(utterance)
    following = context.after(sentence)
    if heard := utterance.track.stats():
        if not as_planned:  # The plan was made without the pitch of the sentence before.
            sentence = replace(sentence, f0=stages.predict_f0(sentence, context))
        wanted = stages.correct_f0(sentence, heard, replace(context, isolated=not recorded))
        if recorded and wanted != heard and _keeps_register(utterance):
            # With no pitch to compare with, all that is left is what a plan asks for.
            alone = replace(context, pitched=(), isolated=False)
            wanted = stages.correct_f0(sentence, heard, alone) if as_planned else heard
        edit = controls.with_register(edit, utterance.track, heard, wanted)
        following = following.after_pitch(
            Pitched(sentence.f0, heard, wanted, sentence.opens, sentence.quoted)
        )
    generated, edit = edit, controls.with_controls(edit, utterance, voice)
    if isinstance(utterance, DraftedUtterance):
        utterance, edit = _speak_edited(stages, utterance, edit, edit.gain_db - generated.gain_db)
    if recorded:
        edit = controls.with_peak_limit(edit, [voice, *sentence.controls])
    audio = stages.render(utterance, edit)
    if recorded and not voice.volume_db:  # At another volume, its neighbours have changed too.
        audio = level_and_fade.crossfade_edges(audio, utterance.audio)
    audio, timing = pauses.place(audio, utterance, edit, context, voice.rate, recorded=recorded)
    return Speech(audio.samples, audio.rate_hz, Plan((sentence,)), timing, following)


def _speak_edited(
    stages: Stages, drafted: DraftedUtterance, edit: Edit, volume_db: Floats
) -> tuple[Utterance, Edit]:
    """What the engine makes of the edit, and what is then left for the renderer.

    The controls' part of the gain, `volume_db`, is held back, since levelling would undo it.
    """
    said = drafted.speak(replace(edit, gain_db=edit.gain_db - volume_db))
    track = stages.track(said.audio)
    true_s, drafted_s = (
        np.r_[0, part.timing.words_s.ravel(), part.audio.duration_s] for part in (said, drafted)
    )
    source_s = np.interp(track.times_s, true_s, drafted_s)
    gain_db = said.remainder.gain_db + np.interp(source_s, drafted.track.times_s, volume_db)
    remainder = replace(said.remainder, gain_db=np.clip(gain_db, -120, 24))
    return Utterance(drafted.sentence, said.audio, said.timing, track), remainder


def _keeps_register(utterance: Utterance) -> bool:
    if focus_override.is_marked_none(utterance.sentence):
        return True
    return music_detection.has_music(utterance.audio)
