"""Readers for the Mandarin and Cantonese corpora."""

import csv
import gzip
import re
import tarfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import groupby, islice
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from benchmarks import data
from prosodyfe import (
    Audio,
    Context,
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
from prosodyfe.frontend import pipeline_of
from prosodyfe_plugins.chinese.g2p import romanisation

Tagged = list[tuple[str, str, list[str]]]  # Each word with its tag and its readings.
Labelled = tuple[str, dict[int, str]]  # A text, and the readings of its characters by offset.
UNKNOWN_COST = 15.0  # Gives held-out Baker sentences as many words as their characters do.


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


def cpp() -> list[Labelled]:
    """CPP's development split."""
    texts, labels = (
        data(f"cmn/cpp/dev.{x}").read_text("utf-8").splitlines() for x in ("sent", "lb")
    )
    pairs = zip(texts, labels, strict=True)
    return [
        (text.replace("▁", ""), {text.index("▁"): label.replace("u:", "v")})
        for text, label in pairs
    ]


def aishell3_readings() -> Iterator[Labelled]:
    """The sentences that have a spoken syllable for each character."""
    for folder in ("aishell3", "aishell3-ssb0139"):
        for row in rows(data(f"cmn/{folder}/labels.tsv")):
            text, pinyin = re.sub("[%$]", "", row["text"]), re.findall(r"\w+", row["pinyin"])
            if len(text) == len(pinyin):
                yield f"{text}。", dict(enumerate(pinyin))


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
        syllables = tuple(romanisation.syllable(reading, language.phones) for reading in readings)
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


def _casia() -> Iterator[tuple[list[str], np.ndarray, np.ndarray]]:
    """Each sentence's pinyin, syllable times and F0."""
    contours = np.load(data("cmn/casia-f0/f0_hz.npz"))
    for name, group in by_utterance(data("cmn/casia-f0/syllables.tsv.gz")):
        readings = [romanisation.parse_pinyin(row["syllable"])[0] for row in group]
        spans_s = np.array([(row["start"], row["end"]) for row in group], float)
        yield readings, spans_s, contours[name].astype(float)


def casia(language: Language) -> list[Example]:
    """For tones. It has no words, so each two syllables stand for one."""
    examples = []
    for readings, spans_s, f0_hz in _casia():
        words = [readings[i : i + 2] for i in range(0, len(readings), 2)]
        f0_hz[f0_hz < 40] = 0  # Its smoothing leaves ripples about 0 in pauses.
        examples.append(silent(*toned(language, words, spans_s), f0_hz))
    return examples


def casia_in_words(count: int) -> list[Example]:
    """The first sentences, with words, tags and accents that are found from their pinyin."""
    frontend, examples = Frontend("cmn"), []
    for readings, spans_s, f0_hz in islice(_casia(), count):
        found = _segment(readings, spans_s[1:, 0] > spans_s[:-1, 1] + 0.05)
        sentence, timing = toned(frontend.language, [readings[a:b] for a, b, _ in found], spans_s)
        pairs = enumerate(zip(sentence.words, found, strict=True))
        words = tuple(Word("字", i, "", word.syllables, pos) for i, (word, (*_, pos)) in pairs)
        sentence = frontend.stage("focus").predict(Sentence("字" * len(words), words), Context())
        examples.append(silent(sentence, timing, f0_hz))
    return examples


@cache
def _lexicon() -> dict[tuple[str, ...], tuple[float, str]]:
    """The cost and usual part of speech of Baker's words, by pinyin with and without tones."""
    seen, language = defaultdict(Counter), Frontend("cmn").language
    for text, pinyin in baker():
        words = language.analyse(text).words
        if sum(len(word.syllables) for word in words) == len(pinyin):
            left = iter(pinyin)
            for word in words:
                sounds = tuple(islice(left, len(word.syllables)))
                seen[sounds][word.pos] += 1
                seen[_toneless(sounds)][word.pos] += 0.003
    total = sum(tags.total() for tags in seen.values())
    return {
        k: (np.log(total / tags.total()), tags.most_common(1)[0][0]) for k, tags in seen.items()
    }


def _toneless(sounds: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(syllable[:-1] for syllable in sounds)


def _segment(pinyin: list[str], pauses: np.ndarray) -> list[tuple[int, int, str]]:
    """The likeliest words under a unigram model. No word spans a pause."""
    best, lexicon = [(0.0, [])], _lexicon()
    for stop in range(1, len(pinyin) + 1):
        options = []
        for start in range(max(stop - 4, 0), stop):
            sounds = tuple(pinyin[start:stop])
            # Most words that the lexicon lacks have two syllables.
            unknown = UNKNOWN_COST + 7 * abs(len(sounds) - 2), "X"
            cost, pos = min(lexicon.get(key, unknown) for key in (sounds, _toneless(sounds), ()))
            if not pauses[start : stop - 1].any():
                options.append((best[start][0] + cost, [*best[start][1], (start, stop, pos)]))
        best.append(min(options))
    return best[-1][1]


def heard(frontend: Frontend, path: Path, text: str, speaker: str = "") -> list[Example]:
    """The sentences of a recording, aligned and tracked; none if it cannot be aligned."""
    audio = read_audio(path)
    try:
        utterances = list(pipeline_of(frontend).utterances(audio.samples, audio.rate_hz, text))
    except MismatchError as error:
        print(f"not aligned: {path.name} ({error})")
        return []
    return [Example(u.sentence, utterance=u, speaker=speaker) for u in utterances]


def aishell3(frontend: Frontend, pinyin: bool = False) -> list[Example]:
    """From its characters, or from its `pinyin`, which has the tones as they were spoken."""
    folder, examples = data("cmn/aishell3"), []
    for row in rows(folder / "labels.tsv"):
        spoken = re.sub("[ $]", "", row["pinyin"]).replace("%", " ")
        text = spoken if pinyin else re.sub("[%$]", "", row["text"]) + "。"
        examples += heard(frontend, folder / row["file"], text, row["file"][:7])
    return examples


def hambaanglaang(frontend: Frontend, readers: Callable[[str], bool] = bool) -> list[Example]:
    """Stories with no named reader are taken to have one each."""
    folder = data("yue/hambaanglaang")
    return [
        example
        for row in rows(folder / "pages.tsv")
        if readers(reader := row["reader"] or row["story"])
        for example in heard(frontend, folder / row["file"], row["text"], reader)
    ]


def named_readers(frontend: Frontend) -> Iterator[list[Example]]:
    """The sentences of each reader whom HamBaangLaang names."""
    names = dict.fromkeys(row["reader"] for row in rows(data("yue/hambaanglaang/pages.tsv")))
    return (hambaanglaang(frontend, name.__eq__) for name in names if name)


def aishell() -> Iterator[tuple[Path, str, list[dict[str, str]]]]:
    """Each recording's path, speaker and rows of syllables."""
    folder = data("cmn/aishell-sample")
    for name, group in by_utterance(folder / "syllables.tsv"):
        yield folder / f"{name}.opus", name[6:11], group
