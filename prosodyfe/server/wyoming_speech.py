"""What a Wyoming client is told of the voices, and how its text is spoken."""

import asyncio
import re
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial
from importlib.metadata import version
from typing import Any

from pydantic import BaseModel, ValidationError
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.event import Event, Eventable, async_write_event
from wyoming.info import Attribution, Info, TtsProgram, TtsVoice, TtsVoiceSpeaker
from wyoming.tts import SynthesizeStopped

from prosodyfe.audiofile.pcm import Resampler, pcm16
from prosodyfe.frontend import Frontend, pipeline_of
from prosodyfe.server.admission import Client
from prosodyfe.server.conversations import Conversation, after
from prosodyfe.server.errors import Refusal, log
from prosodyfe.server.job import Job
from prosodyfe.server.service import Service
from prosodyfe.server.synthesis import Reading
from prosodyfe.server.voices import Voices, own_name, speakers
from prosodyfe.text import ssml
from prosodyfe.text.pieces import QUIET_S, STALLED_S, Piece, Signal

CHUNK_BYTES = 2048  # As wyoming-piper sends, which small devices may count on.


def info(voices: Voices) -> Info:
    about: dict[str, Any] = {"attribution": Attribution("prosodyfe", ""), "installed": True}
    listed = []
    for name, voice in voices.named.items():
        # As wyoming-piper names them, so that an assistant that was set up for it carries on.
        own = own_name(voice)
        name = own if name == "default" else name
        locale = re.findall(r"^([a-z]{2,3}_[A-Z]{2})-", own)
        languages = [*locale, voice.language.code, *getattr(voice.language, "tags", ())]
        each = [TtsVoiceSpeaker(speaker) for speaker in speakers(voice)] or None
        listed.append(
            TtsVoice(
                name, description=name, version=None, languages=languages, speakers=each, **about
            )
        )
    program = TtsProgram(
        "prosodyfe",
        description="Speech with emphasis that fits its context",
        version=version("prosodyfe"),
        voices=listed,
        supports_synthesize_streaming=True,
        **about,
    )
    return Info(tts=[program])


class _Voice(BaseModel):
    name: str | None = None
    language: str | None = None
    speaker: str | int | None = None


class _Context(BaseModel):
    """The protocol leaves its keys open. Other programs' are ignored."""

    turns: str | list[Any] | None = None
    conversation: str | None = None


class Request(BaseModel):
    streamed: bool
    voice: _Voice = _Voice()
    text_format: str = "text"
    context: _Context = _Context()

    @staticmethod
    def of(event: Event) -> "Request":
        fields = {name: value for name, value in event.data.items() if value is not None}
        try:
            return Request.model_validate(fields | {"streamed": event.type == "synthesize-start"})
        except ValidationError as error:
            first = error.errors()[0]
            raise Refusal(400, f"{first['loc'][0]}: {first['msg']}") from error

    def choice(self, voices: Voices) -> tuple[Frontend, str]:
        """The voice, and its speaker or ""."""
        voice, speaker = voices.get(self.voice.name or "default"), str(self.voice.speaker or "")
        if (tag := self.voice.language) and not self.voice.name:
            code = pipeline_of(voice).stages.registry.language_code(tag) or tag[:40]
            voice = voices.speaking(code.partition("-")[0])
        known = speakers(voice)
        by_number = {str(number): name for number, name in enumerate(known)}
        if speaker and speaker not in known and speaker not in by_number:
            log.warning("The voice has no speaker %.40r, so its own is used", speaker)
        return voice, speaker if speaker in known else by_number.get(speaker, "")


class Text:
    """A request's text, which may arrive while its start is spoken."""

    def __init__(self, max_characters: int) -> None:
        self._max_characters, self._taken, self._changed = max_characters, 0, asyncio.Event()
        self._quiet_s = 0.0
        self.whole, self.ended = "", False

    def add(self, piece: object) -> None:
        if not isinstance(piece, str):
            raise Refusal(400, "text: Input should be a valid string")
        if len(self.whole) + len(piece) > self._max_characters:
            message = f"the text is over the limit of {self._max_characters} characters"
            raise Refusal(400, message, code="string_above_max_length")
        if piece:
            self.whole += piece
            self._changed.set()

    def end(self, piece: object) -> None:
        self.add(piece)
        self.ended = True
        self._changed.set()

    async def take(self) -> Piece:
        """All that has come since the last call, or else a signal that nothing has."""
        for wait_s, signal in (QUIET_S, Signal.QUIET), (STALLED_S, Signal.STALLED):
            if self._quiet_s < wait_s and not self._changed.is_set():
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._changed.wait(), wait_s - self._quiet_s)
                if not self._changed.is_set():
                    self._quiet_s = wait_s
                    return signal
        await self._changed.wait()
        self._changed.clear()
        piece, self._taken, self._quiet_s = self.whole[self._taken :], len(self.whole), 0.0
        return piece


async def speak(
    service: Service,
    request: Request,
    text: Text,
    conversation: Conversation,
    client: Client,
    writer: asyncio.StreamWriter,
) -> None:
    """Each stretch of speech has its own audio-start and audio-stop, as the protocol has it."""
    (voice, speaker), job = request.choice(service.voices), Job(service.workers)
    resampler: Resampler | None = None

    async def send(message: Eventable) -> None:
        event = message.event()
        await client.wait(async_write_event(event, writer), len(event.payload or b""))
        await asyncio.sleep(0)  # Sending to a quick client never waits.

    async def more_text() -> Piece:
        return await client.wait(text.take(), fault="sent no more text")

    def stretch(piece: Piece, last: bool) -> Iterator[tuple[bytes, int]]:
        nonlocal resampler
        if last and piece == text.whole:
            bare = request.text_format == "ssml" and not ssml.is_ssml(text.whole)
            reading.read(f"<speak>{text.whole}</speak>" if bare else text.whole)
        else:
            reading.read_piece(piece, last)
        for block in job.played(reading.audio()):
            # Home Assistant writes one header for the whole reply.
            resampler = resampler or Resampler(block.rate_hz)
            yield pcm16(resampler.push(block)), resampler.rate_hz
        if resampler and len(rest := resampler.flush()):
            yield pcm16(rest), resampler.rate_hz

    with closing(job):
        remembered = conversation.context_for(text.whole, (voice, speaker))
        context = after(remembered, request.context.turns)
        reading = await job.run(partial(Reading, service.voices, voice, context, speaker=speaker))
        last = False
        while not last:
            piece, last = await more_text(), text.ended
            if request.text_format == "ssml":
                if not last:
                    continue
                piece = text.whole
            blocks, started = stretch(piece, last), False
            while block := await job.run(partial(next, blocks, None)):
                pcm, rate_hz = block
                if not started:
                    started = True
                    await send(AudioStart(rate_hz, 2, 1))
                for at in range(0, len(pcm), CHUNK_BYTES):
                    await send(AudioChunk(rate_hz, 2, 1, pcm[at : at + CHUNK_BYTES]))
            if last:
                conversation.add_text(text.whole, reading.analysed)
                conversation.add_speech((voice, speaker), reading.pitched)
            if started:
                await send(AudioStop())
        for message in job.take_warnings():
            log.warning("%r", message)
        if request.streamed:
            await send(SynthesizeStopped())
