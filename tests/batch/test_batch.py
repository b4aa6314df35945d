import csv
import io
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from functools import partial

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from prosodyfe import Frontend, ProsodyError, ProsodyWarning
from prosodyfe.audiofile import write_audio
from prosodyfe.batch import apply_corpus, pools
from prosodyfe.cli import main
from prosodyfe.corpus import read_corpus

COLOURS = ["red", "blue", "green", "black", "white", "yellow", "brown", "purple"]


def listed(folder, manifest, name="metadata.csv"):
    (folder / "wavs").mkdir()
    for audio in ("a.wav", "b.flac"):
        (folder / "wavs" / audio).touch()
    (folder / name).write_text(manifest, encoding="utf-8")
    return folder / name


@pytest.mark.parametrize(
    ("manifest", "speaker"),
    [
        ('a|"No," he said.\nb|Two', ""),
        ('a|"No," he sd.|"No," he said.\r\n\r\nb|2|Two\r\n', ""),
        ('\ufeffa\t"No," he said.\nb\tTwo\n', ""),
        ('a.wav|ann|"No," he said.\nb.flac|ann|Two', "ann"),
        ('a|"No," he said.|7\nb|Two|7', "7"),
        ('a|"""No,"" he said."\nb|Two', ""),
        ('sep=;\nMy clips;\ntext;file\n"""No,"" he said.";a\nTwo;b', ""),
        ('speaker,file_name,Text\nann,a.wav,"""No,"" he said."\nann,b.flac,Two', "ann"),
    ],
)
def test_manifests_as_people_write_them(tmp_path, manifest, speaker):
    listed(tmp_path, manifest)
    assert [(i.id, i.audio.name, i.text, i.speaker) for i in read_corpus(tmp_path)] == [
        ("a", "a.wav", '"No," he said.', speaker),
        ("b", "b.flac", "Two", speaker),
    ]


@given(
    st.lists(st.text('xy ,;"|\t\n#é', max_size=12).map("Say {}.".format), min_size=2, max_size=2),
    st.sampled_from(",;"),
)
def test_what_a_csv_writer_wrote_is_read_back(tmp_path_factory, texts, delimiter):
    content = io.StringIO()
    csv.writer(content, delimiter=delimiter).writerows(
        [("id", "text"), *zip("ab", texts, strict=True)]
    )
    manifest = listed(tmp_path_factory.mktemp("csv"), content.getvalue())
    assert [item.text for item in read_corpus(manifest)] == texts


@given(
    st.lists(st.sampled_from([*'ab|,;"\t\n /\\\0', "..", ".wav", "id", "text", "x" * 300])).map(
        "".join
    )
)
@example("a|b\nb|a")
def test_any_manifest_is_read_or_named(tmp_path_factory, content):
    errors = []
    manifest = listed(tmp_path_factory.mktemp("any"), content)
    try:
        items = read_corpus(manifest, errors.append)
    except ProsodyError as error:
        items, errors = [], [error]
    assert all(item.audio.is_file() and item.id and item.text for item in items)
    assert (items or errors) and all(manifest.name in str(error) for error in errors)
    if content == "a|b\nb|a":
        assert [(item.id, item.text) for item in items] == [("a", "b"), ("b", "a")]


def test_bad_rows_are_named_by_line(tmp_path):
    manifest = listed(tmp_path, "a|One\nno bar\nc|Three\nb|\na|Again\nb|1|2|3|4\n", "list.txt")
    errors = []
    assert [item.id for item in read_corpus(manifest, errors.append)] == ["a"]
    causes = ["expected", "no audio", "no text", "twice", "expected"]
    for line, (error, cause) in enumerate(zip(errors, causes, strict=True), 2):
        assert f"list.txt, line {line}: " in str(error) and cause in str(error)
    with pytest.raises(ProsodyError, match="line 2"):
        read_corpus(manifest)


def test_unquoted_commas_lose_no_text(tmp_path):
    with pytest.raises(ProsodyError, match="line 1"):
        read_corpus(listed(tmp_path, "a,No, he said.\nb,Yes, she said.\n"))


def test_an_id_stays_inside_the_output_folder(tmp_path):
    manifest = listed(tmp_path, f"../a|One\n{tmp_path}/wavs/b.flac|Two")
    (tmp_path / "a.wav").touch()
    for item in read_corpus(manifest):
        assert (tmp_path / "out" / item.id).resolve().is_relative_to(tmp_path / "out")


