"""Reading a text of any length aloud into a file."""

import itertools
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace

from tqdm import tqdm

from prosodyfe import audiofile, timingfile
from prosodyfe import plot as plotting
from prosodyfe.chapter.paths import check_outputs, is_file
from prosodyfe.chapter.work import Work, digest, fingerprint, resumable
from prosodyfe.files import StrPath
from prosodyfe.frontend import Frontend, Preceding, Text
from prosodyfe.pieces import Piece, join
from prosodyfe.plan import Plan
from prosodyfe.sentence import Sentence
from prosodyfe.sound import Audio, Speech, Timing, Utterance

LONG_CHARACTERS = 1000  # About a minute of speech: from here on, work is kept and progress shown.


def say_file(
    frontend: Frontend,
    text: Text,
    output: StrPath,
    *,
    context: Preceding = None,
    timings_out: StrPath | None = None,
    plot: StrPath | None = None,
    progress: bool = False,
) -> None:
    """Speak a text into a file, a sentence at a time. A long job that was stopped resumes."""
    audiofile.check_suffix(output)
    if timings_out:
        timingfile.check_suffix(timings_out)
    if plot:
        plotting.check_suffix(plot)
    check_outputs([output, timings_out, plot], [])
    before = frontend.context(context)
    sentences = frontend.sentences(text, before)
    size = sum(len(s.text) for s in text.sentences) if isinstance(text, Plan) else len(text)
    long = size > LONG_CHARACTERS
    with ExitStack() as stack:
        work = Work()
        if long and is_file(output):
            work = stack.enter_context(
                resumable(output, digest(fingerprint(frontend), text, before))
            )
        staged = stack.enter_context(work.staged(output))
        layout = "{percentage:3.0f}% {bar} {remaining} left"
        bar = stack.enter_context(
            tqdm(total=size, bar_format=layout, disable=not (progress and long))
        )
        heard: list[Utterance] = []
        results = frontend.read(
            _said(frontend, sentences, work, heard), before, isinstance(text, Plan)
        )
        first = next(results)
        rate_hz, channels = first.rate_hz, first.samples[0].size
        write = stack.enter_context(audiofile.audio_writer(staged, rate_hz, channels))
        timed: list[Speech] = []
        shown: list[tuple[Speech, Speech]] = []
        written = 0
        for speech in itertools.chain([first], results):
            write(speech.samples)
            source = heard.pop()
            if timings_out:
                timing = speech.timing.shifted(written / rate_hz)
                timed.append(replace(speech, samples=first.samples[:0], timing=timing))
            if plot and written < plotting.MAX_PLOT_S * rate_hz:
                piece = Piece(
                    Audio(source.audio.mono(rate_hz), rate_hz), source.sentence, source.timing
                )
                shown.append((piece.unchanged(before), speech))
            written += len(speech.samples)
            bar.update(min(len(source.sentence.text) + 1, size - bar.n))
        bar.update(size - bar.n)
        if timings_out:
            whole = join(timed)
            timingfile.write_timings(timings_out, whole.plan, whole.timing, written / rate_hz)
        if plot:
            old, new = map(join, zip(*shown, strict=True))
            plotting.plot(plot, frontend, old.audio, new, old.timing)


def _said(
    frontend: Frontend, sentences: Iterator[Sentence], work: Work, heard: list[Utterance]
) -> Iterator[Utterance]:
    """The engine's sentences, which are the slow part, and so are saved. Each is put in `heard`."""
    for number, sentence in enumerate(sentences):
        if saved := work.load(f"said-{number}"):
            audio = Audio(saved.pop("samples"), int(saved.pop("rate_hz")))
            utterance = Utterance(sentence, audio, Timing(**saved), frontend.stages.track(audio))
        else:
            utterance = frontend.synthesise(sentence)
            if utterance.sentence is sentence:  # One that the aligner lost is tried afresh.
                work.save(f"said-{number}", **vars(utterance.audio), **vars(utterance.timing))
        heard.append(utterance)
        yield utterance
