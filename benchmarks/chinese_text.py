"""Spoken tones from text, beside the libraries that we build on, and Cantonese segmentation."""

import re
import tempfile
import time
from collections import Counter
from itertools import accumulate, pairwise
from pathlib import Path

import pypinyin
import rjieba
import ToJyutping

from benchmarks.chinese_data import baker, hkcancor
from prosodyfe_plugins.chinese.cantonese import Cantonese
from prosodyfe_plugins.chinese.language import HAN
from prosodyfe_plugins.chinese.mandarin import Mandarin
from recipes.yue_lexicon import build


def by_character(text: str, readings: list[str]) -> list[str]:
    """Tones, one for each character that is not a merged 儿, which gets "r"."""
    chars, tones = re.findall(f"[{HAN}]", text), []
    for reading in readings:
        tones.append(reading[-1])
        if reading[-2] == "r" and reading[:-1] != "er" and chars[len(tones) :][:1] == ["儿"]:
            tones.append("r")
    return tones


def mandarin() -> None:
    """The rules were written on sentences 1 to 4,000, so the rest are scored."""
    import opencc

    language, traditional = Mandarin(), opencc.OpenCC("s2tw").convert
    options = {"style": pypinyin.Style.TONE3, "neutral_tone_with_five": True, "errors": "ignore"}
    systems = {
        "prosodyfe": lambda text: [s.text for s in language.analyse(text).syllables],
        "prosodyfe, traditional": lambda text: systems["prosodyfe"](traditional(text)),
        "pypinyin": lambda text: pypinyin.lazy_pinyin(text, **options),
        "pypinyin, sandhi": lambda text: pypinyin.lazy_pinyin(text, tone_sandhi=True, **options),
    }
    held_out = [pair for pair in baker()[4000:] if not re.search("[A-Za-zＡ-Ｚａ-ｚ]", pair[0])]
    for name, read in systems.items():
        right, total, start_s = 0, 0, time.process_time()
        for text, spoken in held_out:
            truth, ours = by_character(text, spoken), by_character(text, read(text))
            right += sum(a == b != "r" for a, b in zip(truth, ours, strict=False))
            total += len(spoken)
        speed = total / (time.process_time() - start_s)
        print(f"cmn {name}: {right / total:.2%} of {total} tones, {speed:.0f} syllables a CPU s")


def cantonese() -> None:
    """Every fifth recording is scored, with a lexicon built from the others."""
    recordings = hkcancor()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "lexicon.npz")
        build(s for i, r in enumerate(recordings) if i % 5 for s in r).save(path)
        language = Cantonese(path)
    counts = Counter()
    for sentence in (s for recording in recordings[::5] for s in recording):
        words = [word for word in sentence if word[1] != "w"]
        plain = all(re.fullmatch(f"[{HAN}]{{{len(r)}}}", word) for word, _, r in words)
        text = "".join(word for word, _, _ in sentence)
        if not (plain and words and all(map(language.has_reading, "".join(w[0] for w in words)))):
            continue
        ours = language.analyse(text)
        cuts = {
            "truth": [word for word, _, _ in words],
            "prosodyfe": [word.text for word in ours.words],
            "rjieba": [word for word in rjieba.cut(text) if re.match(f"[{HAN}]", word)],
        }
        spans = {k: set(pairwise(accumulate(map(len, v), initial=0))) for k, v in cuts.items()}
        for name in ("prosodyfe", "rjieba"):
            counts[name, "word F1"] += 2 * len(spans[name] & spans["truth"])
            counts[name, "word F1", "of"] += len(spans[name]) + len(spans["truth"])
        truth = [reading for _, _, readings in words for reading in readings]
        for name, readings in (
            ("prosodyfe", [syllable.text for syllable in ours.syllables]),
            ("ToJyutping", [r for _, r in ToJyutping.get_jyutping_list(text) if r]),
        ):
            counts[name, "tones"] += sum(
                a[-1] == b[-1] for a, b in zip(truth, readings, strict=False)
            )
            counts[name, "tones", "of"] += len(truth)
    for key in (key for key in counts if len(key) == 2):
        print(f"yue {key[0]}: {key[1]} {counts[key] / counts[*key, 'of']:.2%}")


if __name__ == "__main__":
    mandarin()
    cantonese()
