"""`apply` and `align` from file to file, for a recording of any length."""

import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import replace
from typing import Any

from tqdm import tqdm

from prosodyfe import audiofile, timingfile
from prosodyfe.chapter.editing import edited, warn_unheard
from prosodyfe.chapter.paths import check_outputs, is_file, portable, relative, report_path
from prosodyfe.chapter.report import Origin, Record, Report, as_timing
from prosodyfe.chapter.tape import Tape
from prosodyfe.chapter.work import Remembering, Work, digest, file_digest, fingerprint, resumable
from prosodyfe.files import StrPath
from prosodyfe.frontend import MAX_UTTERANCE_S, Frontend, Preceding, Text
from prosodyfe.locating import locate
from prosodyfe.pieces import Piece, join
from prosodyfe.plan import Plan
from prosodyfe.sentence import Context
from prosodyfe.sound import Speech
from prosodyfe.units import Floats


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
    audiofile.check_suffix(output)
    if timings_out:
        timingfile.check_suffix(timings_out)
    if plot:
        from prosodyfe import plot as plotting

        plotting.check_suffix(plot)
    tape = Tape(opened)
    long = tape.audio.duration_s > MAX_UTTERANCE_S
    if isinstance(report, bool):
        report = report_path(output) if report and long and is_file(output) else ""
    check_outputs([output, timings_out, report, plot], [source, timings])
    source_sha256 = file_digest(audiofile.local_path(source)) if long or report else ""
    heard = timingfile.read_timings(timings) if timings else None
    records: list[Record] = []
    to_show_s = plotting.MAX_PLOT_S if plot else 0.0  # From the first sentence that was heard.
    shown: list[tuple[Speech, Speech]] = []
    saving: AbstractContextManager[Work] = nullcontext(Work())
    if long and is_file(output):
        key = digest(fingerprint(frontend), source_sha256, text, before, heard)
        saving = resumable(output, key)
    with saving as work:
        pieces = _pieces(frontend, tape, text, before, heard, work)
        results = edited(frontend, pieces, before, work, isinstance(text, Plan), long)
        form = opened.rate_hz, opened.channels, opened
        with (
            work.staged(output) as staged,
            audiofile.audio_writer(staged, *form, peak=tape.peak) as write,
            closing(results),
            _bar(tape.audio.duration_s, progress and long) as bar,
        ):
            for piece, record, samples in results:
                write(samples)
                records.append(record)
                if to_show_s > 0 and (record.sentence or shown) and len(samples):
                    shown.append(_pair(piece, record, samples))
                    to_show_s -= len(samples) / opened.rate_hz
                bar.update(piece.audio.duration_s)
            # Inside the writer's block, so that a failure here leaves no audio either.
            result = Report(opened.rate_hz, tuple(records))
            if timings_out:
                result.write_timings(timings_out)
            if plot:
                old, new = (join(parts) for parts in zip(*shown, strict=True))
                plotting.plot(plot, frontend, old.audio, new, old.timing)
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
    warn_unheard(result.records)
    return result


def align_file(
    frontend: Frontend, source: StrPath, text: Text, output: StrPath, *, progress: bool = False
) -> Report:
    """Write the times of a recording's words as a TextGrid, JSON, SRT or WebVTT."""
    timingfile.check_suffix(output)
    check_outputs([output], [source])
    tape, records = Tape(audiofile.open_audio(source)), []
    duration_s = tape.audio.duration_s
    with _bar(duration_s, progress and duration_s > MAX_UTTERANCE_S) as bar:
        for piece in _pieces(frontend, tape, text, Context(), None, Work()):
            records.append(Record.of(piece, piece.unchanged(Context()), Context()))
            bar.update(piece.audio.duration_s)
    result = Report(tape.audio.rate_hz, tuple(records))
    result.write_timings(output)
    return result


def _pieces(
    frontend: Frontend,
    tape: Tape,
    text: Text,
    context: Context,
    heard: Sequence[timingfile.Heard] | None,
    work: Work,
) -> Iterator[Piece]:
    audio = tape.audio
    if heard is not None:
        plan = frontend.plan(text, context)
        timing = timingfile.match_timings(plan.words, heard, audio.duration_s)
        return frontend.pieces(audio, plan, None, timing)
    aligner = frontend.stage("aligner")
    if audio.duration_s > MAX_UTTERANCE_S and hasattr(aligner, "spot"):
        return locate(Remembering(aligner, work), audio, frontend.sentences(text, context))
    return frontend.pieces(audiofile.as_audio(tape[:], audio.rate_hz), text, context)


def _pair(piece: Piece, record: Record, samples: Floats) -> tuple[Speech, Speech]:
    old = piece.unchanged(Context())
    if not record.sentence:
        return old, old
    plan, timing = Plan((record.sentence,)), as_timing(record.rendered)
    return old, replace(old, samples=samples, plan=plan, timing=timing)


def _bar(duration_s: float, shown: bool) -> Any:
    layout = "{percentage:3.0f}% {bar} {n:.0f} of {total:.0f} s of audio, {remaining} left"
    # In a log, as opposed to a terminal, a line now and then is enough.
    pace_s = 0.2 if os.isatty(2) else 10.0
    return tqdm(
        total=duration_s + 1e-3,
        bar_format=layout,
        smoothing=0.03,
        mininterval=pace_s,
        disable=not shown,
    )
