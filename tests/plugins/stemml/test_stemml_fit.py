import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stemml_simulation import FLAT, TRUTH, errors, recover, simulate

from prosodyfe import Example, Frontend, Intonation, ProsodyError, Template, Track, testing
from prosodyfe.training import train
from prosodyfe_plugins.stemml.fitting.block import Block
from prosodyfe_plugins.stemml.fitting.fit import FREE, Problem, rms, usable
from prosodyfe_plugins.stemml.fitting.training import stored_fit, text_errors_st, widened

ENDINGS = {"statement": Template((0.0, -2.0, -3.0)), "yes_no_question": Template((0.0, 3.0, 6.0))}


def examples_of(made):
    return [Example(one.utterance.sentence, utterance=one.utterance) for one in made]


@pytest.fixture(scope="module")
def trained():
    examples = examples_of(simulate(8, noise_st=0.2))
    return examples, train("generator", examples, frontend=Frontend("en"))


@settings(max_examples=4)
@given(st.integers(0, 1000), st.booleans())
def test_exact_derivatives_match_numerical_ones(seed, slow):
    rng = np.random.default_rng(seed)
    utterance = simulate(1, seed)[0].utterance
    if slow:  # Long enough for some tags to be trimmed.
        track = Track(*(np.repeat(x, 3) for x in (utterance.track.f0_hz, utterance.track.level_db)))
        utterance = replace(utterance, track=track, timing=utterance.timing.mapped(lambda t: 3 * t))
    contexts = dict.fromkeys(("1 after 2", "onset M", "3 log seconds"), (0.0,) * 4)
    start = replace(TRUTH, boundaries=ENDINGS, context_weights=contexts)
    problem = Problem([Block(utterance)], start, FREE, True)
    shared, size = len(problem.parameters.start), problem.blocks[0].size
    point = np.append(np.zeros(size), problem.parameters.start) + rng.normal(0, 0.1, size + shared)

    def state(vector):
        return problem.state(vector[size:], [vector[:size]])

    ((columns, exact),) = problem.jacobians(state(point))
    full = np.zeros((len(exact), len(point)))
    full[:, np.append(np.arange(size), size + columns)] = exact
    for direction in 1e-6 * rng.normal(size=(5, len(point))):
        change = state(point + direction).errors_st[0] - state(point - direction).errors_st[0]
        assert full @ direction == pytest.approx(change / 2, abs=1e-8)


def test_known_parameters_are_recovered_from_flat_templates():
    made = simulate(10, seed=1)
    found = errors(recover(made), made)
    assert found.pop("log word strengths, RMS") < 0.05
    assert found.pop("smooth_s") < 0.001
    assert max(found.values()) < 0.05, found


def test_octave_slips_and_misaligned_sentences_do_little_harm():
    made = simulate(20, seed=2, noise_st=0.3, octaves=0.03, misaligned=0.1)
    found = errors(recover(made), made[:18])
    assert found["template points, st RMS"] < 0.35
    assert found["log word strengths, RMS"] < 0.1
    assert found["ctrshift"] < 0.02


@pytest.mark.parametrize("lang", ["en", "cmn", "yue"])
def test_the_fit_and_the_generator_make_the_same_curve(lang):
    utterance = testing.recording() if lang == "en" else simulate(1)[0].utterance
    generator, block = Frontend(lang).stage("generator"), Block(utterance)
    generated_st = generator.neutral_st(utterance)[block.frames]
    assert generated_st.std() > 1
    assert block.model_st(generator.intonation) == pytest.approx(generated_st, abs=1e-9)


def test_training_learns_tones_that_the_language_lacked(trained, tmp_path):
    _, model = trained
    model.save(tmp_path / "voice.json")
    learnt = Frontend("en", generator=tmp_path / "voice.json").stage("generator").intonation
    unseen = usable(simulate(5, seed=9))
    assert rms(text_errors_st(learnt, unseen)) < 0.7 * rms([block.pitch_st for block in unseen])


def test_the_model_keeps_each_words_strength_and_draws_them(trained, tmp_path):
    examples, model = trained
    assert model.data["fit"]["rms_st"] < 0.4
    kept_st = rms(stored_fit(model, examples).errors_st())
    assert kept_st == pytest.approx(model.data["fit"]["rms_st"], abs=1e-3)
    generator = Frontend("en").stage("generator")
    generator.plot(model, examples, tmp_path / "fit.svg")
    assert "The median fit" in (tmp_path / "fit.svg").read_text()
    with pytest.raises(ProsodyError, match="cannot write the plot"):
        generator.plot(model, examples, tmp_path / "fit.wav")


def test_an_ending_that_the_data_lacks_keeps_its_pitch(trained):
    before, after = Frontend("en").language.intonation, Intonation.from_data(trained[1].data)
    pitches_st = [
        np.add(model.boundaries["yes_no_question"].points_st, model.phrase_st[1])
        for model in (before, after)
    ]
    assert abs(before.phrase_st[1] - after.phrase_st[1]) > 0.5
    assert pitches_st[1] == pytest.approx(pitches_st[0], abs=0.1)


