"""Sentences in many voices, each with a word to emphasise; at least one in five is a function word.

The "tune" and "test" splits share no voice and no sentence.
"""

import gzip
import json
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass

import prosodyfe
from benchmarks import data
from prosodyfe import Utterance
from prosodyfe.audiofile import read_audio
from prosodyfe.frontend import pipeline_of

PIPER = {"tune": ["en_US-ljspeech-medium"], "test": ["en_US-john-medium", "en_GB-cori-high"]}
READERS = {"tune": ["LJ001", "1688", "2033", "3080"], "test": ["1998", "2609", "367", "timit"]}
MAX_WORDS = 20


@dataclass(frozen=True)
class Case:
    group: str  # "Piper" or "people"
    voice: str
    utterance: Utterance
    index: int

    def text(self, mark: str) -> str:
        return marked(self.utterance.sentence, self.index, mark)


def marked(sentence: prosodyfe.Sentence, index: int, mark: str) -> str:
    word = sentence.words[index]
    return f"{sentence.text[: word.offset]}{mark}{word.text}{mark}{sentence.text[word.end :]}"


def ljspeech() -> list[list[str]]:
    lines = gzip.decompress(data("en/ljspeech/metadata.csv.gz").read_bytes()).decode().splitlines()
    return [line.split("|") for line in lines]


def recordings() -> Iterator[tuple[str, prosodyfe.Audio, str]]:
    """Every LJSpeech and LibriSpeech clip: its speaker, audio and text."""
    rows = [("ljspeech", *row[:2]) for row in ljspeech()]
    lines = data("en/librispeech-speakers/transcripts.tsv").read_text().splitlines()
    rows += [("librispeech-speakers", *line.split("\t")) for line in lines]
    for folder, name, text in rows:
        if (path := data(f"en/{folder}/{name}.flac")).exists():
            yield name.split("-")[0], read_audio(path), text


def emphassess() -> list[dict]:
    return [json.loads(row) for row in data("en/emphassess/labels.jsonl").read_text().splitlines()]


def written(tokens: list[str]) -> str:
    text = "".join(token if not token[0].isalnum() else f" {token}" for token in tokens).strip()
    return text[0].upper() + text[1:]


def texts(split: str) -> list[str]:
    """The sentences for engines."""
    found = sorted({written(row["src_sentence"]) for row in emphassess()})
    short = [row[1] for row in ljspeech() if re.fullmatch(r"[A-Z]\w*( [a-z]+,?){4,11}\.", row[1])]
    found += random.Random(0).sample(short, 31)
    return found[split == "test" :: 2]


def more_texts(split: str) -> list[str]:
    """Those, and LibriTTS's plain sentences of 6 to 12 words, shuffled."""
    path = data(f"en/helsinki/{'dev' if split == 'tune' else 'test'}.txt.gz")
    found = set(texts(split))
    for block in gzip.decompress(path.read_bytes()).decode().split("<file>")[1:]:
        tokens = [line.split("\t")[0] for line in block.strip().split("\n")[1:]]
        if tokens and re.fullmatch(r"[A-Z][a-z]*( (I|[a-z]+),?){5,11}\.", written(tokens)):
            found.add(written(tokens))
    return random.Random(0).sample(sorted(found), len(found))


def utterances(split: str) -> Iterator[tuple[str, str, Utterance]]:
    for voice in PIPER[split]:
        frontend = prosodyfe.Frontend(voice=voice)
        for text in texts(split):
            yield "Piper", voice, pipeline_of(frontend).synthesise(frontend.plan(text).sentences[0])
    for speaker, utterance in readings(split):
        yield "people", speaker, utterance


def readings(split: str) -> Iterator[tuple[str, Utterance]]:
    frontend, clips = prosodyfe.Frontend(), list(recordings())
    for path in sorted(data("en/timit-sample").glob("*/sx*.flac"))[::2]:
        text = path.with_suffix(".txt").read_text().split(maxsplit=2)[2]
        clips.append(("timit", read_audio(path), text))
    for speaker, audio, text in clips:
        if speaker in READERS[split]:
            for utterance in pipeline_of(frontend).utterances(audio.samples, audio.rate_hz, text):
                if 4 <= len(utterance.sentence.words) <= MAX_WORDS:
                    yield speaker, utterance


def cases(split: str, each: int = 3) -> list[Case]:
    rng, found = random.Random(0), []
    for group, voice, utterance in utterances(split):
        words = list(enumerate(utterance.sentence.words))
        rng.shuffle(words)
        for _ in range(each):
            content = len(found) % 5 != 0
            chosen = next((pair for pair in words if pair[1].is_content == content), words[0])
            words.remove(chosen)
            found.append(Case(group, voice, utterance, chosen[0]))
    return found
