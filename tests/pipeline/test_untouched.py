"""What `apply` may and may not do to a recording that it was not asked to change."""

import warnings
from dataclasses import replace

import numpy as np
import pytest

from prosodyfe import (
    MAX_GUESS,
    MODERATE,
    Audio,
    Context,
    Frontend,
    ProsodyError,
    ProsodyWarning,
    Timing,
    testing,
)
from prosodyfe.audiofile import read_audio
from prosodyfe.core.segment import Segment
from prosodyfe.frontend import pipeline_of
from prosodyfe.pipeline import music_detection

TEXT = "Daniel watered the yellow roses on Monday."
YELLOW = 3


class Predicts:
    """Gives "yellow" that focus, and reduces the word after it."""

    def __init__(self, focus):
        self.focus = focus

    def predict(self, sentence, context):
        texts = [word.text for word in sentence.words]
        return sentence.with_words(
            focus=[self.focus * (text == "yellow") for text in texts],
            reduction=[0.5 * (text == "roses") for text in texts],
        )


class Hears:
    def __init__(self, probabilities):
        self.probabilities = probabilities

    def detect(self, utterance):
        return np.array([self.probabilities.get(w.text, 0.0) for w in utterance.sentence.words])


@pytest.fixture(scope="module")
def said():
    return testing.recording()


def applied(frontend, said, text=TEXT):
    return frontend.apply(said.audio.samples, said.audio.rate_hz, text, timing=said.timing)


def same(speech, said):
    return np.array_equal(speech.samples, said.audio.samples)


def over_music(said, notes_hz=(220, 277, 330), under_db=18):
    samples, rate_hz = said.audio.samples, said.audio.rate_hz
    chord = np.sin(2 * np.pi * np.outer(np.arange(len(samples)) / rate_hz, notes_hz)).sum(axis=1)
    chord *= samples.std() / chord.std() * 10 ** (-under_db / 20)
    return replace(said, audio=Audio((samples + chord).astype(samples.dtype), rate_hz))


@pytest.mark.parametrize("text", [TEXT, TEXT.replace(".", "?")])
def test_no_guess_reduction_or_rise_touches_a_recording(said, text):
    frontend = Frontend(focus=Predicts(MAX_GUESS))
    (sentence,) = frontend.plan(text).sentences
    sentence = replace(sentence, type="yes_no_question" if "?" in text else "statement")
    speech = pipeline_of(frontend).realise(replace(said, sentence=sentence), Context())
    assert same(speech, said)
    assert speech.plan.words[YELLOW].focus == MAX_GUESS


@pytest.mark.parametrize(
    ("heard", "likeliest"),
    [
        ({}, None),
        ({"yellow": 0.05, "roses": 0.4}, None),
        ({"yellow": 0.05, "roses": 0.06}, "yellow"),
        ({"yellow": 0.31, "roses": 0.68}, "yellow"),
        ({"yellow": 0.9}, "yellow"),
        ({"Monday": 0.9}, "Monday"),
    ],
)
def test_a_clear_focus_is_rendered_only_if_the_reader_missed_it(said, heard, likeliest):
    speech = applied(Frontend(focus=Predicts(MODERATE), detector=Hears(heard)), said)
    best = max(speech.plan.words, key=lambda word: word.focus)
    assert same(speech, said) == bool(likeliest)
    assert (best.text, best.focus > 0.6) == (likeliest or "yellow", not likeliest)


def test_an_accent_that_is_there_is_not_made_twice(said):
    frontend = Frontend(focus=Predicts(MODERATE))
    once = applied(frontend, said)
    assert not same(once, said)
    twice = frontend.apply(once.samples, once.rate_hz, TEXT, timing=once.timing)
    assert np.array_equal(twice.samples, once.samples)


@pytest.mark.parametrize(
    "text",
    [
        f'<emphasis level="none">{TEXT}</emphasis>',
        TEXT.replace("yellow", '<emphasis level="none">yellow</emphasis>'),
        '<prosody rate="100%" pitch="+0st" volume="+0dB">Daniel watered the '
        '<emphasis level="none">yellow</emphasis> roses on Monday.</prosody>',
    ],
)
def test_an_edit_that_asks_nothing_returns_the_input(said, text):
    assert same(applied(Frontend(focus=Predicts(MODERATE)), said, f"<speak>{text}</speak>"), said)


