"""The routes."""

import base64
import json
import os
import time
import warnings
from collections.abc import AsyncIterator, Callable, Collection, Mapping
from contextlib import asynccontextmanager
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse, JSONResponse, Response, StreamingResponse
from pydantic import BaseModel, Field, model_validator
from starlette.exceptions import HTTPException

from prosodyfe.errors import ProsodyError, ProsodyWarning
from prosodyfe.frontend import Frontend
from prosodyfe.sentence import Mark
from prosodyfe.server.encoding import CHUNK_BYTES, FORMATS, encode
from prosodyfe.server.errors import Refusal
from prosodyfe.server.guard import Guard
from prosodyfe.server.preview import preview
from prosodyfe.server.reading import Reading, Voices
from prosodyfe.server.workers import Workers

T = TypeVar("T")

MAX_CHARACTERS = 20_000  # Five times OpenAI's limit, which leaves room for SSML.
MAX_REQUESTS = 64
MAX_PREVIEW_CHARACTERS, MAX_PREVIEW_S = 2000, 240
MODELS = ("prosodyfe", "tts-1", "tts-1-hd", "gpt-4o-mini-tts")
WARNINGS_HEADER = "X-Prosodyfe-Warnings"

_PAGE = {"/": "index.html", "/page.css": "page.css", "/page.js": "page.js", "/plot.js": "plot.js"}
_PAGE_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
_notes: ContextVar[list[str]] = ContextVar("notes")  # The warnings of the current request.


class _Text(BaseModel):
    """Apps add fields for other servers, so unknown ones are ignored, and null means unset."""

    input: str
    context: str = ""
    voice: str = "default"

    @model_validator(mode="before")
    @classmethod
    def _as_apps_send_it(cls, body: Any) -> Any:
        if not isinstance(body, dict):
            return body
        given = {name: value for name, value in body.items() if value is not None}
        voice = given.get("voice")
        return given | {"voice": voice.get("id")} if isinstance(voice, dict) else given


class _Speech(_Text):
    # A name, such as "org/model:tag". It chooses nothing, so a path or a URL would mislead.
    model: Annotated[str, Field(pattern=r"^(\w[\w .:@+-]*(/\w[\w .:@+-]*)*)?$")] = ""
    response_format: Literal["mp3", "opus", "aac", "flac", "wav", "pcm"] = "mp3"
    speed: Annotated[float, Field(ge=0.25, le=4)] = 1.0
    stream_format: Literal["audio", "sse"] = "audio"
    stream: bool = True
    instructions: str = ""


class _Preview(_Text):
    marks: dict[int, Mark | None] = {}


class _Job:
    """One request's turns on the workers."""

    def __init__(self, workers: Workers, request: Request) -> None:
        self._workers, self._request, self._start_s = workers, request, time.monotonic()
        self.notes: list[str] = []
        _notes.set(self.notes)

    async def run(self, work: Callable[[], T], sent_s: float = 0.0) -> T:
        try:
            return await self._workers.run(self._start_s + sent_s, work)
        except Exception as error:
            raise Refusal.of(error) from error

    async def check_client(self) -> None:
        if await self._request.is_disconnected():
            raise Refusal(499, "the client has gone")

    def headers(self) -> dict[str, str]:
        notes = [note[:200] for note in dict.fromkeys(self.notes)][:5]
        return {WARNINGS_HEADER: json.dumps(notes)} if notes else {}


