import numpy as np
import parselmouth

from prosodyfe import Frontend, testing

es = Frontend("es")


def test_contract():
    assert testing.faults("language", "es") == []


def test_sentences():
    first, second = es.plan("El Sr. Ruiz debe 21.105 €. ¿Por qué?").sentences
    assert first.spoken == "El señor Ruiz debe veintiún mil 105 euros."
    assert second.type == "wh_question"


def test_a_correction_is_in_focus():
    plan = es.plan("No, compró la casa azul.", context="¿Compró la casa amarilla?")
    assert max(plan.words, key=lambda word: word.focus).text == "azul"


def measure(text, index):
    """A word's pitch above its sentence's, by Praat, and its length."""
    speech = es.say(text)
    pitch = parselmouth.Sound(speech.samples.astype(float), speech.rate_hz).to_pitch()
    f0_hz, word = pitch.selected_array["frequency"], speech.words[index]
    inside = (word.start_s < pitch.xs()) & (pitch.xs() < word.end_s)
    height_st = 12 * np.log2(np.percentile(f0_hz[inside], 90) / np.median(f0_hz[f0_hz > 0]))
    return height_st, word.end_s - word.start_s


def test_a_marked_word_is_higher_and_longer():
    plain_st, plain_s = measure("María compró la casa amarilla.", 3)
    marked_st, marked_s = measure("María compró la **casa** amarilla.", 3)
    print(f"{marked_st - plain_st:+.1f} semitones, {marked_s / plain_s:.2f} times as long")
    assert marked_st - plain_st > 2
    assert marked_s / plain_s > 1.1
