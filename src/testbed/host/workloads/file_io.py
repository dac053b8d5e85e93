"""The base class of the file workloads, which checks where their I/O went and what was cached."""

from __future__ import annotations

from abc import abstractmethod
from typing import Mapping, Sequence, TypedDict, TypeVar

from ..common import units
from ..engines import wrapper
from ..engines.window import Window
from .base import Workload
from .output import Output
from .trial import ParamsT, Trial

GIB = 1 << 30


class BlockParams(TypedDict):
    """The parameters of a workload that does I/O in blocks of one size."""

    bs: str
    direct: bool


class SyncParams(TypedDict, total=False):
    """The parameter `fsync` of a workload that has it only when it writes."""

    # For dd it is a switch, and for sysbench the number of requests between two calls.
    fsync: int


_SyncT = TypeVar("_SyncT", bound=SyncParams)


def check_block(params: BlockParams, size: int) -> None:
    """Raise ValueError unless the block size suits a file of `size` bytes, and direct I/O."""
    block = units.size_bytes(params["bs"])
    if block > size:
        raise ValueError(f"bs {params['bs']} is larger than size allows, which is {size} bytes")
    if params["direct"] and block % 512:
        raise ValueError(f"direct I/O needs a bs that is a multiple of 512, not {block} bytes")


def without_fsync_for_reads(params: _SyncT, writes: bool, default: int) -> _SyncT:
    """Return the parameters with `fsync` last for a case that writes, and without it otherwise.

    Raises ValueError if a case that only reads turns it on.
    """
    if params.get("fsync") and not writes:
        raise ValueError("fsync does nothing for reads; give writes their own entry")
    completed = params.copy()
    # mypy checks a key only on a concrete TypedDict, not on a type variable.
    view: SyncParams = completed
    fsync = view.pop("fsync", default)
    if writes:
        view["fsync"] = fsync
    return completed


class FileWorkload(Workload[ParamsT]):
    """Base class for workloads that read or write files on a case's storage."""

    area = "file I/O"
    uses_storage = True

    @abstractmethod
    def reported(self, output: Output, params: ParamsT) -> Mapping[str, float]:
        """Return the bytes that the tool moved, as `read` and `write`, where they are known."""

    def work(self, output: Output, params: ParamsT) -> dict[str, float]:
        return {"gib": sum(self.reported(output, params).values()) / GIB}

    def timeout(self, params: ParamsT) -> float:
        """Add the time to move the bytes twice at 2 MB/s, the speed of a poor microSD card."""
        return super().timeout(params) + self.file_size(params) / 1e6

    def run(
        self, trial: Trial[ParamsT], argv: Sequence[str], first: Sequence[str] = ("true",)
    ) -> None:
        """Prepare the files, run the tool on them, and check the storage and the caching.

        `first` runs untimed to load the tool, so that reading its libraries is not counted as the
        files' I/O.
        """
        stack, target = trial.spec.stack, trial.target
        assert target
        trial.window = Window(target.counters(stack))
        sandbox = trial.open_sandbox()
        prepare = [*target.steps_inside(stack), first, *trial.settling()]
        sandbox.run(wrapper.tool(argv, storage=True, prepare=prepare), trial.window)
        target.check_inside(stack, sandbox.seen)
        self.check_device_io(trial, self.reported(trial.output(), trial.params))

    def check_device_io(self, trial: Trial, reported: Mapping[str, float]) -> None:
        """Flag the sample if a cache served the tool's I/O instead of the device.

        It compares the bytes that the tool reported with the device's counters.
        """
        stack, target, moved = trial.spec.stack, trial.target, trial.window.moved()
        assert target
        reported = {direction: size for direction, size in reported.items() if size}
        if not target.on_device:
            return
        honours_direct = stack["isolation"] == "shared-kernel" or stack["settings"].get("direct_io")
        if trial.params.get("direct") and not honours_direct:
            trial.flags.append("not-direct")
        if moved is None or not reported:
            trial.flags.append("cache-unknown")
            return
        share = min(moved[direction] / size for direction, size in reported.items())
        trial.evidence["device_share"] = round(share, 6)
        if share < 0.5:
            trial.flags.append("host-cached")
        uncached = 0.0
        if target.cache == "cold":
            uncached = min(reported.get("read", 0), sum(target.files.values()))
        if moved["read"] < 0.5 * uncached:
            trial.flags.append("not-evicted")
