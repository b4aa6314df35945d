"""The way through, top to bottom: plan a sentence, get it spoken, and realise the plan."""

import warnings
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace

import numpy as np

from prosodyfe._util.prefetch import ahead
from prosodyfe.audiofile import as_audio
from prosodyfe.core import validate_audio
from prosodyfe.core.audio import Audio
from prosodyfe.core.errors import MismatchError, ProsodyError, ProsodyWarning
from prosodyfe.core.plan import Plan
from prosodyfe.core.segment import Segment, cut
from prosodyfe.core.sentence import Context, Control, Pitched, Sentence
from prosodyfe.core.timing import Timing
from prosodyfe.core.utterance import Speech, Utterance
from prosodyfe.host.stages import Stages
from prosodyfe.pipeline import controls, focus_override, level_and_fade, music_detection, pauses
from prosodyfe.pipeline.long_alignment import locate

MAX_UTTERANCE_S = 30.0  # A longer recording is a chapter, and may stray from its text.
FAILURES = 3  # If this many of a chapter's sentences fail before one works, they are not the cause.
MAX_NAMED = 40  # In one warning: a whole book's marks may be unread.

# 1. Plan it.


def plan(stages: Stages, sentence: Sentence, context: Context) -> Sentence:
    stages = stages.for_language(sentence.lang)
    if sentence.is_heading:
        context = replace(context, sentences=())
    sentence = focus_override.obey_marks(stages.predict_focus(sentence, context))
    return replace(sentence, f0=stages.predict_f0(sentence, context))


# 2. Get it spoken: by an engine, or by finding it in a recording.


def synthesise(stages: Stages, sentence: Sentence) -> Utterance:
    stages = stages.for_language(sentence.lang)
    audio, timing = stages.speak(sentence)
    if not audio.samples.any():
        raise ProsodyError(f"the engine gave only silence for {sentence.text!r}")
    audio = level_and_fade.levelled(audio)
    if timing is None:
        try:
            known = getattr(stages.get("engine"), "faithful", False)
            timing = stages.align(audio, sentence.words, known=known)
        except MismatchError as error:
            # An engine may misread one odd sentence, which must not cost a book its reading.
            _warn(f"{sentence.text!r} is left as the engine said it: {error}")
            sentence, timing = _unedited(sentence, audio)
    return Utterance(sentence, audio, timing, stages.track(audio))


def find(
    stages: Stages, audio: Audio, sentences: Iterable[Sentence], timing: Timing | None
) -> Iterator[Segment]:
    """Cut a recording into its sentences and whatever lies between them."""
    long = audio.duration_s > MAX_UTTERANCE_S
    if timing is None and long and hasattr(stages.get("aligner"), "spot"):
        return locate(stages, audio, sentences)
    whole = Plan(tuple(sentences))
    if timing is None:
        audio = as_audio(audio.samples[:], audio.rate_hz)  # A file's samples are read only now.
        timing = stages.align(audio, whole.words)
    try:
        validate_audio.check_timing(timing, whole.words, audio)
    except ValueError as error:
        raise ProsodyError(f"the timing does not fit the text and audio: {error}") from error
    return cut(audio, whole.sentences, timing)


def measure(stages: Stages, piece: Segment) -> Utterance | None:
    if piece.sentence is None or piece.timing is None:
        return None
    return Utterance(piece.sentence, piece.audio, piece.timing, stages.track(piece.audio))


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
        sentence = focus_override.respect_reader(stages, utterance)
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
    edit = controls.with_controls(edit, utterance, voice)
    if recorded:
        edit = controls.with_peak_limit(edit, [voice, *sentence.controls])
    audio = stages.render(utterance, edit)
    if recorded and not voice.volume_db:  # At another volume, its neighbours have changed too.
        audio = level_and_fade.seamed(audio, utterance.audio)
    audio, timing = pauses.place(audio, utterance, edit, context, voice.rate, recorded=recorded)
    return Speech(audio.samples, audio.rate_hz, Plan((sentence,)), timing, following)


def _keeps_register(utterance: Utterance) -> bool:
    return focus_override.is_left_to_reader(utterance.sentence) or music_detection.is_under(
        utterance.audio
    )


