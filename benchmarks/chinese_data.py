"""Readers for the Mandarin and Cantonese corpora."""

import csv
import gzip
import re
import tarfile
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from benchmarks import data
from prosodyfe import (
    Audio,
    Example,
    Frontend,
    Language,
    MismatchError,
    Sentence,
    Timing,
    Track,
    Utterance,
    Word,
)
from prosodyfe.audiofile import read_audio
from prosodyfe_plugins.chinese import spelling

Tagged = list[tuple[str, str, list[str]]]  # Each word with its tag and its readings.


def rows(path: Path) -> list[dict[str, str]]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def by_utterance(path: Path) -> Iterator[tuple[str, list[dict[str, str]]]]:
    return ((name, list(group)) for name, group in groupby(rows(path), lambda row: row["utt"]))


def baker() -> list[tuple[str, list[str]]]:
    """Each sentence with its spoken pinyin."""
    with gzip.open(data("cmn/baker/labels.txt.gz"), "rt", encoding="utf-8-sig") as file:
        lines = file.read().splitlines()
    pairs = zip(lines[::2], lines[1::2], strict=True)
    return [(re.sub(r"#\d", "", text.split("\t")[1]), pinyin.split()) for text, pinyin in pairs]


def hkcancor() -> list[list[Tagged]]:
    """The sentences of each recording. Punctuation has no readings."""
    recordings = []
    with tarfile.open(data("yue/hkcancor/utf8.tar.gz")) as archive:
        for member in sorted((m for m in archive if m.isfile()), key=lambda m: m.name):
            text = archive.extractfile(member).read().decode("utf-8", "ignore")
            recordings.append(
                [
                    [
                        (word, tag.lower(), re.findall("[a-z]+[1-6]", sound))
                        for word, tag, sound in re.findall(r"(\S+?)/(\w+)/(\w*)/", block)
                    ]
                    for block in re.findall("<sent_tag>(.*?)</sent_tag>", text, re.DOTALL)
                ]
            )
    return recordings


def toned(
    language: Language,
    words: Sequence[Sequence[str]],
    spans_s: ArrayLike,
    rhymes_s: ArrayLike | None = None,
) -> tuple[Sentence, Timing]:
    """A sentence with just these readings, word by word, and its timing."""
    made, offset = [], 0
    for readings in words:
        text = "".join(readings)
        syllables = tuple(spelling.syllable(reading, language.phones) for reading in readings)
        made.append(Word(text, offset, text, syllables))
        offset += len(text) + 1
    spans_s = np.asarray(spans_s, dtype=float)
    vowels_s = spans_s.copy()
    if rhymes_s is not None:
        vowels_s[:, 0] = np.clip(np.asarray(rhymes_s, dtype=float), *spans_s.T)
    stops = np.cumsum(list(map(len, words)))
    words_s = np.column_stack([spans_s[[0, *stops[:-1]], 0], spans_s[stops - 1, 1]])
    sentence = Sentence(" ".join(word.text for word in made), tuple(made), lang=language.code)
    return sentence, Timing(words_s, spans_s, vowels_s)


def silent(sentence: Sentence, timing: Timing, f0_hz: np.ndarray) -> Example:
    """An example that has pitch and no sound."""
    track = Track(f0_hz, np.zeros(len(f0_hz)))
    return Example(
        sentence, utterance=Utterance(sentence, Audio(np.zeros(0), 16000), timing, track)
    )


def casia(language: Language) -> list[Example]:
    """It has no words, so each two syllables stand for one."""
    contours, examples = np.load(data("cmn/casia-f0/f0_hz.npz")), []
    for name, group in by_utterance(data("cmn/casia-f0/syllables.tsv.gz")):
        readings = [_reading(row["syllable"]) for row in group]
        spans_s = [(row["start"], row["end"]) for row in group]
        words = [readings[i : i + 2] for i in range(0, len(readings), 2)]
        f0_hz = contours[name].astype(float)
        f0_hz[f0_hz < 40] = 0  # Its smoothing leaves ripples about 0 in pauses.
        examples.append(silent(*toned(language, words, spans_s), f0_hz))
    return examples


def _reading(text: str) -> str:
    """The corpora's pinyin, in our spelling."""
    return spelling.parse_pinyin(text)[0]


def heard(frontend: Frontend, path: Path, text: str, speaker: str = "") -> list[Example]:
    """The sentences of a recording, aligned and tracked; none if it cannot be aligned."""
    audio = read_audio(path)
    try:
        utterances = list(frontend.listen(audio.samples, audio.rate_hz, text))
    except MismatchError:
        return []
    return [Example(u.sentence, utterance=u, speaker=speaker) for u in utterances]


def aishell3(frontend: Frontend) -> list[Example]:
    folder = data("cmn/aishell3")
    return [
        example
        for row in rows(folder / "labels.tsv")
        for example in heard(
            frontend, folder / row["file"], re.sub("[ $]", "", row["pinyin"]).replace("%", " ")
        )
    ]


def hambaanglaang(frontend: Frontend, readers: Callable[[str], bool] = bool) -> list[Example]:
    """Stories with no named reader are taken to have one each."""
    folder = data("yue/hambaanglaang")
    return [
        example
        for row in rows(folder / "pages.tsv")
        if readers(reader := row["reader"] or row["story"])
        for example in heard(frontend, folder / row["file"], row["text"], reader)
    ]


def aishell() -> Iterator[tuple[Path, str, list[dict[str, str]]]]:
    """Each recording's path, speaker and rows of syllables."""
    folder = data("cmn/aishell-sample")
    for name, group in by_utterance(folder / "syllables.tsv"):
        yield folder / f"{name}.opus", name[6:11], group