def create_app(
    frontend: Frontend,
    *,
    voices: Mapping[str, Frontend] | None = None,
    api_key: str | None = None,
    origins: Collection[str] = (),
    max_characters: int = MAX_CHARACTERS,
    max_requests: int = MAX_REQUESTS,
    threads: int | None = None,
) -> FastAPI:
    """An ASGI app for `frontend` and any further `voices`, by name. It loads them all now.

    Without an `api_key` it answers only this machine, and of web pages only its own and `origins`.
    """
    if min(max_characters, max_requests, 1 if threads is None else threads) < 1:
        raise ProsodyError("the server's limits and its number of threads must be at least 1")
    served = Voices(frontend, voices or {})
    for voice in served.named.values():
        for kind in ("focus", "regressor", "engine", "renderer", "generator"):
            voice.stage(kind)
    workers = Workers(threads or min(os.cpu_count() or 1, 8))
    app = FastAPI(openapi_url=None, lifespan=_collecting_warnings)
    app.add_middleware(
        Guard,
        api_key=api_key,
        origins=origins,
        open_paths=(*_PAGE, "/health"),
        max_bytes=24 * max_characters + 4096,  # Two texts, each character as two JSON escapes.
        max_requests=max_requests,
    )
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
        job, name = _Job(workers, request), body.response_format
        if body.instructions:
            job.notes.append("instructions are ignored; use marks or SSML in the input")

        def begin() -> tuple[Reading, bool]:
            reading = Reading(served, body.voice, body.input, body.context, body.speed)
            # These headers state a length, which costs no wait if there is only one sentence.
            lone = name in ("wav", "flac") and reading.is_one_sentence()
            return reading, body.stream_format != "sse" and (lone or not body.stream)

        reading, whole = await job.run(begin)
        encoded = encode((speech.audio for _, speech in reading), name, whole=whole)

        async def chunks() -> AsyncIterator[bytes]:
            while (
                chunk := await job.run(lambda: next(encoded, None), reading.duration_s)
            ) is not None:
                if chunk:
                    yield chunk
                elif whole:
                    await job.check_client()

        # The status line waits for the first audio, so that most errors can still be told.
        await job.check_client()
        rest = chunks()
        first = await anext(rest)
        headers, media_type = job.headers(), FORMATS[name].media_type
        if whole and len(first) < CHUNK_BYTES:
            return Response(first, 200, headers, media_type)
        content = _chain(first, rest)
        if body.stream_format == "sse":
            content, media_type = _events(content), "text/event-stream"
        return StreamingResponse(content, 200, headers | {"X-Accel-Buffering": "no"}, media_type)

    @app.post("/preview")
    async def show(body: _Preview, request: Request) -> Response:
        _check_length(body, min(max_characters, MAX_PREVIEW_CHARACTERS))
        job = _Job(workers, request)
        reading = await job.run(
            partial(Reading, served, body.voice, body.input, body.context, marks=body.marks)
        )
        spoken, sentences = [], iter(reading)
        while pair := await job.run(lambda: next(sentences, None), reading.duration_s):
            spoken.append(pair)
            await job.check_client()
            if reading.duration_s > MAX_PREVIEW_S:
                raise Refusal(400, f"the page plays {MAX_PREVIEW_S} s at most", "input")
        shown = await job.run(lambda: preview(served.get(body.voice), spoken))
        return JSONResponse(shown | {"warnings": list(dict.fromkeys(job.notes))})

    @app.get("/v1/models/{name:path}")
    def model(name: str) -> Any:
        return {"id": name, "object": "model", "created": 0, "owned_by": "prosodyfe"}

    @app.get("/v1/models")
    async def models() -> Any:
        return {"object": "list", "data": list(map(model, MODELS))}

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
        if len(text) > limit:
            message = f"{param} has {len(text)} characters, over the limit of {limit}"
            raise Refusal(400, message, param, "string_above_max_length")


async def _chain(first: bytes, rest: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """A failure from here on breaks the connection, so a part is never taken for the whole."""
    yield first
    async for chunk in rest:
        yield chunk


async def _events(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    usage = {"input_tokens": 0, "output_tokens": 0, "total_tokens": 0}  # Clients require it.
    last: dict[str, object] = {"type": "speech.audio.done", "usage": usage}
    try:
        async for chunk in chunks:
            event = {"type": "speech.audio.delta", "audio": base64.b64encode(chunk).decode()}
            yield f"data: {json.dumps(event)}\n\n".encode()
    except Refusal as refusal:
        last = {"type": "error", **refusal.body()}
    yield f"data: {json.dumps(last)}\n\n".encode()


@asynccontextmanager
async def _collecting_warnings(_: FastAPI) -> AsyncIterator[None]:
    """Send each of our warnings to the client that caused it. Python would remember them all."""
    with warnings.catch_warnings():
        usual = warnings.showwarning

        def show(message: Warning | str, *rest: Any, **keywords: Any) -> None:
            if isinstance(message, ProsodyWarning) and (notes := _notes.get(None)) is not None:
                notes.append(str(message))
            else:
                usual(message, *rest, **keywords)

        warnings.simplefilter("always", ProsodyWarning)
        warnings.showwarning = show
        yield
