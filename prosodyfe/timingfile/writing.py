"""Writing word times as a TextGrid, JSON or subtitles. The suffix chooses the format."""

import html
import json
import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from prosodyfe.core.errors import ProsodyError
from prosodyfe.core.plan import Plan
from prosodyfe.core.sentence import Sentence, display_width
from prosodyfe.core.timing import TimedWord, Timing, bookmark_times
from prosodyfe.core.units import Floats
from prosodyfe.files import StrPath, write_text
from prosodyfe.timingfile.praat import textgrid

# The usual limits for subtitles: two lines of 42 columns, for 7 seconds.
_LINE_COLUMNS, _CUE_S = 42, 7.0
_OPENERS = "“‘([«「『（《¿¡$"


def check_suffix(path: StrPath) -> str:
    """The suffix that decides the format. Standard output, "-", gets JSON."""
    suffix = ".json" if str(path) == "-" else Path(path).suffix.lower()
    if suffix not in _WRITERS:
        raise ProsodyError(f"cannot write {path}: its suffix must be one of {', '.join(SUFFIXES)}")
    return suffix


def write_timings(path: StrPath, plan: Plan, timing: Timing, duration_s: float) -> None:
    """Write a plan's times as .TextGrid, .json, .srt or .vtt, for audio of `duration_s` seconds.

    >>> spoken = testing.utterance("We left.")
    >>> write_timings("out.srt", Plan((spoken.sentence,)), spoken.timing, spoken.audio.duration_s)
    >>> Path("out.srt").read_text().splitlines()[1]
    '00:00:00,200 --> 00:00:00,600'
    """
    write = _WRITERS[check_suffix(path)]
    duration_s = float(duration_s)
    timing = timing.mapped(lambda times_s: np.round(times_s, 4).clip(0, duration_s))
    write_text(path, write(plan, timing, duration_s))


def _timed(texts: Sequence[str], times_s: Floats) -> list[TimedWord]:
    return [TimedWord(text, *row) for text, row in zip(texts, times_s.tolist(), strict=True)]


def _sentences(plan: Plan, timing: Timing) -> Iterator[tuple[Sentence, Floats]]:
    at = 0
    for sentence in plan.sentences:
        yield sentence, timing.words_s[at : (at := at + len(sentence.words))]


def _textgrid(plan: Plan, timing: Timing, duration_s: float) -> str:
    words = plan.words
    tiers = {
        "words": _timed([word.text for word in words], timing.words_s),
        "syllables": _timed([s.text for word in words for s in word.syllables], timing.syllables_s),
    }
    return textgrid(tiers, duration_s)


def _json(plan: Plan, timing: Timing, duration_s: float) -> str:
    def span(row: Floats) -> dict[str, float]:
        return {"start_s": float(row[0]), "end_s": float(row[1])}

    syllables_s = iter(timing.syllables_s)
    words = []
    for number, (sentence, words_s) in enumerate(_sentences(plan, timing)):
        words += [
            {
                "text": word.text,
                **span(row),
                "heard": bool(row[1] > row[0]),
                "sentence": number,
                "focus": round(float(word.focus), 3),
                "syllables": [{"text": s.text, **span(next(syllables_s))} for s in word.syllables],
            }
            for word, row in zip(sentence.words, words_s, strict=True)
        ]
    marks = [
        {"name": name, "time_s": round(at_s, 4)} for name, at_s in bookmark_times(plan, timing)
    ]
    sentences = [sentence.text for sentence in plan.sentences]
    content = {"duration_s": duration_s, "sentences": sentences, "words": words, "marks": marks}
    return json.dumps(content, ensure_ascii=False, indent=1) + "\n"


def _cues(plan: Plan, timing: Timing) -> Iterator[TimedWord]:
    for sentence, words_s in _sentences(plan, timing):
        # Each word takes the punctuation after it, except what opens the next.
        cuts = [0]
        for word, gap in zip(sentence.words[:-1], sentence.gaps, strict=False):
            cuts.append(word.end + (gap.rfind(" ") + 1 or len(gap.rstrip(_OPENERS))))
        texts = [sentence.text[a:b] for a, b in zip(cuts, [*cuts[1:], None], strict=True)]
        if words := [word for word in _timed(texts, words_s) if word.end_s > word.start_s]:
            yield from _split(words)


def _split(words: list[TimedWord]) -> Iterator[TimedWord]:
    """Halve a sentence until its parts fit, at punctuation or a pause where there is one."""
    text = " ".join("".join(word.text for word in words).split())
    start_s, end_s, columns = words[0].start_s, words[-1].end_s, display_width(text)
    width = _LINE_COLUMNS * len(text) // max(columns, 1)
    lines = textwrap.wrap(text, max(width, 1), break_long_words=columns > len(text))
    if len(words) == 1 or (len(lines) <= 2 and end_s - start_s <= _CUE_S):
        yield TimedWord("\n".join(lines), start_s, end_s)
        return

    def merit(at: int) -> float:
        punctuated = not words[at - 1].text.rstrip()[-1:].isalnum()
        pause_s = min(words[at].start_s - words[at - 1].end_s, 1.0)
        return 0.3 * punctuated + 0.3 * pause_s - abs(at / len(words) - 0.5)

    at = max(range(1, len(words)), key=merit)
    yield from _split(words[:at])
    yield from _split(words[at:])


def _times(cue: TimedWord, point: str) -> str:
    def clock(time_s: float) -> str:
        seconds, ms = divmod(round(time_s * 1000), 1000)
        return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{point}{ms:03}"

    return f"{clock(cue.start_s)} --> {clock(cue.end_s)}"


def _srt(plan: Plan, timing: Timing, duration_s: float) -> str:
    # SRT has no escapes, so an invisible word joiner breaks up whatever a player would obey.
    markup = re.compile(r"(<(?=[/\w])|\{(?=\\|\w:)|--(?=>))")
    return "".join(
        "{}\n{}\n{}\n\n".format(number, _times(cue, ","), markup.sub("\\1\u2060", cue.text))
        for number, cue in enumerate(_cues(plan, timing), 1)
    )


def _vtt(plan: Plan, timing: Timing, duration_s: float) -> str:
    cues = _cues(plan, timing)
    return "WEBVTT\n\n" + "".join(
        f"{_times(cue, '.')}\n{html.escape(cue.text, quote=False)}\n\n" for cue in cues
    )


_WRITERS: dict[str, Callable[[Plan, Timing, float], str]] = {
    ".textgrid": _textgrid,
    ".json": _json,
    ".srt": _srt,
    ".vtt": _vtt,
}
SUFFIXES = (".TextGrid", ".json", ".srt", ".vtt")
