"""Follows a run from the control node, with nothing heavier on the host than flock and tail."""

from __future__ import annotations

import shlex
import time
from collections.abc import Callable

from testbed.host.common import paths
from testbed.host.common.errors import Refusal

# flock waits this long for the runner's lock, and returns at once when the runner ends.
_INTERVAL = 5
_RETRY = 2

# From a command to its output. Raises ConnectionError.
Shell = Callable[[str], str]


def _printable(line: str) -> str:
    return "".join(character if character.isprintable() else " " for character in line)


def _ask(shell: Shell, command: str) -> str:
    """Run a command, and return its output from between two markers.

    The markers exclude what a login prints, and reveal a connection that was cut.
    """
    answer = shell(f"echo @begin; {command}; echo @end").replace("\r\n", "\n")
    text, end, _ = answer.partition("@begin\n")[2].rpartition("@end")
    if not end:
        raise ConnectionError("the answer broke off")
    return text


def _ask_with_retries(
    shell: Shell, command: str, patience: float, show: Callable[[str], None]
) -> str:
    deadline = None
    while True:
        try:
            return _ask(shell, command)
        except ConnectionError:
            if deadline is None and patience:
                show(f"The connection is lost; trying again for {patience:.0f} s.")
            deadline = deadline or time.monotonic() + patience
            if time.monotonic() >= deadline:
                raise
        time.sleep(_RETRY)


def follow(run: str, shell: Shell, show: Callable[[str], None], patience: float = 0) -> None:
    """Pass each new line of a run's progress log to `show`, until its runner has ended.

    `patience` is the number of seconds for which a lost connection is retried.
    """
    folder = shlex.quote(str(paths.RUNS / run))
    shown = 0
    while True:
        command = (
            f"if cd {folder}; then flock -s -w {_INTERVAL} alive true; echo $?; "
            f"tail -n +{shown + 1} progress.log; fi"
        )
        state, _, log = _ask_with_retries(shell, command, patience, show).partition("\n")
        if state not in ("0", "1"):
            raise Refusal(
                f"there is no run {run} to follow on this host; check testbed_run, or have the "
                f"host join it with -e testbed_resume={run}"
            )
        # What follows the last newline is a line that is still being written.
        for line in log.split("\n")[:-1]:
            show(_printable(line))
            shown += 1
        if state == "0":
            return


def status(run: str | None, shell: Shell) -> list[str]:
    """Lines that describe a host's running run, and also `run`, or else its last run."""
    listing = _ask(
        shell,
        f'for f in {paths.RUNS}/*/alive; do [ -e "$f" ] || continue; d=${{f%/alive}}; '
        'flock -s -n "$f" true; s=$?; [ $s = 0 ] && [ -e "$d/fetched" ] && s=fetched; '
        'printf "%s %s %s\\n" $s "${d##*/}" '
        '"$(tail -n 1 "$d/progress.log")"; done',
    )
    found = [_printable(f"{line}  ").split(" ", 2) for line in listing.split("\n") if line]
    wanted = run or (found[-1][1] if found else None)
    lines = [
        _state(name, state, last.strip())
        for state, name, last in found
        if state == "1" or name == wanted
    ]
    if wanted not in [name for _, name, _ in found]:
        lines.append(f"this host has no run {run}" if run else "this host has had no run")
    return lines


def _state(run: str, state: str, last: str) -> str:
    """Describe one run. `state` is `fetched`, or flock's exit status: 1 while the runner lives."""
    if state == "1":
        return f"run {run} is under way: {last}"
    if last == "finished" and state == "fetched":
        return f"run {run} has finished, and its results were fetched"
    if last == "finished":
        return f"run {run} has finished; playbooks/collect.yml fetches it"
    how = last if last.startswith("aborted: ") else f"cut off after: {last}"
    return f"run {run} was {how}; to resume it, run site.yml with -e testbed_resume={run}"
