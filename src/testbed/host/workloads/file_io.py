"""What the workloads on files share: the proof of where the files lay, and of what was cached."""

from __future__ import annotations

from abc import abstractmethod
from typing import Mapping, Sequence

from ..common import units
from ..engines import wrapper
from ..engines.window import Window
from .base import Workload
from .output import Output
from .trial import Params, Trial

GIB = 1 << 30


def check_block(params: Params, size: int) -> None:
    block = units.size_bytes(params["bs"])
    if block > size:
        raise ValueError(f"bs {params['bs']} is larger than size allows, which is {size} bytes")
    if params["direct"] and block % 512:
        raise ValueError(f"direct I/O needs a bs that is a multiple of 512, not {block} bytes")


def without_fsync_for_reads(params: Params, writes: bool, default: object) -> Params:
    if params.get("fsync") and not writes:
        raise ValueError("fsync does nothing for reads; give writes their own entry")
    rest = {key: value for key, value in params.items() if key != "fsync"}
    return {**rest, "fsync": params.get("fsync", default)} if writes else rest


class FileWorkload(Workload):
    area = "file I/O"
    uses_storage = True

    @abstractmethod
    def reported(self, output: Output, params: Params) -> Mapping[str, float]:
        """The bytes that the tool has had to `read` and to `write`, as far as it tells."""

    def work(self, output: Output, params: Params) -> dict[str, float]:
        return {"gib": sum(self.reported(output, params).values()) / GIB}

    def timeout(self, params: Params) -> float:
        """Allows for moving the bytes twice at 2 MB/s, as a poor microSD card does."""
        return super().timeout(params) + self.file_size(params) / 1e6

    def run(self, trial: Trial, argv: Sequence[str], first: Sequence[str] = ("true",)) -> None:
        """`first` loads the tool, so that reading its libraries is not taken for the files' I/O."""
        stack, target = trial.spec.stack, trial.target
        assert target
        prepare = [*target.steps_inside(stack), first, wrapper.SETTLE]
        trial.window = Window(target.counters(stack))
        sandbox = trial.lasting()
        sandbox.run(wrapper.tool(argv, storage=True, prepare=prepare), trial.window)
        target.check_inside(stack, sandbox.seen)
        self.weigh(trial, self.reported(trial.output(), trial.params))

    def weigh(self, trial: Trial, reported: Mapping[str, float]) -> None:
        """Set the tool's bytes against the device's."""
        stack, target, moved = trial.spec.stack, trial.target, trial.window.moved()
        assert target
        reported = {direction: size for direction, size in reported.items() if size}
        if not target.on_device:
            return
        passed_on = stack["isolation"] == "shared-kernel" or stack["settings"].get("direct_io")
        if trial.params.get("direct") and not passed_on:
            trial.flags.append("not-direct")
        if moved is None or not reported:
            trial.flags.append("cache-unknown")
            return
        share = min(moved[direction] / size for direction, size in reported.items())
        trial.evidence["device_share"] = round(share, 6)
        if share < 0.5:
            trial.flags.append("host-cached")
        cold = min(reported.get("read", 0), sum(target.files.values())) * (target.cache == "cold")
        if moved["read"] < 0.5 * cold:
            trial.flags.append("not-evicted")
