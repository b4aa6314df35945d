"""The rule-based predictor `svm` and the baselines, through `Frontend.plan`."""

import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prosodyfe import MAX_GUESS, MODERATE, Context, Frontend, ProsodyError
from prosodyfe_plugins.focus.wordnet import ANIMAL, look_up


@pytest.fixture(scope="module")
def svm():
    return Frontend(focus="svm")


def focused(plan):
    return [word.text for word in plan.words if word.focus > MAX_GUESS]


def top(plan):
    return max(plan.words, key=lambda word: word.focus)


@pytest.mark.parametrize(
    ("context", "text", "word", "reason"),
    [
        ("Who watered the roses?", "Daniel watered the roses.", "Daniel", "answers 'who'"),
        ("What did Daniel water?", "Daniel watered the roses.", "roses", "answers 'what'"),
        ("What did Daniel do to the roses?", "Daniel watered the roses.", "watered", "answers"),
        ("Tell me who signed it.", "The treasurer signed it.", "treasurer", "answers"),
        ("Did she fly or drive to Denver?", "She drove to Denver.", "drove", "chooses"),
        ("You ordered the large salad.", "I ordered the small salad.", "small", "'large'"),
        ("The keys are on the desk.", "No, they're in the desk.", "in", "'on'"),
        ("Nina gave it to him.", "No, she gave it to them.", "them", "'him'"),
        ("Did Tom break the window?", "No, I broke it.", "I", "'Tom'"),
        ("We can finish by Friday.", "We must finish by Friday.", "must", "'can'"),
        ("He can't swim.", "He can swim.", "can", "affirms"),
        ("Pluto is a planet.", "Pluto is not a planet.", "not", "denies"),
        ("", "I do hope you'll come.", "do", "emphatic"),
        ("", "I asked for water, not wine.", "water", "replaces 'wine'"),
        ("", "Only Sasha knew the combination.", "Sasha", "'only'"),
        ("", "It was Helen who found the wallet.", "Helen", "cleft"),
        ("", "He sold his old car and bought a new car.", "new", "'old'"),
        ("Bill insulted Fred.", "Then Fred insulted Bill.", "Bill", "reversed"),
        ("um hey jarvis who fed the horses", "Clara fed the horses.", "Clara", "answers"),
        ("Who fed the horses?", "Sure thing! Let me check. Clara fed them.", "Clara", "answers"),
        ("A: Who fed the horses?", "B: Clara fed the horses.", "Clara", "answers"),
    ],
)
def test_clear_evidence_gives_a_full_focus_and_its_reason(svm, context, text, word, reason):
    best = top(svm.plan(text, context))
    assert (best.text, best.focus) == (word, MODERATE)
    assert reason in best.reason
    assert best.prominence > 0.5


def test_a_double_contrast_has_a_main_and_a_second_focus(svm):
    plan = svm.plan("My sister drives a tractor.", "My brother drives a truck.")
    assert focused(plan) == ["sister", "tractor"]
    assert top(plan).text == "tractor"


@pytest.mark.parametrize(
    ("context", "text", "source"),
    [
        ("Why don't you take the bus?", "I missed the bus.", "bus"),
        ("Here is the sofa you ordered.", "I cancelled the couch.", "sofa"),
        ("I bought a poodle.", "My landlord hates dogs.", "poodle"),
    ],
)
def test_a_given_word_after_the_focus_loses_its_accent(svm, context, text, source):
    last, alone = svm.plan(text, context).words[-1], svm.plan(text).words[-1]
    assert last.reduction > 0 == alone.reduction
    assert last.prominence < alone.prominence
    assert last.reason == f"given by '{source}'"


def test_a_narrower_word_is_not_given(svm):
    assert not svm.plan("My landlord hates poodles.", "I bought a dog.").words[-1].reduction


