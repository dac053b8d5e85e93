"""Parsing and formatting of sizes, times, counts and CPU sets. Bad input raises ValueError."""

from __future__ import annotations

import re
from fractions import Fraction

_NUMBER = r"(\d+(?:\.\d+)?|\.\d+)"
_BYTES = {"t": 1 << 40, "g": 1 << 30, "m": 1 << 20, "k": 1 << 10, "": 1}
_SECONDS = {"ms": Fraction(1, 1000), "": 1, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600}
# Far beyond any real setting, and small enough that products of such numbers fit a float.
_MOST_DIGITS = 40


def _check_length(digits: str) -> None:
    if len(digits) > _MOST_DIGITS:
        raise ValueError(f"{digits[:12]}... has more than {_MOST_DIGITS} digits; shorten it")


def _amount(value: object, unit: str, wanted: str) -> tuple[Fraction, str]:
    """Split a value into a positive number and its unit. `wanted` describes valid input."""
    # Typeset text has a no-break space before a unit.
    text = " ".join(str(value).lower().split())
    if isinstance(value, float) and "e-" in text:
        text = f"{value:.20f}"
    match = re.fullmatch(rf"{_NUMBER}\s*{unit}", text, re.ASCII)
    if match:
        _check_length(match[1])
    if not match or not Fraction(match[1]):
        raise ValueError(f"{value!r:.60} is not {wanted}")
    return Fraction(match[1]), match[2] or ""


def size_bytes(value: object) -> int:
    """Parse a size into bytes. As in fio and Docker, `k`, `KB` and `KiB` all mean 1024."""
    amount, unit = _amount(value, r"(?:([kmgt])i?)?b?", "a size above zero, such as 4k or 1GiB")
    size = amount * _BYTES[unit]
    if size.denominator != 1:
        raise ValueError(f"{value!r} is not a whole number of bytes; use a smaller unit")
    return int(size)


def size(value: object) -> str:
    """Normalise a size to its largest whole unit, such as `4k` for 4096."""
    count = size_bytes(value)
    unit = next(unit for unit, factor in _BYTES.items() if count % factor == 0)
    return f"{count // _BYTES[unit]}{unit}"


def _plain(value: Fraction) -> float:
    return int(value) if value.denominator == 1 else float(value)


def duration(value: object) -> float:
    """Parse a time such as `500ms` or `2min` into seconds."""
    wanted = "a time above zero, such as 10, 10s, 500ms or 2min"
    amount, unit = _amount(value, r"(ms|sec|s|min|m|h)?", wanted)
    return _plain(amount * Fraction(str(_SECONDS[unit])))


def number(value: object) -> float:
    """Parse a number above zero."""
    return _plain(_amount(value, "()", "a number above zero, such as 1 or 0.5")[0])


def whole(value: object, least: int = 0) -> int:
    """Parse an integer of at least `least`."""
    text = str(value).strip()
    if text.isdigit():
        _check_length(text)
    if not re.fullmatch(r"\d+", text, re.ASCII) or int(text) < least:
        raise ValueError(f"{value!r:.60} is not a whole number of at least {least}")
    return int(text)


def count(value: object) -> int:
    """Parse an integer of at least 1."""
    return whole(value, least=1)


def switch(value: object) -> bool:
    """Parse a boolean such as `true`, `no` or `on`."""
    text = str(value).strip().lower()
    if text in ("true", "yes", "on", "1"):
        return True
    if text in ("false", "no", "off", "0"):
        return False
    raise ValueError(f"{value!r} is not true or false")


def cpu_numbers(value: object) -> list[int]:
    """Parse a CPU set such as `0,2-3` into a sorted list."""
    cpus: set[int] = set()
    for part in str(value).replace(" ", "").split(","):
        match = re.fullmatch(r"(\d{1,4})(?:-(\d{1,4}))?", part, re.ASCII)
        if not match or int(match[2] or match[1]) < int(match[1]):
            raise ValueError(f'{value!r} is not a set of CPUs, such as "2-3" or "0,2"')
        cpus.update(range(int(match[1]), int(match[2] or match[1]) + 1))
    return sorted(cpus)


def cpuset(value: object) -> str:
    """Normalise a CPU set to the kernel's list format, such as `0,2-3`."""
    spans: list[list[int]] = []
    for cpu in cpu_numbers(value):
        if spans and spans[-1][1] == cpu - 1:
            spans[-1][1] = cpu
        else:
            spans.append([cpu, cpu])
    return ",".join(str(low) if low == high else f"{low}-{high}" for low, high in spans)


def percent(value: object) -> float:
    """Parse a percentage into a fraction. The % sign is required: a bare 0.5 is ambiguous."""
    amount = _amount(value, "(%)", "a percentage above zero, such as 2%")[0]
    if amount >= 100:
        raise ValueError(f"{value!r} is not below 100%")
    return float(amount / 100)


def clock(seconds: float) -> str:
    """Format seconds as H:MM:SS."""
    whole = max(round(seconds), 0)
    return f"{whole // 3600}:{whole // 60 % 60:02}:{whole % 60:02}"


def mebibytes(count: float) -> str:
    """Format a number of bytes in whole MiB."""
    return f"{count / (1 << 20):.0f} MiB"


def release(version: object) -> tuple[int, ...]:
    """Return the major and minor number of a version, for comparisons."""
    match = re.match(r"v?(\d+)\.(\d+)", str(version))
    if not match:
        raise ValueError(f"{version!r} does not begin with a release, such as 1.2")
    return (int(match[1]), int(match[2]))
