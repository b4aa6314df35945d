"""Context that a request brings or the server remembers, and the voices that a text may name."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from listening import Listener

from prosodyfe import Frontend, Registry

for library in "httpx", "av", "uvicorn", "fastapi":
    pytest.importorskip(library)

from fastapi.testclient import TestClient  # noqa: E402

from prosodyfe.server import create_app  # noqa: E402

ID, OTHER_ID = "f3a9c1d07be2445a", "0b6e5d2c9a8f4e17"


@pytest.fixture(scope="module")
def listener():
    return Listener()


@contextmanager
def serving(listener, **options):
    """A function that speaks a text. The header `x-address` stands for the client's address."""
    app = create_app(listener.frontend, **options)

    async def addressed(scope, receive, send):
        if address := dict(scope.get("headers", ())).get(b"x-address"):
            scope["client"] = address.decode(), 1
        await app(scope, receive, send)

    def post(text, base="", headers=None, **fields):
        body = {"input": text, "response_format": "pcm", **fields}
        return web.post(f"{base}/v1/audio/speech", json=body, headers=headers)

    with TestClient(addressed, "http://localhost", client=("127.0.0.1", 1)) as web:
        post.web = web
        yield post


@pytest.fixture
def post(listener):
    with serving(listener, origins=["http://localhost:3000"]) as send:
        yield send


def test_nothing_is_remembered_unasked(listener, post):
    post("Who left?")
    post("Ann left.")
    assert listener.contexts["Ann left."] == []


@pytest.mark.parametrize(
    "way", [{"conversation": ID}, {"model": f"conversation:{ID}"}, {"base": f"/conversations/{ID}"}]
)
def test_a_conversation_gives_each_text_those_before_it(listener, post, way):
    for text in "One.", "Two. Three.", "Four.", "Five.", "Six.":
        post(text, **way).raise_for_status()
    assert listener.contexts["Six."] == ["Two.", "Three.", "Four.", "Five."]
    assert len(listener.context.pitched) == 5


def test_sentence_by_sentence_sounds_as_the_whole_text_does(espeak):
    texts = ["Ann bought the red car.", "Bob bought the blue car."]
    with serving(type("Served", (), {"frontend": espeak})) as post:
        parts = [post(text, conversation=ID).content for text in texts]
        assert parts[1] != post(texts[1]).content
        assert len(b"".join(parts)) == pytest.approx(len(post(" ".join(texts)).content), abs=4)


@pytest.mark.parametrize(
    "other",
    [
        {"conversation": OTHER_ID},
        {"user": "bob"},
        {"headers": {"x-address": "127.0.0.2"}},
        {"headers": {"authorization": "Bearer another"}},
        {"headers": {"origin": "http://localhost:3000"}},
        {"headers": {"x-openwebui-user-id": "bob"}},
    ],
)
def test_another_client_has_another_conversation(listener, post, other):
    post("It is secret.", conversation=ID)
    post("It is mine.", **{"conversation": ID} | other).raise_for_status()
    post("Go on.", conversation=ID)
    assert listener.contexts["It is mine."] == []
    assert listener.contexts["Go on."] == ["It is secret."]


@pytest.mark.parametrize("name", ["1", "default", "a" * 129, "../" * 8])
def test_an_id_that_is_easy_to_guess_is_refused_with_a_good_one(post, name):
    error = post("Hi.", conversation=name).json()["error"]
    assert error["param"] == "conversation"
    assert post("Hi.", conversation=error["message"].split()[-1]).is_success


def test_the_other_routes_are_under_a_conversations_url_and_show_none_of_it(listener, post):
    base = f"/conversations/{ID}"
    post("It is secret.", base)
    assert post.web.get(f"{base}/v1/audio/voices").json()["voices"][0]["id"] == "default"
    assert post.web.post(f"{base}/preview", json={"input": "Show me."}).is_success
    assert listener.contexts["Show me."] == []


def test_a_conversation_needs_the_key(listener):
    with serving(listener, api_key="secret") as post:
        assert post("Hi.", f"/conversations/{ID}").status_code == 401


