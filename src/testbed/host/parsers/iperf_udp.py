"""The loss and jitter of an iperf 2 test over UDP, which its text and its CSV share."""

from __future__ import annotations

from typing import NamedTuple, Sequence

from ..common.errors import InvalidResult
from ..model import Metrics
from .metrics import metric, seconds


class Datagrams(NamedTuple):
    """What the receiver reports of one stream."""

    jitter_ms: float
    lost: int
    sent: int


def arrival(streams: Sequence[Datagrams]) -> Metrics:
    """Return the loss of all the streams together, and the jitter of the worst."""
    lost, sent = sum(each.lost for each in streams), sum(each.sent for each in streams)
    if lost > sent:
        raise InvalidResult(f"iperf claims to have lost {lost} of {sent} datagrams")
    metrics = {"loss": metric(100 * lost / sent, "%", "lower", zero=True)}
    jitter = max(each.jitter_ms for each in streams) / 1000
    if jitter:
        metrics["jitter"] = seconds(jitter)
    return metrics
