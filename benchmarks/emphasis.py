"""Is a marked word heard, and is the voice harmed?

    python -m benchmarks.emphasis --kokoro-voices FOLDER [--split tune] [--count N] [SYSTEM ...]

Heard: the share of cases in which `benchmarks.judge` ranks the marked word first. Harm: what
`benchmarks.harm`'s judges lose against the same voice's reading with no mark. Each case is one
sentence with one marked word, and every fourth word is a function word where there is one.
"""

import argparse
import itertools
import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import parselmouth
from parselmouth.praat import call

from benchmarks import cases, harm, judge
from prosodyfe import Audio, Context, Edit, Frontend, Sentence, Speech, Track, Utterance
from prosodyfe.frontend import pipeline_of

KOKORO = {
    "tune": ["af_heart", "am_michael"],
    "test": ["af_bella", "am_fenrir", "bf_emma", "am_puck"],
}
MARKS = {"moderate": "*", "strong": "**"}
UNMARKED = "unmarked"
QUALITY = {"Distill-MOS": harm.distill_mos, "DNSMOS": harm.dnsmos, "PLCMOS": harm.plcmos}
ERRORS = {"Whisper": harm.whisper_errors, "wav2vec2": harm.wav2vec2_errors}
TUNING_JUDGES = ("Distill-MOS", "Whisper")


@dataclass(frozen=True)
class Trial:
    sentence: Sentence
    index: int
    versions: dict[str, Speech]


class NoEdit:
    def generate(self, utterance: Utterance) -> Edit:
        return Edit.none(len(utterance.track.f0_hz))


class Praat:
    """A renderer: Praat's overlap-add for the pitch and the time, and ours for gain and tilt."""

    def __init__(self) -> None:
        self.ours = Frontend().stage("renderer")

    def render(self, audio: Audio, track: Track, edit: Edit) -> Audio:
        level = replace(Edit.none(len(edit.stretch)), gain_db=edit.gain_db, tilt_db=edit.tilt_db)
        audio = self.ours.render(
            audio, track, replace(level, max_peak_rise_db=edit.max_peak_rise_db)
        )
        sound = parselmouth.Sound(audio.mono(), audio.rate_hz)
        manipulation = call(sound, "To Manipulation", 0.005, 60, 600)
        own = call(manipulation, "Extract pitch tier")
        pitch, duration = (call(f"Create {t}Tier", t, 0, sound.xmax) for t in ("Pitch", "Duration"))
        for point in range(1, call(own, "Get number of points") + 1):
            time_s = call(own, "Get time from index", point)
            factor = 2 ** (np.interp(time_s, track.times_s, edit.shift_st) / 12)
            call(pitch, "Add point", time_s, factor * call(own, "Get value at index", point))
        for time_s, stretch in zip(track.times_s, edit.stretch, strict=True):
            call(duration, "Add point", time_s, stretch)
        call([pitch, manipulation], "Replace pitch tier")
        call([duration, manipulation], "Replace duration tier")
        samples = call(manipulation, "Get resynthesis (overlap-add)").values[0]
        length = round(float(edit.output_s(audio.duration_s)) * audio.rate_hz)
        return Audio(np.pad(samples, (0, length))[:length], audio.rate_hz)


def choose_word(sentence: Sentence, number: int) -> int:
    words = list(enumerate(sentence.words))
    random.Random(number).shuffle(words)
    return next((i for i, word in words if word.is_content == (number % 4 != 3)), words[0][0])


def edited(frontend: Frontend, said: Utterance, index: int, mark: str, recorded: bool) -> Speech:
    (sentence,) = frontend.plan(cases.marked(said.sentence, index, mark)).sentences
    return pipeline_of(frontend).realise(replace(said, sentence=sentence), Context(), recorded)


