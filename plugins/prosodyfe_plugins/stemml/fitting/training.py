"""Training: a model to generate with, and the papers' fit to describe the recordings by."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from prosodyfe import Example, Floats, Intonation, Model, Template
from prosodyfe_plugins.stemml.fitting.block import Block
from prosodyfe_plugins.stemml.fitting.fit import (
    FREE,
    FROM_TEXT,
    Fit,
    SentencePrior,
    fit,
    rms,
    usable,
)

# Set by hand, against over-smoothing: the least-squares curve averages the ways to say a sentence,
# and is flatter than any of them. So it is widened to this share of the speech's own range, within
# a limit.
RANGE_SHARE = 0.85
MAX_WIDENING = 1.7
MIN_WIDENED_EXAMPLES = (
    10  # A template with fewer examples is mostly the starting model's, and is left.
)


def train(examples: Sequence[Example], start: Intonation, progress: bool = False) -> Model:
    """The model is fitted as it is used, with strengths from the text. Its "fit" has free ones."""
    blocks = usable(examples)

    def run(name: str, start: Intonation, sentence_prior: SentencePrior) -> Fit:
        # The matrices are small, and NumPy's and SciPy's threads would only fight for the cores.
        with threadpool_limits(1), tqdm(desc=name, unit=" steps", disable=not progress) as bar:

            def show(error_st: float) -> None:
                bar.set_postfix_str(f"{error_st:.2f} st RMS", refresh=False)
                bar.update()

            return fit(blocks, start, sentence_prior, progress=show)

    from_text = run("strengths from the text", start, FROM_TEXT)
    free = run("one free strength a word", from_text.model, FREE)
    generating, errors_st = widened(from_text.model, blocks), free.errors_st()
    text_st = rms(text_errors_st(generating, blocks))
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
    model = generating.to_model(f"{len(blocks):,} sentences of speech")
    lang = {"lang": code} if (code := blocks[0].sentence.lang) else {}
    return replace(model, data={**lang, **model.data, "fit": report})


def text_errors_st(model: Intonation, blocks: Sequence[Block]) -> list[Floats]:
    return [block.model_st(model) - block.pitch_st for block in blocks]


def widened(model: Intonation, blocks: Sequence[Block]) -> Intonation:
    """Variance scaling: the curves, which are linear in what is scaled, grow about the median."""
    observed_st = sum(np.minimum(np.abs(block.pitch_st), 12).sum() for block in blocks)
    predicted_st = sum(np.abs(block.model_st(model)).sum() for block in blocks)
    gain = float(np.clip(RANGE_SHARE * observed_st / max(predicted_st, 1e-9), 1, MAX_WIDENING))
    seen = Counter(name for b in blocks for name in (*b.features.templates, *b.features.boundaries))

    def scaled(row: Sequence[float]) -> tuple[float, ...]:
        return tuple(gain * value for value in row)

    def templates(group: Mapping[str, Template], line_st: float) -> dict[str, Template]:
        return {
            name: replace(
                old,
                points_st=scaled(old.points_st)
                if seen[name] >= MIN_WIDENED_EXAMPLES
                else tuple(point + (1 - gain) * line_st for point in old.points_st),
            )
            for name, old in group.items()
        }

    start_st, end_st = model.phrase_st
    return replace(
        model,
        templates=templates(model.templates, (start_st + end_st) / 2),
        boundaries=templates(model.boundaries, end_st),
        phrase_st=(gain * start_st, gain * end_st),
        phrase_weights={name: scaled(row) for name, row in model.phrase_weights.items()},
        context_weights={name: scaled(row) for name, row in model.context_weights.items()},
    )


def stored_fit(model: Model, examples: Sequence[Example]) -> Fit:
    """The fit with free strengths that `train` made of these examples."""
    report, blocks = model.data["fit"], usable(examples)
    free = Intonation.from_data(report["intonation"])
    own = [
        np.append(
            np.log(np.maximum(row["strengths"], 1e-5)) - block.features.word_strengths(free),
            row["phrases_st"] - block.features.lines_st(free),
        )
        for block, row in zip(blocks, report["sentences"], strict=True)
    ]
    return Fit(free, blocks, own)