def test_a_folder_pairs_audio_with_text(tmp_path):
    for name in ("ann/1.wav", "ann/1.lab", "v1.2.MP3", "v1.2.txt", "lone.ogg", "._x.wav"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    (tmp_path / "out/.prosodyfe").mkdir(parents=True)
    (tmp_path / "out/result.wav").touch()
    (tmp_path / "ann/loop").symlink_to(tmp_path)
    (tmp_path / "bob").mkdir()
    (tmp_path / "ann/bob").symlink_to(tmp_path / "bob")
    (tmp_path / "bob/ann").symlink_to(tmp_path / "ann")
    errors = []
    found = [(i.id, i.text, i.speaker) for i in read_corpus(tmp_path, errors.append)]
    assert found == [("v1.2", "v1.2.txt", ""), ("ann/1", "ann/1.lab", "ann")]
    assert len(errors) == 1 and "lone.txt" in str(errors[0])


def test_a_folder_is_in_the_order_of_its_numbers(tmp_path):
    for name in ("take 10.wav", "take 10.txt", "take 2.wav", "take 2.txt"):
        (tmp_path / name).write_text("Hello")
    assert [item.id for item in read_corpus(tmp_path)] == ["take 2", "take 10"]


@pytest.fixture(scope="module")
def frontend():
    if not shutil.which("espeak-ng"):
        pytest.skip("needs espeak-ng")
    return Frontend(engine="espeak", focus="marks")


@pytest.fixture(scope="module")
def corpus(tmp_path_factory, frontend):
    folder = tmp_path_factory.mktemp("corpus")
    for colour in COLOURS:
        write_audio(folder / f"{colour}.wav", frontend.say(f"She bought the {colour} car.").audio)
        (folder / f"{colour}.txt").write_text(f"She bought the *{colour}* car.")
    return folder


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.wav")}


@pytest.fixture(scope="module")
def results(tmp_path_factory, frontend, corpus):
    folder = tmp_path_factory.mktemp("results")
    assert apply_corpus(frontend, corpus, folder, jobs=2).made == tuple(sorted(COLOURS))
    return folder


def test_an_item_is_what_apply_makes(corpus, results, tmp_path):
    files = [corpus / "red.wav", "--text-file", corpus / "red.txt", "-o", tmp_path / "red.wav"]
    assert main(["apply", *map(str, files), "--focus", "marks"]) == 0
    assert contents(tmp_path)["red.wav"] == contents(results)["red.wav"]
    assert contents(results)["red.wav"] != contents(corpus)["red.wav"]


def test_a_second_run_redoes_what_changed_and_reports_what_broke(corpus, results, tmp_path, capsys):
    corpus, out = shutil.copytree(corpus, tmp_path / "in"), shutil.copytree(results, tmp_path / "o")
    (corpus / "red.txt").write_text("*She* bought the red car.")
    (corpus / "blue.wav").write_bytes(b"not audio")
    (corpus / "brown.txt").write_text("Something else entirely was said on this occasion.")
    (out / "green.wav").write_bytes(b"damaged")
    (corpus / "black.txt").unlink()
    (out / ".white.wav.prosodyfe-new").touch()
    (out / "mine").mkdir()
    (out / "mine/.notes.partial").touch()
    command = ["batch", str(corpus), "-o", str(out), "-j1", "--engine=espeak", "--focus=marks"]
    assert main(command) == 1
    said = capsys.readouterr().err
    assert "prosodyfe: blue: cannot read" in said and "earlier run: black, blue, brown" in said
    report = json.loads((out / "batch-report.json").read_text())
    assert (report["made"], report["stale"]) == (["green", "red"], ["black", "blue", "brown"])
    assert (len(report["kept"]), len(report["failures"])) == (3, 3)
    assert sorted(path.name for path in out.rglob(".*")) == [".notes.partial", ".prosodyfe"]
    old, new = contents(results), contents(out)
    assert set(old) == set(new)
    assert [name for name in new if new[name] != old[name]] == ["red.wav"]


def test_other_options_are_never_served_from_old_work(frontend, corpus, results, tmp_path):
    (manifest := tmp_path / "list.txt").write_text(f"red|{(corpus / 'red.txt').read_text()}")
    (tmp_path / "wavs").symlink_to(corpus)
    out = shutil.copytree(results, tmp_path / "out")
    assert apply_corpus(frontend.replace(pitch_st=2), manifest, out).made == ("red",)
    assert contents(out)["red.wav"] != contents(results)["red.wav"]


def test_a_bad_option_is_refused_before_any_work(corpus, tmp_path, capsys):
    command = ["batch", str(corpus), "-o", str(tmp_path / "out"), "--option=renderer.floor_hz=5"]
    assert main(command) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "floor_hz must be" in line and not list(tmp_path.iterdir())


def test_a_workers_warnings_reach_the_caller_in_every_run(frontend, corpus, tmp_path):
    text = "She bought the <prosody>red</prosody> car."
    (manifest := tmp_path / "list.txt").write_text(
        f"red|{text}\nblue|{text.replace('red', 'blue')}"
    )
    (tmp_path / "wavs").symlink_to(corpus)
    for _ in range(2):
        with pytest.warns(ProsodyWarning, match="<prosody> is ignored") as caught:
            apply_corpus(frontend, manifest, tmp_path / "out", jobs=1)
        assert [str(warning.message).partition(":")[0] for warning in caught] == ["blue", "red"]


def test_the_corpus_is_never_overwritten(frontend, corpus, tmp_path):
    (tmp_path / "link").symlink_to(corpus)
    with pytest.raises(ProsodyError, match="the corpus is there"):
        apply_corpus(frontend, corpus, tmp_path / "link")


def test_a_crash_fails_only_the_task_that_caused_it():
    tasks = [partial(abs, -1), partial(os._exit, 1), *(partial(abs, -n) for n in (2, 3, 4))]
    futures = dict(pools.completed(tasks, partial(pools.local, 1)))
    assert [futures[t].exception() is None and futures[t].result() for t in tasks] == [
        1,
        0,
        2,
        3,
        4,
    ]


@contextmanager
def started(*arguments):
    with subprocess.Popen([sys.executable, "-m", *map(str, arguments)]) as process:
        try:
            yield process
        finally:
            process.kill()


def until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def test_a_killed_run_leaves_no_worker_and_resumes(frontend, corpus, results, tmp_path):
    psutil = pytest.importorskip("psutil")
    options = ["-o", tmp_path, "-j1", "--engine=espeak", "--focus=marks"]
    with started("prosodyfe", "batch", corpus, *options) as process:
        until(lambda: len(contents(tmp_path)) > 1)
        workers = psutil.Process(process.pid).children()
    for worker in workers:
        until(lambda w=worker: not w.is_running() or w.status() == psutil.STATUS_ZOMBIE)
    assert workers and apply_corpus(frontend, corpus, tmp_path, jobs=1).kept
    assert contents(tmp_path) == contents(results)


def test_a_cluster_that_loses_a_worker_gives_the_local_results(corpus, results, tmp_path):
    distributed = pytest.importorskip("distributed")
    out, contact = tmp_path / "out", tmp_path / "scheduler.json"
    private = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:

        def start(*arguments):
            return stack.enter_context(started(*arguments))

        start("dask", "scheduler", *private, "--port", 0, "--scheduler-file", contact)
        until(lambda: contact.exists() and contact.read_text().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        options = [*private, "--nthreads", 1, "--no-nanny", "--local-directory", tmp_path]
        victim, _ = (start("dask", "worker", address, *options, "--name", name) for name in "ab")
        client = stack.enter_context(distributed.Client(address, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        workers = client.scheduler_info()["workers"]
        doomed = next(key for key, worker in workers.items() if worker["name"] == "a")
        run = start(
            "prosodyfe", "batch", corpus, "-o", out, "--scheduler", address, "--focus=marks"
        )
        until(lambda: contents(out) and client.processing()[doomed])
        victim.send_signal(signal.SIGKILL)
        assert len(contents(out)) < len(COLOURS)
        assert run.wait(120) == 0
    assert contents(out) == contents(results)


def test_a_missing_scheduler_is_named(frontend, corpus, tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(pools, "_CONNECT_S", 0.2)
    with socket.socket() as closed, pytest.raises(ProsodyError, match="cannot reach"):
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        apply_corpus(frontend, corpus, tmp_path, scheduler=address)
