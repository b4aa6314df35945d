"""Conversations that the server remembers, for clients that send a sentence at a time."""

import asyncio
import hashlib
import re
import secrets
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

from starlette.types import ASGIApp, Receive, Scope, Send

from prosodyfe.core.sentence import Context
from prosodyfe.pipeline.turns import Preceding
from prosodyfe.server.errors import Refusal
from prosodyfe.server.limits import Limits

# Two clients with one id would share a conversation, so "1" and "test" will not do.
MIN_ID_CHARACTERS, MAX_ID_CHARACTERS = 16, 128
CONVERSATION = "prosodyfe.conversation"  # The key, in a request's scope, of an id from its path.


@dataclass
class Conversation:
    """A `Context` is of bounded size, so a conversation is too."""

    address: str
    # Held while a text is analysed. Apps ask ahead, so the next may come before this is spoken.
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    expiry: asyncio.TimerHandle | None = None
    _before: Context = field(default_factory=Context)  # That of the latest text,
    _after: Context = field(default_factory=Context)
    _text: bytes = b""  # which is kept as a digest.
    _voice: object = None
    _spoken: tuple[Context, Context] | None = None

    def context_for(self, text: str, voice: object) -> Context:
        """A text that is sent again is a retry or a replay, and does not follow itself."""
        context, spoken = self._after, self._spoken
        if _digest(text) == self._text:
            context = self._before
        elif spoken and spoken[0] is context:
            context = spoken[1]
        return context if voice == self._voice else replace(context, pitched=())

    def add(self, text: str, voice: object, after: Context) -> None:
        self._before = self.context_for(text, voice)
        self._text, self._voice, self._after = _digest(text), voice, after

    def update(self, analysed: Context, spoken: Context) -> None:
        """Add how a text was spoken, which counts unless another has come since.

        A worker calls this, so it makes only one assignment.
        """
        self._spoken = analysed, spoken


class Conversations:
    """There is no lock, as only the event loop comes here."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._open: dict[bytes, Conversation] = {}  # The longest unused first.

    def get(self, name: str, address: str, *identity: object) -> Conversation:
        """The same `name` is another conversation at another address, or for another identity."""
        pattern = rf"[\w-]{{{MIN_ID_CHARACTERS},{MAX_ID_CHARACTERS}}}"
        if not re.fullmatch(pattern, name, re.ASCII):
            raise Refusal(
                400,
                f"a conversation's id is {MIN_ID_CHARACTERS} to {MAX_ID_CHARACTERS} random letters "
                f"or digits, such as {secrets.token_hex(16)}",
                "conversation",
            )
        key = _digest((name, address, identity))
        conversation = self._forget(key) if key in self._open else Conversation(address)
        if len(self._open) >= self._limits.max_conversations:
            self._make_room()
        self._open[key] = conversation
        conversation.expiry = asyncio.get_running_loop().call_later(
            self._limits.conversation_timeout_s, self._forget, key
        )
        return conversation

    def _make_room(self) -> None:
        """At the cost of the address that has most, so that one cannot push out the others."""
        ((address, _),) = Counter(each.address for each in self._open.values()).most_common(1)
        self._forget(next(key for key, each in self._open.items() if each.address == address))

    def _forget(self, key: bytes) -> Conversation:
        conversation = self._open.pop(key)
        if conversation.expiry:
            conversation.expiry.cancel()
        return conversation


class InPath:
    """ASGI middleware that serves every route under /conversations/ID too."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if found := re.fullmatch(r"(.*?)/conversations/([^/]*)(/.+)", scope.get("path", "")):
            scope.update({"path": found[1] + found[3], CONVERSATION: found[2]})
        await self.app(scope, receive, send)


def after(remembered: Context, given: str | list[Any] | None) -> Preceding:
    """A request's own context follows what was remembered."""
    if not (remembered.sentences and given):
        return given or remembered
    return [remembered, *([given] if isinstance(given, str) else given)]


def _digest(value: object) -> bytes:
    return hashlib.sha256(ascii(value).encode()).digest()
