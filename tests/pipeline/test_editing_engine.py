"""An engine that takes the edit, with known pitch and timing, along every path that speaks."""

import base64
import io
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from voices import RATE_HZ, WORD_S, measures

from prosodyfe import (
    Audio,
    BlockAudio,
    Draft,
    Edit,
    Frontend,
    PluginError,
    Rendition,
    Timing,
    Track,
    frame_count,
    frame_slice,
    frame_times_s,
    say_file,
    testing,
)
from prosodyfe.core.segment import join

TEXT = "We saw nine men."


class Humming:
    """Takes the pitch and the time, and leaves the gain and the tilt."""

    exact_pitch = True

    def __init__(self):
        self.calls = []

    def speak(self, sentence):
        self.calls.append("speak")
        draft = self.draft(sentence)
        said = Humming().speak_draft(draft, Edit.none(len(draft.track.f0_hz)))
        return said.audio, said.timing

    def draft(self, sentence):
        edges_s = 0.2 + WORD_S * np.arange(len(sentence.words) + 1)
        times_s = frame_times_s(frame_count(edges_s[-1] + 0.2))
        voiced = (times_s >= edges_s[0]) & (times_s < edges_s[-1])
        timing = Timing.from_words(sentence.words, np.column_stack([edges_s[:-1], edges_s[1:]]))
        track = Track(150.0 * voiced, np.where(voiced, -20.0, -100.0))
        return Draft(timing, track, edges_s[-1] + 0.2, RATE_HZ, self.exact_pitch)

    def speak_draft(self, draft, edit):
        self.calls.append("speak_draft")
        output_s = edit.output_s(draft.track.times_s)
        times_s = np.arange(round(edit.output_s(draft.duration_s) * RATE_HZ)) / RATE_HZ
        f0_hz = np.interp(times_s, output_s, draft.track.f0_hz * 2 ** (edit.shift_st / 12))
        phase = 2 * np.pi * np.cumsum(f0_hz) / RATE_HZ
        audio = Audio(0.1 * (f0_hz > 0) * sum(np.sin(k * phase) / k for k in range(1, 20)), RATE_HZ)
        frames_s = frame_times_s(frame_count(audio.duration_s))
        gain_db, tilt_db = (np.interp(frames_s, output_s, v) for v in (edit.gain_db, edit.tilt_db))
        remainder = replace(Edit.none(len(frames_s)), gain_db=gain_db, tilt_db=tilt_db)
        return Rendition(audio, draft.timing.mapped(edit.output_s), remainder)


def frontend(engine=None, **settings):
    return Frontend(engine=engine or Humming(), focus="marks", regressor="none", **settings)


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("We saw **nine** men.", {}),
        ("Did we see nine men?", {}),
        (TEXT, {"pitch_st": 3, "rate": 1.25, "volume_db": -6}),
        (
            '<speak>We <prosody pitch="-2st" rate="50%" volume="-9dB">saw</prosody> nine'
            '<break time="400ms"/> men.</speak>',
            {},
        ),
    ],
)
def test_it_comes_to_what_the_renderer_makes_of_the_same_edit(text, settings):
    engine, plain = Humming(), type("Plain", (), {"speak": Humming().speak})()
    ours, rendered = (measures(frontend(e, **settings).say(text)) for e in (engine, plain))
    assert engine.calls == ["speak_draft"]
    assert not np.allclose(ours[0], 0, atol=1)
    # The renderer lowers the words after a focus half a semitone less.
    for own, other, tolerance in zip(ours, rendered, (0.7, 0.03, 2), strict=True):
        assert own == pytest.approx(other, abs=tolerance)


def test_a_stream_and_a_file_with_timings_synthesise_once(tmp_path):
    fe = frontend()
    (part,) = fe.stream(["We saw *ni", "ne* men."])
    say_file(fe, "We saw *nine* men.", tmp_path / "a.wav", timings_out=tmp_path / "a.json")
    assert fe.stage("engine").calls == ["speak_draft"] * 2
    assert soundfile.read(tmp_path / "a.wav")[0] == pytest.approx(part.samples, abs=1e-3)


def test_a_plot_has_the_unedited_reading_spoken(tmp_path):
    fe = frontend()
    say_file(fe, "We saw *nine* men.", tmp_path / "a.wav", plot=tmp_path / "a.svg")
    assert fe.stage("engine").calls == ["speak_draft"] * 2 and (tmp_path / "a.svg").exists()


def test_a_generator_may_read_the_audio():
    class Listening:
        def generate(self, utterance):
            audio = replace(utterance.audio, samples=2 * utterance.audio.samples)
            assert audio.duration_s == pytest.approx(utterance.audio.duration_s)
            edit = Edit.none(frame_count(audio.duration_s))
            return replace(edit, shift_st=edit.shift_st + 2 * audio.mono().any())

    assert measures(frontend(generator=Listening()).say(TEXT))[0] == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize(
    ("settings", "call"),
    [
        ({"pitch_st": 2}, "speak_draft"),
        ({"pitch_range": 0}, "speak"),
        ({"mode": "replace"}, "speak"),
    ],
)
def test_an_estimated_pitch_is_not_used_to_set_a_contour(settings, call):
    engine = Humming()
    engine.exact_pitch = False
    frontend(engine, **settings).say(TEXT)
    assert engine.calls == [call]