def test_a_flat_prediction_is_widened_and_a_lively_one_is_not():
    blocks = usable(simulate(4))
    halved = {n: Template(tuple(x / 2 for x in t.points_st)) for n, t in TRUTH.templates.items()}
    flat = replace(TRUTH, templates=halved, add=0.0)
    ratios = blocks[0].model_st(widened(flat, blocks)) / blocks[0].model_st(flat)
    assert ratios.min() > 1.3 and ratios.std() < 1e-6
    assert widened(TRUTH, blocks).templates == TRUTH.templates


def test_sentences_without_pitch_are_skipped_and_none_at_all_is_an_error():
    good, other = examples_of(simulate(2))
    track = Track(0 * other.utterance.track.f0_hz, other.utterance.track.level_db)
    bad = [replace(other, utterance=replace(other.utterance, track=track)), Example(other.sentence)]
    generator = Frontend("cmn").stage("generator")
    assert len(generator.train([*bad, good]).data["fit"]["sentences"]) == 1
    with pytest.raises(ProsodyError, match="no voiced speech"):
        generator.train(bad)


def test_a_model_is_refused_in_another_language(tmp_path):
    said = simulate(1)[0].utterance
    said = replace(said, sentence=replace(said.sentence, lang="cmn"))
    model = Frontend("cmn").stage("generator").train([Example(said.sentence, utterance=said)])
    model.save(path := tmp_path / "mine.json")
    assert Frontend("cmn", generator=path).stage("generator").intonation.templates
    with pytest.raises(ProsodyError, match="'cmn', not of 'yue'"):
        Frontend("yue", generator=path).stage("generator")


def test_a_monotone_with_an_unspoken_word_fits():
    utterance = simulate(1)[0].utterance
    start_s, end_s = utterance.timing.words_s[2]
    timing = utterance.timing.mapped(lambda t: np.where((t > start_s) & (t <= end_s), start_s, t))
    track = Track(120.0 * (utterance.track.f0_hz > 0), utterance.track.level_db)
    example = Example(utterance.sentence, utterance=replace(utterance, timing=timing, track=track))
    assert Frontend("cmn").stage("generator").train([example]).data["fit"]["rms_st"] < 0.1


@pytest.mark.parametrize(
    "change",
    [
        {"adroop_hz": 0},
        {"smooth_s": float("nan")},
        {"wscale": "wide"},
        {"phrase_st": [1]},
        {"metrical_weights": {"2": [1]}},
        {"templates": {"1": {"points_st": [], "type": 0.5}}},
        {"context_weights": {"checked": [1]}},
        {"smoth_s": 0.1},
    ],
)
def test_a_badly_edited_model_is_refused(change, tmp_path):
    path = tmp_path / "model.json"
    FLAT.to_model("").save(path)
    assert Intonation.load(path) == FLAT
    saved = json.loads(path.read_text())
    path.write_text(json.dumps(saved | {"data": saved["data"] | change}))
    with pytest.raises(ProsodyError, match=r"model\.json is "):
        Intonation.load(path)


def syllables_st(lang, text):
    """The bundled model's pitch at nine places in each syllable of an evenly timed sentence."""
    frontend = Frontend(lang)
    utterance = testing.utterance(frontend.plan(text).sentences[0])
    curve_st = frontend.stage("generator").neutral_st(utterance)
    times_s = np.linspace(*utterance.timing.vowels_s.T, 9, axis=1)
    return np.interp(times_s, utterance.track.times_s, curve_st)


@pytest.mark.parametrize(
    ("text", "sign"),
    [
        ("We can meet on Monday.", -1),
        ("Who can we meet on Monday?", -1),
        ("What a lovely morning!", -1),
        ("Can we meet on Monday?", 1),
    ],
)
def test_bundled_english_ends_by_sentence_type(text, sign):
    assert sign * syllables_st("en", text)[-1, -2] > 2


def test_bundled_mandarin_keeps_its_tones_apart():
    high, rising, low, falling = (syllables_st("cmn", f"ta1 ma{n} ta1")[1] for n in "1234")
    assert high.mean() > rising.mean() + 1 > low.mean() + 2
    assert rising[-1] > rising.min() + 1 and falling[-1] < falling.max() - 2
    assert np.ptp(high) < 1.5


def test_bundled_cantonese_keeps_its_tones_apart():
    ends_st = {n: syllables_st("yue", f"si3 si{n} si3")[1, 5:].mean() for n in range(1, 7)}
    for higher, lower in ((1, 3), (3, 6), (6, 4), (2, 5), (5, 6)):
        assert ends_st[higher] > ends_st[lower] + 0.7, (higher, lower, ends_st)
