"""The few lines of bash that wrap a tool inside its sandbox, and report what it ran on.

The report goes to stderr as `@testbed KEY VALUE` lines, so stdout is the tool's alone. The tool's
arguments arrive as "$@": no text from a suite becomes part of the script.
"""

from __future__ import annotations

import re
import shlex
from typing import Mapping, Sequence

from .layout import DATA_MOUNT

TOKEN_FILE = ".token"
BOOT_ID = "/proc/sys/kernel/random/boot_id"
BEGIN, END = b"@testbed begin\n", b"@testbed window "
# In a gVisor sandbox's first second, reading the clock is slow. A tool that times every event would
# show that as a lasting cost, so it waits first, and on every stack alike.
SETTLE = ("sleep", "1.1")

# Builtins alone. The kernel comes last, and so tells that the report is whole.
_SANDBOX = (
    "read -r c </sys/devices/system/cpu/online; read -r _ m _ </proc/meminfo; "
    f"read -r i 2>/dev/null <{BOOT_ID}; read -r v </proc/version; "
    """printf '@testbed %s %s\\n' cpus "$c" memory "$m" boot_id "$i" kernel "$v" >&2"""
)
_STORAGE = (
    f"""for d in / {DATA_MOUNT}; do while read -r _ p t o _; do [ "$p" != $d ] || """
    """f=(mount "$p" filesystem "$t" options "$o"); done </proc/self/mounts; done; """
    """printf '@testbed %s %s\\n' "${f[@]}" >&2; """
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
    steps = [_SANDBOX, _STORAGE] if storage else [_SANDBOX]
    steps += [f"{shlex.join(command)} >&2 || exit" for command in prepare]
    return [*_bash(*steps, _TOOL), *argv]


def greeting() -> list[str]:
    """Print a line at once, and end."""
    return _bash("echo ready", _SANDBOX)


def idle() -> list[str]:
    """Wait for SIGTERM. As process 1 a bare `sleep` ignores it, and a stop would time a timeout."""
    return _bash("trap 'exit 0' TERM", _SANDBOX, "echo ready", "sleep 3600 & wait")


def send(address: str, port: int, text: str) -> list[str]:
    return [*_bash(_SANDBOX, 'echo "$3" >"/dev/tcp/$1/$2"'), address, str(port), text]


def reported(stderr: bytes) -> bool:
    return re.search(rb"^@testbed kernel .*\n", stderr, re.M) is not None


def seconds(seen: Mapping[str, str]) -> float | None:
    """How long the tool ran, by the sandbox's clock."""
    window = re.fullmatch(r"(\d+)\.(\d{6}) (\d+)\.(\d{6})", seen.get("window", ""))
    return (int(window[3] + window[4]) - int(window[1] + window[2])) / 1e6 if window else None


def report(stderr: bytes) -> dict[str, str]:
    """What the wrapper said. The tool runs in between and could imitate it, so position counts."""
    before, _, after = stderr.partition(BEGIN)
    found = dict(re.findall(r"^@testbed (\w+) (.*)$", before.decode(errors="replace"), re.M))
    windows = re.findall(r"^@testbed window (.*)$", after.decode(errors="replace"), re.M)
    return {**found, "window": windows[-1]} if windows else found
