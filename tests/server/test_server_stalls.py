"""Clients that stop sending, or stop reading, or do either very slowly."""

import gc
import http.client
import json
import socket
import time
import tracemalloc
from contextlib import ExitStack, suppress

import numpy as np
import pytest
from voices import hum

from prosodyfe import Frontend, ProsodyError
from prosodyfe.cli import main

httpx, psutil, *_ = map(pytest.importorskip, ("httpx", "psutil", "av", "uvicorn", "fastapi"))

from serving import running  # noqa: E402

from prosodyfe.server import create_app  # noqa: E402

SPEECH = "/v1/audio/speech"
LONG = (
    "Go on and on and on and on. " * 50
)  # Two minutes, which is more than the sockets hold in any format.
HEALTH = b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"
REPLIES = {
    **{name: {"response_format": name} for name in ("mp3", "opus", "aac", "flac", "wav", "pcm")},
    "sse": {"stream_format": "sse"},
    "whole": {"input": "Go. [pause 60]", "response_format": "wav", "stream": False},
    "preview": {"input": "Go. [pause 20]", "route": "/preview"},
}


def request(route=SPEECH, **fields):
    body = json.dumps({"input": LONG, "response_format": "pcm"} | fields)
    headers = f"Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    return f"POST {route} HTTP/1.1\r\n{headers}\r\n\r\n{body}".encode()


def speak(url):
    return httpx.post(url + SPEECH, json={"input": "Hi."}, trust_env=False, timeout=60)


def reply_on(client):
    reply = http.client.HTTPResponse(client)
    reply.begin()
    return reply


def wait_until(condition, meanwhile=lambda: None):
    deadline_s = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline_s
        meanwhile()
        time.sleep(0.02)


def is_held(client):
    """Whether the server, which is in this process, still has its end of the socket."""
    ends = psutil.Process().net_connections("tcp4")
    return any(tuple(end.raddr) == client.getsockname() for end in ends)


@pytest.fixture(scope="module")
def said():
    return []


@pytest.fixture(scope="module")
def frontend(said):
    """A hum with breath in it, so that no codec makes it small."""

    def engine(text):
        said.append(text)
        samples, rate_hz, timed = hum(text)
        return samples + np.random.default_rng(0).normal(0, 0.003, len(samples)), rate_hz, timed

    frontend = Frontend(engine=engine, focus="marks", regressor="none")
    frontend.say("Go.")
    return frontend


@pytest.fixture
def connect():
    with ExitStack() as clients:

        def opened(url, sent=b""):
            client = clients.enter_context(socket.socket())
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            client.settimeout(60)
            client.connect(("127.0.0.1", httpx.URL(url).port))
            client.sendall(sent)
            return client

        yield opened


@pytest.fixture
def log(caplog):
    """The lines logged so far. None may come with a traceback."""

    def lines():
        assert not any(record.exc_info for record in caplog.records), caplog.text
        return caplog.messages

    return lines


@pytest.mark.parametrize("kept_alive", [False, True])
@pytest.mark.parametrize("trickle", [False, True])
def test_a_client_that_does_not_finish_its_request_is_dropped(
    frontend, connect, log, kept_alive, trickle
):
    whole = request()
    too_large = whole.replace(b"Content-Length: ", b"Content-Length: 999")  # Refused at once.
    starts = [b"", b"POST /v1", whole[:45], whole[:-1400], too_large[:-1400]]
    with running(frontend, request_timeout_s=1) as url:
        clients = []
        for start in starts:
            clients.append(client := connect(url))
            if kept_alive:
                client.sendall(HEALTH)
                assert b"ok" in reply_on(client).read()
            client.sendall(start)

        def send_a_byte():
            for client in clients if trickle else ():
                with suppress(ConnectionError):
                    client.send(b"a")

        wait_until(lambda: len(log()) >= len(starts), send_a_byte)
        wait_until(lambda: not any(map(is_held, clients)))
        assert speak(url).is_success
        if not trickle:
            assert [reply_on(client).status for client in clients[-2:]] == [408, 413]
    assert len(log()) == len(starts) and all("it sent no" in line for line in log())


def test_a_paused_listener_loses_nothing(frontend, connect):
    """The first reply waits in the app, and the end of the second in the connection."""
    with running(frontend, request_timeout_s=0.5) as url:
        pauses_s = (20, 2)
        clients = [connect(url, request(input=f"Go. [pause {s}]")) for s in pauses_s]
        replies = list(map(reply_on, clients))
        time.sleep(1.5)
        for reply, pause_s in zip(replies, pauses_s, strict=True):
            assert len(reply.read()) / 48000 == pytest.approx(pause_s + 0.4, abs=0.2)


def test_pipelined_requests_outlast_the_request_timeout(frontend, connect, log):
    with running(frontend, request_timeout_s=0.5) as url:
        last = request(input="Go. [pause 20]").replace(b"Host", b"Connection: close\r\nHost")
        client = connect(url, HEALTH + last)
        time.sleep(1.5)
        with client.makefile("rb") as replies:
            assert replies.read().endswith(b"\r\n0\r\n\r\n")
    assert not log()


