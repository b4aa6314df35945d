"""What the adapters share: a reply's tokens go in, and PCM and timed text come out."""

import re
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass

from prosodyfe.audiofile.pcm import Resampler, pcm16
from prosodyfe.core.sentence import Context
from prosodyfe.core.timing import TimedWord
from prosodyfe.frontend import Frontend
from prosodyfe.pipeline.silence import NoWords
from prosodyfe.pipeline.turns import Turn

ANCHOR_WORDS = 4  # Enough to tell a block from skipped text that starts as it does.
_TRAILING = r"(?:\]\([^)\s]*\)|[^\w\s])*\s*"  # A link's address, punctuation and marks.


@dataclass(frozen=True)
class Chunk:
    pcm: bytes  # 16-bit mono.
    words: Sequence[TimedWord]  # As written, timed from the start of the reply's audio.


class Voice:
    """One side of one conversation. It keeps its register from reply to reply."""

    def __init__(self, frontend: Frontend) -> None:
        self._frontend, self._pitch = frontend, Context()

    async def reply(
        self, tokens: AsyncIterable[str], turns: Sequence[Turn], rate_hz: int
    ) -> AsyncGenerator[Chunk]:
        """The chunks' words add up to the tokens, marks and all."""
        transcript, resampler, start_s = Transcript(), Resampler(rate_hz), 0.0
        blocks = self._frontend.ablocks(transcript.recorded(tokens), [self._pitch, *turns])
        try:
            async with aclosing(blocks):
                async for block in blocks:
                    self._pitch = Context(pitched=block.context.pitched)
                    words = transcript.take(block.words, start_s)
                    yield Chunk(pcm16(resampler.push(block.audio)), words)
                    start_s += block.audio.duration_s
        except NoWords:  # A model may send a blank line, and then call a tool.
            pass
        yield Chunk(pcm16(resampler.flush()), transcript.rest(start_s))


class Transcript:
    """Finds spoken words in the text as it was written.

    A framework makes the chat's history of the timed text, so what is not spoken, such as a mark
    or a code block, must go with the word after it.
    """

    def __init__(self) -> None:
        self._untaken = ""

    async def recorded(self, tokens: AsyncIterable[str]) -> AsyncIterator[str]:
        async for token in tokens:
            self._untaken += token
            yield token

    def take(self, words: Sequence[TimedWord], offset_s: float) -> list[TimedWord]:
        anchor = r"[\W_]*".join(re.escape(word.text) for word in words[:ANCHOR_WORDS])
        found = re.search(anchor, self._untaken)
        skipped, taken = found.start() if found else 0, []
        for word in words:
            pattern = re.compile(re.escape(word.text) + _TRAILING)
            if found := pattern.search(self._untaken, skipped):
                text, self._untaken = self._untaken[: found.end()], self._untaken[found.end() :]
                taken.append(TimedWord(text, word.start_s + offset_s, word.end_s + offset_s))
                skipped = 0
        return taken

    def rest(self, time_s: float) -> list[TimedWord]:
        return [TimedWord(self._untaken, time_s, time_s)] if self._untaken else []
