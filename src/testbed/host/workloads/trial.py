"""One sample in the making: what a workload is given, and what it adds."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, Dict, Mapping, Sequence

from ..common.process import Finished
from ..common.transcript import Transcript
from ..engines import ENGINES, wrapper
from ..engines.base import Sandbox, Spec
from ..engines.window import Window
from .data_files import Target
from .output import Output
from .remote_client import Peer

Params = Dict[str, Any]


@dataclass(frozen=True)
class Site:
    """What a host has for every sample."""

    # The stack `native`, in which a client on the host runs.
    native: Mapping[str, Any]
    cache: int | None
    peers: Mapping[str, Peer]


@dataclass
class Trial:
    label: str
    spec: Spec
    params: Params
    transcript: Transcript
    site: Site
    target: Target | None = None
    flags: list[str] = field(default_factory=list)
    evidence: dict[str, Any] = field(default_factory=dict)
    # The first is the one that the sample is about.
    sandboxes: list[Sandbox] = field(default_factory=list)
    # Closed when the sample ends.
    held: ExitStack = field(default_factory=ExitStack)
    window: Window = field(default_factory=Window)

    @property
    def readings(self) -> dict[str, Any]:
        return self.transcript.readings

    def output(self) -> Output:
        main = self.transcript.main or Finished([])
        return Output(main.stdout, main.stderr, main.seconds, self.readings)

    def sandbox(self, spec: Spec | None = None) -> Sandbox:
        spec = spec or self.spec
        self.sandboxes.append(ENGINES[spec.stack["engine"]](spec, self.transcript))
        return self.sandboxes[-1]

    def lasting(self, spec: Spec | None = None) -> Sandbox:
        """A sandbox that is removed only when the sample ends."""
        return self.held.enter_context(self.sandbox(spec))

    def run(self, argv: Sequence[str]) -> Finished:
        """Time a tool that needs nothing but a sandbox."""
        return self.lasting().run(wrapper.tool(argv, prepare=[wrapper.SETTLE]), self.window)
