"""Runs the examples in the host's docstrings, with the names and files that they assume."""

import doctest
import importlib
import inspect
import shutil
from pathlib import Path

import numpy as np
import pytest

import prosodyfe
from prosodyfe import testing

PACKAGE = Path(prosodyfe.__file__).parent
MODULES = [
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(PACKAGE.rglob("*.py"))
    if ">>> " in path.read_text("utf-8")
]
PUBLIC = {name: getattr(prosodyfe, name) for name in prosodyfe.__all__}


@pytest.fixture(scope="module")
def recording():
    return testing.recording()


@pytest.mark.parametrize("name", MODULES)
def test_the_examples_run(name, espeak, recording, tmp_path, monkeypatch):
    if name.startswith("prosodyfe.server"):
        for library in "fastapi", "uvicorn", "av":
            pytest.importorskip(library)
    monkeypatch.chdir(tmp_path)
    text = recording.sentence.text
    prosodyfe.write_audio("speech.wav", recording.audio)
    Path("corpus").mkdir()
    shutil.copy("speech.wav", "corpus")
    Path("corpus/speech.txt").write_text(text)
    names = PUBLIC | {"np": np, "Path": Path, "testing": testing, "TEXT": text}
    result = doctest.testmod(importlib.import_module(name), extraglobs=names)
    assert result.attempted and not result.failed


def test_every_public_function_has_an_example():
    functions = [*PUBLIC.values(), *vars(prosodyfe.Frontend).values()]
    public = [f for f in functions if inspect.isfunction(f) and not f.__name__.startswith("_")]
    assert len(public) > 20
    assert [f.__name__ for f in public if ">>> " not in (f.__doc__ or "")] == []