@pytest.mark.parametrize("kind", REPLIES)
def test_a_client_that_never_reads_keeps_nobody_out(frontend, said, connect, log, kind):
    said.clear()
    with running(frontend, max_requests=1) as url:
        client = connect(url, request(**REPLIES[kind]))
        assert reply_on(client).status == 200
        wait_until(lambda: speak(url).is_success)
        assert is_held(client) and len(said) < 30
        client.close()
    assert not log()


@pytest.mark.parametrize("kind", [*REPLIES, "end", "pages"])
def test_a_client_that_never_reads_is_dropped_with_one_line(frontend, connect, log, kind):
    others = {"end": request(input="Go. [pause 2]"), "pages": HEALTH.replace(b"health", b"") * 200}
    with running(frontend, request_timeout_s=1, reply_timeout_s=0.3) as url:
        client = connect(url, others.get(kind) or request(**REPLIES[kind]))
        wait_until(lambda: log() and not is_held(client))
        with pytest.raises(ConnectionResetError):  # So the part cannot pass for the whole.
            while client.recv(65536):
                pass
    (line,) = log()
    assert "read" in line and str(client.getsockname()[1]) in line


@pytest.mark.parametrize("kind", ["pcm", "mp3", "sse", "whole", "preview"])
def test_a_full_server_drops_its_slowest_reader(frontend, connect, log, monkeypatch, kind):
    monkeypatch.setattr("prosodyfe.server.admission.MAX_LAG_S", 0.5)
    with running(frontend, max_requests=1) as url:
        sent = request(**REPLIES[kind])
        clients = [connect(url, sent)]
        assert reply_on(clients[0]).status == 200
        wait_until(lambda: speak(url).is_success)  # The first now waits for its client.
        clients.append(connect(url, sent))
        assert reply_on(clients[1]).status == 200

        def trickle():
            for client in clients:
                with suppress(ConnectionError):
                    client.recv(20)

        wait_until(lambda: speak(url).is_success, trickle)
        wait_until(lambda: list(map(is_held, clients)) == [False, True])
        clients[1].close()
    (line,) = log()
    assert "slowest reader" in line


def test_a_full_server_keeps_the_listeners_that_it_has(frontend, connect, log):
    with running(frontend, max_requests=1) as url:
        sent = request(input="Go. [pause 20]")
        replies = [reply_on(connect(url, sent))]
        wait_until(lambda: speak(url).is_success)
        replies.append(reply_on(connect(url, sent)))
        time.sleep(0.3)
        assert speak(url).status_code == 429
        assert all(len(reply.read()) > 20 * 48000 for reply in replies)
    assert not log()


@pytest.mark.parametrize(
    "fields",
    [
        {"input": "Go [pause 60] on [pause 60] and on. Stop."},
        {"input": "Go [pause 60] on [pause 60] and on. Stop.", "stream_format": "sse"},
        {"input": "Go. [pause 60] " * 3, "stream": False},
        {"input": "Go. [pause 60] " * 2, "route": "/preview"},
    ],
)
def test_an_unread_reply_holds_little_memory(frontend, connect, fields):
    """Each of these has over 5 MB to send."""
    with running(frontend) as url:
        assert reply_on(connect(url, request(**fields))).read()
        tracemalloc.start()
        try:
            client = connect(url, request(**fields))
            assert reply_on(client).status == 200
            gc.collect()
            held_bytes, _ = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
        client.close()
    assert held_bytes < 1.5e6


def test_idle_connections_make_room_for_new_ones(frontend, connect, log, monkeypatch):
    monkeypatch.setattr("prosodyfe.server.connection.MAX_IDLE_CONNECTIONS", 2)
    with running(frontend, max_requests=2) as url:
        listener = reply_on(connect(url, request(input="Go. [pause 20]")))
        idle = [connect(url, start) for start in (b"", b"GET /", request()[:-9]) * 3]
        assert speak(url).is_success
        assert list(map(is_held, idle)) == [False] * 6 + [True] * 3
        assert len(listener.read()) > 20 * 48000
        idle[-1].close()
    assert len(log()) == 6


def test_stopping_beside_a_stalled_client_leaves_no_traceback(frontend, connect, log, monkeypatch):
    monkeypatch.setattr("prosodyfe.server.launch.SHUTDOWN_S", 1)
    with running(frontend) as url:
        client = connect(url, request(input="Go. [pause 20]"))
        assert reply_on(client).status == 200
    assert len(log()) == 1 and not is_held(client)


@pytest.mark.parametrize("value", [0, -1, float("nan"), float("inf")])
def test_a_timeout_must_be_a_time(frontend, value):
    with pytest.raises(ProsodyError, match="reply_timeout_s"):
        create_app(frontend, reply_timeout_s=value)


def test_the_command_passes_its_timeouts_on(monkeypatch):
    given = {}
    monkeypatch.setattr("prosodyfe.server.serve", lambda *_, **options: given.update(options))
    assert main(["serve", "--request-timeout", "2", "--reply-timeout", "0.5"]) == 0
    assert (given["request_timeout_s"], given["reply_timeout_s"]) == (2, 0.5)
