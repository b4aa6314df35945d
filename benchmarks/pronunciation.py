"""How often a voice is given a homograph's right reading, by itself and with the plan's.

    python benchmarks/pronunciation.py [--every N]

The sentences and labels are Gorman et al.'s (2018), in $PROSODYFE_DATA/en/homographs. The plan is
given each true reading, so this measures only how it reaches the voice. No audio is made.

What the voice is given is judged by nothing that chose it: the homograph's phonemes are found by
comparing with the sentence that lacks it, and count as right if they are nearer to the true
reading than to each other one, by an edit distance in which the main stress counts double.
"""

import argparse
import copy
import csv
import difflib
import gzip
import os
import re
import subprocess
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from prosodyfe import Frontend, Sentence, phonetics
from prosodyfe_plugins.engines import kokoro_phonemes
from prosodyfe_plugins.engines.espeak import Espeak
from prosodyfe_plugins.engines.piper_phonemes import Phonemiser

FROM_KOKORO = str.maketrans(
    {"A": "eɪ", "I": "aɪ", "O": "oʊ", "Q": "əʊ", "W": "aʊ", "Y": "ɔɪ", "T": "t"}
)
# Symbols that accents use for the same vowel, and sounds that only some accents have.
ALIKE = {
    "a": "æ",
    "ɐ": "ə",
    "ᵻ": "ɪ",
    "ɚ": "ə",
    "ɝ": "ɜ",
    "ɒ": "ɑ",
    "əʊ": "oʊ",
    "eə": "ɛ",
    "ɾ": "t",
}
ALIKE |= {"ɪə": "ɪ", "ʊə": "ʊ", "ʔ": "t", "ɹ": "", "j": ""}


def sounds(ipa: str) -> list[str]:
    """With the main stress as a mark on its vowel."""
    ipa = phonetics.clean_espeak(ipa).replace("ˈiə", "ˈɪ")
    found, stressed = [], False
    for segment in phonetics.segments(ipa if "ˈ" in ipa else "ˈ" + ipa):
        stressed |= segment.text == "ˈ"
        if name := ALIKE.get(segment.letters, segment.letters):
            found += ["ˈ", "ˈ", name] if stressed and segment.syllabic else [name]
            stressed &= not segment.syllabic
    return found


def distance(first: Sequence[str], second: Sequence[str]) -> float:
    row = [float(n) for n in range(len(second) + 1)]
    for a in first:
        last, row = row, [row[0] + 1]
        for at, b in enumerate(second):
            change = 0 if a == b else 0.3 if {a, b} <= set("əɪʌ") else 1
            row.append(min(last[at] + change, last[at + 1] + 1, row[at] + 1))
    return row[-1]


def given(phonemise: Callable[[Sentence], str], sentence: Sentence, index: int) -> list[list[str]]:
    """The words of the phonemes that are not there when another word stands in this one's place."""
    words = list(sentence.words)
    words[index] = replace(words[index], spoken="zoo", ipa="", syllables=phonetics.from_ipa("ˈzu"))
    own, other = (phonemise(s).split() for s in (sentence, replace(sentence, words=tuple(words))))
    changes = difflib.SequenceMatcher(None, own, other, autojunk=False).get_opcodes()
    return [
        sounds(w) for kind, start, stop, *_ in changes if kind != "equal" for w in own[start:stop]
    ]


def voices(frontend: Frontend) -> dict[str, Callable[[Sentence], str]]:
    def piper(name: str) -> Callable[[Sentence], str]:
        voice = copy.copy(frontend.stage("engine").voice)
        voice.config = replace(voice.config, espeak_voice=name)
        phonemiser = Phonemiser(voice, frontend.language)
        return lambda s: "".join(phonemiser.of_sentence(s))

    def espeak(sentence: Sentence) -> str:
        command = ["espeak-ng", "-q", "--ipa", "--stdin", "-v", engine.voice]
        return subprocess.check_output(command, input=engine.text(sentence).encode()).decode()

    def kokoro(british: bool) -> Callable[[Sentence], str]:
        return lambda s: kokoro_phonemes.phonemes(s, False, british).text.translate(FROM_KOKORO)

    engine = Espeak(frontend.language)
    return {
        "Piper, British phonemes": piper("en"),
        "Piper, American phonemes": piper("en-us"),
        "espeak-ng, en-us": espeak,
        "Kokoro, American": kokoro(False),
        "Kokoro, British": kokoro(True),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=15, help="take one sentence in this many")
    parser.add_argument("--first", type=int, default=0, help="starting from this one")
    args = parser.parse_args()
    folder = Path(os.environ["PROSODYFE_DATA"], "en/homographs")
    readings: dict[str, dict[str, str]] = defaultdict(dict)
    with open(folder / "wordids.tsv", encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            ipa = re.sub(r"[\dː]", "", row["pronunciation"]).replace("'", "ˈ")
            readings[row["homograph"]][row["wordid"]] = ipa
    with gzip.open(folder / "train.tsv.gz", "rt", encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))[args.first :: args.every]
    frontend = Frontend(focus="marks")
    phonemisers, total = voices(frontend), 0
    right: Counter[tuple[str, bool]] = Counter()
    misses: Counter[tuple[str, str]] = Counter()
    for row in rows:
        options = readings[row["homograph"]]
        truth = options[row["wordid"]]
        others = [sounds(ipa) for ipa in options.values() if sounds(ipa) != sounds(truth)]
        sentence = frontend.language.analyse(row["sentence"])
        start = len(row["sentence"].encode()[: int(row["start"])].decode(errors="ignore"))
        places = [(word.offset, word.text.lower()) for word in sentence.words]
        if not others or (start, row["homograph"]) not in places:
            continue  # It is a part of a longer word, or has one pronunciation.
        index, total = places.index((start, row["homograph"])), total + 1
        words = [replace(word, ipa="") for word in sentence.words]
        alone = replace(sentence, words=tuple(words))
        words[index] = replace(words[index], ipa=truth, syllables=phonetics.from_ipa(truth))
        for name, phonemise in phonemisers.items():
            # Kokoro has no reading of its own.
            for told in (True,) if name.startswith("Kokoro") else (False, True):
                said = given(
                    phonemise, replace(alone, words=tuple(words)) if told else alone, index
                )
                nearest = [
                    min((distance(w, o) for w in said), default=0) for o in (sounds(truth), *others)
                ]
                right[name, told] += nearest[0] < min(nearest[1:])
                misses[name, row["wordid"]] += told and nearest[0] >= min(nearest[1:])
    print(f"{total} sentences\n\n| Voice | By itself | Given the reading |\n| --- | --- | --- |")
    for name in phonemisers:
        own = f"{right[name, False] / total:.1%}" if (name, False) in right else ""
        print(f"| {name} | {own} | {right[name, True] / total:.1%} |")
    print(
        "\nMisses:",
        *(f"{name}, {label}: {n}" for (name, label), n in (+misses).most_common(30)),
        sep="\n",
    )


if __name__ == "__main__":
    main()
