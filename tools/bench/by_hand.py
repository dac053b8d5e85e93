"""The testbed's figures against the same commands without the runner and its wrapper."""

from __future__ import annotations

import re
import shlex
from pathlib import Path

from testbed.host import workloads
from testbed.host.common import paths
from testbed.host.decisions import estimates
from testbed.host.engines import wrapper
from testbed.host.model import Sample
from testbed.host.runner import precision
from testbed.host.workloads import data_files
from testbed.reporting import replay

from .lab import Lab, Row, shell

_BIAS = 0.03
_FEWEST_ROUNDS, _MOST_ROUNDS = 20, 300
_SUITE = """stacks: podman/runc\nrepetitions: 1\nwarmup: 0\nworkloads:
- {name: fio, storage: tmpfs, params: {rw: read, bs: 64k, size: 64m, runtime: 0.5}}
- {name: lifecycle}
- {name: syscall, params: {passes: 1, time: 0.3}}"""
_METRICS = {
    "lifecycle": ("container start time", "first_output"),
    "fio": ("fio's bandwidth", "bandwidth"),
    "syscall": ("the rate of system calls", "rate"),
}
_FOLDER = paths.TMPFS / "by-hand"


def _engine(argv: list[str]) -> list[str]:
    """The sample's own `podman run`, up to its image."""
    ours = ("--name=", "--cidfile=", "--volume=")
    *options, image = (w for w in argv[: argv.index(paths.SHELL)] if not w.startswith(ours))
    if any(word.startswith("--volume=") for word in argv):
        options.append(f"--volume={_FOLDER}:{paths.DATA_MOUNT}")
    return [*options, "--name=by-hand", image]


def _by_hand(lab: Lab, sample: Sample, metric: str) -> float:
    """Run a sample's command without the testbed, and return the metric's value."""
    argv, remove = lab.main_command(sample)["argv"], "podman rm by-hand >/dev/null"
    if sample["workload"] == "lifecycle":
        start = shlex.join([*_engine(argv), "echo", "ready"])
        once = f"a=$EPOCHREALTIME; {start} | {{ read; echo $a $EPOCHREALTIME; }}; {remove}; "
        # A replayed sample follows a test sandbox too.
        begin, end = shell("bash", "-ec", once * 2).splitlines()[1].split()
        return float(end) - float(begin)
    tool = argv[argv.index(paths.SHELL) + 5 :]
    steps = [shlex.join([*_engine(argv), *tool]), remove]
    if sample["storage"]:
        # A new file each time, as a sample has: two tmpfs files of one size can differ in speed.
        fill = shlex.join(wrapper.fill(str(_FOLDER / data_files.FILE), 64 << 20))
        steps = [f"mkdir -p {_FOLDER}", fill, *steps, f"rm -r {_FOLDER}"]
    text = shell("bash", "-ec", "; ".join(steps))
    return workloads.WORKLOADS[sample["workload"]].read(text, sample["params"])[metric]["value"]


def _replayed(script: str, metric: str) -> float:
    """Take a sample with the runner's own code, and return the metric's value."""
    return float(re.findall(rf"^{metric}: (\S+) ", shell("sh", "-c", script), re.M)[-1])


def _row(lab: Lab, sample: Sample) -> Row:
    """Measure both ways in turn, until the interval of their ratio could show the bias."""
    what, metric = _METRICS[sample["workload"]]
    script = replay.script(lab.run_folder(), Path(sample["raw"]).stem)
    ours: dict[int, float] = {}
    manual: dict[int, float] = {}
    for number in range(_MOST_ROUNDS):
        ours[number] = _replayed(script, metric)
        manual[number] = _by_hand(lab, sample, metric)
        is_narrow = precision.reached({"ours": ours, "manual": manual}, "manual", _BIAS)
        if is_narrow and len(ours) >= _FEWEST_ROUNDS:
            break
    found = estimates.paired([(ours[number], manual[number]) for number in ours]).ratio()
    measured = "{ratio:.3f} ({low:.3f} to {high:.3f})".format(**found) + f", {len(ours)} rounds"
    return Row(
        what, "by hand", measured, "within 3%", is_narrow and abs(found["ratio"] - 1) <= _BIAS
    )


def rows(lab: Lab) -> list[Row]:
    lab.play("site", _SUITE)
    return [_row(lab, sample) for sample in lab.samples()]
