"""The way through, for one sentence: plan it, get it spoken, and realise the plan."""

import warnings
from dataclasses import replace

import numpy as np

from prosodyfe import controls, pauses
from prosodyfe.errors import MismatchError, ProsodyError, ProsodyWarning
from prosodyfe.plan import Plan
from prosodyfe.sentence import MAX_GUESS, MODERATE, STRONG, Context, Control, Pitched, Sentence
from prosodyfe.sound import Audio, Speech, Timing, Utterance
from prosodyfe.stageset import Stages

# Every spoken sentence is brought to this level, which leaves headroom for emphasis. Scaling each
# to its peak, as engines do, is what makes loudness uneven.
SPEECH_LEVEL_DB = -20.0
CLEAR_ACCENT = 0.7  # From this probability on, a reader's accent counts as deliberate,
LIKELY_ACCENT = 0.3  # and from this one it outweighs a mere guess, which costs nothing to drop.
SEAM_S = 0.004

_MARKED_FOCUS = {"strong": STRONG, "moderate": MODERATE}


def plan(stages: Stages, sentence: Sentence, context: Context) -> Sentence:
    if sentence.is_heading:
        context = replace(context, sentences=())
    sentence = _obey_marks(stages.predict_focus(sentence, context))
    return replace(sentence, f0=stages.predict_f0(sentence, context))


def synthesise(stages: Stages, sentence: Sentence) -> Utterance:
    audio, timing = stages.speak(sentence)
    if not audio.samples.any():
        raise ProsodyError(f"the engine gave only silence for {sentence.text!r}")
    audio = _levelled(audio)
    if timing is None:
        try:
            known = getattr(stages.get("engine"), "faithful", False)
            timing = stages.align(audio, sentence.words, known=known)
        except MismatchError as error:
            # An engine may misread one odd sentence, which must not cost a book its reading.
            warnings.warn(
                f"{sentence.text!r} is left as the engine said it: {error}", ProsodyWarning, 2
            )
            sentence, timing = _unedited(sentence, audio)
    return Utterance(sentence, audio, timing, stages.track(audio))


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
    if recorded and not voice.volume_db:  # At another volume, its neighbours have changed too.
        audio = _seamed(audio, utterance.audio)
    audio, timing = pauses.place(audio, utterance, edit, context, voice.rate, recorded=recorded)
    return Speech(audio.samples, audio.rate_hz, Plan((sentence,)), timing, following)


def _levelled(audio: Audio) -> Audio:
    mono, size = audio.mono(), audio.rate_hz // 50
    power = np.add.reduceat(mono**2, np.arange(0, len(mono), size)) / size
    speech_rms = np.sqrt(power[power >= power.max() / 300].mean())
    gain = min(10 ** (SPEECH_LEVEL_DB / 20) / speech_rms, 0.95 / np.abs(audio.samples).max())
    return Audio(audio.samples * float(gain), audio.rate_hz)


def _seamed(audio: Audio, source: Audio) -> Audio:
    """Start and end on the source's samples, so that a cut in mid-sound joins without a step."""
    samples = audio.samples.copy()
    count = min(round(SEAM_S * audio.rate_hz), len(samples), len(source.samples))
    fade = np.linspace(1, 0, count, dtype=samples.dtype)
    for new, old in ((samples, source.samples), (samples[::-1], source.samples[::-1])):
        new[:count].T[...] += fade * (old[:count] - new[:count]).T
    return Audio(samples, audio.rate_hz)


def _unedited(sentence: Sentence, audio: Audio) -> tuple[Sentence, Timing]:
    """The sentence with nothing to emphasise, and its words spread evenly over the audio."""
    zeros = [0.0] * len(sentence.words)
    reasons = ["not found in the engine's audio"] * len(zeros)
    shares = np.cumsum([0, *(len(word.syllables) for word in sentence.words)])
    edges_s = audio.duration_s * shares / shares[-1]
    timing = Timing.from_words(sentence.words, np.column_stack([edges_s[:-1], edges_s[1:]]))
    return sentence.with_words(focus=zeros, reduction=zeros, reason=reasons), timing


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
    guessed = max(word.focus for word in sentence.words) <= MAX_GUESS
    needed = LIKELY_ACCENT if guessed else CLEAR_ACCENT
    if heard[chosen] < needed or sentence.words[chosen].focus > MAX_GUESS:
        return sentence
    indices = range(len(sentence.words))
    return sentence.with_words(
        # The least focus that still names the word: the accent is there and needs no help.
        focus=[0.01 * (index == chosen) for index in indices],
        reduction=[0.0 for _ in indices],
        reason=["the reader's own accent" * (index == chosen) for index in indices],
    )
