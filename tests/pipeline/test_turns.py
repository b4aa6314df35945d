import threading
import warnings
from types import SimpleNamespace

import pytest

from prosodyfe import MAX_GUESS, Frontend, ProsodyError
from prosodyfe._util.muting import no_warnings
from prosodyfe.frontend import pipeline_of


def said(frontend, turns):
    context = pipeline_of(frontend).context(turns)
    return [(role, s.text) for role, s in zip(context.roles, context.sentences, strict=True)]


def test_chat_messages(humming):
    picture = {"type": "image_url", "image_url": {"url": "a.png"}}
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": [picture, {"type": "text", "text": "what is this"}]},
        {"role": "assistant", "content": None, "tool_calls": []},
        {"type": "function_call", "name": "look"},
        {"role": "tool", "content": "A rose."},
        SimpleNamespace(role="assistant", content=["<think>Hmm.</think>A rose."]),
        {"role": "user", "content": "Whose?"},
    ]
    assert said(humming, messages) == [
        ("user", "what is this"),
        ("assistant", "A rose."),
        ("user", "Whose?"),
    ]


def test_results_as_turns_and_pitch_only_from_the_voice(humming):
    first = humming.say("One.", "Start.")
    second = humming.say("Three.", [first, "Two."])
    turns = [first, "Two.", second, humming.plan("Four.")]
    assert [role for role, _ in said(humming, turns)] == ["assistant", "user", *["assistant"] * 2]
    assert [text for _, text in said(humming, [first, "Two."])] == ["Start.", "One.", "Two."]
    context = pipeline_of(humming).context
    assert context(turns).pitched == second.context.pitched and len(second.context.pitched) == 2
    assert context([second.context, "Four."]).roles == ("assistant", "user", "assistant", "user")
    assert not context([{"role": "user", "content": first}]).pitched


def test_a_reply_starts_without_the_gap_between_sentences(humming):
    first = humming.say("One.")
    assert humming.say("Two.", [first, "And?"]).words[0].start_s == first.words[0].start_s


@pytest.mark.parametrize(
    "typed",
    [
        "<speak>Who <b>left?",
        '<speak><audio src="a"/><break time="999s"/>Who left?</speak>',
        "你好，我明天去北京。 Who left?",
        "```\ncode\n```\n[pause 999s] <prosody rate='slow'>Who</prosody> left?",
        "word " * 3_000_000 + ". Who left?",
    ],
    ids=range(5),
)
def test_what_a_user_typed_never_fails_or_warns(humming, typed):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for context in (typed, ["你好", "👍", typed]):
            assert said(humming, context)[-1][1].split()[-1] == "left?"


def test_other_threads_still_warn():
    with pytest.warns(UserWarning) as seen, no_warnings():
        warnings.warn("here", stacklevel=1)
        thread = threading.Thread(target=warnings.warn, args=("there",))
        thread.start()
        thread.join()
    assert [str(warning.message) for warning in seen] == ["there"]


@pytest.mark.parametrize("context", [3, [b"Hello."], [{"content": "Hello."}]])
def test_what_is_no_turn_is_refused(humming, context):
    with pytest.raises(ProsodyError, match="context must be"):
        humming.plan("One.", context)


def test_only_the_kept_sentences_are_analysed(monkeypatch):
    fe, seen = Frontend(focus="marks"), []
    analyse = fe.language.analyse
    monkeypatch.setattr(fe.language, "analyse", lambda text: seen.append(text) or analyse(text))
    kept = said(fe, ["Long ago."] * 99 + ["It *rained*. " * 99 + "\n\nSo. We left.", "Why?"])
    assert sorted(seen) == sorted(text for _, text in kept)
    assert [text for _, text in kept] == ["It rained.", "So.", "We left.", "Why?"]


@pytest.mark.parametrize(
    ("turns", "reply", "focus"),
    [
        (
            ["What is on today?", "You have a meeting. It is in room four.", "Is it on Monday?"],
            "No, it is on Tuesday.",
            "Tuesday",
        ),
        (
            ["turn on the lights", "The kitchen lights are on.", "no the bedroom lights"],
            "Sorry. The bedroom lights are on now.",
            "bedroom",
        ),
        (
            ["Hi.", "Hello! How can I help?", "So Anna wrote the report?", "Let me check."],
            "No, Peter wrote the report.",
            "Peter",
        ),
        (
            ["Plan a trip.", "Sure. Fly out. Stay a week. Then come home.", "The red car is mine."],
            "Actually, the blue car is yours.",
            "blue",
        ),
    ],
)
def test_a_correction_of_the_users_last_turn_is_found(english, turns, reply, focus):
    messages = [{"role": ("user", "assistant")[i % 2], "content": t} for i, t in enumerate(turns)]
    best = max(english.plan(reply, messages).words, key=lambda word: word.focus)
    assert (best.text, best.focus > MAX_GUESS) == (focus, True)
