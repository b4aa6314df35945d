"""Engines that take the edit: their time, question rises, contrasts and Mandarin tones.

    python -m benchmarks.native_edits --kokoro-voices FOLDER [--count N] [PART ...]

Piper, being faster, gets three times the sentences. No voice was tuned on.
"""

import argparse
import re
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
from piper import PiperVoice

from benchmarks import cases, chinese_data, people
from benchmarks.questions import rise_st
from prosodyfe import Frontend, Sentence, Speech, Utterance
from prosodyfe_plugins.engines import kokoro, networks
from prosodyfe_plugins.engines.kokoro_phonemes import phonemes
from prosodyfe_plugins.engines.piper import voice_files

PIPER = "en_US-john-medium"
TWENTY_WORDS = r"[A-Z][a-z]*( [a-z]+,?){17,21}\."


def content_words(sentence: Sentence) -> list[int]:
    return [index for index, word in enumerate(sentence.words) if word.is_content]


def alone(name: str, frontend: Frontend) -> Callable[[Sentence], object]:
    """The published network on one thread. Kokoro's is spared kokoro-onnx's G2P."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    if name == "piper":
        voice = PiperVoice.load(*voice_files(PIPER))
        voice.session = onnxruntime.InferenceSession(voice_files(PIPER)[0], options)
        return lambda sentence: list(voice.synthesize(sentence.text))
    engine = frontend.stage("engine")
    model = networks.download(kokoro.REPOSITORY, "onnx/model.onnx", "Kokoro", "kokoro")
    session = onnxruntime.InferenceSession(model, options)

    def speak(sentence: Sentence) -> object:
        ids = [engine._ids[symbol] for symbol in phonemes(sentence, mark_focus=False).text]
        style, speed = engine.styles[None, len(ids) - 1], np.ones(1, np.float32)
        return networks.run(session, np.array([[0, *ids, 0]]), style, speed)

    return speak


def speed(name: str, frontend: Frontend, texts: list[str]) -> None:
    """Run it with OMP_NUM_THREADS=1. The first sentence warms both up."""
    peer, planner, times_s = alone(name, frontend), Frontend(focus="marks"), []
    for text in texts:
        (sentence,) = planner.plan(text).sentences
        start_s = time.process_time()
        peer(sentence)
        middle_s = time.process_time()
        frontend.say(cases.marked(sentence, content_words(sentence)[-1], "*"))
        times_s.append((middle_s - start_s, time.process_time() - middle_s))
    peer_s, our_s = np.mean(times_s[1:], axis=0)
    print(f"{name}: {our_s:.3f} CPU s a marked sentence, alone {peer_s:.3f}: {our_s / peer_s:.2f}")


def first_audio(name: str, frontend: Frontend, texts: list[str]) -> None:
    """In wall time, on sentences of 18 to 22 words. Run it without OMP_NUM_THREADS."""
    if name != "piper":  # Kokoro's decoder normalises over the whole sentence.
        return
    voice, times_s = PiperVoice.load(*voice_files(PIPER)), []
    plain = [row[1] for row in cases.ljspeech() if re.fullmatch(TWENTY_WORDS, row[1])]
    for text in plain[: len(texts)]:
        words, is_marked = text.split(), len(times_s) % 2
        if is_marked:
            words[9] = f"*{words[9]}*"
        start_s = time.perf_counter()
        next(voice.synthesize(text))
        middle_s = time.perf_counter()
        next(frontend.blocks(" ".join(words)))
        times_s.append((middle_s - start_s, time.perf_counter() - middle_s))
    for kind, rows in ("unmarked", times_s[2::2]), ("marked", times_s[3::2]):
        peer_s, our_s = np.median(rows, axis=0)
        print(f"first audio, {kind}: {our_s:.3f} s, Piper {peer_s:.3f}: {our_s / peer_s:.2f}")


def questions(name: str, frontend: Frontend, texts: list[str]) -> None:
    asked = (f"Is it true that {text[0].lower()}{text[1:-1]}?" for text in texts)
    rises_st = np.array([rise_st(frontend.say(text).audio) for text in asked])
    print(f"{name}: median {np.median(rises_st):+.1f} st; {sum(rises_st >= 2)}/{len(texts)} rise 2")


def contrasts(name: str, frontend: Frontend, texts: list[str]) -> None:
    """As in `benchmarks.people`, with the first and the last content word marked in turn."""

    def readings(text: str, mark: str) -> list[people.Reading]:
        (sentence,) = frontend.plan(text).sentences
        content = content_words(sentence)
        said = {i: frontend.say(cases.marked(sentence, i, mark)) for i in {content[0], content[-1]}}
        return [(index, speech.audio, speech.timing.words_s) for index, speech in said.items()]

    for level, mark in ("moderate", "*"), ("strong", "**"):
        people.report(f"{name}, {level}", (readings(text, mark) for text in texts))


def tones(frontend: Frontend, count: int) -> None:
    """The bundled recogniser on Kokoro's Mandarin, without and with a strong mark."""

    def right(speech: Speech) -> np.ndarray:
        (sentence,), track = speech.plan.sentences, frontend.stage("tracker").track(speech.audio)
        found = frontend.stage("tones").recognise(
            Utterance(sentence, speech.audio, speech.timing, track)
        )
        return found.argmax(axis=1) + 1 == [syllable.tone for syllable in sentence.syllables]

    rng, rows = np.random.default_rng(0), []
    for text, _ in chinese_data.baker()[:count]:
        sentence = frontend.plan(text).sentences[0]
        marked = cases.marked(sentence, rng.choice(content_words(sentence)), "**")
        rows.append([right(frontend.say(version)) for version in (sentence.text, marked)])
    before, after = 100.0 * np.concatenate(rows, axis=1)
    error = (after - before).std() / len(after) ** 0.5
    print(f"tones: {before.mean():.1f}% to {after.mean():.1f}% ± {error:.1f} of {len(after)}")


def main() -> None:
    parts = {part.__name__: part for part in (speed, first_audio, questions, contrasts)}
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=[*parts, "tones"])
    parser.add_argument("--count", type=int, default=10, help="sentences for Kokoro")
    parser.add_argument("--kokoro-voices", type=Path, default=Path(), help="a folder of .bin files")
    args = parser.parse_args()
    for name, voice, count in (
        ("piper", PIPER, 3 * args.count),
        ("kokoro", args.kokoro_voices / "af_bella", args.count),
    ):
        frontend = Frontend(engine=name, voice=voice)
        for part in args.parts:
            if part in parts:
                parts[part](name, frontend, cases.texts("test")[:count])
    if "tones" in args.parts:
        voice = args.kokoro_voices / "zf_xiaoyi"
        tones(Frontend("cmn", engine="kokoro", voice=voice, focus="marks"), 2 * args.count)


if __name__ == "__main__":
    main()
