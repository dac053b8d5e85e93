"""Following a run from the control node, with nothing heavier on the host than flock and tail."""

from __future__ import annotations

import shlex
from collections.abc import Callable

from testbed.host import layout
from testbed.host.errors import Refusal

# flock waits this long for the runner's lock, and returns at once when the runner ends.
_INTERVAL = 5


def follow(run: str, shell: Callable[[str], str], show: Callable[[str], None]) -> None:
    """Show each line of progress once, and return when the runner has ended."""
    folder = shlex.quote(str(layout.RUNS / run))
    shown = 0
    while True:
        answer = shell(
            f"if cd {folder}; then flock -s -w {_INTERVAL} alive true; echo @state $?; "
            f"tail -n +{shown + 1} progress.log; echo @end; fi"
        )
        _, marker, rest = answer.replace("\r\n", "\n").partition("@state ")
        state, _, log = rest.rpartition("@end")[0].partition("\n")
        if not marker or state not in ("0", "1"):
            raise Refusal(f"there is no run {run} to follow on this host; check testbed_run")
        # What follows the last newline is a line that is still being written.
        for line in log.split("\n")[:-1]:
            show("".join(character if character.isprintable() else " " for character in line))
            shown += 1
        if state == "0":
            return