def engine_trials(engine: str, voices: list[str], split: str, count: int) -> Iterator[Trial]:
    """The voices take turns, and each reads a sentence at most once."""
    texts, no_edit = cases.texts(split), Frontend(generator=NoEdit())
    random.Random(0).shuffle(texts)
    count = min(count, len(texts) * len(voices))
    for turn, voice in enumerate(voices):
        frontend = Frontend(engine=engine, voice=voice, options={"engine.native_edits": True})
        marks_only = Frontend(engine=frontend.stage("engine"), generator=NoEdit())
        for number, serial in enumerate(range(turn, count, len(voices))):
            text = texts[(number + turn * len(texts) // len(voices)) % len(texts)]
            said = pipeline_of(frontend).synthesise(frontend.plan(text).sentences[0])
            index = choose_word(said.sentence, 4 * serial + (number + turn) % 4)
            versions = {UNMARKED: edited(no_edit, said, index, "", recorded=False)}
            for name, mark in MARKS.items():
                versions[f"{name}, engine"] = frontend.say(cases.marked(said.sentence, index, mark))
                versions[f"{name}, renderer"] = edited(frontend, said, index, mark, recorded=False)
            if engine == "kokoro":
                versions["stress marks alone"] = marks_only.say(
                    cases.marked(said.sentence, index, "**")
                )
            yield Trial(said.sentence, index, versions)


def recording_trials(split: str, count: int) -> Iterator[Trial]:
    no_edit = Frontend(generator=NoEdit())
    renderers = {"renderer": Frontend(), "Praat": Frontend(renderer=Praat())}
    for number, (_, said) in enumerate(itertools.islice(cases.readings(split), count)):
        index = choose_word(said.sentence, number)
        versions = {UNMARKED: edited(no_edit, said, index, "", recorded=True)}
        for (name, mark), (by, frontend) in itertools.product(MARKS.items(), renderers.items()):
            versions[f"{name}, {by}"] = edited(frontend, said, index, mark, recorded=True)
        yield Trial(said.sentence, index, versions)


def score(trial: Trial, speech: Speech, judges: list[str]) -> dict[str, float]:
    prominence = judge.prominence(speech.audio, speech.timing.words_s)
    scores = {"first": float(prominence.argmax() == trial.index)}
    for name in judges:
        if name in QUALITY:
            scores[name] = QUALITY[name](speech.audio)
        else:
            scores[name] = ERRORS[name](speech.audio, trial.sentence.text)
    return scores


def mean_and_error(values: np.ndarray, digits: int = 2) -> str:
    return f"{values.mean():.{digits}f} ± {values.std(ddof=1) / len(values) ** 0.5:.{digits}f}"


def report(system: str, trials: Iterator[Trial], judges: list[str]) -> None:
    """The unmarked row has each judge's score, and the others what is lost against it."""
    rows, words, function = defaultdict(list), [], []
    for trial in trials:
        words.append(len(harm.words(trial.sentence.text)))
        function.append(not trial.sentence.words[trial.index].is_content)
        for version, speech in trial.versions.items():
            rows[version].append(score(trial, speech, judges))
    print(f"\n{system}: {len(words)} cases, {sum(function)} function words, {sum(words)} words")
    print(f"| | First | Function words | {' | '.join(judges)} |")
    columns = {v: {key: np.array([r[key] for r in rs]) for key in rs[0]} for v, rs in rows.items()}
    for version, own in columns.items():
        cells = [
            mean_and_error(own["first"]),
            f"{own['first'][function].sum():.0f}/{sum(function)}",
        ]
        for name in judges:
            values = own[name]
            if version != UNMARKED:
                values = (values - columns[UNMARKED][name]) * (-1 if name in QUALITY else 1)
            if name in QUALITY:
                cells.append(mean_and_error(values))
            else:
                cells.append(mean_and_error(100 * values / np.mean(words), digits=1))
        print(f"| {version} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("systems", nargs="*", default=["kokoro", "piper", "apply"])
    parser.add_argument("--split", choices=["tune", "test"], default="test")
    parser.add_argument("--count", type=int, default=400, help="the most cases for each system")
    parser.add_argument("--kokoro-voices", type=Path, help="a folder of .bin files")
    args = parser.parse_args()
    judges = list(TUNING_JUDGES) if args.split == "tune" else [*QUALITY, *ERRORS]
    folder = args.kokoro_voices or Path()
    voices = {
        "kokoro": [str(folder / v) for v in KOKORO[args.split]],
        "piper": cases.PIPER[args.split],
    }
    for system in args.systems:
        if system == "apply":
            trials = recording_trials(args.split, args.count)
        else:
            trials = engine_trials(system, voices[system], args.split, args.count)
        report(system, trials, judges)


if __name__ == "__main__":
    main()
