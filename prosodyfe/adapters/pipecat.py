"""A text-to-speech service for Pipecat."""

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from typing import Any

from prosodyfe.adapters.voice import Voice
from prosodyfe.core.errors import require
from prosodyfe.core.sentence import is_wide
from prosodyfe.frontend import Frontend

require("pipecat", extra="pipecat")

from pipecat.frames.frames import (  # noqa: E402
    EndFrame,
    ErrorFrame,
    TTSAudioRawFrame,
    TTSStoppedFrame,
)
from pipecat.processors.aggregators.llm_context import LLMContext  # noqa: E402
from pipecat.services.settings import TTSSettings  # noqa: E402
from pipecat.services.tts_service import TextAggregationMode, TTSService  # noqa: E402

# Pipecat gives up on a reply that is silent for this long. Its own 3 s would cut off a slow voice.
MAX_SILENCE_S = 300.0


class ProsodyTTSService(TTSService):
    """Speaks each reply with the messages of `context` before it. `options` are `TTSService`'s."""

    def __init__(self, frontend: Frontend, context: LLMContext, **options: Any) -> None:
        super().__init__(
            text_aggregation_mode=TextAggregationMode.TOKEN,  # Its sentences would cut marks.
            push_text_frames=False,  # They come from the word times.
            push_start_frame=True,
            stop_frame_timeout_s=MAX_SILENCE_S,
            settings=TTSSettings(model=None, voice=None, language=None),
            **options,
        )
        self._voice, self._chat = Voice(frontend), context
        # By Pipecat's audio context: a reply's tokens, ended by None, and the task that says them.
        self._replies: dict[str, tuple[asyncio.Queue[str | None], asyncio.Task[None]]] = {}

    def can_generate_metrics(self) -> bool:
        return True

    async def run_tts(self, text: str, context_id: str) -> AsyncGenerator[None]:
        if context_id not in self._replies:
            tokens = asyncio.Queue[str | None]()
            # The others are a provider's own, such as its reasoning.
            turns = [message for message in self._chat.get_messages() if isinstance(message, dict)]
            task = self.create_task(self._speak(tokens, turns, context_id))
            self._replies[context_id] = tokens, task
        self._replies[context_id][0].put_nowait(text)
        if context_id != self._turn_context_id:  # Text outside any reply, which nothing will end.
            await self.flush_audio(context_id)
        yield None

    async def flush_audio(self, context_id: str | None = None) -> None:
        if context_id in self._replies:
            self._replies[context_id][0].put_nowait(None)

    async def on_audio_context_completed(self, context_id: str) -> None:
        if context_id in self._replies:
            await self.cancel_task(self._replies.pop(context_id)[1])

    async def on_audio_context_interrupted(self, context_id: str) -> None:
        await self.on_audio_context_completed(context_id)

    async def stop(self, frame: EndFrame) -> None:
        for context_id in self._replies:
            await self.flush_audio(context_id)
        await super().stop(frame)

    async def cleanup(self) -> None:
        for context_id in list(self._replies):
            await self.on_audio_context_completed(context_id)
        await super().cleanup()

    async def _speak(
        self, tokens: asyncio.Queue[str | None], turns: list[Any], context_id: str
    ) -> None:
        rate_hz, began_s, sent_s, late_s = self.sample_rate, 0.0, 0.0, 0.0
        reply = self._voice.reply(_until_none(tokens), turns, rate_hz)
        try:
            async with aclosing(reply) as chunks:
                async for chunk in chunks:
                    # Pipecat times words by the clock, which runs on while the model is silent.
                    began_s = began_s or time.monotonic()
                    late_s = max(late_s, time.monotonic() - began_s - sent_s)
                    sent_s += len(chunk.pcm) / 2 / rate_hz
                    for word in chunk.words:
                        if text := word.text.strip():
                            unspaced = any(map(is_wide, text)) and text == word.text
                            timed = [(text, word.start_s + late_s)]
                            await self.add_word_timestamps(timed, context_id, unspaced)
                    if chunk.pcm:
                        frame = TTSAudioRawFrame(chunk.pcm, rate_hz, 1, context_id=context_id)
                        await self.append_to_audio_context(context_id, frame)
        except Exception as error:
            await self.append_to_audio_context(context_id, ErrorFrame(str(error), exception=error))
            async for _ in _until_none(tokens):  # The rest of it must not start a new reply.
                pass
        await self.append_to_audio_context(context_id, TTSStoppedFrame(context_id=context_id))
        await self.remove_audio_context(context_id)


async def _until_none(tokens: asyncio.Queue[str | None]) -> AsyncIterator[str]:
    while (token := await tokens.get()) is not None:
        yield token
    tokens.put_nowait(None)  # For the next reader.
