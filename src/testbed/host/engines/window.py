"""What the host did while a tool ran: after its sandbox's start, and before its end."""

from __future__ import annotations

import os
import time
from pathlib import Path
from typing import Callable, NamedTuple, Sequence

from ..linux import cpu_time, devices, procfs
from ..model import HostCpu, SandboxCpu
from . import wrapper
from .meter import Meter, Usage

# The host counts CPU time in ticks of 10 ms.
_SHORTEST = 0.5


class _Reading(NamedTuple):
    time: float
    ticks: dict[str, int]
    moved: dict[str, int] | None


class Window:
    """Reads the host's counters as `wrapper` reports the tool's begin and end."""

    def __init__(
        self, counters: Sequence[Path] = (), listener: Callable[[bytearray], None] | None = None
    ) -> None:
        self.listener = listener
        self._counters = counters
        self._readings: list[_Reading] = []
        self._searched = 0
        # Its length by the sandbox's clock.
        self.inside: float | None = None
        # Counts the measured sandbox's own CPU time.
        self.meter: Meter | None = None

    def on_stderr(self, stderr: bytearray) -> None:
        """Look for the markers in the sandbox's stderr so far, and read the counters at each."""
        if self.listener:
            self.listener(stderr)
        for marker in (wrapper.BEGIN, wrapper.END)[len(self._readings) :]:
            position = stderr.find(marker, max(self._searched - len(marker), 0))
            if position < 0:
                self._searched = len(stderr)
                return
            self._searched = position + len(marker)
            moved = devices.bytes_moved(self._counters)
            self._readings.append(_Reading(time.monotonic(), procfs.cpu_ticks(), moved))
            if self.meter and marker == wrapper.BEGIN:
                self.meter.begin()
            elif self.meter and self._readings[1].time - self._readings[0].time >= _SHORTEST:
                self.meter.end()

    def close(self, stderr: bytes) -> None:
        """Take the window's length from the sandbox's complete stderr."""
        self.inside = wrapper.seconds(wrapper.report(stderr))

    @property
    def begun(self) -> bool:
        """Whether the tool has been seen to begin."""
        return bool(self._readings)

    def span(self) -> tuple[float, float] | None:
        """The window's begin and end by the host's monotonic clock."""
        return (self._readings[0].time, self._readings[1].time) if self._readings[1:] else None

    def moved(self) -> dict[str, int] | None:
        """The bytes that the devices have read and written."""
        if len(self._readings) < 2:
            return None
        before, after = (reading.moved for reading in self._readings)
        return {key: after[key] - before[key] for key in after} if before and after else None

    def _seconds(self) -> float | None:
        """Its length. None if it is too short, or the host and the sandbox disagree about it."""
        if len(self._readings) < 2 or self.inside is None:
            return None
        seconds = self._readings[1].time - self._readings[0].time
        if seconds < _SHORTEST or abs(seconds - self.inside) > 0.1 * seconds:
            return None
        return seconds

    def usage(self) -> Usage | None:
        """The CPU time of the sample's own processes, if it could be read."""
        return self.meter.usage if self.meter and self._seconds() else None

    def sandbox_cpu(self) -> SandboxCpu | None:
        """The CPU use of the sandbox and its helpers, if it could be read."""
        seconds, usage = self._seconds(), self.usage()
        if not seconds or not usage:
            return None
        times = usage.sandbox
        user, system, guest = (max(part, 0) for part in (times.user, times.system, times.guest))
        if user + system + guest < cpu_time.TICK / 2:
            # It was too little for a tick.
            system = 1
        # The ticks only divide the exact total.
        scale = 100 * max(usage.sandbox.total, 0) / seconds / (user + system + guest)
        return {
            "seconds": round(seconds, 3),
            "user": round(user * scale, 2),
            "system": round(system * scale, 2),
            "guest": round(guest * scale, 2),
        }

    def host_cpu(self) -> HostCpu | None:
        """The host's CPU use. None unless the host saw the same window as the sandbox did."""
        seconds = self._seconds()
        if not seconds:
            return None
        before, after = self._readings
        scale = 100 / os.sysconf("SC_CLK_TCK") / seconds

        def percent(key: str) -> float:
            return round(max((after.ticks[key] - before.ticks[key]) * scale, 0), 1)

        return {
            "seconds": round(seconds, 3),
            "user": percent("user"),
            "system": percent("system"),
            "iowait": percent("iowait"),
            "softirq": percent("softirq"),
            "guest": percent("guest"),
            "steal": percent("steal"),
        }
