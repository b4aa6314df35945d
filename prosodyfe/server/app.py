"""The routes."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse, Response
from pydantic import BaseModel, Field, model_validator
from starlette.exceptions import HTTPException

from prosodyfe.core.audio import Audio
from prosodyfe.core.errors import ProsodyError
from prosodyfe.core.sentence import Mark
from prosodyfe.core.utterance import Speech, Utterance
from prosodyfe.frontend import Frontend
from prosodyfe.server import preview
from prosodyfe.server.conversations import CONVERSATION, Conversation, Conversations, InPath, after
from prosodyfe.server.errors import Refusal
from prosodyfe.server.guard import Guard
from prosodyfe.server.job import WARNINGS_HEADER, Job, collecting_warnings
from prosodyfe.server.limits import Limits
from prosodyfe.server.replies import json_reply, speech_reply
from prosodyfe.server.service import Service
from prosodyfe.server.synthesis import Reading
from prosodyfe.server.voices import Voices
from prosodyfe.server.workers import Workers

MAX_PREVIEW_CHARACTERS, MAX_PREVIEW_S = 2000, 240
MODELS = ("prosodyfe", "tts-1", "tts-1-hd", "gpt-4o-mini-tts")
ANALYSIS_S = 0.01  # Roughly, for one sentence.
ANALYSED_AT_ONCE = 4  # Sentences in one turn on a worker, since each turn may have to wait.
CONVERSATION_MODEL = "conversation:"
# What tells clients at one address apart. Open WebUI can send the last two, for its users.
IDENTITY_HEADERS = "authorization", "origin", "x-openwebui-user-id", "x-openwebui-chat-id"

_PAGE_FILES = "page.css", "page.js", "api.js", "player.js", "plot.js", "words.js"
_PAGE = {"/": "index.html"} | {f"/{name}": name for name in _PAGE_FILES}
_PAGE_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}


class _Text(BaseModel):
    """Apps add fields for other servers, so unknown ones are ignored. Null or "" means unset."""

    input: str
    context: str | list[Any] = ""
    voice: str = "default"

    @model_validator(mode="before")
    @classmethod
    def _as_apps_send_it(cls, body: Any) -> Any:
        if not isinstance(body, dict):
            return body
        if isinstance(voice := body.get("voice"), dict):
            body = body | {"voice": voice.get("id")}
        blank = {
            name for name, value in body.items() if isinstance(value, str) and not value.strip()
        }
        unset = blank - {"input"}
        return {
            name: value for name, value in body.items() if value is not None and name not in unset
        }


class _Speech(_Text):
    # A name, such as "org/model:tag". It chooses nothing, so a path or a URL would mislead.
    model: Annotated[str, Field(pattern=r"^(\w[\w .:@+-]*(/\w[\w .:@+-]*)*)?$")] = ""
    response_format: Literal["mp3", "opus", "aac", "flac", "wav", "pcm"] = "mp3"
    speed: Annotated[float, Field(ge=0.25, le=4)] = 1.0
    stream_format: Literal["audio", "sse"] = "audio"
    stream: bool = True
    instructions: str = ""
    conversation: str | None = None
    user: Any = None


class _Preview(_Text):
    marks: dict[int, Mark | None] = {}


def create_app(
    frontend: Frontend,
    *,
    voices: Mapping[str, Frontend] | None = None,
    api_key: str | None = None,
    origins: Collection[str] = (),
    max_characters: int = Limits.max_characters,
    max_requests: int = Limits.max_requests,
    request_timeout_s: float = Limits.request_timeout_s,
    reply_timeout_s: float = Limits.reply_timeout_s,
    max_conversations: int = Limits.max_conversations,
    conversation_timeout_s: float = Limits.conversation_timeout_s,
    threads: int | None = None,
) -> FastAPI:
    """An ASGI app for `frontend` and any further `voices`, by name. It loads them all now.

    Without an `api_key` it answers only this machine, and of web pages only its own and `origins`.

    >>> app = create_app(Frontend(engine="espeak"), api_key="secret")
    >>> "/v1/audio/speech" in [route.path for route in app.routes]
    True
    """
    limits = Limits(
        max_characters,
        max_requests,
        request_timeout_s,
        reply_timeout_s,
        max_conversations,
        conversation_timeout_s,
    )
    if threads is not None and threads < 1:
        raise ProsodyError(f"the server's number of threads must be at least 1, not {threads}")
    served = Voices(frontend, voices or {})
    for voice in served.named.values():
        for kind in ("focus", "regressor", "engine", "tracker", "renderer", "generator"):
            voice.stage(kind)
    workers = Workers(threads or min(os.cpu_count() or 1, 8))
    app = FastAPI(openapi_url=None, lifespan=collecting_warnings)
    app.state.service = service = Service(served, workers, limits, Conversations(limits))
    app.add_middleware(
        Guard, api_key=api_key, origins=origins, open_paths=(*_PAGE, "/health"), limits=limits
    )
    app.add_middleware(InPath)
    app.add_middleware(
        CORSMiddleware,
        allow_origins=["*"] if api_key else list(origins),
        allow_methods=["GET", "POST"],
        allow_headers=["*"],
        expose_headers=[WARNINGS_HEADER],
    )
    for error in (Refusal, HTTPException, RequestValidationError):
        app.add_exception_handler(error, lambda _, error: Refusal.of(error).response())
    for route, name in _PAGE.items():
        app.get(route)(_file(name))

    @app.post("/audio/speech")  # For a base URL given without its /v1.
    @app.post("/v1/audio/speech")
    async def speech(body: _Speech, request: Request) -> Response:
        _check_length(body, max_characters)
        voice = served.get(body.voice)
        with _job(workers, request) as job:
            if body.instructions:
                job.warn("instructions are ignored; use marks or SSML in the input")
            conversation, name = _conversation(service, body, request), body.response_format
            async with conversation.lock:
                context = after(conversation.context_for(body.input, voice), body.context)
                begin = partial(Reading, served, voice, context, body.speed)
                reading = await _analysed(job, begin, body.input)
                conversation.add_text(body.input, reading.analysed)
            # These headers state a length, which is worth the wait for only one sentence.
            lone = name in ("wav", "flac") and len(reading.sentences) <= 1
            sse = body.stream_format == "sse"
            whole = not sse and (lone or not body.stream)
            return await speech_reply(
                job, _audio(reading, conversation), name, whole=whole, sse=sse
            )

    max_shown = min(max_characters, MAX_PREVIEW_CHARACTERS)

    @app.get("/preview")
    async def preview_limits() -> Any:
        return {"max_characters": max_shown}

    @app.post("/preview")
    async def show(body: _Preview, request: Request) -> Response:
        _check_length(body, max_shown)
        voice = served.get(body.voice)
        pipeline = served.pipeline(voice)
        # In a job of its own, whose warnings are about markup that was only tried.
        write_marks = partial(preview.text_to_speak, pipeline, body.input, body.marks)
        body.input = await Job(workers).run(write_marks)
        _check_length(body, max_shown)
        with _job(workers, request) as job:
            begin = partial(Reading, served, voice, body.context)
            reading = await _analysed(job, begin, body.input)
            spoken, duration_s = list[tuple[Utterance, Speech]](), 0.0
            if not reading.sentences:
                raise Refusal(400, "the text has no words to show", "input")
            while reading.sentences:
                spoken += await job.run(reading.speak_next, duration_s)
                await job.check_client()
                duration_s = sum(speech.audio.duration_s for _, speech in spoken)
                if duration_s > MAX_PREVIEW_S:
                    raise Refusal(400, f"the page plays {MAX_PREVIEW_S} s at most", "input")
            result = partial(preview.result, pipeline, body.input, spoken, job.take_warnings())
            return await json_reply(job, await job.run(result))

    @app.get("/v1/models/{name:path}")
    def model(name: str) -> Any:
        return {"id": name, "object": "model", "created": 0, "owned_by": "prosodyfe"}

    @app.get("/v1/models")
    async def models() -> Any:
        return {"object": "list", "data": list(map(model, MODELS))}

    @app.get("/audio/models")
    @app.get("/v1/audio/models")
    async def audio_models() -> Any:
        return {"models": [{"id": name, "name": name} for name in MODELS]}  # As Open WebUI reads.

    @app.get("/audio/voices")
    @app.get("/v1/audio/voices")
    async def list_voices() -> Any:
        rows = served.named.items()
        return {"voices": [{"id": n, "name": n, "lang": v.language.code} for n, v in rows]}

    @app.get("/health")
    async def health() -> Any:
        return {"status": "ok"}

    return app


def _file(name: str) -> Callable[[], FileResponse]:
    path = Path(__file__).parent / "page" / name
    return lambda: FileResponse(path, media_type=_PAGE_TYPES[path.suffix[1:]])


def _check_length(body: _Text, limit: int) -> None:
    for param, text in (("input", body.input), ("context", body.context)):
        if isinstance(text, str) and len(text) > limit:  # The body's limit bounds a list.
            message = f"{param} has {len(text)} characters, over the limit of {limit}"
            raise Refusal(400, message, param, "string_above_max_length")


@contextmanager
def _job(workers: Workers, request: Request) -> Iterator[Job]:
    """A job that is closed here if it fails, or else by its reply."""
    job = Job(workers, request)
    try:
        yield job
    except BaseException:
        job.close()
        raise


def _conversation(service: Service, body: _Speech, request: Request) -> Conversation:
    """The one that the request names, or else one that is not remembered."""
    name = body.conversation or request.scope.get(CONVERSATION)
    if name is None and body.model.startswith(CONVERSATION_MODEL):
        name = body.model.removeprefix(CONVERSATION_MODEL)
    address = request.client.host if request.client else ""
    if name is None:
        return Conversation(address)
    identity = (request.headers.get(header) for header in IDENTITY_HEADERS)
    return service.conversations.get(name, address, body.user, *identity)


async def _analysed(job: Job, begin: Callable[[], Reading], text: str) -> Reading:
    """In several turns, so that a long text does not hold up a short one."""

    def analyse(reading: Reading) -> bool:
        return all(reading.analyse_next() for _ in range(ANALYSED_AT_ONCE))

    def start() -> tuple[Reading, bool]:
        reading = begin()
        reading.read(text)
        return reading, analyse(reading)

    reading, more = await job.run(start)
    await job.check_client()
    while more:
        more = await job.run(partial(analyse, reading), ANALYSIS_S * len(reading.sentences))
        await job.check_client()
    return reading


def _audio(reading: Reading, conversation: Conversation) -> Iterator[Audio]:
    yield from reading.audio()
    conversation.add_speech(reading.voice, reading.pitched)
