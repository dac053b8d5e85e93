"""The `dd` workload: sequential file I/O."""

from __future__ import annotations

import re
from typing import Literal

from ..common import units
from ..common.errors import InvalidResult
from ..model import Metrics
from ..parsers.metrics import rate, seconds
from .base import Param, one_of
from .data_files import FILE, SANDBOX_FILE
from .file_io import BlockParams, FileWorkload, SyncParams, check_block, without_fsync_for_reads
from .output import Output
from .trial import Trial


class DdParams(BlockParams, SyncParams):
    """The checked parameters of `dd`. docs/workloads.md explains each."""

    rw: Literal["write", "read"]
    count: int


class Dd(FileWorkload[DdParams]):
    """Reads or writes one file once with dd, and reports the bandwidth and the time."""

    name = "dd"
    packages = ("coreutils",)
    params = {
        "rw": Param(one_of("write", "read"), "write"),
        "bs": Param(units.size, "128k"),
        "count": Param(units.count, 2048, least=1024),
        "direct": Param(units.switch, False),
        "fsync": Param(units.switch),
    }
    headline = "bandwidth"
    programs = ("dd",)

    def complete(self, params: DdParams) -> DdParams:
        check_block(params, self.file_size(params))
        return without_fsync_for_reads(params, params["rw"] == "write", True)

    def file_size(self, params: DdParams) -> int:
        return units.size_bytes(params["bs"]) * int(params["count"])

    def files(self, params: DdParams) -> dict[str, int]:
        return {FILE: self.file_size(params)} if params["rw"] == "read" else {}

    def measure(self, trial: Trial[DdParams]) -> None:
        params = trial.params
        argv = ["dd", f"bs={units.size_bytes(params['bs'])}", f"count={params['count']}"]
        if params["rw"] == "read":
            argv += [f"if={SANDBOX_FILE}", "of=/dev/null"]
            if params["direct"]:
                argv.append("iflag=direct")
        else:
            argv += ["if=/dev/zero", f"of={SANDBOX_FILE}"]
            if params["direct"]:
                argv.append("oflag=direct")
            if params["fsync"]:
                argv.append("conv=fsync")
        self.run(trial, argv, ["dd", "count=0", "status=none"])

    def reported(self, output: Output, params: DdParams) -> dict[str, float]:
        return {params["rw"]: self.file_size(params)}

    def derive(self, output: Output, params: DdParams) -> Metrics:
        return self.read(output.stderr.decode(errors="replace"), params)

    def read(self, text: str, params: DdParams) -> Metrics:
        """Compute the bandwidth from dd's bytes and seconds, since its own rate has two digits."""
        found = re.findall(r"^(\d+) bytes .*copied, (\d[\d.]*(?:e-\d+)?) s, ", text, re.M)
        if [int(size) for size, _ in found] != [self.file_size(params)]:
            raise InvalidResult(f"dd did not report the {self.file_size(params)} requested bytes")
        time = seconds(float(found[0][1]))
        return {"bandwidth": rate(self.file_size(params) / time["value"], "B/s"), "time": time}
