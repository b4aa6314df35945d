"""Renders one sentence of a finished recording again, and leaves the rest sample for sample."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import cast

from prosodyfe import audiofile
from prosodyfe.chapter import marking
from prosodyfe.chapter.report import Origin, Record, Report, as_timing
from prosodyfe.chapter.work import file_digest
from prosodyfe.errors import ProsodyError
from prosodyfe.files import StrPath
from prosodyfe.frontend import Frontend
from prosodyfe.paths import check_outputs, relative, report_path
from prosodyfe.pieces import Piece
from prosodyfe.plan import Plan
from prosodyfe.sentence import Context, Sentence
from prosodyfe.sound import Audio, Speech
from prosodyfe.tape import Tape

BLOCK = 1 << 18  # Samples copied at a time.


def redo_file(
    finished: StrPath,
    text: str,
    *,
    number: int | None = None,
    output: StrPath | None = None,
    report: StrPath | None = None,
    source: StrPath | None = None,
    frontend: Frontend | None = None,
) -> Report:
    """Render a sentence of `apply_file`'s result from the original recording, with new marks.

    `text` is the sentence, or any run of words that occurs once. With its `number` in the report,
    the words may be corrected too.
    Without an `output`, the audio, its report and its timing file are all brought up to date.
    `source` and `frontend` stand in for the ones that the report names.
    """
    if os.path.isfile(text) and not os.path.exists(finished):
        raise ProsodyError("give the finished audio first, and then the words")
    opened, report = audiofile.open_audio(finished), report or report_path(finished)
    if not opened.subtype.startswith(("PCM", "FLOAT", "DOUBLE")):
        raise ProsodyError(
            f"cannot redo part of {finished}: encoding it again would change all of it; "
            "apply to .flac or .wav, and compress last"
        )
    if not os.path.exists(report):
        raise ProsodyError(
            f"cannot redo {finished} without its report: {report} does not exist; "
            "give what apply wrote, and if that was renamed, name its report with --report"
        )
    old, origin = Report.read(report)
    folder = Path(report).resolve().parent
    source = source or folder / origin.source
    _check_origin(origin, finished, source, report)
    timings_out = folder / origin.timings_out if origin.timings_out and not output else None
    output, report = (output, report_path(output)) if output else (finished, report)
    check_outputs([output, report, timings_out], [source])
    if audiofile.check_suffix(output) != audiofile.check_suffix(finished) or str(output) == "-":
        raise ProsodyError(
            f"cannot write {output}: it must be a file of the same type as {finished}"
        )
    if frontend is None:
        if origin.settings is None:
            raise ProsodyError(f"{finished} was made with stage objects; pass the same frontend")
        frontend = Frontend(**origin.settings)

    plan = frontend.plan(text)
    found = marking.find(old.records, plan, number, not hasattr(frontend.language, "divide"))
    if unplaced := marking.unplaced(old.records, found, plan):
        raise ProsodyError(f"cannot mark {', '.join(unplaced):.80}: the recording does not say it")
    recording, tape = Tape(audiofile.open_audio(source)), Tape(opened)
    scale = audiofile.overshoot(opened.subtype, recording.peak)
    records: list[Record] = []
    context, source_at, at, redone = origin.context, 0, 0, set()
    with audiofile.audio_writer(output, opened.rate_hz, opened.channels, opened) as write:
        for index, record in enumerate(old.records):
            if index in found:
                samples = recording[source_at : source_at + record.source_length]
                audio, first = Audio(samples, old.rate_hz), record.first or record.sentence
                for piece, speech in _again(
                    frontend, record, audio, context, text, plan, found[index]
                ):
                    write(speech.samples / scale)
                    redone.add(len(records))
                    records.append(replace(Record.of(piece, speech, context), first=first))
                    context = speech.context
            else:
                for start in range(at, at + record.length, BLOCK):
                    write(tape[start : min(start + BLOCK, at + record.length)])
                records.append(record)
                context = context.after(record.sentence) if record.sentence else context
                context = context.after_pitch(record.pitched) if record.pitched else context
            source_at, at = source_at + record.source_length, at + record.length
        heard = (index for index, record in enumerate(records) if record.sentence)
        numbers = tuple(n for n, index in enumerate(heard, 1) if index in redone)
        result = Report(old.rate_hz, tuple(records), numbers)
        if timings_out:
            result.write_timings(timings_out)
    origin = replace(
        origin,
        source=relative(source, report) or "-",
        output_sha256=file_digest(output),
        timings_out=relative(timings_out, report),
    )
    result.write(report, origin)
    return result


def _check_origin(origin: Origin, finished: StrPath, source: StrPath, report: StrPath) -> None:
    if file_digest(audiofile.local_path(finished)) != origin.output_sha256:
        raise ProsodyError(f"{finished} has changed since {report} was written; apply again")
    if not os.path.isfile(source):
        raise ProsodyError(f"the original recording is not at {source}; name it with --source")
    if file_digest(source) != origin.source_sha256:
        raise ProsodyError(f"{source} is not the recording that {finished} was made from")


def _again(
    frontend: Frontend,
    record: Record,
    audio: Audio,
    context: Context,
    text: str,
    typed: Plan,
    start: int | None,
) -> Iterator[tuple[Piece, Speech]]:
    """Render a record with the marks of `typed` from letter `start` on, or else as its `text`."""
    was, as_first = cast(Sentence, record.sentence), False
    if start is None:
        new, *others = frontend.plan(text, context).sentences
        plan = Plan((replace(new, opens=was.opens, quoted=was.quoted), *others))
    else:
        new, first = marking.marked(was, start, typed), record.first or was
        # With the first marks, the first plan: it had the unread text for context too.
        if as_first := _marks(new) == _marks(first):
            pauses_s = [word.pause_s for word in new.words]
            plan = Plan((replace(first, controls=new.controls).with_words(pause_s=pauses_s),))
        else:
            plan = Plan((frontend.replan(new, context),))
    same = [word.syllables for word in plan.words] == [word.syllables for word in was.words]
    if same and len(plan.sentences) == 1:
        pieces = iter([Piece(audio, plan.sentences[0], as_timing(record.heard))])
    else:
        pieces = frontend.pieces(audio, plan)
    return frontend.edited(pieces, context, as_planned=as_first, long=False)


def _marks(sentence: Sentence) -> list[tuple[str, str | None]]:
    return [(word.spoken, word.mark) for word in sentence.words]
