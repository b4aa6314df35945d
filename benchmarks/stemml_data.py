"""Timed and tracked sentences for Stem-ML's benchmarks and recipes."""

import gzip
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import islice

import numpy as np

from benchmarks import data
from benchmarks.chinese_data import baker, by_utterance, rows
from prosodyfe import (
    Audio,
    Context,
    Frontend,
    MismatchError,
    Sentence,
    Timing,
    Track,
    Utterance,
    Word,
)
from prosodyfe.audiofile import read_audio
from prosodyfe_plugins.chinese import spelling

AUDIOBOOKS = ("northanger-01", "northanger-30", "plague-year-01")  # Those that have their text.
UNKNOWN_COST = 15.0  # Gives held-out Baker sentences as many words as their characters do.

frontend = cache(Frontend)


def listen(lang: str, recordings: Iterable[tuple[Audio, str]]) -> list[Utterance]:
    utterances = []
    for audio, text in recordings:
        try:
            utterances += frontend(lang).listen(audio.samples, audio.rate_hz, text)
        except MismatchError as error:
            print(f"not aligned: {text[:30]} ({error})")
    return utterances


def readers() -> list[str]:
    """HamBaangLaang's named readers. The other stories do not say who reads them."""
    pages = rows(data("yue/hambaanglaang/pages.tsv"))
    return list(dict.fromkeys(page["reader"] for page in pages if page["reader"]))


def hambaanglaang(reader: str) -> list[Utterance]:
    folder = data("yue/hambaanglaang")
    pages = [page for page in rows(folder / "pages.tsv") if page["reader"] == reader]
    return listen("yue", ((read_audio(folder / page["file"]), page["text"]) for page in pages))


def aishell3() -> list[Utterance]:
    folder = data("cmn/aishell3")
    labels = rows(folder / "labels.tsv")
    texts = [re.sub(r"[%$]", "", row["text"]) + "。" for row in labels]
    return listen(
        "cmn", zip((read_audio(folder / row["file"]) for row in labels), texts, strict=True)
    )


def ljspeech() -> list[Utterance]:
    folder = data("en/ljspeech")
    with gzip.open(folder / "metadata.csv.gz", "rt", encoding="utf-8") as file:
        lines = [line.strip().split("|") for line in islice(file, 32)]
    return listen("en", ((read_audio(folder / f"{name}.flac"), text) for name, _, text in lines))


def audiobook(name: str) -> list[Utterance]:
    folder = data("en/audiobooks")
    audio = next(path for path in folder.glob(f"{name}.*") if path.suffix in (".flac", ".opus"))
    return listen("en", [(read_audio(audio), (folder / f"{name}.txt").read_text("utf-8"))])


def casia(count: int) -> list[Utterance]:
    """The first sentences. They have no characters, so their words are found from the pinyin."""
    tracks = np.load(data("cmn/casia-f0/f0_hz.npz"))
    phones = frontend("cmn").language.phones
    focus, utterances = frontend("cmn").stage("focus"), []
    for name, lines in islice(by_utterance(data("cmn/casia-f0/syllables.tsv.gz")), count):
        times_s = np.array([(float(line["start"]), float(line["end"])) for line in lines])
        pinyin = [line["syllable"] for line in lines]
        syllables = [spelling.syllable(text, phones) for text in pinyin]
        words, words_s = [], []
        for start, stop, pos in _segment(pinyin, times_s[1:, 0] > times_s[:-1, 1] + 0.05):
            words.append(Word("字", len(words), "", tuple(syllables[start:stop]), pos))
            words_s.append((times_s[start, 0], times_s[stop - 1, 1]))
        sentence = focus.predict(Sentence("字" * len(words), tuple(words)), Context())
        f0_hz = tracks[name].astype(float)
        timing = Timing(np.array(words_s), times_s, times_s)
        utterances.append(Utterance(sentence, None, timing, Track(f0_hz, 0 * f0_hz)))
    return utterances


@cache
def _lexicon() -> dict[tuple[str, ...], tuple[float, str]]:
    """The cost and usual part of speech of Baker's words, by pinyin with and without tones."""
    seen = defaultdict(Counter)
    for text, pinyin in baker():
        words = frontend("cmn").language.analyse(text).words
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
