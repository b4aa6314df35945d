import gzip
import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prosodyfe import Frontend, Model, ProsodyError, ProsodyWarning, testing
from prosodyfe.audiofile import write_audio
from prosodyfe.cli import main
from prosodyfe.scaffold.templates.language import MyStage as NewLanguage
from prosodyfe.training import mace, read_examples, read_labels, train

TABLE = "word\tann\tbo\nShe\t2\t2\nleft\t1\t1\n.\t\t\n\nHe\t0\t0\nstayed\t2\t2\n"
SAID = "Daniel watered the yellow roses on Monday."


@pytest.fixture(scope="module")
def plain():
    return Frontend(focus="marks", regressor="none")


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    for index, text in enumerate([SAID, SAID.replace("yellow", "*yellow*"), SAID, SAID]):
        write_audio(folder / f"{index}.wav", testing.recording().audio)
        (folder / f"{index}.txt").write_text(text)
    return folder


def saved(folder, text, name="labels.tsv"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / name


def test_mace_trusts_the_careful_minority_over_guessers():
    rng = np.random.default_rng(0)
    truth = rng.choice(3, 600, p=[0.6, 0.25, 0.15])
    careful = [np.where(rng.random(600) < 0.9, truth, rng.integers(3, size=600)) for _ in range(3)]
    votes = np.column_stack([*careful, *rng.integers(3, size=(4, 600))]).astype(float)
    labels, competence = mace(votes)
    majority = np.array([np.bincount(row).argmax() for row in votes.astype(int)])
    assert np.mean(labels.round() == truth) > 0.95 > np.mean(majority == truth)
    assert competence[:3].min() > 0.8 and competence[3:].max() < 0.2


@given(st.lists(st.tuples(*[st.sampled_from([0, 1, 2, np.nan])] * 3), min_size=1, max_size=30))
def test_mace_labels_exactly_the_items_with_votes_in_any_column_order(rows):
    votes = np.array(rows, dtype=float)
    labels, competence = mace(votes)
    assert np.array_equal(np.isnan(labels), np.isnan(votes).all(axis=1))
    assert ((competence > 0) & (competence < 1)).all()
    np.testing.assert_allclose(mace(votes[:, ::-1])[0], labels, atol=1e-6)


def test_agreement_counts_sentences_with_the_same_top_word(tmp_path):
    _, agreement = read_labels(saved(tmp_path, TABLE))
    assert agreement.pairs == agreement.halves == 1
    _, agreement = read_labels(saved(tmp_path, TABLE + "\nWe\t2\t0\nran\t0\t2\n"))
    assert agreement.pairs == pytest.approx(2 / 3) == agreement.halves
    assert list(agreement.competence) == ["ann", "bo"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", TABLE.replace("\n", "\r\n").encode("utf-16")),
        ("a.csv", TABLE.replace("\t", ",").replace("\n\n", "\n,,\n")),
        ("a.csv", "My labels;;\n\n" + TABLE.replace("\t", ";").replace("left", '"left"')),
        ("a.txt", TABLE.replace("\t", "  ")),
        ("a.tsv", TABLE.replace("2", "2.0").replace("\n", "\t\n")),
        ("a.tsv", TABLE.partition("\n")[2]),
        ("a.tsv", "# A comment\n" + TABLE.replace("\n\n", "\n\nword\tann\tbo\n")),
        ("a.tsv.gz", gzip.compress(TABLE.encode())),
    ],
    ids=range(8),
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, name, content):
    clean, _ = read_labels(saved(tmp_path, TABLE))
    rows, _ = read_labels(saved(tmp_path, content, name))
    assert [row.tokens for row in rows] == [("She", "left", "."), ("He", "stayed")]
    np.testing.assert_array_equal(rows[0].labels, clean[0].labels)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("stayed\tyes\t2", "label 'yes'"),
        ("stayed\t3\t2", "label '3'"),
        ("stayed\t0.5\t2", "label '0.5'"),
        ("stayed\t2", "expected 3 columns"),
        ("stayed\t2\t2\t1", "expected 3 columns"),
        ("\t2\t2", "no word"),
        ("word\tx\ty", "label 'x'"),
    ],
)
def test_a_malformed_row_is_named_by_file_and_line(tmp_path, row, cause):
    path = saved(tmp_path, TABLE.replace("stayed\t2\t2", row))
    with pytest.raises(ProsodyError, match=rf"labels\.tsv, line 7: .*{cause}"):
        read_labels(path)


def test_helsinki_gives_prominence_alone_and_context_within_a_chapter(tmp_path, plain):
    rows = "I\t2\t0\t2.1\t0\ndo\t0\t0\t0\t0\nn't\t2\t2\t3.5\t2\n.\tNA\tNA\tNA\tNA\n"
    names = ("19_198_000001_000000", "19_198_000001_000001", "26_495_000001_000000")
    path = saved(tmp_path, "".join(f"<file>\t{name}.txt\n{rows}" for name in names), "dev.txt")
    examples = read_examples(path, plain, audio=False)
    assert (examples[0].sentence.text, examples[0].labels) == ("I don't.", (1.99, 2.0))
    assert [(e.speaker, len(e.context.sentences)) for e in examples] == [
        ("19", 0),
        ("19", 1),
        ("26", 0),
    ]


def test_chinese_tokens_join_without_spaces(tmp_path):
    path = saved(tmp_path, "我\t0\n喜欢\t0\n北京\t2\n。\tNA\n")
    (example,) = read_examples(path, Frontend("cmn"), audio=False)
    assert example.sentence.text == "我喜欢北京。"
    assert example.sentence.words[np.argmax(example.labels)].text == "北京"


