"""What became of each stretch of a recording: for a person to read, and for `redo`."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from prosodyfe.core.draft import DeferredAudio
from prosodyfe.core.errors import ProsodyError
from prosodyfe.core.plan import Plan
from prosodyfe.core.segment import Segment
from prosodyfe.core.sentence import Context, Pitched, Sentence
from prosodyfe.core.timing import Timing
from prosodyfe.core.units import Floats
from prosodyfe.core.utterance import Speech
from prosodyfe.files import StrPath, atomic_path, read_text
from prosodyfe.pipeline.long_alignment import NO_TEXT, NOT_READ, PAUSE
from prosodyfe.timingfile import write_timings

FORMAT, VERSION = "prosodyfe-report", 1
Times = tuple[list[float], list[float], list[float]]  # A Timing's arrays, flattened.


def as_timing(times: Times) -> Timing:
    return Timing(*(np.reshape(values, (-1, 2)) for values in times))


def _times(timing: Timing) -> Times:
    words, syllables, vowels = (np.round(v, 6).ravel().tolist() for v in vars(timing).values())
    return words, syllables, vowels


@dataclass(frozen=True)
class Record:
    """One segment, before and after. Its times count from its own start."""

    source_length: int  # In samples.
    length: int
    reason: str  # Why it was left alone; empty if it was edited.
    text: str = ""
    sentence: Sentence | None = None  # None unless it was heard.
    heard: Times = ([], [], [])
    rendered: Times = ([], [], [])
    pitched: Pitched | None = None
    first: Sentence | None = None  # As `apply` had it, once it has been redone.

    @staticmethod
    def of(segment: Segment, speech: Speech, before: Context) -> "Record":
        source = segment.audio
        lengths, text = (round(source.duration_s * source.rate_hz), len(speech.samples)), ""
        if segment.sentence:
            text = segment.sentence.text
        if segment.timing is None:
            return Record(*lengths, segment.reason, text)
        reason = segment.reason
        comparable = not isinstance(source, DeferredAudio)  # Its samples cost a second synthesis.
        if not reason and comparable and np.array_equal(source.samples, speech.samples):
            reason = "nothing to change"
        pitched = speech.context.pitched[-1] if speech.context.pitched != before.pitched else None
        times = _times(segment.timing), _times(speech.timing)
        return Record(*lengths, reason, text, speech.plan.sentences[0], *times, pitched)


@dataclass(frozen=True)
class Origin:
    """What a result was made from. Paths are relative to the report."""

    source: str
    source_sha256: str
    output_sha256: str
    timings_out: str | None
    settings: dict[str, Any] | None  # None if a stage was given as an object.
    context: Context
    timings_sha256: str | None = None  # Of `timings_out`. Older reports lack it.


@dataclass(frozen=True)
class Passage:
    """One line of a report. Times are the output's; only a sentence that was heard has a number."""

    number: int | None
    start_s: float
    end_s: float
    text: str
    changes: tuple[str, ...]
    left_alone: str  # Why, if it was.


