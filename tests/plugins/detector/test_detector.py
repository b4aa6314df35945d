import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prosodyfe import Example, Frontend, Model, ProsodyError, Track, testing
from prosodyfe.audiofile import read_audio, write_audio
from prosodyfe.cli import main
from prosodyfe.frontend import pipeline_of
from prosodyfe.pipeline.focus_override import CLEAR_ACCENT
from prosodyfe.tasks.detect import detect
from prosodyfe.training import train
from prosodyfe_plugins.detector import detectors, mlp

SAID = "Daniel watered the yellow roses on Monday."
NETWORK = detectors.MlpEnsemble()


@pytest.fixture(scope="module")
def recording():
    return testing.recording()


def peaked(index):
    contours_st = np.zeros((5, 3))
    contours_st[index], contours_st[index + 1 :] = [4, 9, 4], -3
    return testing.utterance("Cats hunt small brown birds.", contours_st=contours_st)


@pytest.mark.parametrize("word", ["Daniel", "watered", "yellow", "roses", "Monday"])
def test_a_word_that_was_given_strong_emphasis_is_heard(english, recording, word):
    audio = recording.audio
    speech = english.apply(audio.samples, audio.rate_hz, SAID.replace(word, f"**{word}**"))
    (heard,) = detect(speech.samples, speech.rate_hz, SAID, frontend=english)
    assert heard.stressed.text == word and heard.stressed.probability > 0.5


def test_plain_reading_has_no_clear_accent_whatever_the_marks_say(english, recording):
    audio = recording.audio
    plain, marked = (
        detect(audio.samples, audio.rate_hz, text, frontend=english)
        for text in (SAID, SAID.replace("roses", "**roses**"))
    )
    assert plain == marked and not plain[0].clear


def test_times_count_from_the_start_of_the_recording(recording):
    audio = recording.audio
    first, second = detect(np.tile(audio.samples, 2), audio.rate_hz, f"{SAID} {SAID}")
    assert second.words[1].start_s - first.words[1].start_s == pytest.approx(audio.duration_s, 0.02)


@given(st.floats(0.5, 2), st.floats(-30, 10))
def test_the_voices_register_and_level_do_not_matter(recording, ratio, gain_db):
    track = Track(recording.track.f0_hz * ratio, recording.track.level_db + gain_db)
    found = NETWORK.detect(replace(recording, track=track))
    np.testing.assert_allclose(found, NETWORK.detect(recording), atol=1e-3)


@given(st.integers(0, 2**32 - 1), st.floats(0, 1), st.sampled_from(["Yes", "Go on", SAID]))
def test_any_track_gives_probabilities(seed, voiced, text):
    rng, utterance = np.random.default_rng(seed), testing.utterance(text)
    count = len(utterance.track.f0_hz)
    track = Track(
        rng.uniform(50, 800, count) * (rng.random(count) < voiced), rng.uniform(-200, 0, count)
    )
    for detector in (NETWORK, detectors.Cart()):
        found = detector.detect(replace(utterance, track=track))
        assert found.min() >= 0 and found.sum() <= 1 + 1e-9


@pytest.mark.parametrize("lang", ["cmn", "unknown"])
def test_a_high_tone_among_low_ones_is_not_a_clear_accent(lang):
    sentence = replace(testing.sentence("mama mama mama", [3, 3, 4, 3, 3, 3]), lang=lang)
    contours_st = [[-2, -4], [-2, -4], [5, 0], [-2, -4], [-2, -4], [-2, -4]]
    assert NETWORK.detect(testing.utterance(sentence, 200, 16000, contours_st)).max() < CLEAR_ACCENT


def test_the_hosts_threshold_is_the_one_calibrated_for():
    assert detectors.CLEAR == CLEAR_ACCENT


def test_the_network_learns_to_pick_a_word_or_none():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(300, 4, 3)).astype(np.float32)
    targets = np.eye(5)[rng.integers(5, size=300), :4]
    rows[:, :, 0] += 6 * targets
    layers = mlp.fit(mlp.initial(3, rng), list(zip(rows, targets, strict=True)), 100, 0.01, rng)
    found = mlp.probabilities(mlp.scores(layers, rows.reshape(-1, 3)), [4] * 300)
    assert np.abs(found - targets.ravel()).mean() < 0.02


@pytest.mark.parametrize(("acoustic", "right"), [(True, 5), (False, 1)])
def test_a_tree_needs_the_acoustics_to_tell_readings_of_one_text_apart(tmp_path, acoustic, right):
    said = [peaked(index) for index in range(5)]
    examples = [
        Example(u.sentence, labels=tuple(2 * np.eye(5)[i]), utterance=u) for i, u in enumerate(said)
    ]
    trainer = Frontend(detector="cart", options={"detector.acoustic": acoustic})
    train("detector", examples * 3, frontend=trainer).save(tmp_path / "tree.json")
    tree = pipeline_of(Frontend(detector=tmp_path / "tree.json")).stages
    assert sum(tree.detect(u).argmax() == i for i, u in enumerate(said)) == right


def test_training_on_stressed_speech_alone_does_not_make_plain_speech_clear(tmp_path, recording):
    said = [peaked(index) for index in range(5)]
    examples = [
        Example(u.sentence, labels=tuple(2 * np.eye(5)[i]), utterance=u) for i, u in enumerate(said)
    ]
    train("detector", examples).save(tmp_path / "mine.npz")
    mine = pipeline_of(Frontend(detector=tmp_path / "mine.npz")).stages
    assert [mine.detect(u).argmax() for u in said] == [0, 1, 2, 3, 4]
    assert mine.detect(recording).max() < CLEAR_ACCENT


def test_a_file_with_other_contents_is_named(tmp_path, recording):
    Model("detector", "network", "", {"norms": {}}).save(tmp_path / "odd.npz")
    with pytest.raises(ProsodyError, match=r"odd\.npz is damaged: it lacks"):
        pipeline_of(Frontend(detector=tmp_path / "odd.npz")).stages.detect(recording)


def test_the_command_prints_a_table_or_json(tmp_path, capsys, english, recording):
    audio, path = recording.audio, str(tmp_path / "in.wav")
    marked = SAID.replace("yellow", "**yellow**")
    write_audio(path, english.apply(audio.samples, audio.rate_hz, marked).audio)
    assert main(["detect", path, SAID]) == 0
    assert "stressed: yellow (clear)" in capsys.readouterr().out
    assert main(["detect", path, SAID, "--format", "json"]) == 0
    (sentence,) = json.loads(capsys.readouterr().out)
    assert sentence["clear"] and sentence["words"][sentence["stressed"]]["text"] == "yellow"


def test_a_persons_three_readings_of_one_sentence_are_told_apart(data, english):
    found = []
    for name in "VPC":
        audio = read_audio(data / f"en/tonhauser-focus/D1sa-{name}.flac")
        text = "Perhaps he discovered that she's a widow."
        found += detect(audio.samples, audio.rate_hz, text, frontend=english)
    assert [heard.stressed.text for heard in found] == ["discovered", "she's", "widow"]
