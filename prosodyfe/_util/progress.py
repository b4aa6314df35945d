"""A long job's progress bar."""

import os
from collections.abc import Callable, Generator, Iterable
from typing import TypeVar

T = TypeVar("T")


def with_progress(
    items: Iterable[T],
    total: float,
    unit: str,
    size: Callable[[T], float],
    label: Callable[[T], str | None] = lambda _: None,
) -> Generator[T]:
    """The items, each moving a bar by its `size`. A `label` is shown until the next one."""
    from tqdm import tqdm

    layout = "{desc}{percentage:3.0f}% {bar} {n:.0f} of {total:.0f} {unit}, {remaining} left"
    # In a log, as opposed to a terminal, a line now and then is enough.
    pace_s = 0.2 if os.isatty(2) else 10.0
    with tqdm(total=total, unit=unit, bar_format=layout, smoothing=0.03, mininterval=pace_s) as bar:
        for item in items:
            if text := label(item):
                bar.set_description("".join(filter(str.isprintable, text))[:40])
            yield item
            bar.update(min(size(item), total - bar.n))
        bar.update(total - bar.n)
