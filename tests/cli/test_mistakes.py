"""Slips that a newcomer makes get the right result, or one line that says what to do."""

import io
import os
import subprocess
import sys
from pathlib import Path

import pytest
import soundfile
from voices import hum

import prosodyfe
from prosodyfe.cli import main
from prosodyfe.training.labels import is_table, read_labels


@pytest.fixture
def folder(tmp_path, monkeypatch, english):
    monkeypatch.chdir(tmp_path)
    Path("text.txt").write_text("One two.")
    Path("plan.json").write_text(english.plan("One two.").to_json())
    soundfile.write("in.wav", *hum("One two.")[:2])
    return tmp_path


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("say text.txt -o out.wav", "--text-file text.txt"),
        ("say - -o out.wav", "--text-file -"),
        ("apply in.wav text.txt -o out.wav", "--text-file text.txt"),
        ("redo in.wav text.txt", "--text-file text.txt"),
        ("say plan.json -o out.wav", "--plan plan.json"),
        ("say --text-file plan.json -o out.wav", "with --plan"),
        ("retune in.wav -o in.wav --shift-st 2", "another name"),
        ("retune - -o out.wav --pitch-tier -", "only one input"),
        ("tones - --text-file -", "only one input"),
    ],
)
def test_one_line_of_advice_and_no_file(folder, capsys, command, advice):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert main(command.split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert advice in line
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_an_xml_file_gets_ssml(folder):
    assert main(["plan", "One two.", "-o", "out.xml"]) == 0
    assert "<speak" in Path("out.xml").read_text()


@pytest.mark.parametrize(("tag", "code"), [("en-US", "en"), ("zh", "cmn"), ("zh-HK", "yue")])
def test_a_language_may_be_named_by_a_tag(tag, code):
    assert prosodyfe.Frontend(tag).language.code == code


def test_results_reach_a_pipe_as_utf8_whatever_its_code_page(folder, espeak, monkeypatch):
    speech = espeak.say("It was the red one.")
    soundfile.write("red.wav", speech.samples, speech.rate_hz)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(pipe := io.BytesIO(), "ascii"))
    assert main(["detect", "red.wav", "It was the “red” one."]) == 0
    assert "“red”" in pipe.getvalue().decode()


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on a file's size")
def test_a_failed_write_ends_the_process_with_one_line(folder):
    script = (
        "import resource; from prosodyfe.cli import console; "
        "resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)); console()"
    )
    arguments = ["retune", "in.wav", "-o", "out.wav", "--shift-st", "0"]
    done = subprocess.run([sys.executable, "-Bc", script, *arguments], capture_output=True)
    assert done.stderr.decode().splitlines() == ["prosodyfe: cannot write out.wav: File too large"]
    assert not list(folder.glob("*out.wav*"))


@pytest.mark.parametrize(
    ("old", "new"), [('"head": -1', f'"head": {10**400}'), ('"lemma": "', '"lemma": "\\ud83d')]
)
def test_a_damaged_plan_is_refused(english, old, new):
    with pytest.raises(prosodyfe.ProsodyError, match="plan"):
        prosodyfe.Plan.from_json(english.plan("One.").to_json().replace(old, new))


def test_long_lines_do_not_stall_the_label_reader(tmp_path):
    assert not is_table("prose.txt", [", " * 200_000])
    (path := tmp_path / "labels.tsv").write_text(f"word\t{'1' * 100_000}x\n")
    with pytest.raises(prosodyfe.ProsodyError):
        read_labels(path)
