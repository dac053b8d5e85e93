"""The few lines of bash that wrap a tool inside its sandbox, and report what it ran on.

The report goes to stderr as `@testbed KEY VALUE` lines, so stdout is the tool's alone. The tool's
arguments arrive as "$@": no text from a suite becomes part of the script.
"""

from __future__ import annotations

import re
import shlex
from typing import Mapping, Sequence

from ..common.paths import DATA_MOUNT, SHELL

TOKEN_FILE = ".token"
BOOT_ID = "/proc/sys/kernel/random/boot_id"
BEGIN, END = b"@testbed begin\n", b"@testbed window "

# Builtins alone. The kernel comes last, and so marks the report as complete.
_SANDBOX = (
    "g=/sys/fs/cgroup; { read -r c </sys/devices/system/cpu/online; read -r _ m _ </proc/meminfo; "
    "read -r l <$g/memory.max || read -r l <$g/memory/memory.limit_in_bytes; "
    "read -r q p <$g/cpu.max || "
    "{ read -r q <$g/cpu/cpu.cfs_quota_us; read -r p <$g/cpu/cpu.cfs_period_us; }; "
    # With `read`, the kernel would compose this file anew for each line.
    """r=(); mapfile -t t </proc/self/status; for k in "${t[@]}"; do case $k in """
    "Cpus_allowed_list:*|Mems_allowed_list:*|Seccomp:*|Speculation_Store_Bypass:*) "
    """r+=("${k%%:*}" "${k#*:?}");; esac; done; """
    f"read -r i <{BOOT_ID}; read -r v </proc/version; }} 2>/dev/null; "
    """printf '@testbed %s %s\\n' "${r[@]}" cpus "$c" memory "$m" memory_limit "$l" """
    """quota "$q $p" boot_id "$i" kernel "$v" >&2"""
)
_STORAGE = (
    f"""for d in / {DATA_MOUNT}; do while read -r _ p t o _; do [ "$p" != $d ] || """
    """f=(mount "$p" filesystem "$t" options "$o"); done </proc/self/mounts; done; """
    """printf '@testbed %s %s\\n' "${f[@]}" >&2; """
    f"read -r k 2>/dev/null <{DATA_MOUNT}/{TOKEN_FILE}; "
    """printf '@testbed token %s\\n' "$k" >&2"""
)
# Connecting a UDP socket sends nothing, and fails if no interface that is up has the address.
_PROBES = (
    "{ : >/dev/udp/127.0.0.1/9 && l=up || l=down; IFS= read -r a </proc/self/attr/current; } "
    """2>/dev/null; printf '@testbed %s %s\\n' loopback "$l" label "$a" >&2"""
)
# `exec`, so that `true` or `echo` is the image's program and not a builtin of bash.
_TOOL = (
    """echo '@testbed begin' >&2; a=$EPOCHREALTIME; (exec -- "$@"); s=$?; b=$EPOCHREALTIME; """
    """printf '\\n@testbed window %s %s\\n' "$a" "$b" >&2"""
)
# Keeps the sandbox alive while the runner reads its processes' CPU time, which it does for a tool
# that ran for half a second. Nothing writes to a coprocess, so it is a `sleep` that any image has.
_LINGER = "((${b/[.,]} - ${a/[.,]} < 400000)) || { coproc { read -rt 0.05; }; wait; }"
# For an image that has no `sleep`.
_SLEEP = 'hash sleep 2>/dev/null || sleep() { coproc { read -rt "$1"; }; wait; }'


def _bash(*steps: str) -> list[str]:
    return [SHELL, "--norc", "-c", "; ".join(steps), "testbed"]


def tool(
    argv: Sequence[str], storage: bool = False, prepare: Sequence[Sequence[str]] = ()
) -> list[str]:
    """Return a command that runs `prepare` untimed, and then `argv` timed."""
    steps = [_SANDBOX, _STORAGE] if storage else [_SANDBOX]
    return [*_bash(*steps, *_each(prepare), _TOOL, _LINGER, "exit $s"), *argv]


def pause(seconds: float) -> list[list[str]]:
    """Return the steps for `prepare` that wait this long, which are none for 0."""
    return [["sleep", f"{seconds:g}"]] if seconds else []


def untimed(argv: Sequence[str]) -> list[str]:
    """Return a command that runs `argv` as `tool` does, and prints nothing after the report."""
    return [*_bash(_SANDBOX, '(exec -- "$@")', "exit"), *argv]


