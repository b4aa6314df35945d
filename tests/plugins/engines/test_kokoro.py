import copy

import numpy as np
import pytest
from voices import pitch_st

from prosodyfe import Frontend, ProsodyError, testing
from prosodyfe.frontend import pipeline_of
from prosodyfe_plugins.chinese.g2p import romanisation
from prosodyfe_plugins.engines import kokoro_phonemes, networks
from prosodyfe_plugins.engines.kokoro import MAX_TOKENS, Kokoro, _styles
from prosodyfe_plugins.engines.kokoro_phonemes import phonemes


@pytest.fixture(scope="module")
def kokoro(kokoro_voices):
    return Frontend(engine="kokoro", voice=kokoro_voices / "af_heart.bin", focus="marks")


@pytest.fixture(scope="module")
def mandarin():
    pytest.importorskip("pypinyin")
    return Frontend("cmn")


def written(frontend, text):
    return phonemes(frontend.plan(text).sentences[0], mark_focus=True).text


def test_english_has_weak_forms_flaps_and_the_focus_stressed(english):
    assert written(english, "The water is in a jug, ok?").startswith("ðə wˈɔTəɹ ɪz ɪn ɐ ʤˈʌɡ, ")
    assert written(english, "It is *the* old book") == "ɪt ɪz ðˈi ˈOld bˈʊk."


def test_mandarin_has_the_plans_tones_after_sandhi(mandarin):
    assert written(mandarin, "你好，学生去哪儿？").replace(" ", "").startswith("ni↗xau↓,ɕɥe↗ʂə")
    assert written(mandarin, "哪儿？") == "na↓ɻ?"


def test_the_model_has_a_symbol_for_every_pinyin_syllable(kokoro):
    inventory = romanisation.pinyin_syllables()
    syllables = [romanisation.syllable(f"{text}3", inventory) for text in inventory]
    symbols = "".join(part for s in syllables for part in kokoro_phonemes._mandarin(s))
    assert set(symbols) <= kokoro.stage("engine")._ids.keys()
    assert symbols.count("↓") == len(inventory)


def test_it_keeps_the_contract(kokoro):
    assert (
        testing.faults("engine", kokoro.stage("engine"), lang="en", text="We saw nine men.") == []
    )


def test_a_marked_word_is_higher_and_longer_and_its_times_are_true(kokoro):
    plain, marked = kokoro.say("We saw nine men."), kokoro.say("We saw **nine** men.")
    before, after = (speech.timing.words_s[2] for speech in (plain, marked))
    assert np.median(pitch_st(marked, *after)) > np.median(pitch_st(plain, *before)) + 2
    assert np.ptp(after) > 1.3 * np.ptp(before)
    aligned = pipeline_of(kokoro).stages.align(marked.audio, marked.plan.words)
    assert np.abs(aligned.words_s - marked.timing.words_s).mean() < 0.04


def test_mandarin_rises_and_falls_with_its_tones(kokoro, kokoro_voices, mandarin):
    engine = copy.copy(kokoro.stage("engine"))  # Loading the model again would take seconds.
    engine.styles = _styles(str(kokoro_voices / "zf_xiaoxiao"))
    speech = Frontend("cmn", engine=engine).say("他卖，我来。")
    _, falling, _, rising = (pitch_st(speech, *span_s) for span_s in speech.timing.vowels_s)
    assert rising[-1] > rising[0] + 0.5 and falling[-1] < falling[0] - 0.5


def test_a_sentence_over_the_models_limit_is_drafted_whole(kokoro):
    (sentence,) = kokoro.plan("Count " + "777777, " * 9 + "and stop.").sentences
    assert len(phonemes(sentence, mark_focus=True).text) > MAX_TOKENS
    draft = pipeline_of(kokoro).stages.draft(sentence)
    numbers_s = np.diff(draft.timing.words_s)[1:10]
    assert numbers_s.min() > 0.6 * numbers_s.max() > 1


def test_a_named_voice_comes_from_the_hub(kokoro_voices, monkeypatch):
    monkeypatch.setattr(networks, "download", lambda _, file, *rest: kokoro_voices.parent / file)
    assert np.array_equal(_styles("am_adam"), _styles(str(kokoro_voices / "am_adam.bin")))


def test_a_bad_voice_or_language_is_named(kokoro_voices, english, tmp_path):
    (tmp_path / "a.bin").write_bytes(b"not a voice")
    with pytest.raises(ProsodyError, match=r"a\.bin is not a Kokoro voice"):
        Kokoro(english.language, str(tmp_path / "a.bin"))
    with pytest.raises(ProsodyError, match="no Kokoro voice"):
        Kokoro(english.language, "../missing")
    with pytest.raises(ProsodyError, match="not 'yue'"):
        Kokoro(Frontend("yue").language)
