"""Runs the `python` and `sh` examples of each page, in order, in a scratch folder."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from prosodyfe import Frontend, ProsodyError
from prosodyfe.reading import say_file

ROOT = Path(__file__).parent.parent
EXAMPLE = re.compile(r"^```(python|sh)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
SENTENCE = "I never said she stole my money."
CHAPTER = (
    "CHAPTER 1\n\nThe morning was cold and the road was long. Who watered the roses? "
    "Daniel watered the roses.\n\nNobody else had thought of it. They did not last the winter.\n"
)


def name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.fixture(scope="module")
def files(espeak, tmp_path_factory):
    try:
        (voice := Frontend()).stage("engine")
    except ProsodyError as error:
        pytest.skip(str(error))
    folder = tmp_path_factory.mktemp("files")
    (folder / "corpus/wavs").mkdir(parents=True)
    say_file(voice, SENTENCE, folder / "speech.wav")
    say_file(voice, CHAPTER, folder / "chapter.mp3")
    (folder / "chapter.txt").write_text(CHAPTER)
    texts = [sentence.text for sentence in voice.plan(CHAPTER).sentences[1:]]
    for number, text in enumerate(texts):
        say_file(voice, text, folder / f"corpus/wavs/clip-{number}.wav")
    rows = (f"clip-{number}|{text}|{text}\n" for number, text in enumerate(texts))
    (folder / "corpus/metadata.csv").write_text("".join(rows))
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


@pytest.mark.parametrize(
    "page", [p for p in PAGES if EXAMPLE.search(p.read_text("utf-8"))], ids=name
)
def test_examples(page, files, tmp_path, monkeypatch):
    for path, content in files.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_bytes(content)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    names = {"__name__": "builtins"}
    for language, code in EXAMPLE.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(code, name(page), "exec"), names)
        else:
            done = subprocess.run(["bash", "-ec", code], capture_output=True, text=True)
            assert done.returncode == 0, f"{code}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert not [target for target in targets if not (page.parent / target).exists()]
