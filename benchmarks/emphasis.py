"""Is a marked word heard, and is the voice harmed?

    python -m benchmarks.emphasis [--split tune] [--no-harm]

Heard: the share of cases in which `benchmarks.judge` ranks the marked word first. Harm: Whisper's
word error rate and DNSMOS's overall score.
"""

import argparse
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np
import onnxruntime
import speechmos
from nltk import edit_distance

import prosodyfe
from benchmarks import cases, judge
from prosodyfe import Audio, Floats
from prosodyfe.frontend import pipeline_of
from prosodyfe_plugins.engines.common import decode

WHISPER = "openai/whisper-base"
MARKS = {"unmarked": "", "moderate": "*", "strong": "**"}


def rendered(frontend: prosodyfe.Frontend, case: cases.Case, mark: str) -> tuple[Audio, Floats]:
    utterance = replace(case.utterance, sentence=frontend.plan(case.text(mark)).sentences[0])
    speech = pipeline_of(frontend).realise(
        utterance, prosodyfe.Context(), recorded=case.group == "people"
    )
    return speech.audio, speech.timing.words_s


def espeak_ranks_first(frontend: prosodyfe.Frontend, case: cases.Case) -> bool:
    before, word, after = map(escape, case.text("\0").split("\0"))
    ssml = f'<speak>{before}<emphasis level="strong">{word}</emphasis>{after}</speak>'
    command = ["espeak-ng", "-m", "-v", "en-us", "--stdin", "--stdout"]
    audio = decode(subprocess.check_output(command, input=ssml.encode()), "espeak-ng")
    timing = pipeline_of(frontend).stages.align(audio, case.utterance.sentence.words)
    return judge.prominence(audio, timing.words_s).argmax() == case.index


def dnsmos(audios: list[Audio]) -> float:
    """The P.835 model in `speechmos`, with its calibration, on each clip repeated to one window."""
    model = Path(speechmos.__file__).parent / "dnsmos_models/sig_bak_ovr.onnx"
    session = onnxruntime.InferenceSession(model)
    windows = (np.resize(audio.mono(16_000), (1, 144_160)).astype(np.float32) for audio in audios)
    raw = [session.run(None, {"input_1": window})[0][0][2] for window in windows]
    return float(np.polyval([-0.06766283, 1.11546468, 0.04602535], raw).mean())


def word_error_rate(audios: list[Audio], texts: list[str]) -> float:
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    processor = transformers.WhisperProcessor.from_pretrained(WHISPER)
    model = transformers.WhisperForConditionalGeneration.from_pretrained(WHISPER).bfloat16()
    errors = total = 0
    for at in range(0, len(audios), 16):
        batch = [audio.mono(16_000) for audio in audios[at : at + 16]]
        heard = processor(batch, sampling_rate=16_000, return_tensors="pt").input_features
        with torch.inference_mode():
            tokens = model.generate(heard.bfloat16(), language="en", max_new_tokens=48)
        said = processor.batch_decode(tokens, skip_special_tokens=True)
        for pair in zip(texts[at : at + 16], said, strict=True):
            truth, guess = (processor.tokenizer.normalize(line).split() for line in pair)
            wrong = edit_distance(truth, guess)
            if wrong > len(truth) / 2:
                print(f"  {pair[0]!r} was heard as {pair[1]!r}", file=sys.stderr)
            errors, total = errors + wrong, total + len(truth)
    return errors / total


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--split", choices=["tune", "test"], default="test")
    parser.add_argument("--no-harm", action="store_true", help="skip Whisper and DNSMOS")
    args = parser.parse_args()
    frontend, found = prosodyfe.Frontend(), cases.cases(args.split)
    piper = np.array([case.group == "Piper" for case in found])
    content = np.array([case.utterance.sentence.words[case.index].is_content for case in found])
    print(f"{len(found)} cases: {piper.sum()} Piper, {(~content).sum()} function words")
    print("| | first | Piper | people | content | function | longest | WER | DNSMOS |")
    print(
        f"| espeak-ng, strong | {np.mean([espeak_ranks_first(frontend, c) for c in found]):.2f} |"
    )
    untouched = [(case.utterance.audio, case.utterance.timing.words_s) for case in found]
    # Setting the pauses also trims the outer words' times, so lengths are compared after that.
    unfocused = prosodyfe.Frontend(focus="marks")
    plain = [rendered(unfocused, case, "")[1] for case in found]
    for name, mark in {"untouched": None, **MARKS}.items():
        results = untouched if mark is None else [rendered(frontend, c, mark) for c in found]
        first, length = np.transpose(
            [
                (
                    judge.prominence(audio, words_s).argmax() == case.index,
                    np.ptp(words_s[case.index]) / np.ptp(plain_s[case.index]) if mark else 1,
                )
                for case, (audio, words_s), plain_s in zip(found, results, plain, strict=True)
            ]
        )
        parts = [first, first[piper], first[~piper], first[content], first[~content]]
        cells = [f"{part.mean():.2f}" for part in parts] + [f"{length.max():.2f}"]
        if not args.no_harm:
            step = 1 if mark else 3  # Without a mark, a sentence's three cases are the same audio.
            audios = [audio for audio, _ in results[::step]]
            texts = [case.utterance.sentence.text for case in found[::step]]
            cells += [f"{word_error_rate(audios, texts):.1%}", f"{dnsmos(audios):.2f}"]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
