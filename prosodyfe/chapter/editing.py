"""Edits a recording's pieces in order, saving each so that it is never done twice."""

import json
import warnings
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from typing import Any, TypeVar

import numpy as np

from prosodyfe.chapter.report import Record, as_timing, dump, parse
from prosodyfe.chapter.work import Work
from prosodyfe.errors import ProsodyError, ProsodyWarning
from prosodyfe.frontend import Frontend
from prosodyfe.pieces import Piece
from prosodyfe.sentence import Context
from prosodyfe.sound import Utterance
from prosodyfe.units import Floats

AHEAD = 12  # Pieces that the listening thread may be ahead by: about one window's.
FAILURES = 3  # If this many sentences fail before one works, the fault is not in them.
T = TypeVar("T")


def edited(
    frontend: Frontend,
    pieces: Iterator[Piece],
    context: Context,
    work: Work,
    as_planned: bool,
    long: bool,
) -> Generator[tuple[Piece, Record, Floats]]:
    """Each piece with its record and its new samples, from saved work where there is some."""

    def listened() -> Iterator[tuple[str, Piece, dict[str, Any] | None, Utterance | None]]:
        for index, piece in enumerate(pieces):
            saved = work.load(name := f"piece-{index}")
            yield name, piece, saved, None if saved else frontend.measure(piece)

    failures: list[ProsodyError] = []
    worked = False
    with closing(_ahead(listened())) if long else nullcontext(listened()) as items:
        for name, piece, saved, utterance in items:
            if saved:
                record, context = parse(
                    tuple[Record, Context], json.loads(saved["state"].tobytes())
                )
                worked = True
                yield piece, record, saved["samples"]
                continue
            speech, reason = piece.unchanged(context), ""
            try:
                if utterance:
                    speech, worked = frontend.realise(utterance, context, True, as_planned), True
            except ProsodyError as error:
                failures.append(error)
                if not long or (len(failures) == FAILURES and not worked):
                    raise
                reason = f"failed: {error}"
            record, context = Record.of(piece, speech, context, reason), speech.context
            if utterance and long and not reason:
                state = np.frombuffer(dump((record, context)).encode(), np.uint8)
                work.save(name, samples=speech.samples, state=state)
            yield piece, record, speech.samples
    if failures and not worked:
        raise failures[0]
    if failures:
        message = f"{len(failures)} sentences failed and were left alone, first for: {failures[0]}"
        warnings.warn(message, ProsodyWarning, stacklevel=3)


def warn_unheard(records: Sequence[Record]) -> None:
    """A mark on a word that the audio lacks must not be dropped in silence."""
    missed = [
        word.text
        for record in records
        if record.sentence
        for word, times_s in zip(
            record.sentence.words, as_timing(record.heard).words_s, strict=True
        )
        if word.mark and times_s[0] == times_s[1]
    ]
    if missed:
        message = f"marked but not heard in the audio: {', '.join(missed):.200}"
        warnings.warn(message, ProsodyWarning, stacklevel=3)


def _ahead(items: Iterator[T]) -> Generator[T]:
    """Draw on a second thread. The heavy loops on both sides release the interpreter's lock."""
    pool = ThreadPoolExecutor(1)
    try:
        queue = deque(pool.submit(next, items, None) for _ in range(AHEAD))
        while (item := queue.popleft().result()) is not None:
            queue.append(pool.submit(next, items, None))
            yield item
    finally:
        pool.shutdown(cancel_futures=True)