@pytest.mark.parametrize(
    "text",
    [
        "Margaret walked into the kitchen. She filled the kettle and lit the stove.",
        "It is a pity that he left.",
        "She was an only child.",
        "They did the shopping and went home.",
        "He washed himself and got dressed.",
        "Not surprisingly, it sold out.",
        "Even better, shipping is free.",
        "It mattered not from whence it came; but all agreed on Holland.",
        "Paris is old. It is the city that never sleeps.",
        "It was the third arrest that police have made this month.",
        "Not bad. What's up?",
        "Where is the station? Sorry, I'm not from here.",
        "Winds are light. The living room lights are on.",
        "How does it work? Let's take a look.",
        "Who knows? Maybe it will rain.",
        "What is a network? A network is a model inspired by the brain.",
        "I didn't catch that. Could you say it again?",
        "I went home that evening, irresolute, and not knowing what to do.",
    ],
)
def test_plain_narrative_gets_only_a_guess(svm, text):
    plan = svm.plan(text)
    assert not focused(plan)
    assert not any(word.reduction for word in plan.words)
    for sentence in plan.sentences:
        assert sum(word.focus for word in sentence.words) == pytest.approx(MAX_GUESS)


def test_content_words_are_accented_and_articles_are_not(svm):
    words = svm.plan("The captain stood on the bridge of a ship.").words
    accented = {word.text for word in words if word.prominence > 0.5}
    assert {"captain", "bridge"} <= accented <= {"captain", "stood", "bridge", "ship"}


def test_most_development_pairs_stay_right(svm):
    pairs = Path(__file__).parents[3] / "benchmarks/focus_pairs/dev.tsv"
    rows = [line.split("\t") for line in pairs.read_text(encoding="utf-8").splitlines()[1::3]]
    right = [
        f"[{top(svm.plan(re.sub(r'[][]', '', marked), context)).text}]" in marked
        for kind, context, marked in rows
        if kind != "none"
    ]
    assert np.mean(right) > 0.92


def test_discourse_can_be_turned_off():
    frontend = Frontend(options={"focus.discourse": "false"})
    assert not focused(frontend.plan("Daniel watered the roses.", "Who watered the roses?"))


@pytest.mark.parametrize(
    ("name", "words"), [("pos", ["boat"]), ("position", ["old"]), ("marks", [])]
)
def test_baselines(svm, name, words):
    sentence = svm.plan("Slowly the old boat drifted out of the bay with the tide.").sentences[0]
    predicted = Frontend(focus=name).stage("focus").predict(sentence, Context())
    assert [word.text for word in predicted.words if word.focus] == words


def test_the_english_model_refuses_another_language():
    with pytest.raises(ProsodyError, match="for 'en', not 'cmn'"):
        Frontend("cmn", focus="svm").plan("你好。")


def test_wordnet_table():
    dogs = look_up("dogs", "noun")
    assert "dog" in dogs.stems
    assert dogs.supersense == ANIMAL
    assert dogs.senses & look_up("poodle", "noun").ancestors
    assert look_up("hot", "adj").antonyms & look_up("cold", "adj").senses
    assert "break" in look_up("broke", "verb").stems
    assert not look_up("zzyzxé", "noun").senses


TRIGGERS = (
    "who what which how why not no only even it was is that do did but or and so than rather "
    "instead of the a one I you he her himself all think said dog dogs red Tom two isn't , ? : ;"
)
salad = st.lists(st.sampled_from(TRIGGERS.split()), min_size=1, max_size=12).map(" ".join)


@given(st.lists(salad, min_size=2, max_size=8))
def test_any_words_give_a_valid_prediction(svm, texts):
    predictor, context = svm.stage("focus"), Context()
    for text in texts:
        sentence = predictor.predict(svm.language.analyse(text), context)
        for word in sentence.words:
            assert 0 <= word.prominence <= 1
            assert 0 <= word.focus <= MODERATE
            assert word.reason or (word.focus <= MAX_GUESS and not word.reduction)
        assert sum(word.focus == MODERATE for word in sentence.words) <= 1
        context = context.after(sentence)
