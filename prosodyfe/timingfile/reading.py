"""Word times from an aligner's TextGrid or a recogniser's JSON."""

import json
import math
import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from prosodyfe.core.errors import ProsodyError
from prosodyfe.core.timing import TimedWord
from prosodyfe.files import StrPath, read_text
from prosodyfe.timingfile import whisper_cpp
from prosodyfe.timingfile.matching import IDEOGRAPHS
from prosodyfe.timingfile.praat import Tier, interval_tiers

# Montreal Forced Aligner's tiers are "words", or "NAME - words" for each speaker; MAUS's are ORT
# and MAU.
_WORD_TIER = re.compile(r"(?:(.*) - )?\W*(?:words?|ort(?:-mau)?)\W*", re.IGNORECASE)
_PHONE_TIER = re.compile(r"(?:(.*) - )?\W*(?:phones?|phonemes?|mau)\W*", re.IGNORECASE)
_SILENCE = frozenset(["", "sil", "sp", "<eps>", "<sil>", "{sl}", "<p:>", "<s>", "</s>", "#sil#"])
_PHRASE = re.compile(rf"\s\S+\s|[{IDEOGRAPHS}]{{5}}")  # Three words, or five characters of Chinese.
_MALFORMED = (TypeError, ValueError, LookupError, AttributeError, OverflowError, RecursionError)
_NOT_SPACE = re.compile(r"\S")


@dataclass(frozen=True)
class FileWord(TimedWord):
    """A word of a timing file. A time that the file lacks is NaN."""

    phones: tuple[TimedWord, ...] = ()


def read_timings(path: StrPath) -> list[FileWord]:
    """Read a TextGrid, or JSON from a speech recogniser, Montreal Forced Aligner or prosodyfe.

    Each word has `text`, and `start_s` and `end_s` in seconds.

    >>> _ = Path("whisper.json").write_text('{"words": [{"word": "We", "start": 0.1, "end": 0.3}]}')
    >>> [(word.text, word.end_s) for word in read_timings("whisper.json")]
    [('We', 0.3)]
    """
    text = (whisper_cpp.read_split_utf8(path) or read_text(path)).strip()
    if text.startswith(("{", "[")):
        try:
            words = _from_json(_parse(text), path)
        except json.JSONDecodeError as error:
            raise ProsodyError(f"{path}, line {error.lineno}: bad JSON: {error.msg}") from error
        except KeyError as error:
            raise ProsodyError(f"{path} has an entry without the field {error}") from error
        except _MALFORMED as error:
            raise ProsodyError(f"{path} is not a timing file of a known kind: {error}") from error
    elif "ooTextFile" in text[:200]:
        words = _from_tiers(list(interval_tiers(text, path)), path)
    else:
        raise ProsodyError(f"{path} is not a TextGrid or JSON: it begins {text[:30]!r}")
    # Times for whole phrases would put an emphasis on the wrong word.
    phrases = sum(bool(_PHRASE.search(word.text)) for word in words)
    if 2 * phrases > len(words) or not any(math.isfinite(word.start_s) for word in words):
        raise ProsodyError(
            f"{path} has no times for single words (Whisper needs --word_timestamps True, "
            "whisper.cpp -ojf, and Vosk SetWords(True)); leave it out to use the aligner"
        )
    return words


def _from_tiers(tiers: list[Tier], path: StrPath) -> list[FileWord]:
    tiers = [
        (name[-100:], [e for e in tier if e.text.strip().lower() not in _SILENCE])
        for name, tier in tiers
    ]
    phones = {m[1]: tier for name, tier in tiers if (m := _PHONE_TIER.fullmatch(name))}
    chosen = [(m[1], tier) for name, tier in tiers if (m := _WORD_TIER.fullmatch(name))]
    others = [(None, tier) for name, tier in tiers if tier and not _PHONE_TIER.fullmatch(name)]
    if not chosen and len(others) != 1:
        names = ", ".join(repr(name) for name, _ in tiers) or "none"
        raise ProsodyError(f"{path} has no interval tier named 'words'; it has {names:.200}")
    words = []
    for speaker, tier in chosen or others:
        own = phones.get(speaker, [])
        middles_s = [(phone.start_s + phone.end_s) / 2 for phone in own]
        for word in tier:
            inside = own[bisect_left(middles_s, word.start_s) : bisect_left(middles_s, word.end_s)]
            words.append(FileWord(word.text.strip(), word.start_s, word.end_s, tuple(inside)))
    return sorted(words, key=lambda word: word.start_s) if len(chosen) > 1 else words


def _parse(text: str) -> Any:
    """Several values in a row, which is how Vosk's results are printed, make a list."""
    values, at, decoder = [], 0, json.JSONDecoder()
    while at < len(text):
        value, at = decoder.raw_decode(text, at)
        values.append(value)
        at = found.start() if (found := _NOT_SPACE.search(text, at)) else len(text)
    return values[0] if len(values) == 1 else values


def _from_json(data: Any, path: StrPath) -> list[FileWord]:
    if "transcription" in data and not data.keys() & {"segments", "words"}:
        words = whisper_cpp.timed_words(data["transcription"])
        return [FileWord(w.text.strip(), _seconds(w.start_s), _seconds(w.end_s)) for w in words]
    if rows := _vosk_rows(data):
        return [_word(row) for row in rows]
    if isinstance(data, list):
        data = {"segments" if data and "words" in data[0] else "words": data}
    if "tiers" in data:
        tiers = [
            (name, [TimedWord(str(e[2]), _seconds(e[0]), _seconds(e[1])) for e in tier["entries"]])
            for name, tier in data["tiers"].items()
            if tier["type"].lower().startswith("interval")
        ]
        return _from_tiers(tiers, path)
    segments = data.get("segments") or []
    if any(segment.get("words") for segment in segments):
        return [word for segment in segments for word in _from_segment(segment)]
    keys = ("words", "word_segments", "chunks", "timestamps")
    rows = next((data[key] for key in keys if data.get(key)), [])
    return [_word(row) for row in rows if row.get("heard", True) and "partial" not in row]


def _vosk_rows(data: Any) -> list[Any]:
    """Of vosk-transcriber's file, or of one result or many. A partial result is repeated later."""
    if "monologues" in data:
        return [row for monologue in data["monologues"] for row in monologue["terms"]]
    results = data if isinstance(data, list) else [data]
    best = ((result.get("alternatives") or [result])[0] for result in results)
    found = (result.get("result") for result in best)
    return [row for rows in found if isinstance(rows, list) for row in rows]


def _from_segment(segment: Any) -> Iterator[FileWord]:
    """WhisperX gives no times to numbers. At a segment's edge, the segment's own time serves."""
    words = [_word(row) for row in segment.get("words") or []]
    for index, word in enumerate(words):
        if index == 0 and math.isnan(word.start_s):
            word = replace(word, start_s=_seconds(segment.get("start")))
        if index == len(words) - 1 and math.isnan(word.end_s):
            word = replace(word, end_s=_seconds(segment.get("end")))
        yield word


def _word(row: Any) -> FileWord:
    start, end = row.get("timestamp") or (
        row.get(edge, row.get(f"{edge}_s", row.get(f"{edge}_time"))) for edge in ("start", "end")
    )
    text = row["word"] if "word" in row else row["text"]
    return FileWord("" if text is None else str(text).strip(), _seconds(start), _seconds(end))


def _seconds(value: Any) -> float:
    seconds = math.nan if value in (None, "") else float(str(value))
    return seconds if math.isfinite(seconds) else math.nan
