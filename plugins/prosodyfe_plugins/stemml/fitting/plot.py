"""A picture of a trained model: its tone or accent shapes, and its curves over the speech."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from prosodyfe import FRAME_S, Example, Floats, Intonation, Model, ProsodyError
from prosodyfe_plugins.stemml.fitting.block import Block
from prosodyfe_plugins.stemml.fitting.fit import Fit, rms
from prosodyfe_plugins.stemml.fitting.training import stored_fit

RANKS = {"a close fit": 0.1, "the median fit": 0.5, "a poor fit": 0.9}
SHOWN_S = 8.0
PLACES = np.linspace(0.1, 0.9, 9)


def draw(model: Model, examples: Sequence[Example], path: str | PathLike[str]) -> None:
    generating, free = Intonation.from_data(model.data), stored_fit(model, examples)
    order = np.argsort([row["rms_st"] for row in model.data["fit"]["sentences"]])
    shown = {int(order[int(rank * len(order))]): title for title, rank in RANKS.items()}
    figure = Figure(figsize=(12, 3 + 2.4 * len(shown)), layout="constrained")
    figure.suptitle(model.data["fit"]["summary"])
    grid = figure.add_gridspec(1 + len(shown), 3)
    _shapes(figure.add_subplot(grid[0, 0]), generating, free.blocks)
    _strengths(figure.add_subplot(grid[0, 1]), free)
    _slopes(figure.add_subplot(grid[0, 2]), free)
    for row, (at, title) in enumerate(shown.items(), 1):
        _sentence(figure.add_subplot(grid[row, :]), generating, free, at, title)
    figure.axes[3].legend(loc="upper right", ncols=4, fontsize=8)
    try:
        figure.savefig(Path(path), dpi=100)
    except (OSError, ValueError) as error:
        raise ProsodyError(f"cannot write the plot {path}: {error}") from error


def _shapes(axes: Axes, model: Intonation, blocks: Sequence[Block]) -> None:
    """Templates as they come out, since a soft one's own points may lie far from the curve."""
    shapes: dict[str, list[Floats]] = {}
    for block in blocks:
        curve_st = block.model_st(model, times_s=block.times_s)
        for name, span_s in zip(
            block.features.templates, block.features.timing.syllables_s, strict=True
        ):
            times_s = np.interp(PLACES, [0, 1], span_s)
            shapes.setdefault(name, []).append(np.interp(times_s, block.times_s, curve_st))
    for name, rows in sorted(shapes.items()):
        axes.plot(PLACES, np.mean(rows, axis=0), label=f"{name} ({len(rows)})")
    axes.set(title="Templates, as realised", xlabel="place in syllable", ylabel="st", xlim=(0, 1.4))
    axes.legend(fontsize=7, loc="center right")


def _strengths(axes: Axes, free: Fit) -> None:
    logs = np.concatenate(free.log_strengths())
    axes.hist(np.minimum(np.exp(logs - np.median(logs)), 3), np.linspace(0, 3, 46).tolist())
    axes.set(title="Word strengths", xlabel="over the median", ylabel="words")


def _slopes(axes: Axes, free: Fit) -> None:
    axes.hist(np.clip(free.slopes_st_per_s(), -12, 12), np.linspace(-12, 12, 37).tolist())
    axes.set(title="Phrase slopes", xlabel="st a second", ylabel="phrases")


def _sentence(axes: Axes, generating: Intonation, free: Fit, at: int, title: str) -> None:
    block, own = free.blocks[at], free.own[at]
    words_s = block.features.timing.words_s
    spoken = np.searchsorted(words_s.ravel(), block.times_s, "right") % 2 == 1
    fitted_st = np.full(len(block.times_s), np.nan)  # Where there is no F0, nothing holds it.
    fitted_st[block.voiced_steps] = block.model_st(
        free.model, own, block.times_s[block.voiced_steps]
    )
    text_st = block.model_st(generating, times_s=block.times_s)
    axes.plot(block.frames * FRAME_S, block.pitch_st, "k.", markersize=3, label="F0")
    axes.plot(block.times_s, fitted_st, "C3", label="free strengths")
    axes.plot(block.times_s, np.where(spoken, text_st, np.nan), "C0--", label="from the text")
    start_s, end_s = words_s[0, 0], min(words_s[-1, 1], words_s[0, 0] + SHOWN_S)
    for word, (from_s, to_s) in zip(block.sentence.words, words_s, strict=True):
        if from_s < end_s:
            axes.axvline(from_s, color="0.85", linewidth=0.6, zorder=0)
            # The default font has no Chinese characters, so those words show their syllables.
            label = word.text if word.text.isascii() else "\n".join(s.text for s in word.syllables)
            style: dict[str, Any] = {
                "ha": "center",
                "fontsize": 7,
                "parse_math": False,
                "clip_on": True,
            }
            axes.text(
                (from_s + to_s) / 2, 0.02, label, transform=axes.get_xaxis_transform(), **style
            )
    error_st = rms([block.model_st(free.model, own) - block.pitch_st])
    axes.set(xlim=(start_s - 0.1, end_s + 0.1), ylabel="st", xlabel="seconds")
    axes.set_title(f"{title.capitalize()}: {error_st:.2f} st RMS", loc="left", fontsize=10)
    axes.margins(y=0.2)