def test_the_servers_page_gets_the_reading_before_and_after():
    httpx, *_ = map(pytest.importorskip, ("httpx", "fastapi", "uvicorn"))
    from serving import running

    with running(frontend()) as url, httpx.Client(trust_env=False, timeout=60) as web:
        shown = web.post(f"{url}/preview", json={"input": "We saw **nine** men."}).json()
    (sentence,) = shown["sentences"]
    before_hz, after_hz = (np.percentile(sentence[k]["f0_hz"], 95) for k in ("before", "after"))
    assert before_hz == pytest.approx(150, abs=2) and after_hz > 180
    assert soundfile.read(io.BytesIO(base64.b64decode(shown["before"])))[0].any()


class InBlocks(Humming):
    def speak_draft(self, draft, edit):
        said = super().speak_draft(draft, edit)
        samples = said.audio.samples

        def read(start, stop):
            self.calls.append((start, stop))
            return samples[start:stop]

        level_db = 20 * np.log10(samples[samples != 0].std())
        return replace(said, audio=BlockAudio.reading(read, len(samples), RATE_HZ, level_db))


LONG = "We saw nine men on a lawn and **one** more man in a van near our own new home"


@pytest.mark.parametrize(
    "text", [f"{LONG}. {LONG}?", f'<speak>We <break time="1s"/> saw <break/> {LONG[7:30]}</speak>']
)
def test_blocks_join_to_the_sentence_and_carry_their_own_words(text):
    fe = frontend(InBlocks(), volume_db=-3)
    whole, blocks = fe.say(text), list(fe.blocks(text))
    joined = join(blocks)
    assert len(blocks) > len(whole.plan.sentences)
    assert [word.text for word in joined.words] == [word.text for word in whole.words]
    assert joined.timing.words_s == pytest.approx(whole.timing.words_s, abs=0.006)
    assert joined.samples == pytest.approx(whole.samples, abs=0.01)
    assert joined.context == whole.context


def test_no_block_ends_where_the_renderer_shifts_the_pitch():
    class LeavesPitch(InBlocks):
        def speak_draft(self, draft, edit):
            said = super().speak_draft(draft, edit)
            said.remainder.shift_st[frame_slice(0.4, 1.2)] = 3
            return said

    fe = frontend(LeavesPitch())
    blocks, whole = list(fe.blocks(LONG)), fe.say(LONG)
    assert len(blocks) > 1 and blocks[0].audio.duration_s > 1.1
    assert join(blocks).samples == pytest.approx(whole.samples, abs=0.01)


def test_the_first_block_comes_before_the_rest_is_made():
    fe = frontend(InBlocks())
    first = next(fe.blocks(LONG))
    _, (start, stop) = fe.stage("engine").calls
    assert start == 0 and stop / RATE_HZ < first.audio.duration_s + 0.3 < 1.5


def test_two_threads_make_their_sentences_at_once():
    both = threading.Barrier(2, timeout=60)
    clips = [BlockAudio.reading(lambda *_: np.full(1, both.wait()), 1, RATE_HZ, 0) for _ in "ab"]
    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(lambda clip: clip.samples[0], clips)) == [0, 1]


def test_a_bad_block_is_blamed_on_the_engine():
    class Short(InBlocks):
        def speak_draft(self, draft, edit):
            said = super().speak_draft(draft, edit)
            audio = BlockAudio.reading(lambda *_: np.ones(9), said.audio.length, RATE_HZ, 0)
            return replace(said, audio=audio)

    with pytest.raises(PluginError, match="a block has the wrong size"):
        next(frontend(Short()).blocks(LONG))


class Twice(Humming):
    def speak_draft(self, draft, edit):
        said = super().speak_draft(draft, edit)
        said.remainder.shift_st[:] = edit.shift_st.mean()
        return said


class Stale(Humming):
    def speak_draft(self, draft, edit):
        return replace(super().speak_draft(draft, edit), timing=draft.timing)


class OnOldFrames(Humming):
    def speak_draft(self, draft, edit):
        return replace(super().speak_draft(draft, edit), remainder=edit)


def test_the_contract_checks_name_each_mistake():
    assert testing.faults("engine", Humming) == []
    assert "never both" in testing.faults("engine", Twice)[0]
    assert "times in the new audio" in testing.faults("engine", Stale)[0]
    with pytest.raises(PluginError, match="shift_st has shape"):
        frontend(OnOldFrames(), rate=2).say(TEXT)
