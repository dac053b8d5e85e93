"""What the workloads over a network share: a server in the sandbox, and a client somewhere."""

from __future__ import annotations

import re
from abc import abstractmethod
from typing import Any, Mapping, Sequence

from ..common.errors import InvalidResult, SampleFailed
from ..common.process import Finished
from ..common.transcript import Transcript
from ..engines import wrapper
from ..engines.base import Sandbox, Spec
from ..engines.native import Native
from ..engines.window import Window
from ..linux import network
from .base import Param, Workload
from .output import Output
from .remote_client import Watcher
from .trial import Params, Trial

ON_HOST, IN_SANDBOX = "host", "sandbox"


def _place(value: object) -> str:
    if not re.fullmatch(r"\w[\w.:@-]*", str(value)):
        raise ValueError(f"{value!r} is not {ON_HOST}, {IN_SANDBOX} or a host of the inventory")
    return str(value)


CLIENT = Param(_place, ON_HOST)


def is_peer(client: str | None) -> bool:
    return client not in (None, ON_HOST, IN_SANDBOX)


def check_span(tool: str, span: float | None, params: Params) -> None:
    if span is None or span < 0.9 * params["time"]:
        raise InvalidResult(f"{tool} ran for {span} of {params['time']} s")


class Served(Workload):
    def client(self, params: Params) -> str | None:
        return str(params["client"])

    def prepare(self, params: Params, address: str) -> list[list[str]]:
        """What runs in the server's sandbox before it."""
        return []

    @abstractmethod
    def server(self, params: Params, address: str) -> Sequence[str]:
        """It listens on network.PORT, at that address alone."""

    @abstractmethod
    def load(self, params: Params, address: str) -> Sequence[str]:
        """The client's command."""

    def before_load(self, params: Params, address: str) -> list[Sequence[str]]:
        """What the client runs first, untimed."""
        return []

    def work(self, output: Output, params: Params) -> dict[str, float]:
        metrics = self.read(output.text, params)
        if "requests" in params:
            return {"request": params["requests"]}
        if "rate" in metrics:
            return {"request": metrics["rate"]["value"] * params["time"]}
        return {"gib": metrics["bandwidth"]["value"] * params["time"] / (8 << 30)}

    def wrapped_load(self, params: Params, address: str) -> list[str]:
        prepare = [*self.before_load(params, address), wrapper.SETTLE]
        return wrapper.tool(self.load(params, address), prepare=prepare)

    def serve(self, trial: Trial, params: Params) -> tuple[network.Network, Sandbox, str]:
        """Start the server, which stays until the sample ends, and wait until it answers."""
        wires = trial.held.enter_context(network.Network())
        sandbox = trial.lasting()
        address = sandbox.connect(wires)
        sandbox.launch(wrapper.server(self.server(params, address), self.prepare(params, address)))
        sandbox.wait_for_server(address).close()
        return wires, sandbox, address

    def ask(self, trial: Trial, params: Params, wires: network.Network, address: str) -> None:
        """Run the client. On a host it is `native`, and under none of the sandbox's limits."""
        if is_peer(params["client"]):
            peer = trial.site.peers[params["client"]]
            wires.publish(address, peer.own, peer.address)
            argv = self.wrapped_load(params, peer.own)
            result = peer.run(trial.label, argv, trial.transcript, trial.window.on_stderr)
            trial.window.close(result.stderr)
        else:
            on_host = params["client"] == ON_HOST
            sandbox = trial.lasting(Spec(trial.site.native, trial.spec.image) if on_host else None)
            sandbox.connect(wires)
            result = sandbox.run(self.wrapped_load(params, address), trial.window)
        self.read(result.text, params)

    def measure(self, trial: Trial) -> None:
        wires, _, address = self.serve(trial, trial.params)
        self.ask(trial, trial.params, wires, address)


def lend(
    workload: Workload, case: Mapping[str, Any], spec: Spec, address: str, watch: Watcher
) -> Finished:
    """Be the client of a server on another host. What went wrong is in the result."""
    assert isinstance(workload, Served)
    argv, transcript = workload.wrapped_load(case["params"], address), Transcript(case["timeout"])
    with Native(spec, transcript) as sandbox:
        try:
            return sandbox.run(argv, Window(listener=watch))
        except (SampleFailed, InvalidResult) as error:
            failed = transcript.main and transcript.main.status != 0 and transcript.main
            return failed or Finished(argv, aborted=str(error))
