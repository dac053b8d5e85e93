"""Prints the progress of a slow step for the operator."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Takes the current state of the work, as often as that changes.
Progress = Callable[[str], None]


def silent(state: str) -> None:
    """Discard a progress update. It is the default for callers that show none."""


@contextmanager
def reporting(show: Callable[[str], None], interval: float = 10) -> Iterator[Progress]:
    """Pass the latest state to `show` every `interval` seconds, even while the work is stalled."""
    latest = "starting"
    done = threading.Event()

    def update(state: str) -> None:
        nonlocal latest
        latest = state

    def tick() -> None:
        for count in itertools.count(1):
            if done.wait(interval):
                return
            show(f"{count * interval:.0f} s: {latest}")

    ticker = threading.Thread(target=tick)
    ticker.start()
    try:
        yield update
    finally:
        done.set()
        ticker.join()


def size(count: float) -> str:
    """Format a number of bytes in KiB, MiB or GiB."""
    if count >= 1 << 30:
        return f"{count / (1 << 30):.1f} GiB"
    if count >= 1 << 20:
        return f"{count / (1 << 20):.0f} MiB"
    return f"{count / (1 << 10):.0f} KiB"
