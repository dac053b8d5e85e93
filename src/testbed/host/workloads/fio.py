"""fio, looping over one file for a fixed time."""

from __future__ import annotations

from .. import inside, units
from ..errors import InvalidResult
from ..parsers import fio
from ..parsers.metrics import Metrics
from ..storage import SANDBOX_FILE
from .base import Param, Params, Trial, Workload, one_of


class Fio(Workload):
    name = "fio"
    params = {
        "rw": Param(one_of("read", "write", "randread", "randwrite"), "read"),
        "bs": Param(units.size, "4k"),
        "size": Param(units.size, "256m"),
        "runtime": Param(units.duration, 10),
        "direct": Param(units.switch, False),
        "fsync": Param(units.whole, 0),
        "ioengine": Param(one_of("psync", "libaio"), "psync"),
        "iodepth": Param(units.count, 1),
    }
    headline = "bandwidth"
    uses_storage = True

    def complete(self, params: Params) -> Params:
        block = units.size_bytes(params["bs"])
        if block > self.file_size(params):
            raise ValueError(f"bs {params['bs']} is larger than size {params['size']}")
        if params["direct"] and block % 512:
            raise ValueError(f"direct I/O needs a bs that is a multiple of 512, not {block} bytes")
        if params["iodepth"] > 1 and not (params["ioengine"] == "libaio" and params["direct"]):
            raise ValueError("fio would run at iodepth 1; add ioengine: libaio and direct: true")
        if params["fsync"] and "read" in params["rw"]:
            raise ValueError(
                f"fsync does nothing for rw: {params['rw']}; give writes their own entry"
            )
        if params["runtime"] < 0.1:
            raise ValueError("a runtime below 100ms is too short for fio's clock")
        return params

    def seconds(self, params: Params) -> float:
        return float(params["runtime"])

    def timeout(self, params: Params) -> float:
        """Allows for writing the file twice at 2 MB/s, as a poor microSD card does."""
        return super().timeout(params) + self.file_size(params) / 1e6

    def file_size(self, params: Params) -> int:
        return units.size_bytes(params["size"])

    def measure(self, trial: Trial) -> Metrics:
        params, target = trial.params, trial.target
        assert target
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
            *(f"--{key}={params[key]}" for key in ("rw", "bs", "size", "fsync")),
            *(f"--{key}={params[key]}" for key in ("ioengine", "iodepth")),
        ]
        stack = trial.spec.stack
        # fio runs once beforehand, so that reading its libraries does not count as the file's I/O.
        prepare = [*target.steps_inside(stack), ["fio", "--version"], inside.SETTLE]
        wrapped = inside.tool(argv, storage=True, prepare=prepare)
        with trial.sandbox() as sandbox:
            result = sandbox.run(wrapped, target.device(stack))
        target.check_inside(stack, sandbox.seen)
        moved = sandbox.window.moved()
        transfer = self.read(result.text, params)
        if target.on_device:
            passed_on = stack["isolation"] == "shared-kernel" or stack["settings"].get("direct_io")
            if params["direct"] and not passed_on:
                trial.flags.append("not-direct")
            if moved is None:
                trial.flags.append("cache-unknown")
            else:
                share = moved[transfer.direction] / transfer.size
                trial.evidence["device_share"] = round(share, 6)
                if share < 0.5:
                    trial.flags.append("host-cached")
                cold_read = (target.cache, transfer.direction) == ("cold", "read")
                if cold_read and moved["read"] < 0.5 * min(transfer.size, target.size):
                    trial.flags.append("not-evicted")
        return transfer.metrics

    def read(self, text: str, params: Params) -> fio.Transfer:
        found = fio.transfers(text)
        if [transfer.direction for transfer in found] != [params["rw"].replace("rand", "")]:
            raise InvalidResult(f"fio's report is not of one {params['rw']} job")
        if found[0].runtime < 0.95 * params["runtime"]:
            raise InvalidResult(f"fio ran for {found[0].runtime} of {params['runtime']} s")
        return found[0]
