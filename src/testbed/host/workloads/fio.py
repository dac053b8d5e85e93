"""The `fio` workload: sequential or random file I/O."""

from __future__ import annotations

from typing import Literal

from ..common import units
from ..common.errors import InvalidResult
from ..model import Metrics
from ..parsers import fio
from .base import Param, one_of
from .data_files import FILE, SANDBOX_FILE
from .file_io import BlockParams, FileWorkload, check_block
from .output import Output
from .trial import Trial


class FioParams(BlockParams):
    """The checked parameters of `fio`. docs/workloads.md explains each."""

    rw: Literal["read", "write", "randread", "randwrite"]
    size: str
    runtime: float
    fsync: int
    ioengine: Literal["psync", "libaio"]
    iodepth: int


class Fio(FileWorkload[FioParams]):
    """Runs one fio job that loops over one file for a fixed time."""

    name = "fio"
    packages = ("fio",)
    params = {
        "rw": Param(one_of("read", "write", "randread", "randwrite"), "read"),
        "bs": Param(units.size, "4k"),
        "size": Param(units.size, "256m", least="16m"),
        "runtime": Param(units.duration, 10, least=0.6),
        "direct": Param(units.switch, False),
        "fsync": Param(units.whole, 0),
        "ioengine": Param(one_of("psync", "libaio"), "psync"),
        "iodepth": Param(units.count, 1),
    }
    headline = "bandwidth"
    programs = ("fio",)

    def complete(self, params: FioParams) -> FioParams:
        check_block(params, self.file_size(params))
        if params["iodepth"] > 1 and not (params["ioengine"] == "libaio" and params["direct"]):
            raise ValueError("fio would run at iodepth 1; add ioengine: libaio and direct: true")
        if params["fsync"] and "read" in params["rw"]:
            raise ValueError(
                f"fsync does nothing for rw: {params['rw']}; give writes their own entry"
            )
        if params["runtime"] < 0.1:
            raise ValueError("a runtime below 100ms is too short for fio's clock")
        return params

    def seconds(self, params: FioParams) -> float:
        return float(params["runtime"])

    def files(self, params: FioParams) -> dict[str, int]:
        return {FILE: units.size_bytes(params["size"])}

    def measure(self, trial: Trial[FioParams]) -> None:
        params = trial.params
        argv = [
            "fio",
            "--output-format=json",
            # The default job table needs more shared memory than some hosts allow.
            "--max-jobs=4",
            "--name=testbed",
            f"--filename={SANDBOX_FILE}",
            "--allow_file_create=0",
            # fio would evict the file on every loop, and gVisor would ignore that.
            "--invalidate=0",
            "--time_based",
            f"--runtime={round(params['runtime'] * 1000)}ms",
            f"--direct={int(params['direct'])}",
            f"--rw={params['rw']}",
            f"--bs={params['bs']}",
            f"--size={params['size']}",
            f"--fsync={params['fsync']}",
            f"--ioengine={params['ioengine']}",
            f"--iodepth={params['iodepth']}",
        ]
        self.run(trial, argv, ["fio", "--version"])
        trial.evidence["iodepth_level"] = dict(self._transfer(trial.output().text, params).depths)

    def reported(self, output: Output, params: FioParams) -> dict[str, float]:
        transfer = self._transfer(output.text, params)
        return {transfer.direction: transfer.size}

    def read(self, text: str, params: FioParams) -> Metrics:
        return self._transfer(text, params).metrics

    def _transfer(self, text: str, params: FioParams) -> fio.Transfer:
        """Parse fio's report, and check its direction, run time and queue depth."""
        found = fio.transfers(text)
        if [transfer.direction for transfer in found] != [params["rw"].replace("rand", "")]:
            raise InvalidResult(f"fio's report is not of one {params['rw']} job")
        if found[0].runtime < 0.95 * params["runtime"]:
            raise InvalidResult(f"fio ran for {found[0].runtime} of {params['runtime']} s")
        # fio counts the depths from 2 up to 3 as 2, from 4 up to 7 as 4, and so on.
        level = 1 << min(params["iodepth"].bit_length() - 1, 6)
        if found[0].depths.get(">=64" if level == 64 else str(level), 0) < 50:
            raise InvalidResult(f"fio did not reach the iodepth {params['iodepth']}")
        return found[0]