# And so on, sentence after sentence, each passing its context to the next.


def read(
    stages: Stages,
    utterances: Iterable[Utterance],
    context: Context,
    voice: Control,
    *,
    as_planned: bool,
) -> Generator[tuple[Utterance, Speech]]:
    """An engine's sentences as one reading, at the rate of the first."""
    rate_hz = None
    for utterance in utterances:
        speech = realise(stages, utterance, context, voice, recorded=False, as_planned=as_planned)
        context, rate_hz = speech.context, rate_hz or speech.rate_hz
        yield utterance, speech.resampled(rate_hz)  # Another language's voice may differ.


def edit(
    stages: Stages,
    pieces: Iterator[Segment],
    context: Context,
    voice: Control,
    *,
    as_planned: bool,
    long: bool,
) -> Generator[tuple[Segment, Speech]]:
    """A recording's pieces, before and after. A `long` one outlives a sentence that fails."""
    failures: list[ProsodyError] = []
    unheard: list[str] = []
    unapplied: list[str] = []
    over_music: list[str] = []
    worked = False
    with closing(ahead(((piece, measure(stages, piece)) for piece in pieces), long)) as measured:
        for piece, utterance in measured:
            speech = piece.unchanged(context)
            unheard += _marks(piece, heard=False)
            if utterance:
                try:
                    speech = realise(
                        stages, utterance, context, voice, recorded=True, as_planned=as_planned
                    )
                    context, worked = speech.context, True
                    if music_detection.is_damaged(piece.audio, speech.audio):
                        over_music.append(f"{utterance.sentence.text!r:.60}")
                except ProsodyError as error:
                    failures.append(error)
                    if not long or (len(failures) == FAILURES and not worked):
                        raise
                    piece = replace(piece, reason=f"failed: {error}")
                    unapplied += _marks(piece, heard=True)
            yield piece, speech
    if failures and not worked:
        raise failures[0]
    if failures:
        _warn(f"{len(failures)} sentences failed and were left alone, first for: {failures[0]}")
    if unheard:
        _warn(f"marked but not heard in the audio: {_listed(unheard)}")
    if unapplied:
        _warn(f"marked but not applied, as the sentence failed: {_listed(unapplied)}")
    if over_music:
        _warn(
            "music under the speech was edited with it, and may drop out or change pitch there; "
            f"edit the voice before it is mixed: {_listed(over_music)}"
        )


def _marks(piece: Segment, *, heard: bool) -> list[str]:
    """The emphases, controls and pauses on what the recording says, or on what it does not."""
    if piece.sentence is None:
        return []
    sentence, words = piece.sentence, piece.sentence.words
    spoken = np.diff(piece.timing.words_s).ravel() > 0 if piece.timing else np.zeros(len(words))
    found = [w.text for w, said in zip(words, spoken, strict=True) if w.mark and said == heard]
    for control in sentence.controls:
        if spoken[control.first : control.last + 1].any() == heard:
            found.append(f"the prosody from {words[control.first].text}")
    if spoken.any() == heard:
        if sentence.pause_before_s is not None:
            found.append(f"the pause before {words[0].text}")
        found += [f"the pause after {word.text}" for word in words if word.pause_s is not None]
    return found


def _listed(names: list[str]) -> str:
    more = len(names) - MAX_NAMED
    return ", ".join(names[:MAX_NAMED]) + (f" and {more} more" if more > 0 else "")


def _unedited(sentence: Sentence, audio: Audio) -> tuple[Sentence, Timing]:
    """The sentence with nothing to emphasise, and its words spread evenly over the audio."""
    zeros = [0.0] * len(sentence.words)
    reasons = ["not found in the engine's audio"] * len(zeros)
    shares = np.cumsum([0, *(len(word.syllables) for word in sentence.words)])
    edges_s = audio.duration_s * shares / shares[-1]
    timing = Timing.from_words(sentence.words, np.column_stack([edges_s[:-1], edges_s[1:]]))
    return sentence.with_words(focus=zeros, reduction=zeros, reason=reasons), timing


def _warn(message: str) -> None:
    warnings.warn(message, ProsodyWarning, stacklevel=2)
