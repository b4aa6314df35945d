"""Readers for the Mandarin and Cantonese corpora."""

import csv
import gzip
import re
import tarfile
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from benchmarks import data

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
