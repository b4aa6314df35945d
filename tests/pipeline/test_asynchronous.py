import asyncio
import threading
from contextlib import aclosing

import numpy as np
import pytest
from voices import hum

from prosodyfe import FLUSH, Frontend, PluginError, ProsodyError
from prosodyfe.host.function_engine import FunctionEngine

TEXT = "Hello there. How *are* you?"


def frontend(engine):
    return Frontend(engine=engine, focus="marks", regressor="none")


def run(coroutine):
    return asyncio.run(asyncio.wait_for(coroutine, 120))


def text_of(speech):
    return speech.plan.sentences[0].text


async def tokens(*pieces, then=None):
    for piece in pieces:
        yield piece
    if then:
        await then.wait()


async def no_work_is_left():
    while any(t.name.startswith(("prosodyfe-w", "prosodyfe-t")) for t in threading.enumerate()):
        await asyncio.sleep(0.01)


async def async_hum(text):
    await asyncio.sleep(0)
    return hum(text)


class AsyncVoice:
    async def speak(self, sentence):
        self.loop = asyncio.get_running_loop()
        return FunctionEngine(hum).speak(sentence)


@pytest.mark.parametrize("source", [str, list, iter, lambda text: tokens(*text)])
def test_any_source_and_an_async_engine_give_the_same_speech(humming, source):
    speech = run(frontend(async_hum).asay(source(TEXT)))
    assert np.array_equal(speech.samples, humming.say(TEXT).samples)


def test_blocks(humming):
    async def main():
        return [part.samples async for part in humming.ablocks(tokens(*TEXT))]

    assert np.array_equal(np.concatenate(run(main())), humming.say(TEXT).samples)


def test_an_engine_object_runs_on_the_callers_loop():
    voice = AsyncVoice()

    async def main():
        await frontend(voice).asay("Ma.")
        assert voice.loop is asyncio.get_running_loop()

    run(main())


def test_an_async_engine_may_yield_chunks(humming):
    async def engine(text):
        yield np.full(100, 0.1), 8000
        yield np.full(200, 0.2), 8000

    audio, _ = FunctionEngine(engine).speak(humming.plan("Ma.").sentences[0])
    assert (len(audio.samples), audio.rate_hz) == (300, 8000)


def test_plain_say_takes_an_async_engine_but_not_inside_a_loop(humming):
    fe = frontend(async_hum)
    assert np.array_equal(fe.say(TEXT).samples, humming.say(TEXT).samples)

    async def main():
        fe.say(TEXT)

    with pytest.raises(ProsodyError, match="use asay"):
        run(main())


def test_the_loop_runs_and_text_is_read_while_a_sentence_is_spoken():
    read = threading.Event()

    def engine(text):
        assert read.wait(30)
        return hum(text)

    async def pieces():
        for piece in ("One. ", "Two. ", "Three. ", "Four."):
            await asyncio.sleep(0.01)
            yield piece
        read.set()

    assert len(run(frontend(engine).asay(pieces())).plan.sentences) == 4


def test_a_sentence_is_spoken_when_the_text_goes_quiet_or_is_flushed(humming):
    async def main():
        pieces = tokens("One moment", FLUSH, "Let me", " check.", then=asyncio.Event())
        async with aclosing(humming.astream(pieces)) as parts:
            assert text_of(await anext(parts)) == "One moment"
            assert text_of(await anext(parts)) == "Let me check."
        assert pieces.ag_frame is None
        await no_work_is_left()

    run(main())


def test_a_plain_stream_speaks_when_its_text_goes_quiet(humming):
    heard = threading.Event()

    def pieces():
        yield "Let me check."
        assert heard.wait(30)
        yield " It is sunny."

    parts = humming.stream(pieces())
    assert text_of(next(parts)) == "Let me check."
    heard.set()
    assert [text_of(part) for part in parts] == ["It is sunny."]


def test_cancelling_cancels_an_async_engine():
    async def main():
        started, cancelled = asyncio.Event(), asyncio.Event()

        async def engine(text):
            started.set()
            try:
                await asyncio.Event().wait()
            finally:
                cancelled.set()

        task = asyncio.create_task(frontend(engine).asay(TEXT))
        await started.wait()
        task.cancel()
        await asyncio.wait([task])
        assert task.cancelled() and cancelled.is_set()
        await no_work_is_left()

    run(main())


def test_cancelling_does_not_wait_for_a_blocking_engine_or_call_it_again():
    calls, release = [], threading.Event()

    def engine(text):
        calls.append(text)
        release.wait()
        return hum(text)

    async def main():
        task = asyncio.create_task(frontend(engine).asay("Go on. " * 50))
        while not calls:
            await asyncio.sleep(0.01)
        task.cancel()
        done, _ = await asyncio.wait([task], timeout=30)
        release.set()
        assert done
        await no_work_is_left()

    run(main())
    assert calls == ["Go on."]


def test_cancelling_while_waiting_for_text_leaves_no_thread(humming):
    async def main():
        task = asyncio.create_task(humming.asay(tokens("And", then=asyncio.Event())))
        await asyncio.sleep(0.05)
        task.cancel()
        await no_work_is_left()
        await asyncio.wait([task])
        assert task.cancelled()

    run(main())


def test_errors_reach_the_caller_as_they_are(humming):
    async def broken():
        yield "One. Two"
        raise ConnectionError("lost")

    async def failing(text):
        raise OSError("no voice")

    async def main():
        parts = humming.astream(broken())
        assert text_of(await anext(parts)) == "One."
        with pytest.raises(ConnectionError, match="lost"):
            await anext(parts)
        with pytest.raises(PluginError, match="no voice"):
            await frontend(failing).asay("One.")
        with pytest.raises(ProsodyError, match="must be a str"):
            await humming.asay(tokens(None))

    run(main())
