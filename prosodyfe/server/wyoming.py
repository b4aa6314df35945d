"""The Wyoming protocol, which Home Assistant speaks: its connections and their events."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from wyoming.error import Error
from wyoming.event import Event, async_read_event, async_write_event
from wyoming.ping import Pong

from prosodyfe.server import connection
from prosodyfe.server.admission import Admission, Client, Stalled
from prosodyfe.server.conversations import Conversation
from prosodyfe.server.errors import Refusal, log, log_drop
from prosodyfe.server.service import Service
from prosodyfe.server.wyoming_speech import Request, Text, info, speak

LINGER_S = 1.0  # For a client to read an error. To close on unread input would discard it.


@asynccontextmanager
async def serving(service: Service, listener: socket.socket) -> AsyncIterator[None]:
    async def connected(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.CancelledError):  # asyncio would log it.
            await _Connection(service, admission, peers, reader, writer).run()

    admission, peers = Admission(service.limits.max_requests), dict[_Connection, Any]()
    server = await asyncio.start_server(connected, sock=listener)
    try:
        yield
    finally:
        server.close()
        tasks = list(peers.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks)


class _Reader:
    """Refuses an event that is too large, which the library would read whole."""

    def __init__(self, reader: asyncio.StreamReader, max_bytes: int) -> None:
        self._reader, self._max_bytes = reader, max_bytes

    async def readline(self) -> bytes:
        line = b""
        while True:  # Older clients put the text in this line, so it may outgrow the buffer.
            try:
                return line + await self._reader.readuntil()
            except asyncio.LimitOverrunError as error:
                self._check(len(line) + error.consumed)
                line += await self._reader.readexactly(error.consumed)

    async def readexactly(self, size: int) -> bytes:
        self._check(size)
        return await self._reader.readexactly(size)

    def _check(self, size: int) -> None:
        if size > self._max_bytes:
            raise Refusal(413, f"the event is over the limit of {self._max_bytes} bytes")


class _Connection:
    """`peers` is shared: the open connections and their tasks, by the age of their latest event."""

    def __init__(
        self,
        service: Service,
        admission: Admission,
        peers: dict["_Connection", Any],
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
    ) -> None:
        self._service, self._limits, self._admission = service, service.limits, admission
        self._peers, self._reader, self._writer = peers, reader, writer
        self._address = (writer.get_extra_info("peername") or ("?", 0))[:2]
        self._conversation = Conversation(self._address[0])
        self._speaking = False

    async def run(self) -> None:
        connection.limit_send_buffer(self._writer.transport)
        self._peers[self] = asyncio.current_task()
        idle = [peer for peer in self._peers if not peer._speaking]
        if len(idle) > connection.MAX_IDLE_CONNECTIONS:
            log_drop(idle[0]._address, "it was the oldest of too many idle connections")
            self._peers.pop(idle[0]).cancel()
        try:
            await self._answer_all()
            self._writer.close()
            await Client(self._limits.reply_timeout_s).wait(self._writer.wait_closed())
        except* Stalled as group:
            log_drop(self._address, str(group.exceptions[0]))
        except* OSError:
            pass  # The client has gone.
        finally:
            self._peers.pop(self, None)
            if not self._writer.is_closing() or self._writer.transport.get_write_buffer_size():
                connection.reset(self._writer.transport)

    async def _answer_all(self) -> None:
        timeout_s = self._limits.request_timeout_s
        try:
            while True:
                event = await Client(timeout_s).wait(self._read(), fault="sent no request")
                self._peers[self] = self._peers.pop(self)
                await self._answer(event)
                timeout_s = self._limits.reply_timeout_s
        except* EOFError:
            pass
        except* Refusal as group:
            await self._refuse(Refusal.of(group.exceptions[0]))

    async def _answer(self, event: Event) -> None:
        if event.type == "describe":
            await self._write(info(self._service.voices).event())
        elif event.type == "ping":
            await self._write(Pong(_printable(event.data.get("text"))).event())
        elif event.type in ("synthesize", "synthesize-start"):
            await self._synthesise(event)
        elif event.type in ("synthesize-chunk", "synthesize-stop"):
            raise Refusal(400, f"{event.type} came with no synthesize-start")

    async def _synthesise(self, event: Event) -> None:
        if self._speaking:
            raise Refusal(400, "synthesize-start came before the last one's synthesize-stop")
        request, text = Request.of(event), Text(self._limits.max_characters)
        conversation = self._conversation
        if (name := request.context.conversation) is not None:
            conversation = self._service.conversations.get(name, self._address[0])
        if not request.streamed:
            text.end(event.data.get("text"))
        client = Client(self._limits.reply_timeout_s)
        with self._admission.admitted(client):
            self._speaking = True
            async with asyncio.TaskGroup() as tasks:
                if request.streamed:
                    tasks.create_task(self._read_text(text))
                await speak(self._service, request, text, conversation, client, self._writer)
            self._speaking = False

    async def _read_text(self, text: Text) -> None:
        whole = ""
        while (event := await self._read()).type != "synthesize-stop":
            if event.type == "synthesize-chunk":
                text.add(event.data.get("text"))
            elif event.type == "synthesize":  # The text again, for servers that cannot stream.
                whole = event.data.get("text", "")
            else:
                await self._answer(event)
            await asyncio.sleep(0)  # Reading from a quick client never waits.
        text.end("" if text.whole else whole)

    async def _read(self) -> Event:
        reader: Any = _Reader(self._reader, self._limits.max_body_bytes)
        with suppress(AttributeError, KeyError, TypeError, RecursionError):  # It checks nothing.
            event = await async_read_event(reader)
            if event and isinstance(event.data, dict):
                return event
        raise Refusal(400, "this is not a Wyoming event")

    async def _write(self, event: Event) -> None:
        await Client(self._limits.reply_timeout_s).wait(async_write_event(event, self._writer))

    async def _refuse(self, refusal: Refusal) -> None:
        """Home Assistant ignores an error and waits on, so it is logged and the connection ends."""
        self._speaking = False
        log.warning("Refused the client at %s, port %s: %r", *self._address, str(refusal))
        await self._write(Error(_printable(str(refusal)) or "", refusal.code).event())
        self._writer.write_eof()
        with suppress(TimeoutError):
            async with asyncio.timeout(LINGER_S):
                while await self._reader.read(1 << 16):
                    pass


def _printable(text: object) -> str | None:
    """JSON can carry a lone surrogate, and UTF-8 cannot."""
    return text.encode(errors="replace").decode() if isinstance(text, str) else None
