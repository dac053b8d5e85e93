"""The `bonnie` workload: file I/O with bonnie++."""

from __future__ import annotations

from typing import TypedDict

from ..common import paths, units
from ..model import Metrics
from ..parsers import bonnie
from .base import Param
from .file_io import FileWorkload
from .output import Output
from .trial import Trial


def _mebibytes(value: object) -> str:
    if units.size_bytes(value) % (1 << 20):
        raise ValueError(f"bonnie++ takes whole MiB, and not {value!r}")
    return units.size(value)


class _BonnieOptional(TypedDict, total=False):
    ram: str


class BonnieParams(_BonnieOptional):
    """The checked parameters of `bonnie`. docs/workloads.md explains each."""

    size: str
    files: int
    per_char: bool
    direct: bool
    fsync: bool


class Bonnie(FileWorkload[BonnieParams]):
    """Runs bonnie++, which writes, rewrites and reads a file of its own, and then seeks in it."""

    name = "bonnie"
    packages = ("bonnie++",)
    params = {
        "size": Param(_mebibytes, "512m", least="1g"),
        "ram": Param(_mebibytes, least="32m"),
        "files": Param(units.whole, 0),
        "per_char": Param(units.switch, False),
        "direct": Param(units.switch, False),
        "fsync": Param(units.switch, False),
    }
    headline = "put_block"
    programs = ("bonnie++",)

    def complete(self, params: BonnieParams) -> BonnieParams:
        if params["files"] % 1024:
            raise ValueError("bonnie++ makes files in multiples of 1024")
        if 2 * units.size_bytes(params.get("ram", 1)) > units.size_bytes(params["size"]):
            raise ValueError("bonnie++ needs a size of twice its ram, or more")
        return params

    def file_size(self, params: BonnieParams) -> int:
        return units.size_bytes(params["size"]) + 4096 * int(params["files"])

    def timeout(self, params: BonnieParams) -> float:
        return 2 * super().timeout(params)

    def measure(self, trial: Trial[BonnieParams]) -> None:
        params, size = trial.params, units.size_bytes(trial.params["size"])
        ram = units.size_bytes(params["ram"]) if "ram" in params else 0
        argv = ["bonnie++", "-q", "-u", "0", "-m", "testbed", "-d", paths.DATA_MOUNT]
        argv += ["-s", str(size >> 20), "-r", str(ram >> 20), "-n", str(params["files"] >> 10)]
        switches = {"-f": not params["per_char"], "-D": params["direct"], "-b": params["fsync"]}
        argv += [option for option, wanted in switches.items() if wanted]
        self.run(trial, argv)

    def reported(self, output: Output, params: BonnieParams) -> dict[str, float]:
        """Return twice the size in each direction, since rewriting reads and writes the file."""
        return dict.fromkeys(("read", "write"), 2 * units.size_bytes(params["size"]))

    def work(self, output: Output, params: BonnieParams) -> dict[str, float]:
        """Return nothing, since the measured window also includes seeks and small files."""
        return {}

    def read(self, text: str, params: BonnieParams) -> Metrics:
        return bonnie.parse(text)
