"""The English text analysis, beside peers: grammar, sentences, spoken forms, pronunciation.

python -m benchmarks.english [grammar] [sentences] [spoken] [everyday] [homographs] [letters]
    [speed]
"""

import difflib
import gzip
import re
import subprocess
import sys
import time
from collections import Counter
from itertools import product
from pathlib import Path
from unittest import mock

from benchmarks import data
from prosodyfe import Frontend
from prosodyfe_plugins.engines.espeak import Espeak
from prosodyfe_plugins.english import sentences, tables
from prosodyfe_plugins.english.g2p import homographs, letter_to_sound, pronounce
from prosodyfe_plugins.english.language import English
from prosodyfe_plugins.english.normalise import numbers
from prosodyfe_plugins.english.parser import BUNDLED


def grammar() -> None:
    import spacy

    from recipes.english_pipeline import example, read_conllu

    nlp = spacy.load(BUNDLED, exclude=["tokenizer"])
    trees = list(read_conllu(data("en/ud-ewt/test.conllu.gz")))
    size_mb = sum(path.stat().st_size for path in BUNDLED.rglob("*") if path.is_file()) / 1e6
    print(f"pipeline: {size_mb:.1f} MB; {len(trees)} test sentences, from raw text")
    for name, bare in ("as written", False), ("no case or punctuation", True):
        scores = nlp.evaluate([example(nlp, rows, bare=bare) for rows in trees])
        keys = "pos_acc", "tag_acc", "lemma_acc", "dep_uas", "dep_las"
        print(f"  {name}: " + ", ".join(f"{key} {scores[key]:.1%}" for key in keys))


def boundaries() -> None:
    import spacy

    text = gzip.decompress(data("en/ud-ewt/test.conllu.gz").read_bytes()).decode()
    paragraphs = [re.findall("# text = (.*)", part) for part in text.split("# newpar")]
    peer = spacy.blank("en")
    peer.add_pipe("sentencizer")
    splitters = {
        "prosodyfe": sentences.split,
        "spaCy's sentencizer": lambda text: [span.start_char for span in peer(text).sents],
    }
    for name, split in splitters.items():
        right = found = wanted = 0
        for parts in filter(None, paragraphs):
            gold = {len(" ".join(parts[:i])) + 1 for i in range(1, len(parts))}
            starts = set(split(" ".join(parts))) - {0}
            right, found, wanted = (
                right + len(gold & starts),
                found + len(starts),
                wanted + len(gold),
            )
        print(f"{name}: precision {right / found:.1%}, recall {right / wanted:.1%} of {wanted}")


def espeak(lines: list[str], *flags: str) -> list[str]:
    """espeak-ng's phonemes for each line."""
    command = ["espeak-ng", "-q", "-v", "en-us", *flags]
    text = "".join(re.sub(r"[,;!?\"()]|[.:](?!\w)", " ", line) + "\n" for line in lines)
    said = subprocess.run(command, input=text, text=True, capture_output=True, check=True).stdout
    if len(said.splitlines()) != len(lines):
        raise SystemExit("espeak-ng did not give a line for each line")
    return said.splitlines()


def plain_words(text: str, lenient: bool) -> list[str]:
    """Without case or punctuation, and with the abbreviations that LJSpeech leaves expanded."""
    text = re.sub(r"\b(?:\w\.)+\w\b", lambda m: m[0].replace(".", ""), text.lower())
    left = tables.pairs("mr mister, mrs missus, dr doctor, drs doctors, st saint, eigh a")
    words = [left.get(word, word) for word in re.findall(r"[^\W_]+", text)]
    if lenient:
        counts = {numbers.ordinal(name): name for name in map(numbers.cardinal, range(1, 31))}
        words = [counts.get(word, word) for word in words if word not in ("the", "of", "and")]
    return words