@pytest.mark.parametrize("word", ["Daniel", "the", "roses"])
def test_the_peak_rises_by_at_most_1_db_unless_volume_is_asked_for(english, said, word):
    quiet = replace(said, audio=Audio(said.audio.samples / 8, said.audio.rate_hz))

    def rise_db(frontend):
        samples = applied(frontend, quiet, TEXT.replace(word, f"**{word}**")).samples
        highest = np.abs(samples) == np.abs(samples).max()
        assert not (highest[1:] & highest[:-1]).any()  # Nothing is clipped.
        return 20 * np.log10(np.abs(samples).max() / np.abs(quiet.audio.samples).max())

    assert rise_db(english) <= 1 < rise_db(english.replace(volume_db=9))


def test_music_is_told_from_silence_noise_and_hum(said):
    assert music_detection.has_music(over_music(said).audio)
    noise = np.random.default_rng(0).normal(
        0, said.audio.samples.std() / 8, len(said.audio.samples)
    )
    noisy = Audio(said.audio.samples + noise, said.audio.rate_hz)
    hum, steady = over_music(said, [50, 100]).audio, testing.utterance("la la la la la").audio
    assert not any(map(music_detection.has_music, [said.audio, noisy, hum, steady]))


def test_over_music_only_what_is_asked_is_done_and_with_a_warning(said):
    frontend, mixed = Frontend(focus=Predicts(MODERATE), detector=Hears({})), over_music(said)
    with warnings.catch_warnings(action="error", category=ProsodyWarning):
        assert same(applied(frontend, mixed), mixed)
        applied(frontend.replace(volume_db=-3), mixed)
    with pytest.warns(ProsodyWarning, match="music.*may drop out.*Daniel"):
        assert not same(applied(frontend, mixed, TEXT.replace("yellow", "*yellow*")), mixed)


def test_a_jump_in_register_is_mended_but_not_over_music_or_against_a_mark(said):
    frontend, context = Frontend(focus="marks"), Context()
    for shift_st in [0, 2, -2, -1, 3, -2, 1, 2, -3, 2, -1, -3, 2, 3, -2, 1]:
        track = replace(said.track, f0_hz=said.track.f0_hz * 2 ** ((shift_st - 3) / 12))
        context = pipeline_of(frontend).realise(replace(said, track=track), context).context
    assert not same(pipeline_of(frontend).realise(said, context), said)
    plain = replace(said, sentence=said.sentence.with_words(mark=["none"] * 7))
    for kept in (over_music(said), plain):
        assert same(pipeline_of(frontend).realise(kept, context), kept)


def test_every_mark_that_was_not_applied_is_named(said, monkeypatch):
    frontend = Frontend(focus="marks")
    read, unread, failing = frontend.plan(
        f"<speak>{TEXT} <emphasis>Nobody</emphasis> read <break/> <prosody rate='slow'>this"
        f"</prosody>. {TEXT.replace('yellow', '<emphasis>yellow</emphasis>')}</speak>"
    ).sentences
    generate = pipeline_of(frontend).stages.generate

    def fussy(utterance):
        if max(utterance.sentence.emphasis) > 0:
            raise ProsodyError("no")
        return generate(utterance)

    monkeypatch.setattr(pipeline_of(frontend).stages, "generate", fussy)
    words_s = said.timing.words_s.copy()
    words_s[-1, 1] = words_s[-1, 0]
    cut_short = read.with_words(mark=[None] * 6 + ["reduced"])
    segments = [
        Segment(said.audio, cut_short, Timing.from_words(read.words, words_s)),
        Segment(said.audio.cut(0, 0), unread, reason="not read"),
        Segment(said.audio, failing, said.timing),
    ]
    with pytest.warns(ProsodyWarning) as caught:
        list(pipeline_of(frontend).edit(iter(segments), Context(), as_planned=False, long=True))
    assert [str(warning.message) for warning in caught[1:]] == [
        "marked but not heard in the audio: "
        "Monday, Nobody, the prosody from this, the pause after read",
        "marked but not applied, as the sentence failed: yellow",
    ]


def test_every_change_to_a_persons_chapter_has_a_cause(english, data):
    path = data / "en/chapters/32-21631.opus"
    segments = pipeline_of(english).segments(
        read_audio(path), path.with_suffix(".txt").read_text("utf-8")
    )
    results = pipeline_of(english).edit(segments, Context(), as_planned=False, long=True)
    heard = [(segment.audio.samples, speech) for segment, speech in results if segment.timing]
    changed = [pair for pair in heard if not np.array_equal(pair[0], pair[1].samples)]
    # benchmarks/untouched.py has the share over many readers; one short chapter's varies widely.
    assert len(heard) > 40 and len(changed) < 0.2 * len(heard)
    for before, speech in changed:
        pitched = speech.context.pitched[-1]
        assert max(speech.plan.sentences[0].emphasis) > 0 or pitched.rendered != pitched.heard
        assert np.abs(speech.samples).max() <= 10 ** (1 / 20) * np.abs(before).max()
