"""A Raspberry Pi's temperature, clock and throttling, which its firmware hides from the kernel."""

from __future__ import annotations

import re
import time
from typing import Callable, Literal

from ..common import process, units
from ..common.files import read_text
from ..model import HealthReading

# The firmware begins to throttle at 80 degrees Celsius.
COOL = 70.0
# A run may wait this many seconds in total, plus this share of the time that it spends working.
_WAITING_SECONDS, _WAITING_SHARE = 600, 0.25
# A board has stopped cooling once it loses less than _MIN_DROP degrees in _POLLS polls.
_POLL, _POLLS, _MIN_DROP = 5, 12, 1.0
# Later waits then aim this many degrees above the temperature at which it stopped.
_MARGIN = 3.0
_THROTTLED = "/sys/devices/platform/soc/soc:firmware/get_throttled"
# In get_throttled, these bits log "now"; the same bits 16 higher log "since boot".
_CONDITIONS = {1: "under-voltage", 2: "frequency cap", 4: "throttling", 8: "soft temperature limit"}


def threshold(value: object) -> float:
    """Parse `testbed_tuning.cool_below` into degrees Celsius."""
    degrees = units.number(value)
    if not 30 <= degrees <= 85:
        raise ValueError(f"{value!r} is not between 30 and 85 degrees Celsius")
    return degrees


def _firmware(pattern: str, *args: str) -> str | None:
    """Run vcgencmd, and return the first group of `pattern` in its output, or None."""
    result = process.run(["vcgencmd", *args], 30)
    match = re.fullmatch(pattern, result.text.strip()) if result.status == 0 else None
    return match[1] if match else None


def _sysfs(pattern: str, path: str) -> str | None:
    """Return a file's text if it matches `pattern`, otherwise None."""
    text = read_text(path) or ""
    return text if re.fullmatch(pattern, text) else None


def _temperature() -> float | None:
    degrees = _firmware(r"temp=(-?\d+(?:\.\d+)?)'C", "measure_temp")
    if degrees:
        return float(degrees)
    thousandths = _sysfs(r"-?\d+", "/sys/class/thermal/thermal_zone0/temp")
    return int(thousandths) / 1000 if thousandths else None


def read() -> HealthReading:
    """Read the board's temperature, clock and throttling flags."""
    clock = _firmware(r"frequency\(\d+\)=(\d+)", "measure_clock", "arm")
    source: Literal["vcgencmd", "sysfs"]
    bits, source = _firmware(r"throttled=0x([0-9a-fA-F]+)", "get_throttled"), "vcgencmd"
    if not bits:
        # The kernel's file has no 0x, and is hexadecimal all the same.
        bits, source = _sysfs("[0-9a-f]+", _THROTTLED), "sysfs"
    throttled = int(bits, 16) if bits else None
    return {
        "temperature": _temperature(),
        "clock": int(clock) if clock else None,
        "throttled": throttled,
        "throttled_from": source if bits else None,
        "under_voltage": None if throttled is None else bool(throttled & 1),
    }


class Cooling:
    """Waits between the samples of one run for the board to cool, as long as waiting helps."""

    def __init__(self, limit: float, log: Callable[[str], None]) -> None:
        self._limit = self._goal = limit
        self._log = log
        self._began = time.monotonic()
        self._waited = 0.0

    def is_warm(self, reading: HealthReading) -> bool:
        """Return whether a reading is at or above the temperature limit."""
        return reading["temperature"] is not None and reading["temperature"] >= self._limit

    def _has_time(self) -> bool:
        """Return whether the run's budget for waiting has any time left."""
        working = time.monotonic() - self._began - self._waited
        return self._waited < _WAITING_SECONDS + _WAITING_SHARE * working

    def wait(self) -> None:
        """Wait until the board is cool enough, stops cooling, or the time budget is used up."""
        seen: list[float] = []
        while True:
            temperature = _temperature()
            if temperature is None:
                return
            # Lower the goal again if the board has shown that it can get this cool.
            self._goal = max(self._limit, min(self._goal, temperature + _MARGIN))
            if temperature < self._goal or not self._has_time():
                return
            if not seen:
                self._log(f"waiting for the board to cool from {temperature} to {self._goal:g} C")
            seen.append(temperature)
            if len(seen) > _POLLS and seen[-_POLLS - 1] - temperature < _MIN_DROP:
                self._goal = temperature + _MARGIN
                self._log(
                    f"the board stays at {temperature} C, so its samples are flagged `warm`; add "
                    "a heat sink or a fan, or raise testbed_tuning.cool_below"
                )
                return
            time.sleep(_POLL)
            self._waited += _POLL


def judge(before: HealthReading, after: HealthReading) -> tuple[str | None, bool]:
    """Check a sample for throttling, from the readings before and after it.

    Returns the reason to reject the sample or None, and whether throttling could have been missed.
    """
    old, new = before["throttled"], after["throttled"]
    bits = (old or 0) | (new or 0)
    if old is not None and new is not None:
        # A "since boot" bit that is new was set during the sample.
        bits |= (new & ~old) >> 16
    found = [name for bit, name in _CONDITIONS.items() if bits & bit]
    if found:
        return f"the board reported {', '.join(found)}; check its power supply and cooling", False
    # Once a "since boot" bit is set, an episode within the sample leaves no trace.
    # Nor does it in the kernel's file, whose driver clears those bits every 2 s.
    from_sysfs = "sysfs" in (before.get("throttled_from"), after.get("throttled_from"))
    return None, old is None or new is None or bool(old >> 16) or from_sysfs
