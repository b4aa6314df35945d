"""Model files, and the network and trees that trainable stages share."""

import json
from dataclasses import replace
from importlib.resources import files

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeRegressor

from prosodyfe import Frontend, Model, ProsodyError, learning, testing
from prosodyfe.frontend import pipeline_of

PLUGINS = files("prosodyfe_plugins")
BUNDLED = [
    "detector/cart.npz",
    "detector/network.npz",
    "f0stats/ridge.json",
    "tones/cmn_best.npz",
    "tones/cmn_focus-svm.npz",
    "tones/cmn_tree.npz",
]


def use(kind, path):
    stages, said = pipeline_of(Frontend("cmn", **{kind: path})).stages, testing.utterance("mama ma")
    if kind == "regressor":
        return stages.predict_f0(said.sentence, pipeline_of(Frontend()).context(None))
    return stages.detect(said) if kind == "detector" else stages.recognise_tones(said)


@pytest.mark.parametrize("name", BUNDLED)
def test_a_model_with_parts_missing_or_not_finite_is_named(tmp_path, name):
    model, path = Model.load(PLUGINS / name), tmp_path / "odd.npz"
    arrays = {k: np.asarray(v) for k, v in model.data.items() if np.asarray(v).dtype.kind == "f"}
    for data in (
        {"lang": "cmn"},
        model.data | {key: array * np.nan for key, array in arrays.items()},
        model.data | {key: np.zeros(1) for key in arrays},
    ):
        replace(model, data=data).save(path)
        with pytest.raises(ProsodyError, match=r"odd\.npz is damaged"):
            use(model.kind, path)


@given(st.data())
def test_a_file_that_is_cut_short_or_corrupted_is_refused_or_unharmed(tmp_path_factory, data):
    source = PLUGINS / "detector/cart.npz"
    content, path = bytearray(source.read_bytes()), tmp_path_factory.getbasetemp() / "cut.npz"
    at = data.draw(st.integers(0, len(content) - 1))
    content[at] ^= data.draw(st.integers(1, 255))
    path.write_bytes(content[:at] if data.draw(st.booleans()) else content)
    try:
        assert np.array_equal(use("detector", path), use("detector", source))
    except ProsodyError as error:
        assert "cut.npz" in str(error) and "\n" not in str(error)


def test_a_model_of_another_kind_stage_or_version_is_named(tmp_path):
    with pytest.raises(ProsodyError, match="is a detector model, not a tones model"):
        Frontend(tones=PLUGINS / "detector/cart.npz")
    options = {"detector.model": PLUGINS / "detector/cart.npz"}
    with pytest.raises(ProsodyError, match="for 'cart', not for 'network'"):
        pipeline_of(Frontend(options=options)).stages.detect(testing.utterance("mama"))
    header = json.loads((PLUGINS / "f0stats/ridge.json").read_text()) | {"version": 9}
    (tmp_path / "new.json").write_text(json.dumps(header))
    with pytest.raises(ProsodyError, match="version 9"):
        Model.load(tmp_path / "new.json")


def test_the_networks_gradient_is_its_slope_and_sentences_stay_apart():
    rng = np.random.default_rng(0)
    layers = [learning.Layer(), learning.Layer((0, -1, 1)), learning.Layer((-2, 0, 2))]
    arrays = [rng.normal(size=shape) for shape in ((4, 5), (16, 5), (16, 5), (6, 2), (7, 3))]
    owners, error = np.array([0, 0, 0, 0, 1, 2, 2]), rng.normal(size=(7, 2))

    def loss(*arrays):
        *weights, rows = arrays
        alone = [learning.forward(layers, weights, rows[owners == i])[0] for i in range(3)]
        return np.sum(np.concatenate(alone) * error)

    gradients, of_rows = learning.forward(layers, arrays[:-1], arrays[-1], owners)[1](error)
    for i, gradient in enumerate([*gradients, of_rows]):
        step = 1e-7 * rng.normal(size=gradient.shape)
        moved = [array + step if i == j else array for j, array in enumerate(arrays)]
        assert loss(*moved) - loss(*arrays) == pytest.approx(np.sum(gradient * step), rel=1e-3)


@given(st.integers(0, 2**32 - 1), st.integers(1, 60))
def test_a_tree_is_walked_as_scikit_learn_walks_it(seed, count):
    rows = np.random.default_rng(seed).normal(size=(100, 3)).astype(np.float32)
    fitted = DecisionTreeRegressor(random_state=0).fit(rows[:count], rows[:count].prod(axis=1))
    assert np.array_equal(learning.leaves(rows, *learning.branches(fitted)), fitted.apply(rows))
