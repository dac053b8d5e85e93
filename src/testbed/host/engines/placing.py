"""What the runner does for a placed sandbox while that runs, beyond what its engine has done."""

from __future__ import annotations

import contextlib
from typing import Callable, Iterator

from ..common import units
from ..common.errors import SampleFailed
from ..linux import affinity
from ..model.placement import Placement
from . import wrapper

Listener = Callable[[bytearray], None]
_MOVE_SECONDS = 1.1


def of_client(placement: Placement) -> Placement:
    """The placement of a load generator on the host, beside a server that has this one."""
    if "client" not in placement:
        return {}
    return {"cpus": placement["client"], "runner": placement.get("runner", placement["client"])}


class Placing:
    """One sandbox's placement.

    `find` lists the processes of a sandbox that cannot tell its place on the host from inside,
    such as a guest. With `move`, they are placed here, since nothing did so at their start.
    """

    def __init__(
        self, placement: Placement, find: Callable[[], list[int]] | None = None, move: bool = False
    ) -> None:
        self._placement = placement
        self._find = find if placement else None
        self._move = move
        self._pids: list[int] | None = None
        # The CPUs that those processes were allowed, when last looked at.
        self.found: str | None = None

    @property
    def settle_seconds(self) -> float:
        """How long a tool must wait after the sandbox's report, so that the move is over."""
        return _MOVE_SECONDS if self._find and self._move else 0.0

    def started(self) -> None:
        """Find and place the processes, once the sandbox has reported."""
        if not self._find or self._pids is not None:
            return
        self._pids = self._find()
        if self._move:
            try:
                affinity.move(self._pids, self._placement)
            except OSError as error:
                raise SampleFailed(
                    f"cannot place the sandbox ({error}); take `placement` out of the suite"
                ) from error
        self.look()

    def look(self) -> None:
        """Note where the processes may run, unless they have ended."""
        cpus = affinity.allowed(self._pids or ())
        if cpus:
            self.found = units.cpuset(",".join(map(str, cpus)))

    @contextlib.contextmanager
    def listening(self, listener: Listener) -> Iterator[Listener]:
        """Extend the listener to a sandbox's stderr, for the length of one command.

        The runner moves to its own CPUs only once the sandbox has started. Otherwise Podman would
        inherit them, while Docker's daemon has the whole host.
        """
        if not self._placement:
            yield listener
            return
        with contextlib.ExitStack() as held:
            reported = False

            def on_stderr(stderr: bytearray) -> None:
                nonlocal reported
                listener(stderr)
                if not reported and wrapper.report_length(stderr):
                    reported = True
                    if "runner" in self._placement:
                        held.enter_context(affinity.moved_to(self._placement["runner"]))
                    self.started()
                elif self._pids and wrapper.END in stderr[-200:]:
                    self.look()

            yield on_stderr