def _each(commands: Sequence[Sequence[str]]) -> list[str]:
    steps = [f"{shlex.join(command)} >&2 || exit" for command in commands]
    return [_SLEEP, *steps] if steps else []


def server(argv: Sequence[str], prepare: Sequence[Sequence[str]]) -> list[str]:
    """Return a command that runs `prepare`, prints `ready`, and becomes the server `argv`."""
    return [*_bash(*_each(prepare), _SANDBOX, "echo ready", 'exec -- "$@"'), *argv]


def in_a_loop(argv: Sequence[str]) -> list[str]:
    """Return a command that runs `argv` repeatedly until it fails."""
    loop = 'while (exec -- "$@") >/dev/null; do :; done'
    return [*_bash(_SANDBOX, "echo ready", loop), *argv]


def write(path: str, text: str) -> list[str]:
    """Return a command that writes `text` to a file."""
    return [*_bash('printf %s "$2" >"$1"'), path, text]


def fill(path: str, size: int) -> list[str]:
    """Return a command that fills a file with random bytes.

    A sparse or compressible file would be read without the device.
    """
    options = ["bs=1M", "iflag=count_bytes,fullblock", "conv=fsync", "status=none"]
    return ["dd", "if=/dev/urandom", f"of={path}", f"count={size}", *options]


def greeting() -> list[str]:
    """Return a command that prints a line at once, and exits."""
    return _bash("echo ready", _SANDBOX)


def idle() -> list[str]:
    """Return a command that waits for SIGTERM.

    As process 1, a bare `sleep` ignores that signal, so a stop would measure the engine's timeout.
    """
    return _bash("trap 'exit 0' TERM", _SANDBOX, "echo ready", _SLEEP, "sleep 3600 & wait")


def until_stopped(argv: Sequence[str]) -> list[str]:
    """Return a command that runs `argv`, passes SIGTERM on to it, and waits for its end.

    As process 1, a program without a handler would ignore that signal. If the program ends by
    itself without an error, the command waits for SIGTERM alone.
    """
    on_signal = "trap 'kill $! 2>/dev/null; wait; exit 0' TERM"
    run = '(exec -- "$@") & wait $! || exit'
    return [*_bash(on_signal, _SANDBOX, "echo ready", run, _SLEEP, "sleep 3600 & wait"), *argv]


def holding() -> list[str]:
    """Return a command that does nothing until it is killed, in any image."""
    return _bash("coproc { read -r; }", "wait")


def with_probes(argv: Sequence[str]) -> list[str]:
    """Return a command that reports its loopback interface and security label, and runs `argv`."""
    return [*_bash(_PROBES, 'exec -- "$@"'), *argv]


def offer(port: int, text: str) -> list[str]:
    """Return the command of a server that sends `text` to its first client."""
    serve = 'exec busybox nc -l -p "$1" -e echo "$2"'
    return [*_bash(_SANDBOX, "echo ready", serve), str(port), text]


def without_report(output: bytes) -> bytes:
    """A launched command's output without the wrapper's own lines."""
    rest = re.sub(rb"(?m)^@testbed .*\n", b"", output)
    return re.sub(rb"(?m)^ready\n", b"", rest, count=1)


def log_tail(output: bytes) -> str:
    """The end of a command's output on one line, without the wrapper's own lines."""
    lines = output.decode(errors="replace").splitlines()
    return " | ".join(line for line in lines if not line.startswith(("@testbed", "ready")))[-500:]


def reported(stderr: bytes) -> bool:
    """Whether the report in `stderr` is complete."""
    return report_length(stderr) > 0


def report_length(stderr: bytes | bytearray) -> int:
    """The bytes of `stderr` up to the end of the report, or 0 if that is not complete."""
    last_line = re.search(rb"^@testbed kernel .*\n", stderr, re.M)
    return last_line.end() if last_line else 0


def seconds(seen: Mapping[str, str]) -> float | None:
    """How long the tool ran, by the sandbox's clock."""
    window = re.fullmatch(r"(\d+)[.,](\d{6}) (\d+)[.,](\d{6})", seen.get("window", ""))
    return (int(window[3] + window[4]) - int(window[1] + window[2])) / 1e6 if window else None


def report(stderr: bytes) -> dict[str, str]:
    """Parse the wrapper's report. The tool could imitate it, so its own output is left out."""
    before, _, after = stderr.partition(BEGIN)
    found = dict(re.findall(r"^@testbed (\w+) (.*)$", before.decode(errors="replace"), re.M))
    windows = re.findall(r"^@testbed window (.*)$", after.decode(errors="replace"), re.M)
    return {**found, "window": windows[-1]} if windows else found
