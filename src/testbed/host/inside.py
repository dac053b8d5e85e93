"""The few lines of bash that wrap a tool inside its sandbox, and report what it ran on.

The report goes to stderr as `@testbed KEY VALUE` lines, so stdout is the tool's alone. The tool's
arguments arrive as "$@": no text from a suite becomes part of the script.
"""

from __future__ import annotations

import re
import shlex
from typing import Sequence

from .layout import DATA_MOUNT

TOKEN_FILE = ".token"
BEGIN = b"@testbed begin\n"
# In a gVisor sandbox's first second, reading the clock is slow. A tool that times every event would
# show that as a lasting cost, so it waits first, and on every stack alike.
SETTLE = ("sleep", "1.1")

_KERNEL = """read -r v </proc/version; printf '@testbed kernel %s\\n' "$v" >&2"""
_STORAGE = (
    f"""printf '@testbed filesystem %s\\n' "$(stat -f -c %T {DATA_MOUNT})" >&2; """
    f"""printf '@testbed mount %s\\n' "$(stat -c %m {DATA_MOUNT})" >&2; """
    f"""printf '@testbed token %s\\n' "$(cat {DATA_MOUNT}/{TOKEN_FILE} 2>/dev/null)" >&2"""
)
# `exec`, so that `true` or `echo` is the image's program and not a builtin of bash.
_TOOL = (
    """echo '@testbed begin' >&2; a=$EPOCHREALTIME; (exec -- "$@"); s=$?; b=$EPOCHREALTIME; """
    """printf '\\n@testbed window %s %s\\n' "$a" "$b" >&2; exit $s"""
)


def _bash(*steps: str) -> list[str]:
    return ["/bin/bash", "--norc", "-c", "; ".join(steps), "testbed"]


def tool(
    argv: Sequence[str], storage: bool = False, prepare: Sequence[Sequence[str]] = ()
) -> list[str]:
    """Run `prepare` untimed, then `argv` timed."""
    steps = [_KERNEL, _STORAGE] if storage else [_KERNEL]
    steps += [f"{shlex.join(command)} >&2 || exit" for command in prepare]
    return [*_bash(*steps, _TOOL), *argv]


def greeting() -> list[str]:
    """Print a line at once, and end."""
    return _bash("echo ready", _KERNEL)


def idle() -> list[str]:
    """Wait for SIGTERM. As process 1 a bare `sleep` ignores it, and a stop would time a timeout."""
    return _bash("trap 'exit 0' TERM", _KERNEL, "echo ready", "sleep 3600 & wait")


def report(stderr: bytes) -> dict[str, str]:
    """What the wrapper said. The tool runs in between and could imitate it, so position counts."""
    before, _, after = stderr.partition(BEGIN)
    found = dict(re.findall(r"^@testbed (\w+) (.*)$", before.decode(errors="replace"), re.M))
    windows = re.findall(r"^@testbed window (.*)$", after.decode(errors="replace"), re.M)
    return {**found, "window": windows[-1]} if windows else found
