"""Training: a model to generate with, and the papers' fit to describe the recordings by."""

from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np
from tqdm import tqdm

from prosodyfe import Example, Intonation, Model
from prosodyfe_plugins.stemml.block import Block
from prosodyfe_plugins.stemml.fit import FREE, FROM_TEXT, Fit, Freedom, fit, rms, usable


def train(examples: Sequence[Example], start: Intonation, progress: bool = False) -> Model:
    """The model is fitted as it is used, with strengths from the text. Its "fit" has free ones."""
    blocks = blocks_of(examples)

    def run(name: str, start: Intonation, freedom: Freedom) -> Fit:
        with tqdm(desc=name, unit=" steps", disable=not progress) as bar:

            def show(error_st: float) -> None:
                bar.set_postfix_str(f"{error_st:.2f} st RMS", refresh=False)
                bar.update()

            return fit(blocks, start, freedom, progress=show)

    from_text = run("strengths from the text", start, FROM_TEXT)
    free = run("one free strength a word", from_text.model, FREE)
    errors_st, text_st = free.errors_st(), rms(from_text.errors_st(from_text=True))
    rows = zip(blocks, free.log_strengths(), free.lines_st(), errors_st, strict=True)
    report = {
        "summary": f"RMS error on the training speech: {rms(errors_st):.2f} st with one free "
        f"strength a word, {text_st:.2f} st from the text alone",
        "rms_st": rms(errors_st),
        "text_rms_st": text_st,
        "intonation": asdict(free.model),
        "sentences": [
            {
                "text": block.sentence.text,
                "rms_st": round(rms([errors]), 3),
                "words": [word.text for word in block.sentence.words],
                "strengths": np.exp(log_strengths).round(5).tolist(),
                "phrases_st": lines_st.round(3).tolist(),
            }
            for block, log_strengths, lines_st, errors in rows
        ],
    }
    model = from_text.model.to_model(f"{len(blocks):,} sentences of speech")
    return replace(model, data={**model.data, "fit": report})


def blocks_of(examples: Sequence[Example]) -> list[Block]:
    return usable(example.utterance for example in examples if example.utterance)


def stored_fit(model: Model, examples: Sequence[Example]) -> Fit:
    """The fit with free strengths that `train` made of these examples."""
    report, blocks = model.data["fit"], blocks_of(examples)
    free = Intonation.from_data(report["intonation"])
    own = [
        np.append(
            np.log(np.maximum(row["strengths"], 1e-5)) - block.score.word_strengths(free),
            row["phrases_st"] - block.score.lines_st(free),
        )
        for block, row in zip(blocks, report["sentences"], strict=True)
    ]
    return Fit(free, blocks, own)
