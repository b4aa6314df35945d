"""Who may ask, and how much: checked before any request is parsed."""

import asyncio
import hmac
import ipaddress
from collections.abc import Collection
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from prosodyfe.server.errors import Refusal

# Chosen. A client that stalls for this long gives up its place.
_UPLOAD_S, _DOWNLOAD_S = 20.0, 300.0
_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (
        b"content-security-policy",
        b"default-src 'self'; media-src blob:; img-src data:; frame-ancestors 'none'",
    ),
]


def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return host.lower() == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


@dataclass
class Guard:
    """ASGI middleware. Its counter needs no lock, as only the event loop touches it."""

    app: ASGIApp
    api_key: str | None
    origins: Collection[str]
    open_paths: Collection[str]  # These need no key.
    max_bytes: int
    max_requests: int
    _running: int = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_in_time(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            async with asyncio.timeout(_DOWNLOAD_S):
                await send(message)

        works = scope["method"] == "POST"
        try:
            self._admit(scope, headers := Headers(scope=scope))
            unread = [await self._body(headers, receive)]
            if works and self._running >= self.max_requests:
                message = f"the server is busy with {self._running} requests; try again shortly"
                raise Refusal(429, message, code="rate_limit_exceeded")
        except Refusal as refusal:
            return await refusal.response()(scope, receive, send_in_time)

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        self._running += works
        try:
            await self.app(scope, replay, send_in_time)
        finally:
            self._running -= works

    def _admit(self, scope: Scope, headers: Headers) -> None:
        if self.api_key:
            scheme, _, key = headers.get("authorization", "").partition(" ")
            right = hmac.compare_digest(key.strip().encode("latin-1"), self.api_key.encode())
            if not (right and scheme.lower() == "bearer") and scope["path"] not in self.open_paths:
                raise Refusal(401, "the API key is missing or wrong", code="invalid_api_key")
            return
        # Any page in a browser can reach loopback, by its address or by a name that points there.
        host, origin = headers.get("host", ""), headers.get("origin")
        name = host if host.endswith("]") else host.rsplit(":", 1)[0]
        if not is_loopback(name) or not is_loopback((scope.get("client") or ["localhost"])[0]):
            raise Refusal(403, "without an API key, this server answers only on localhost")
        if origin is not None and origin not in (f"{scope['scheme']}://{host}", *self.origins):
            raise Refusal(403, "another page may use this server only with --allow-origin or a key")

    async def _body(self, headers: Headers, receive: Receive) -> Message:
        too_large = Refusal(413, f"the request is over the limit of {self.max_bytes} bytes")
        if int(headers.get("content-length", 0)) > self.max_bytes:
            raise too_large
        body, more = bytearray(), True
        try:
            async with asyncio.timeout(_UPLOAD_S):
                while more:
                    message = await receive()
                    body += message.get("body", b"")
                    more = message.get("more_body", False)
                    if len(body) > self.max_bytes:
                        raise too_large
        except TimeoutError:
            raise Refusal(408, "the request took too long to arrive") from None
        return {"type": "http.request", "body": bytes(body)}
