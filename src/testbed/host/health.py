"""A Raspberry Pi's temperature, clock and throttling, which its firmware hides from the kernel."""

from __future__ import annotations

import re
import time
from typing import Any, Callable, Dict

from . import process
from .files import read_text

# The firmware begins to throttle at 80 degrees Celsius.
COOL = 70.0
PATIENCE = 600
# In get_throttled, these bits say "now"; the same bits 16 higher say "since boot".
_CONDITIONS = {1: "under-voltage", 2: "frequency cap", 4: "throttling", 8: "soft temperature limit"}

# `temperature` in degrees Celsius, `clock` in Hz, `throttled`, `under_voltage`; None is unknown.
Reading = Dict[str, Any]


def _firmware(pattern: str, *args: str) -> str | None:
    result = process.run(["vcgencmd", *args], 30)
    match = re.fullmatch(pattern, result.text.strip()) if result.status == 0 else None
    return match[1] if match else None


def _sysfs(pattern: str, path: str) -> str | None:
    text = read_text(path) or ""
    return text if re.fullmatch(pattern, text) else None


def _temperature() -> float | None:
    degrees = _firmware(r"temp=(-?\d+(?:\.\d+)?)'C", "measure_temp")
    if degrees:
        return float(degrees)
    thousandths = _sysfs(r"-?\d+", "/sys/class/thermal/thermal_zone0/temp")
    return int(thousandths) / 1000 if thousandths else None


def read() -> Reading:
    clock = _firmware(r"frequency\(\d+\)=(\d+)", "measure_clock", "arm")
    # The kernel's file has no 0x, and is hexadecimal all the same.
    bits = _firmware(r"throttled=0x([0-9a-fA-F]+)", "get_throttled") or _sysfs(
        "[0-9a-f]+", "/sys/devices/platform/soc/soc:firmware/get_throttled"
    )
    throttled = int(bits, 16) if bits else None
    return {
        "temperature": _temperature(),
        "clock": int(clock) if clock else None,
        "throttled": throttled,
        "under_voltage": None if throttled is None else bool(throttled & 1),
    }


def cool_down(say: Callable[[str], None]) -> None:
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        temperature = _temperature()
        if temperature is None or temperature < COOL:
            return
        say(f"waiting for the board to cool from {temperature} to {COOL} C")
        time.sleep(10)


def judge(before: Reading, after: Reading) -> tuple[str | None, bool]:
    """Why the sample between two readings is rejected, and whether throttling could be unseen."""
    old, new = before["throttled"], after["throttled"]
    known = old is not None and new is not None
    bits = (old or 0) | (new or 0) | ((new & ~old) >> 16 if known else 0)
    found = [name for bit, name in _CONDITIONS.items() if bits & bit]
    if found:
        return f"the board reported {', '.join(found)}; check its power supply and cooling", False
    # Once a "since boot" bit is set, an episode within the sample leaves no trace.
    return None, not known or bool(old >> 16)
