"""The way through, for one sentence: plan it, get it spoken, and realise the plan."""

from dataclasses import replace

import numpy as np

from prosodyfe import controls, pauses
from prosodyfe.errors import ProsodyError
from prosodyfe.plan import MAX_GUESS, MODERATE, STRONG, Context, Control, Pitched, Plan, Sentence
from prosodyfe.sound import Audio, Speech, Utterance
from prosodyfe.stageset import Stages

# Every spoken sentence is brought to this level, which leaves headroom for emphasis. Scaling each
# to its peak, as engines do, is what makes loudness uneven.
SPEECH_LEVEL_DB = -20.0
CLEAR_ACCENT = 0.7  # From this probability on, a reader's accent counts as deliberate.

_MARKED_FOCUS = {"strong": STRONG, "moderate": MODERATE}


def plan(stages: Stages, sentence: Sentence, context: Context) -> Sentence:
    if sentence.opens in ("heading", "chapter"):
        context = replace(context, sentences=())
    sentence = _obey_marks(stages.predict_focus(sentence, context))
    return replace(sentence, f0=stages.predict_f0(sentence, context))


def synthesise(stages: Stages, sentence: Sentence) -> Utterance:
    audio, timing = stages.speak(sentence)
    track = stages.track(audio)
    if not audio.samples.any():
        raise ProsodyError(f"the engine gave only silence for {sentence.text!r}")
    power = 10 ** (track.level_db[track.level_db > track.level_db.max() - 25] / 10)
    gain_db = SPEECH_LEVEL_DB - 10 * np.log10(power.mean())
    gain_db = min(gain_db, 20 * np.log10(0.95 / np.abs(audio.samples).max()))
    audio = Audio(audio.samples * float(10 ** (gain_db / 20)), audio.rate_hz)
    track = replace(track, level_db=track.level_db + gain_db)
    return Utterance(sentence, audio, timing or stages.align(audio, sentence.words), track)


def realise(
    stages: Stages,
    utterance: Utterance,
    context: Context,
    voice: Control,
    *,
    recorded: bool,
    as_planned: bool,
) -> Speech:
    if recorded and not as_planned:
        utterance = replace(utterance, sentence=_respect_reader(stages, utterance))
    sentence = utterance.sentence
    edit = stages.generate(utterance)
    following = context.after(sentence)
    if heard := utterance.track.stats():
        if not as_planned:  # The plan was made without the pitch of the sentence before.
            sentence = replace(sentence, f0=stages.predict_f0(sentence, context))
        wanted = stages.correct_f0(sentence, heard, replace(context, isolated=not recorded))
        edit = controls.with_register(edit, utterance.track, heard, wanted)
        following = following.after_pitch(
            Pitched(sentence.f0, heard, wanted, sentence.opens, sentence.quoted)
        )
    edit = controls.with_controls(edit, utterance, voice)
    audio = stages.render(utterance, edit)
    audio, timing = pauses.place(audio, utterance, edit, context, voice.rate, recorded=recorded)
    return Speech(audio.samples, audio.rate_hz, Plan((sentence,)), timing, following)


def _obey_marks(sentence: Sentence) -> Sentence:
    """A mark overrides the prediction for its word, and an emphasis that for the sentence."""
    emphasised = any(word.mark in _MARKED_FOCUS for word in sentence.words)
    words = []
    for word in sentence.words:
        if word.mark or emphasised:
            focus = _MARKED_FOCUS.get(word.mark or "", 0.0)
            reduction = float(word.mark == "reduced")
            word = replace(
                word,
                prominence=1.0 if focus else word.prominence * (1 - reduction),
                focus=focus,
                reduction=reduction,
                reason=f"marked {word.mark}" if word.mark else "",
            )
        words.append(word)
    return replace(sentence, words=tuple(words))


def _respect_reader(stages: Stages, utterance: Utterance) -> Sentence:
    """Drop a predicted focus that would fight the accent which the reader clearly chose."""
    sentence = utterance.sentence
    if any(word.mark for word in sentence.words) or not any(sentence.emphasis):
        return sentence
    heard = stages.detect(utterance)
    chosen = int(np.argmax(heard))
    if heard[chosen] < CLEAR_ACCENT or sentence.words[chosen].focus > MAX_GUESS:
        return sentence
    indices = range(len(sentence.words))
    return sentence.with_words(
        # The least focus that still names the word: the accent is there and needs no help.
        focus=[0.01 * (index == chosen) for index in indices],
        reduction=[0.0 for _ in indices],
        reason=["the reader's own accent" * (index == chosen) for index in indices],
    )
