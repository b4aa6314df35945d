"""The overlay of one document: its spans, each with a stretch of audio."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
from lxml import etree

from prosodyfe import Clip
from prosodyfe_plugins.books.archive import href_to
from prosodyfe_plugins.books.blocks import letters
from prosodyfe_plugins.books.overlays.spans import Position

SMIL = "http://www.w3.org/ns/SMIL"


@dataclass(frozen=True)
class Par:
    """SMIL's pair of a text and its audio."""

    document: str
    fragment: str
    audio: Path
    start_ms: int
    end_ms: int


def pars(spans: Sequence[tuple[Position, str, str]], clips: Sequence[Clip]) -> list[Par]:
    """Time the spans, given as (start, document, id).

    A player skips the audio between two pars, so a sentence with no span, such as the text of a
    picture, is heard with its neighbour.
    """
    ordered = sorted(spans)
    found: list[Par] = []
    for (start, document, fragment), after in zip(ordered, [*ordered[1:], None], strict=False):
        clip, following = clips[start.clip], after[0].clip if after else len(clips)
        start_s, end_s = clip.start_s, clip.end_s
        if after and following == start.clip:
            end_s = _time_s(clip, after[0].letter)
        for other in clips[start.clip + 1 : following]:
            if (other.audio, other.start_s) == (clip.audio, end_s):
                end_s = other.end_s
        start_ms = round(1000 * start_s)
        if found and found[-1].audio == clip.audio:
            start_ms = max(start_ms, found[-1].end_ms)
        elif start.clip and clips[start.clip - 1].audio == clip.audio:
            start_ms = round(1000 * _first_start_s(clips, start.clip))
        if round(1000 * end_s) > start_ms:
            found.append(Par(document, fragment, clip.audio, start_ms, round(1000 * end_s)))
    return found


def _first_start_s(clips: Sequence[Clip], index: int) -> float:
    """The start of the unbroken run of clips that ends with this one."""
    clip = clips[index]
    while index and (clips[index - 1].audio, clips[index - 1].end_s) == (clip.audio, clip.start_s):
        index -= 1
        clip = clips[index]
    return clip.start_s


def _time_s(clip: Clip, letter: int) -> float:
    counts = list(accumulate((len(letters(character)) for character in clip.text), initial=0))
    known = [(0, clip.start_s), *((counts[at], s) for at, s in clip.words[1:])]
    places, times_s = zip(*known, (counts[-1], clip.end_s), strict=True)
    return float(np.interp(letter, places, times_s))


def document(name: str, timed: Sequence[Par], audio_names: Mapping[Path, str]) -> Any:
    root = etree.Element(f"{{{SMIL}}}smil", version="3.0", nsmap={None: SMIL})
    body = etree.SubElement(root, f"{{{SMIL}}}body")
    text = href_to(name, timed[0].document)
    for number, par in enumerate(timed, 1):
        element = etree.SubElement(body, f"{{{SMIL}}}par", id=f"par-{number}")
        etree.SubElement(element, f"{{{SMIL}}}text", src=f"{text}#{par.fragment}")
        etree.SubElement(
            element,
            f"{{{SMIL}}}audio",
            src=href_to(name, audio_names[par.audio]),
            clipBegin=clock(par.start_ms),
            clipEnd=clock(par.end_ms),
        )
    etree.indent(root)
    return root


def clock(time_ms: int) -> str:
    minutes, rest_ms = divmod(time_ms, 60_000)
    return f"{minutes // 60}:{minutes % 60:02}:{rest_ms / 1000:06.3f}"
