"""`say`, `apply` and `align` from file to file, at any length."""

from contextlib import ExitStack, closing
from dataclasses import replace

from prosodyfe import audiofile, timingfile
from prosodyfe.chapter.outputs import Outputs
from prosodyfe.chapter.report import Origin, Record, Report
from prosodyfe.chapter.work import file_digest, resumable
from prosodyfe.files import StrPath
from prosodyfe.frontend import LONG_CHARACTERS, Frontend, Preceding, Text, characters
from prosodyfe.paths import check_outputs, is_file, portable, relative, report_path
from prosodyfe.pieces import Piece
from prosodyfe.pipeline import MAX_UTTERANCE_S
from prosodyfe.plan import Plan
from prosodyfe.progress import shown
from prosodyfe.sentence import Context
from prosodyfe.tape import Tape, lazy_audio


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
    outputs = Outputs(output, timings_out, plot)
    outputs.check()
    before, size = frontend.context(context), characters(text)
    with ExitStack() as stack:
        if size > LONG_CHARACTERS and is_file(output):
            saving = resumable(frontend, output, text, before, renders=False)
            frontend, staged = stack.enter_context(saving)
            outputs = replace(outputs, audio=staged)
        spoken = stack.enter_context(closing(frontend.spoken(text, before)))
        if progress and size > LONG_CHARACTERS:
            spoken = shown(spoken, size, "characters", lambda pair: len(pair[0].sentence.text) + 1)
            stack.callback(spoken.close)
        results = ((Piece(u.audio, u.sentence, u.timing), speech) for u, speech in spoken)
        outputs.write(frontend, results, before)


def apply_file(
    frontend: Frontend,
    source: StrPath,
    text: Text,
    output: StrPath,
    *,
    context: Preceding = None,
    timings: StrPath | None = None,
    timings_out: StrPath | None = None,
    report: StrPath | bool = True,
    plot: StrPath | None = None,
    progress: bool = False,
) -> Report:
    """Give a recording the prosody of its text. A long job that was stopped resumes.

    `timings` is a timing file to use in place of the aligner. `report` is where to write the
    report; True puts it beside the output, if the recording is long.
    """
    opened, before = audiofile.open_audio(source), frontend.context(context)
    outputs = Outputs(output, timings_out, plot)
    outputs.check([source, timings])
    tape = Tape(opened)
    duration_s = tape.audio.duration_s
    long = duration_s > MAX_UTTERANCE_S
    if isinstance(report, bool):
        report = report_path(output) if report and long and is_file(output) else ""
    if report:
        check_outputs([output, timings_out, plot, report], [source, timings])
    source_sha256 = file_digest(audiofile.local_path(source)) if long or report else ""
    as_planned, timing = isinstance(text, Plan), None
    if timings:
        text = frontend.plan(text, before)
        timing = timingfile.match_timings(text.words, timingfile.read_timings(timings), duration_s)
    with ExitStack() as stack:
        if long and is_file(output):
            saving = resumable(
                frontend, output, source_sha256, text, as_planned, before, timing, renders=True
            )
            frontend, staged = stack.enter_context(saving)
            outputs = replace(outputs, audio=staged)
        pieces = frontend.pieces(tape.audio, text, before, timing)
        results = frontend.edited(pieces, before, as_planned=as_planned, long=long)
        stack.callback(results.close)
        if progress and long:
            results = shown(results, duration_s, "s of audio", lambda r: r[0].audio.duration_s)
            stack.callback(results.close)
        result = outputs.write(frontend, results, before, opened, tape.peak)
    if report:
        origin = Origin(
            relative(source, report) or "-",
            source_sha256,
            file_digest(output) if is_file(output) else "",
            relative(timings_out, report),
            portable(frontend.settings),
            before,
        )
        result.write(report, origin)
    return result


def align_file(
    frontend: Frontend, source: StrPath, text: Text, output: StrPath, *, progress: bool = False
) -> Report:
    """Write the times of a recording's words as a TextGrid, JSON, SRT or WebVTT."""
    timingfile.check_suffix(output)
    check_outputs([output], [source])
    audio = lazy_audio(source)
    pieces = frontend.pieces(audio, text, progress=progress)
    records = (Record.of(piece, piece.unchanged(Context()), Context()) for piece in pieces)
    result = Report(audio.rate_hz, tuple(records))
    result.write_timings(output)
    return result