@pytest.mark.filterwarnings("ignore::prosodyfe.ProsodyWarning")
def test_a_retry_a_refused_text_and_an_earlier_scene_are_no_context(listener, post):
    for text in "Old.", "* * *", "One.", "Two.", "Two.", "Bad. Go [pause 99] on.", "Three.":
        post(text, conversation=ID)
    assert listener.contexts["Two."] == ["One."]
    assert listener.contexts["Three."] == ["One.", "Two."]


def test_a_text_that_is_asked_for_ahead_follows_one_not_yet_spoken(listener):
    with serving(listener, threads=2) as post, ThreadPoolExecutor(1) as pool:
        first = pool.submit(post, "Wait here.", conversation=ID)
        assert listener.waiting.wait(60)
        post("Ahead.", conversation=ID)
        listener.gate.set()
        first.result()
        post("Last.", conversation=ID)
    assert listener.contexts["Last."] == ["Wait here.", "Ahead."]


def test_a_conversation_is_forgotten(listener):
    with serving(listener, conversation_timeout_s=0.05) as post:
        post("One.", conversation=ID)
        time.sleep(0.1)
        post("Later.", conversation=ID)
    assert listener.contexts["Later."] == []


def test_one_address_cannot_push_out_anothers_conversation(listener):
    with serving(listener, max_conversations=3) as post:
        post("Kept.", conversation=ID, headers={"x-address": "127.0.0.2"})
        for number in range(4):
            post("Many.", conversation=f"{ID}{number}")
        post("Newest.", conversation=f"{ID}3")
        post("Oldest.", conversation=f"{ID}0")
        post("Other.", conversation=ID, headers={"x-address": "127.0.0.2"})
    found = [listener.contexts[text] for text in ("Newest.", "Oldest.", "Other.")]
    assert found == [["Many."], [], ["Kept."]]


def test_a_context_may_be_turns_which_follow_what_is_remembered(listener, post):
    turns = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "<speak>Who?"}]
    post("Hello.", conversation=ID)
    post("Ann.", conversation=ID, context=turns).raise_for_status()
    assert listener.contexts["Ann."] == ["Hello.", "Who?"]
    assert listener.context.roles == ("assistant", "user")
    assert post("Ann.", context=[3]).json()["error"]["param"] == "context"


def test_ssml_chooses_only_among_the_served_voices(listener, espeak, monkeypatch):
    spoken = Frontend(espeak.language, engine="espeak", focus="marks")
    spoken.say("Loaded.")
    with serving(
        type("Served", (), {"frontend": spoken}), voices={"ann": listener.frontend}
    ) as post:
        post("Loaded.", voice="ann")
        monkeypatch.setattr(Registry, "prepare", lambda *given: pytest.fail(f"loaded {given}"))
        assert post('<speak>Not me. <voice name="ann">Me.</voice></speak>').is_success
        assert listener.said[-2:] == ["Loaded.", "Me."]
        for name in "en_GB-alba-medium", "../voice.onnx", "en-gb":
            reply = post(f'<speak><voice name="{name}">Hi.</voice></speak>')
            assert name in json.loads(reply.raise_for_status().headers["x-prosodyfe-warnings"])[0]
        for tag in "zh-CN", "de":
            foreign = f'<speak><lang xml:lang="{tag}">Hallo</lang></speak>'
            assert "no voice for the language" in post(foreign).json()["error"]["message"]
            assert post("Hi.", context=foreign).is_success


def test_a_generic_language_and_a_lexicon_are_served(espeak):
    listener = Listener(lexicon={"Nguyen": "win"})
    with serving(listener, voices={"anna": Frontend("de", engine="espeak")}) as post:
        assert len(post("Ich habe *drei* Katzen.", voice="anna").content) > 48000
        assert post('<speak>Ask Nguyen. <lang xml:lang="de-DE">Danke.</lang></speak>').is_success
    assert listener.said == ["Ask win."]