@dataclass(frozen=True)
class Report:
    rate_hz: int
    records: tuple[Record, ...]
    redone: tuple[int, ...] = ()  # From `redo`: the numbers of the sentences that it rendered.
    scale: float = 1.0  # What every sample was divided by, as a source past full scale needs.

    @property
    def source_s(self) -> float:
        return sum(record.source_length for record in self.records) / self.rate_hz

    @property
    def passages(self) -> tuple[Passage, ...]:
        """In order, without the pauses. A run of unread or untranscribed ones is joined."""
        found: list[Passage] = []
        number = 0
        for record, start_s, end_s in self._placed():
            if record.reason == PAUSE:
                continue
            text = record.text
            if not record.sentence and found and found[-1].left_alone == record.reason:
                # A whole book may be unread, so only its two ends are shown.
                text = f"{found[-1].text} {text}".strip()
                text = text if len(text) < 400 else f"{text[:190]} … {text[-190:]}"
                found[-1] = replace(found[-1], end_s=round(end_s, 3), text=text)
                continue
            if record.sentence:
                number += 1
            where = number if record.sentence else None, round(start_s, 3), round(end_s, 3)
            found.append(Passage(*where, text, tuple(self._changes(record)), record.reason))
        return tuple(found)

    @property
    def summary(self) -> str:
        heard = [record for record in self.records if record.sentence]
        edited = sum(not record.reason for record in heard)
        unread = sum(record.reason == NOT_READ for record in self.records)
        untranscribed = sum(record.length for record in self.records if record.reason == NO_TEXT)
        return (
            f"{len(heard)} sentences heard, {edited} of them edited; {unread} more not read; "
            f"{untranscribed / self.rate_hz:.0f} s of audio without text left alone"
        )

    def output_s(self, source_s: Floats) -> Floats:
        """Where times of the recording fall in the output."""
        return np.interp(source_s, *self._knots_s())

    def recorded_s(self, output_s: Floats) -> Floats:
        """Where times of the output fall in the recording."""
        return np.interp(output_s, *self._knots_s()[::-1])

    def write_timings(self, path: StrPath) -> None:
        """The times of the sentences that were heard, in the output."""
        heard = [(r.sentence, r.rendered, at_s) for r, at_s, _ in self._placed() if r.sentence]
        arrays = (
            np.concatenate([np.add(times[kind], at_s) for _, times, at_s in heard]).reshape(-1, 2)
            for kind in range(3)
        )
        duration_s = sum(record.length for record in self.records) / self.rate_hz
        write_timings(path, Plan(tuple(row[0] for row in heard)), Timing(*arrays), duration_s)

    def write(self, path: StrPath, origin: Origin) -> None:
        """JSON with a line for each passage, and last what `redo` needs."""
        head = {"format": FORMAT, "version": VERSION, "summary": self.summary}
        tables: dict[str, Sequence[object]] = {"passages": self.passages, "records": self.records}
        with atomic_path(path) as partial, partial.open("w", encoding="utf-8") as file:
            file.write(dump(head)[:-1])
            for name, rows in tables.items():
                file.write(f',\n"{name}": [')
                for index, row in enumerate(rows):
                    file.write(",\n " if index else "\n ")
                    file.write(dump(row))
                file.write("\n]")
            file.write(f',\n"rate_hz": {self.rate_hz}, "scale": {self.scale}, ')
            file.write(f'"origin": {dump(origin)}}}\n')

    @staticmethod
    def read(path: StrPath) -> tuple["Report", Origin]:
        from pydantic import TypeAdapter

        try:
            content = json.loads(read_text(path, "utf-8"))
            if (content["format"], content["version"]) != (FORMAT, VERSION):
                raise ValueError("another format or version")
            report = TypeAdapter(Report).validate_python(content)
            return report, TypeAdapter(Origin).validate_python(content["origin"])
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise ProsodyError(f"{path} is not a report from this prosodyfe's apply") from error

    def _placed(self) -> Iterator[tuple[Record, float, float]]:
        at = 0
        for record in self.records:
            yield record, at / self.rate_hz, (at := at + record.length) / self.rate_hz

    def _knots_s(self) -> Floats:
        """The edges of the records and of the words: in the recording, and in the output."""
        edges_s = np.zeros((2, 1))
        knots_s = [edges_s]
        for record in self.records:
            words_s = np.array([record.heard[0], record.rendered[0]]) + edges_s
            edges_s = edges_s + np.array([[record.source_length], [record.length]]) / self.rate_hz
            knots_s += np.minimum(words_s, edges_s), edges_s
        return np.maximum.accumulate(np.hstack(knots_s), axis=1)

    def _changes(self, record: Record) -> Iterator[str]:
        """Empty only if the samples are the recording's own."""
        if self.scale != 1 and record.length:
            yield f"level {-20 * np.log10(self.scale):+.1f} dB, so as not to clip"
        if not record.sentence:
            return
        words_s = as_timing(record.heard).words_s
        for word, (start_s, end_s) in zip(record.sentence.words, words_s, strict=True):
            if start_s == end_s:
                yield f"{word.text}: not heard"
        if not record.reason:
            yield from [*self._edits(record, record.sentence)] or ["pitch contour or level"]

    def _edits(self, record: Record, sentence: Sentence) -> Iterator[str]:
        rows = zip(sentence.words, sentence.emphasis, as_timing(record.heard).words_s, strict=True)
        for word, strength, (start_s, end_s) in rows:
            if abs(strength) >= 0.05 and start_s < end_s:
                why = f" ({word.reason})" if word.reason else ""
                yield f"{word.text}: emphasis {strength:+.2f}{why}"
        if record.pitched:
            shift_st = record.pitched.rendered.mean_st - record.pitched.heard.mean_st
            if abs(shift_st) >= 0.05:
                yield f"pitch {shift_st:+.1f} st"
        if added := record.length - record.source_length:
            added_s = added / self.rate_hz
            yield (
                f"length {added_s:+.2f} s" if abs(added_s) >= 0.005 else f"length {added:+} samples"
            )


def dump(value: object) -> str:
    def plain(item: Any) -> object:
        return item.item() if isinstance(item, np.generic) else vars(item)

    return json.dumps(value, ensure_ascii=False, default=plain)