def spoken(show: bool = False) -> None:
    """Even-numbered chapters are the test; the rules were written with the odd ones in view."""
    english = English()
    text = gzip.decompress(data("en/ljspeech/metadata.csv.gz").read_bytes()).decode()
    rows = [line.split("|") for line in text.splitlines()]
    rows = [row for row in rows if int(row[0][2:5]) % 2 == show]
    groups = {
        "changed by LJSpeech": [row for row in rows if row[1] != row[2]],
        "left alone by LJSpeech": [row for row in rows if row[1] == row[2]],
    }
    for name, group in groups.items():
        ours = [english.analyse(written).spoken for _, written, _ in group]
        for lenient in False, True:
            same = 0
            for said, (_, _, gold) in zip(ours, group, strict=True):
                pair = plain_words(said, lenient), plain_words(gold, lenient)
                same += pair[0] == pair[1]
                if show and lenient and pair[0] != pair[1]:
                    print(*(d for d in difflib.ndiff(*pair) if d[0] in "+-"), "|", gold)
            measure = "but for ordinals and the/of/and" if lenient else "word for word"
            print(f"{name}, {len(group)} clips, {measure}: {same / len(group):.1%}")
    changed = groups["changed by LJSpeech"]
    readings = {
        "LJSpeech": [gold.replace(":", " ") for _, _, gold in changed],
        "written text": [written for _, written, _ in changed],
        "prosodyfe": [english.analyse(written).spoken for _, written, _ in changed],
    }
    phonemes = {
        name: [re.sub("[^a-zA-Z]", "", line) for line in espeak(lines, "-x")]
        for name, lines in readings.items()
    }
    for name in "prosodyfe", "written text":
        pairs = zip(phonemes[name], phonemes["LJSpeech"], strict=True)
        same = sum(a == b for a, b in pairs) / len(changed)
        print(f"espeak-ng reads {name} as it reads LJSpeech's form: {same:.1%}")


def sounds(texts: list[str]) -> list[str]:
    """espeak-ng's phonemes for whole texts, less what varies with the rhythm alone."""
    command = ["espeak-ng", "-q", "-v", "en-us", "--ipa"]
    joined = "".join(f"{text}\n\n[[x'ux]]\n\n" for text in texts)  # No English word has these.
    said = subprocess.run(command, input=joined, text=True, capture_output=True, check=True).stdout
    said = re.sub(r"(?<!\S)[ˈˌ]?[æə]nd?(?!\S)", "", said)  # "A hundred and one" is as good.
    said = re.sub(r"[ˈˌː\sʲ]", "", said).translate(str.maketrans("rɾʔɐᵻɪʌʊ", "ɹttəəəəu"))
    found = [re.sub(r"(.)\1", r"\1", part.replace("ɚɹ", "ɚ")) for part in said.split("xux")[:-1]]
    if len(found) != len(texts):
        raise SystemExit("espeak-ng did not give phonemes for each text")
    return found


def everyday() -> None:
    """What espeak-ng says for the text as written, and for the text that we give it."""
    lines = Path(__file__).with_name("english_everyday.txt").read_text("utf-8").splitlines()
    cases = [[p.split("|") for p in re.split("[{}]", line)] for line in lines if line[0] != "#"]
    written = ["".join(part[0] for part in case) for case in cases]
    right = [list(map("".join, product(*(p[1:] or p for p in case)))) for case in cases]
    fe = Frontend(focus="marks", regressor="none")
    engine = Espeak(fe.language)
    ours = [" ".join(map(engine.text, fe.plan(text).sentences)) for text in written]
    texts = [*written, *ours, *(text for readings in right for text in readings)]
    heard = dict(zip(texts, sounds(texts), strict=True))
    outcomes: Counter[tuple[bool, bool]] = Counter()
    for raw, said, readings in zip(written, ours, right, strict=True):
        alone, with_us = (heard[text] in map(heard.get, readings) for text in (raw, said))
        outcomes[alone, with_us] += 1
        if not with_us:
            print(f"  {'worse' if alone else 'both wrong'}: {raw} -> {said}")
    both, better, worse = outcomes[True, True], outcomes[False, True], outcomes[True, False]
    print(f"of {len(cases)} model-labelled inputs, espeak-ng alone reads {both + worse} rightly")
    print(f"with prosodyfe {both + better}: {better} better, {worse} worse")


