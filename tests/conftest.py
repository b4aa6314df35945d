import io
import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import soundfile
from hypothesis import settings
from voices import hum

import prosodyfe
from prosodyfe import testing

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

NO_DATA = "set PROSODYFE_DATA to run the tests on real data"


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return fail_if_skipped((yield))


def fail_if_skipped(report):
    """In CI everything is installed, so only the lack of real data excuses a skip."""
    skipped = report.skipped and not hasattr(report, "wasxfail")
    if skipped and os.environ.get("PROSODYFE_NO_SKIPS") and NO_DATA not in report.longrepr[2]:
        report.outcome = "failed"
        report.longrepr = f"{report.longrepr[2]}, but PROSODYFE_NO_SKIPS is set"
    return report


def need(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora."""
    if not os.environ.get("PROSODYFE_DATA"):
        pytest.skip(NO_DATA)
    return Path(os.environ["PROSODYFE_DATA"])


@pytest.fixture(scope="session")
def english():
    return prosodyfe.Frontend("en")


@pytest.fixture(scope="session")
def humming():
    """A front end whose voice is a monotone, and which emphasises only what is marked."""
    return prosodyfe.Frontend(engine=hum, focus="marks", regressor="none")


@pytest.fixture(scope="session")
def espeak():
    need("espeak-ng")
    return prosodyfe.Frontend(engine="espeak")


@pytest.fixture(scope="session")
def ffmpeg():
    need("ffmpeg")


@pytest.fixture(scope="session")
def piper():
    """Skips only without the extra or the voice. An engine that cannot start is a failure."""
    pytest.importorskip("piper", exc_type=ModuleNotFoundError)
    frontend = prosodyfe.Frontend()
    try:
        frontend.stage("engine")
    except prosodyfe.ProsodyError as error:
        if str(error).startswith("cannot download the Piper voice"):
            pytest.skip(str(error))
        raise
    return frontend


@pytest.fixture
def speech_server():
    """The URL of an OpenAI-compatible server that always says the same."""
    wav, audio = io.BytesIO(), testing.utterance("ma ma ma ma").audio
    soundfile.write(wav, audio.samples, audio.rate_hz, format="WAV")

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(wav.getvalue())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()


@pytest.fixture(scope="session")
def kokoro_voices():
    pytest.importorskip("onnx")
    if not os.environ.get("PROSODYFE_KOKORO_VOICES"):
        pytest.skip("set PROSODYFE_KOKORO_VOICES to a folder of Kokoro's voices")
    return Path(os.environ["PROSODYFE_KOKORO_VOICES"])
