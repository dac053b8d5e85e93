"""A Raspberry Pi's cmdline.txt: which one is booted, and editing it token by token."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Iterable, Sequence

from ..common.files import read_text

MEMORY_ON, MEMORY_OFF = "cgroup_enable=memory", "cgroup_disable=memory"
# Ubuntu's A/B boot; Ubuntu, and Raspberry Pi OS from Bookworm; older Raspberry Pi OS.
_FOLDERS = ("firmware/current", "firmware", ".")


def tokens(line: str) -> list[str]:
    """Split a kernel command line into options, keeping quoted text together."""
    return re.findall(r'(?:"[^"]*"|\S)+', line)


def _root(line: str) -> list[str]:
    """Return the last root= option as a list, which is empty if there is none."""
    return [token for token in tokens(line) if token.startswith("root=")][-1:]


def in_force(wanted: Sequence[str], running: str) -> bool:
    """Return whether a command line has the options, with no later one that disables memory."""
    words = tokens(running)
    memory = [token for token in words if token in (MEMORY_ON, MEMORY_OFF)]
    return set(wanted) <= set(words) and (MEMORY_ON not in wanted or memory[-1] == MEMORY_ON)


def _settings(config: Path, depth: int = 0) -> dict[str, str]:
    """Return what config.txt and its includes set for a Pi 4 on an ordinary boot."""
    found: dict[str, str] = {}
    applies = True
    for line in map(str.strip, (read_text(config) or "").splitlines()):
        if line.startswith("["):
            applies = line in ("[all]", "[pi4]")
        elif applies and line.startswith("include ") and depth < 4:
            found.update(_settings(config.parent / line[8:].strip(), depth + 1))
        elif applies:
            key, _, value = line.partition("=")
            found[key] = value
    return found


def booted(boot: Path, running: str) -> Path | None:
    """Return the cmdline.txt whose root= matches the running kernel's, or None."""
    for folder in (boot / name for name in _FOLDERS):
        settings = _settings(folder / "config.txt")
        name = settings.get("cmdline", "cmdline.txt")
        for path in (folder / f"{settings.get('os_prefix', '')}{name}".lstrip("/"), folder / name):
            root = _root((read_text(path) or "").partition("\n")[0])
            if root and root == _root(running):
                return path
    return None


def edit(text: str, add: Sequence[str], remove: Iterable[str] = ()) -> tuple[str, list[str]]:
    """Add and remove options. Return the new single line, and the options that were dropped.

    The firmware reads only the first line. From any later line only the cgroup options are kept,
    since any other could stop the board from booting.
    """
    first, _, rest = text.strip().partition("\n")
    words, stray = tokens(first), tokens(rest)
    end = words.index("--") if "--" in words else len(words)
    kernel = words[:end] + [token for token in stray if token.startswith("cgroup_")]
    # `cgroup_enable` may be given once for each controller; of our other options the last counts.
    keys = {token.partition("=")[0] for token in add if token != MEMORY_ON}
    unwanted = set(remove)
    if MEMORY_ON in add:
        unwanted.add(MEMORY_OFF)
    kernel = [
        token
        for token in kernel
        if token in add or not (token in unwanted or token.partition("=")[0] in keys)
    ]
    kernel += [token for token in add if token not in kernel]
    # The last of a repeated token stays: it decides the console. Huge page options pair by order.
    kernel = [
        token
        for index, token in enumerate(kernel)
        if token not in kernel[index + 1 :] or token.startswith("hugepages")
    ]
    left_out = [token for token in stray if not token.startswith("cgroup_")]
    return " ".join(kernel + words[end:]) + "\n", left_out