def test_marks_in_running_text_are_labels(tmp_path, plain):
    path = saved(tmp_path, "It rained. Then *she* left.", "story.md")
    first, second = read_examples(path, plain, audio=False)
    assert first.labels == () and np.argmax(second.labels) == 1 and max(second.labels) == 2


def test_recordings_keep_their_audio_marks_and_earlier_pitch(corpus, plain):
    examples = read_examples(corpus, plain)
    assert [len(example.context.pitched) for example in examples] == [0, 1, 2, 3]
    assert [bool(example.labels) for example in examples] == [False, True, False, False]
    original = testing.recording().audio.samples
    np.testing.assert_allclose(examples[2].utterance.audio.samples, original, atol=1e-4)


def test_a_label_file_may_name_recordings(corpus, plain):
    rows = "".join(f"{word}\t{2 * (word == 'roses')}\n" for word in SAID.split())
    (example,) = read_examples(saved(corpus, f"<file>\t2.wav\n{rows}"), plain)
    assert example.labels == (0, 0, 0, 0, 2, 0, 0) and example.utterance.track.stats()
    with pytest.raises(ProsodyError, match=r"line 2: there is no recording of 9\.wav"):
        read_examples(saved(corpus, f"<file>\t9.wav\n{rows}"), plain)


def test_a_recording_of_other_words_is_skipped_by_name(corpus, plain):
    manifest = saved(corpus, f"0|{SAID}\n1|Quick brown foxes jump past sixty-six dogs.\n", "m.csv")
    with pytest.warns(ProsodyWarning, match=r"skipped .*1\.wav"):
        assert len(read_examples(manifest, plain)) == 1


def test_clips_that_are_listed_one_by_one_run_on_as_their_folder_does(corpus, plain):
    examples = read_examples(sorted(corpus.glob("*.wav")), plain)
    assert [len(example.context.pitched) for example in examples] == [0, 1, 2, 3]
    assert len({example.speaker for example in examples}) == 1


@pytest.mark.parametrize("audio", [True, False])
def test_a_missing_or_empty_text_is_skipped_by_name(corpus, plain, tmp_path, audio):
    shutil.copytree(corpus, tmp_path, dirs_exist_ok=True)
    (tmp_path / "1.txt").unlink()
    (tmp_path / "2.txt").write_text("")
    with pytest.warns(ProsodyWarning) as caught:
        assert len(read_examples(tmp_path, plain, audio=audio)) == 2
    assert all(f"{n}.wav" in str(w.message) for n, w in zip((1, 2), caught, strict=True))


def test_a_focus_model_learns_its_labels_and_is_chosen_by_path(tmp_path, capsys):
    nouns = "cat dog bird horse farmer child doctor pilot singer baker driver poet".split()  # noqa: SIM905
    rows = (
        f"The\t2\t2\n{a}\t0\t0\nsaw\t0\t0\na\t0\t0\n{b}\t0\t1\n" for a in nouns for b in nouns[:4]
    )
    path, model = saved(tmp_path, "\n".join(rows)), tmp_path / "mine.npz"
    assert main(["train", "focus", str(path), "-o", str(model), "--trained-on", "mine"]) == 0
    assert "agreement on the focus word: 1.00" in capsys.readouterr().err
    assert Model.load(model).trained_on == "mine"
    assert (
        np.argmax([w.focus for w in Frontend(focus=model).plan("The king met a fox.").words]) == 0
    )


@pytest.mark.parametrize("kind", ["regressor", "detector"])
def test_recordings_train_a_model_that_is_chosen_by_path(corpus, tmp_path, kind):
    model, audio = tmp_path / "mine.json", testing.recording().audio
    assert main(["train", kind, str(corpus), "-o", str(model)]) == 0
    assert Frontend(**{kind: model}).apply(audio.samples, audio.rate_hz, SAID).words


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("focus missing.tsv -o m.npz", "cannot read missing.tsv"),
        ("focus missing.tsv -o m.pkl", "must end in"),
        ("focus missing.tsv -o nowhere/m.npz", "its folder does not exist"),
        ("regressor missing --regressor none -o m.npz", "cannot be trained (choose from: ridge)"),
        ("regressor missing --plot p.png -o m.npz", "cannot plot"),
        ("generator missing --plot p.xyz -o m.npz", "its suffix must be"),
        ("regressor . -o m.npz", "no recordings"),
    ],
)
def test_bad_requests_give_one_line_and_no_file(tmp_path, monkeypatch, capsys, arguments, cause):
    monkeypatch.chdir(tmp_path)
    assert main(["train", *arguments.split()]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line and not list(tmp_path.iterdir())


def test_a_predictor_is_trained_for_a_language_that_it_does_not_know(tmp_path):
    (text := tmp_path / "eo.txt").write_text(
        "La *hundo* vidas la katon. Mi amas *vin* multe. " * 20
    )
    model = train("focus", text, frontend=Frontend(NewLanguage(), focus="svm"))
    model.save(tmp_path / "eo.npz")
    words = (
        Frontend(NewLanguage(), focus=tmp_path / "eo.npz").plan("La hundo vidas la katon.").words
    )
    assert max(words, key=lambda word: word.focus).text == "hundo"


def test_too_little_data_is_refused(corpus, plain):
    (example, *_) = read_examples(corpus / "0.wav", plain)
    for kind in ("regressor", "detector"):
        with pytest.raises(ProsodyError, match="at least 3"):
            train(kind, [example, replace(example, utterance=None)])
