"""Fitting, saving and loading a focus model."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prosodyfe import Example, Frontend, Model, ProsodyError
from prosodyfe_plugins.focus.lexical import network
from prosodyfe_plugins.focus.lexical.svm import BUNDLED, Svm
from prosodyfe_plugins.focus.lexical.vectors import DIMENSIONS, vectors

THINGS = ["boat", "house", "horse", "letter", "garden", "window", "coat", "river"]


@pytest.fixture(scope="module")
def examples(english):
    """A speaker who always stresses the preposition."""
    texts = [f"The {a} is near the {b}." for a in THINGS for b in THINGS[:4]]
    return [Example(english.language.analyse(t), labels=(0, 1, 0, 2, 0, np.nan)) for t in texts]


@pytest.mark.parametrize("suffix", [".npz", ".json"])
def test_a_trained_model_is_chosen_by_path(examples, tmp_path, suffix):
    path = tmp_path / f"own{suffix}"
    Svm().train(examples).save(path)
    words = Frontend(focus=path).plan("The church is near the school.").words
    assert max(words, key=lambda word: word.focus).text == "near"
    assert words[3].prominence > 0.8 > 0.2 > words[0].prominence


def test_adapting_learns_the_new_and_keeps_the_old(english, examples, tmp_path):
    Svm(adapt=True).train(examples * 4).save(tmp_path / "own.npz")
    adapted, bundled = Svm(tmp_path / "own.npz"), Svm()
    seen = examples[0].sentence
    assert adapted.probabilities(seen)[3, 2] > bundled.probabilities(seen)[3, 2] + 0.1
    other = english.language.analyse("She had never thought of it as a dangerous journey at all.")
    old, new = bundled.probabilities(other)[:, 0], adapted.probabilities(other)[:, 0]
    assert np.corrcoef(old, new)[0, 1] > 0.8


@pytest.mark.parametrize(
    ("labels", "discourse", "expected"),
    [
        ((0, 2, 0, 1, 0, 1), True, "asked"),
        ((0, 1, 0, 2, 0, 1), True, "water"),
        ((0, 2, 0, 1, 0, 1), False, "water"),
    ],
)
def test_labels_can_outvote_a_sentences_own_cues(english, tmp_path, labels, discourse, expected):
    texts = [f"I asked for {a}s, not {b}s." for a in THINGS for b in THINGS[:4] if a != b]
    labelled = [Example(english.language.analyse(text), labels=labels) for text in texts]
    Svm(discourse=discourse).train(labelled).save(tmp_path / "own.npz")
    own = Frontend(focus=tmp_path / "own.npz")

    def top(text, context=None):
        return max(own.plan(text, context).words, key=lambda word: word.focus)

    for context in (None, "The sun rose."):
        word = top("I asked for water, not wine.", context)
        assert (word.text, word.focus > 0.5) == (expected, expected == "water")
    assert top("Daniel watered the roses.", "Who watered the roses?").reason == "answers 'who'"


def test_similar_words_have_similar_vectors(english):
    sentence = english.language.analyse("Wonderful marvellous tractor Café cafe")
    wonderful, marvellous, tractor, accented, plain = vectors(sentence, DIMENSIONS)
    assert wonderful @ marvellous > 2 * abs(wonderful @ tractor)
    assert np.array_equal(accented, plain)


@given(text=st.text(min_size=1, max_size=40) | st.text("abqxz019", min_size=1, max_size=60))
def test_any_word_has_a_vector(examples, text):
    sentence = examples[0].sentence
    found = vectors(sentence.with_words(text=[text] * len(sentence.words)), DIMENSIONS)
    assert found.shape == (len(sentence.words), DIMENSIONS) and np.isfinite(found).all()


def test_too_few_or_flat_labels_are_refused(examples):
    with pytest.raises(ProsodyError, match="at least 10 labelled sentences, not 3"):
        Svm().train([*examples[:3], *(replace(e, labels=()) for e in examples)])
    with pytest.raises(ProsodyError, match="labelled higher"):
        Svm().train([replace(e, labels=(1,) * 6) for e in examples])


@pytest.mark.parametrize(
    ("change", "message"),
    [({"features": 0}, "train it again"), ({"blend": [1]}, "damaged"), ({"svm": [[1]]}, "damaged")],
)
def test_an_unfit_model_file_is_refused(tmp_path, change, message):
    model = Model.load(BUNDLED)
    replace(model, data=model.data | change).save(tmp_path / "bad.npz")
    with pytest.raises(ProsodyError, match=message):
        Svm(tmp_path / "bad.npz")


def test_gradients_match_finite_differences():
    """This also shows that a batch keeps its sentences apart, as `run` sees only one."""
    rng = np.random.default_rng(0)
    weights = {name: w.astype(np.float64) * 3 for name, w in network.initial(9, 5, rng).items()}
    batch = [
        network.Labelled(
            rng.integers(1, 9, (n, 4)),
            rng.normal(size=(n, 5)),
            np.c_[rng.random((n, 2)), np.ones(n) / n],
        )
        for n in (1, 6, 3)
    ]

    def loss():
        total = 0.0
        for item in batch:
            logits = network.run(weights, item.rows, item.vectors)
            found = network.probabilities(logits, np.zeros(1, int))
            total -= np.sum(item.targets * np.log(found))
            total -= np.sum((1 - item.targets[:, :2]) * np.log1p(-found[:, :2]))
        return total

    for name, at, gradient in network.gradients(weights, batch, None):
        direction = np.zeros_like(weights[name])
        direction[at] = rng.normal(size=gradient.shape)
        before = loss()
        weights[name] += 1e-7 * direction
        assert (loss() - before) / 1e-7 == pytest.approx(np.sum(gradient * direction[at]), rel=1e-3)
        weights[name] -= 1e-7 * direction
