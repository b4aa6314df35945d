"""Renders one sentence of a finished recording again, and leaves the rest sample for sample."""

import difflib
import os
from dataclasses import replace
from pathlib import Path

from prosodyfe import audiofile, pipeline
from prosodyfe.chapter.report import Origin, Record, Report, as_timing
from prosodyfe.chapter.work import file_digest
from prosodyfe.errors import ProsodyError
from prosodyfe.files import StrPath
from prosodyfe.frontend import Frontend
from prosodyfe.paths import check_outputs, relative, report_path
from prosodyfe.plan import Plan
from prosodyfe.sentence import Sentence
from prosodyfe.sound import Audio
from prosodyfe.tape import Tape, lazy_audio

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

    The sentence is the one with the words of `text`, or else has that `number` in the report.
    Without an `output`, the audio, its report and its timing file are all brought up to date.
    `source` and `frontend` stand in for the ones that the report names.
    """
    opened, report = audiofile.open_audio(finished), report or report_path(finished)
    if not opened.subtype.startswith(("PCM", "FLOAT", "DOUBLE")):
        raise ProsodyError(
            f"cannot redo part of {finished}: encoding it again would change all of it; "
            "apply to .flac or .wav, and compress last"
        )
    if not os.path.exists(report):
        raise ProsodyError(f"cannot redo {finished} without its report: {report} does not exist")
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

    index = _find(old, frontend.plan(text), number)
    earlier, record, context = old.records[:index], old.records[index], origin.context
    for done in earlier:
        context = context.after(done.sentence) if done.sentence else context
        context = context.after_pitch(done.pitched) if done.pitched else context
    first, *others = frontend.plan(text, context).sentences
    was = record.sentence or first
    plan = Plan((replace(first, opens=was.opens, quoted=was.quoted), *others))
    at = sum(done.source_length for done in earlier)
    audio = Audio(lazy_audio(source).samples[at : at + record.source_length], old.rate_hz)
    same = [word.syllables for word in plan.words] == [word.syllables for word in was.words]
    pieces = frontend.pieces(audio, plan, None, as_timing(record.heard) if same else None)
    stages, voice = frontend.stages, frontend.voice_control
    results = list(pipeline.edit(stages, pieces, context, voice, as_planned=False, long=False))
    contexts = [context, *(speech.context for _, speech in results)]
    records = [Record.of(*pair, before) for pair, before in zip(results, contexts, strict=False)]
    result = Report(old.rate_hz, (*earlier, *records, *old.records[index + 1 :]))

    tape, at = Tape(opened), sum(done.length for done in earlier)
    with audiofile.audio_writer(output, opened.rate_hz, opened.channels, opened) as write:
        for start in range(0, at, BLOCK):
            write(tape[start : min(start + BLOCK, at)])
        for _, speech in results:
            write(speech.samples)
        for start in range(at + record.length, len(tape), BLOCK):
            write(tape[start : start + BLOCK])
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


def _find(report: Report, plan: Plan, number: int | None) -> int:
    """The index of the sentence's record."""

    def spelling(whole: Plan | Sentence) -> str:
        # Without spaces, because a mark may move the word boundaries of a language that has none.
        return "".join(filter(str.isalnum, "".join(word.text for word in whole.words))).casefold()

    heard = [(i, record.sentence) for i, record in enumerate(report.records) if record.sentence]
    if number is None:
        wanted, spellings = spelling(plan), [spelling(sentence) for _, sentence in heard]
        alike = [n for n, other in enumerate(spellings, 1) if other == wanted]
        if not alike and (near := difflib.get_close_matches(wanted, spellings, 1, 0.5)):
            # The reader may have left part of the book's sentence out, or the user has.
            nearest = spellings.index(near[0])
            raise ProsodyError(
                "cannot tell which sentence to redo: none has these words; the nearest is "
                f"--sentence {nearest + 1}, {heard[nearest][1].text!r}"
            )
        if len(alike) != 1:
            found = f"sentences {', '.join(map(str, alike)):.80} all have" if alike else "none has"
            raise ProsodyError(
                f"cannot tell which sentence to redo: {found} these words; "
                "give its number in the report with --sentence"
            )
        (number,) = alike
    if not 1 <= number <= len(heard):
        raise ProsodyError(f"there is no sentence {number}: the report has 1 to {len(heard)}")
    return heard[number - 1][0]
