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
GROUP = 4  # Sentences in a row from one voice, which a recogniser scores together.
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


def engine_trials(
    engine: str, voices: list[str], split: str, count: int, peers: int
) -> Iterator[Trial]:
    """The voices take turns, and no sentence is read twice. The first `peers` have them too."""
    frontends, no_edit = [Frontend(engine=engine, voice=voice) for voice in voices], NoEdit()
    for number, text in enumerate(cases.more_texts(split)[:count]):
        frontend = frontends[number // GROUP % len(voices)]
        said = pipeline_of(frontend).synthesise(frontend.plan(text).sentences[0])
        index = choose_word(said.sentence, number)
        plain = Frontend(engine=frontend.stage("engine"), focus="marks", generator=no_edit)
        versions = {UNMARKED: edited(plain, said, index, "", recorded=False)}
        for name, mark in MARKS.items():
            versions[name] = frontend.say(cases.marked(said.sentence, index, mark))
        if number < peers:
            for name, mark in MARKS.items():
                versions[f"{name}, renderer"] = edited(frontend, said, index, mark, recorded=False)
            if engine == "kokoro":
                versions["stress marks alone"] = plain.say(cases.marked(said.sentence, index, "**"))
        yield Trial(said.sentence, index, versions)


def recording_trials(split: str, count: int, peers: int) -> Iterator[Trial]:
    """There are few recordings, so they come round again with another word marked."""
    plain, ours, praat = Frontend(generator=NoEdit()), Frontend(), Frontend(renderer=Praat())
    readings = [said for _, said in cases.readings(split)]
    random.Random(0).shuffle(readings)
    for number, said in zip(range(count), itertools.cycle(readings)):
        index = choose_word(said.sentence, number)
        versions = {UNMARKED: edited(plain, said, index, "", recorded=True)}
        for name, mark in MARKS.items():
            versions[name] = edited(ours, said, index, mark, recorded=True)
            if number < peers:
                versions[f"{name}, Praat"] = edited(praat, said, index, mark, recorded=True)
        yield Trial(said.sentence, index, versions)


def scores(trials: list[Trial], version: str, judges: list[str]) -> dict[str, list[float]]:
    """A value for each trial; but one for them all from a recogniser, in errors per 100 words."""
    speeches = [trial.versions[version] for trial in trials]
    clips, texts = [s.audio for s in speeches], [trial.sentence.text for trial in trials]
    first = [
        float(judge.prominence(speech.audio, speech.timing.words_s).argmax() == trial.index)
        for trial, speech in zip(trials, speeches, strict=True)
    ]
    function = [not trial.sentence.words[trial.index].is_content for trial in trials]
    found = {"First": first, "Function words": list(itertools.compress(first, function))}
    for name in judges:
        if name in QUALITY:
            found[name] = [QUALITY[name](clip) for clip in clips]
        else:
            found[name] = [100 * ERRORS[name](clips, texts) / len(harm.words(" ".join(texts)))]
    return found


def mean_and_error(values: list[float], digits: int) -> str:
    error = np.std(values, ddof=1) / len(values) ** 0.5
    return f"{np.mean(values):.{digits}f} ± {error:.{digits}f}"


def report(system: str, trials: Iterator[Trial], judges: list[str]) -> None:
    """The unmarked row has each judge's score, and the others what is lost against it."""
    rows, words = defaultdict(lambda: defaultdict(list)), 0
    while group := list(itertools.islice(trials, GROUP)):
        words += sum(len(harm.words(trial.sentence.text)) for trial in group)
        scored = {version: scores(group, version, judges) for version in group[-1].versions}
        for version, own in scored.items():
            for name, values in own.items():
                if version != UNMARKED and name in judges:
                    values = np.subtract(values, scored[UNMARKED][name])
                    values *= -1 if name in QUALITY else 1
                rows[version][name] += list(values)
    print(f"\n{system}: {words} words\n| | Cases | {' | '.join(rows[UNMARKED])} |")
    for version, own in rows.items():
        cells = (mean_and_error(values, 1 if name in ERRORS else 2) for name, values in own.items())
        print(f"| {version} | {len(own['First'])} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("systems", nargs="*", default=["kokoro", "piper", "apply"])
    parser.add_argument("--split", choices=["tune", "test"], default="test")
    parser.add_argument("--count", type=int, default=400, help="the most cases for each system")
    parser.add_argument("--peers", type=int, default=400, help="the most for each peer")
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
            trials = recording_trials(args.split, args.count, args.peers)
        else:
            trials = engine_trials(system, voices[system], args.split, args.count, args.peers)
        report(system, trials, judges)


if __name__ == "__main__":
    main()
