"""Fine-tuning: one pass over the books, with the dialogues mixed in towards its end."""

import random
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from recipes.focus_encoder.examples import Example
from recipes.focus_encoder.network import Network

BATCH = 24
LEARNING_RATE = 1e-4
NEW_PART_RATE = 8  # Times as fast, for the parts that were not pretrained.
CHECKPOINT_STEPS = 100
WARM_UP_STEPS = 80
BOOK_STEPS, RATE_AFTER_BOOKS = 1600, 0.475  # The dialogues join in after these.

Batch = Sequence[Example]


def batches(examples: Sequence[Example], rng: random.Random) -> list[Batch]:
    """Shuffled, each of about one length, so that little time goes on padding."""

    def size(example: Example) -> tuple[float, float]:
        context = example.inputs.context_tokens
        return context // 14, len(example.inputs.ids) - context + 2 * rng.random()

    ordered = sorted(examples, key=size)
    found = [ordered[i : i + BATCH] for i in range(0, len(ordered), BATCH)]
    rng.shuffle(found)
    return found


def schedule(books: Sequence[Example], dialogues: Sequence[Example]) -> list[tuple[Batch, float]]:
    """Each batch, with its share of the learning rate."""
    steps, rng = batches(books, random.Random(0)), random.Random(2)
    mixed = steps[BOOK_STEPS:] + batches(dialogues, rng)
    rng.shuffle(mixed)
    steps[BOOK_STEPS:] = mixed
    knots = {0: 0.02, WARM_UP_STEPS: 1, BOOK_STEPS: RATE_AFTER_BOOKS, len(steps): 0}
    rates = np.interp(np.arange(len(steps)), list(knots), list(knots.values()))
    return list(zip(steps, rates.tolist(), strict=True))


def word_logits(network: Network, batch: Batch) -> Tensor:
    """(sentences, words), padded with minus infinity."""
    own = max(len(e.inputs.ids) - e.inputs.context_tokens for e in batch)
    shape = len(batch), own + max(e.inputs.context_tokens for e in batch)
    ids, types, positions, real = (np.zeros(shape, np.int64) for _ in range(4))
    words = np.zeros((len(batch), max(len(e.stressed) for e in batch)), np.int64)
    for row, example in enumerate(batch):
        inputs = example.inputs
        count, context = len(inputs.ids), inputs.context_tokens
        columns = np.r_[: count - context, own : own + context]
        ids[row, columns], types[row, columns] = inputs.ids, inputs.types
        positions[row, columns], real[row, columns] = inputs.positions, 1
        words[row, : len(inputs.word_tokens)] = inputs.word_tokens
    mask = torch.from_numpy(real > 0)[:, None, None]
    logits = network(*map(torch.from_numpy, (ids, types, positions)), own, mask)
    return logits.gather(1, torch.from_numpy(words)).masked_fill(torch.from_numpy(words == 0), -1e4)


def loss(logits: Tensor, batch: Batch) -> Tensor:
    """Cross-entropy of whether each word is stressed, and in a marked sentence of which word is."""
    stressed = torch.zeros(logits.shape)
    for row, example in enumerate(batch):
        stressed[row, : len(example.stressed)] = torch.from_numpy(example.stressed)
    whether = functional.binary_cross_entropy_with_logits(logits, stressed, reduction="none").sum(1)
    which = -(logits.log_softmax(1) * stressed).sum(1) / stressed.sum(1).clamp(min=1)
    return (whether + which).mean()


def fit(network: Network, steps: Sequence[tuple[Batch, float]], checkpoint: Path) -> None:
    """One step of AdamW for each batch. Resumes from the checkpoint, if there is one."""
    new = [*network.types.parameters(), *network.head.parameters()]
    pretrained = [p for p in network.layers.parameters() if p.requires_grad]
    groups = [{"params": pretrained}, {"params": new}]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), eps=1e-6, fused=True)
    done, losses, started = 0, [], time.monotonic()
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["done"]
    for step in range(done, len(steps)):
        batch, rate = steps[step]
        for group, factor in zip(optimiser.param_groups, (1, NEW_PART_RATE), strict=True):
            group["lr"] = LEARNING_RATE * factor * rate
        error = loss(word_logits(network, batch), batch)
        error.backward()
        torch.nn.utils.clip_grad_norm_(pretrained + new, 1.0, error_if_nonfinite=True)
        optimiser.step()
        optimiser.zero_grad()
        losses.append(error.item())
        if (step + 1) % CHECKPOINT_STEPS == 0 or step + 1 == len(steps):
            state = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
            torch.save(state | {"done": step + 1}, checkpoint.with_suffix(".partial"))
            checkpoint.with_suffix(".partial").replace(checkpoint)
            elapsed_s, recent = time.monotonic() - started, np.mean(losses[-CHECKPOINT_STEPS:])
            print(
                f"step {step + 1} of {len(steps)}: loss {recent:.3f}, {elapsed_s:.0f} s", flush=True
            )