def homograph_readings() -> None:
    """The bundled model has seen the test part, so this fits one that has not: 3 CPU minutes."""
    from recipes.english_homographs import TEST_PART, part, trained, wikipedia

    model = trained([TEST_PART])
    with mock.patch.object(homographs, "model", lambda: model):
        _score_homographs([example for example in wikipedia() if part(example) == TEST_PART])


def _score_homographs(held: list) -> None:
    english, table = English(), homographs.table()
    right = commonest = 0
    spent_s = 0.0
    for example in held:
        sentence = english.analyse(example.text)
        index = next(i for i, word in enumerate(sentence.words) if word.end > example.offset)
        word, candidates = sentence.words[index], table[example.reading.partition("_")[0]]
        wanted = next(reading for reading in candidates if reading.name == example.reading)
        # What the plan has: a word that the front end failed to treat as a homograph is wrong.
        planned = word.syllables == pronounce.syllables(word.spoken, word.tag, wanted)
        right += planned and bool(word.ipa)
        commonest += wanted == candidates[0]
        start = time.process_time()
        homographs.choose(sentence, index, candidates)
        spent_s += time.process_time() - start
    print(f"{len(held)} held-out sentences: {right / len(held):.2%}")
    print(f"a choice takes {spent_s / len(held) * 1e3:.2f} CPU ms")
    print(f"the commonest reading: {commonest / len(held):.1%}")


def letters() -> None:
    from recipes.english_dictionary import read_cmudict
    from recipes.english_letters import is_held_out

    held = {word: rows for word, rows in read_cmudict().items() if is_held_out(word)}
    print(f"{len(held)} held-out words")

    def stresses(phones: list[str]) -> str:
        return re.sub(r"\D", "", "".join(phones)).replace("2", "0")

    measures = {
        "phones": lambda phones: [phone[:2] for phone in phones],
        "syllable count": lambda phones: len(stresses(phones)),
        "count and main stress": stresses,
    }
    ipa = espeak([word.strip("'") for word in held], "--ipa")
    nuclei = "[ˈˌ]?(?:aɪ|aʊ|eɪ|oʊ|ɔɪ|[aeiouæɐɑɒɔəɚɛɜɪʊʌᵻ]|n̩)"
    guesses = {
        "network alone": [letter_to_sound.predict(word) for word in held],
        "word parts, then network": [pronounce.pronounce_oov(word) for word in held],
        "espeak-ng": [[str(int(v[0] == "ˈ")) for v in re.findall(nuclei, line)] for line in ipa],
    }
    for name, guessed in guesses.items():
        for label, measure in list(measures.items())[name == "espeak-ng" :]:
            pairs = zip(guessed, held.values(), strict=True)
            right = sum(measure(phones) in map(measure, rows) for phones, rows in pairs)
            print(f"  {name}, {label}: {right / len(held):.1%}")


def speed() -> None:
    text = gzip.decompress(data("en/ljspeech/metadata.csv.gz").read_bytes()).decode()
    lines = [line.split("|")[1] for line in text.splitlines()]
    english, book = English(), " ".join(lines)
    jobs = {
        "first sentence": lambda: english.analyse(lines[0]),
        "next 1,000 sentences": lambda: [english.analyse(line) for line in lines[1:1001]],
        f"split {len(book) / 1e6:.1f} MB": lambda: english.split(book),
    }
    for name, job in jobs.items():
        start = time.process_time()
        job()
        print(f"{name}: {time.process_time() - start:.2f} CPU s")


if __name__ == "__main__":
    parts = {
        "speed": speed,  # First, while nothing is loaded.
        "grammar": grammar,
        "sentences": boundaries,
        "spoken": spoken,
        "everyday": everyday,
        "homographs": homograph_readings,
        "letters": letters,
    }
    for part in sys.argv[1:] or parts:
        parts[part]()
