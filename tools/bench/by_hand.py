"""The testbed's figures against the same commands without the runner and its wrapper."""

from __future__ import annotations

import math
import shlex
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from scipy import stats

from testbed.host import workloads
from testbed.host.common import paths
from testbed.host.model import Sample
from testbed.host.workloads import data_files

from .lab import Lab, Row, shell

_ROUNDS, _EACH = 6, 3
_SUITE = f"""stacks: podman/runc\nrepetitions: {_EACH}\nwarmup: 0\nworkloads:
- {{name: fio, storage: tmpfs, params: {{rw: read, bs: 64k, size: 64m, runtime: 1}}}}
- {{name: lifecycle, warmup: 1}}
- {{name: syscall, params: {{passes: 1}}}}"""
_METRICS = {
    "lifecycle": ("container start time", "first_output"),
    "fio": ("fio's bandwidth", "bandwidth"),
    "syscall": ("the rate of system calls", "rate"),
}
_FOLDER = paths.TMPFS / "by-hand"


def _keep_file() -> None:
    """Hard-link fio's file once it exists. A copy, elsewhere in memory, would differ in speed."""
    file = paths.TMPFS / "scratch" / data_files.FILE
    link = f"until [ -e {file} ]; do sleep 0.5; done; mkdir -p {_FOLDER}; ln -f {file} {_FOLDER}"
    shell("timeout", "600", "sh", "-ec", link)


def _engine(argv: list[str]) -> list[str]:
    """The sample's own `podman run`, up to its image."""
    ours = ("--name=", "--cidfile=", "--volume=")
    *options, image = (w for w in argv[: argv.index(paths.SHELL)] if not w.startswith(ours))
    if any(word.startswith("--volume=") for word in argv):
        options.append(f"--volume={_FOLDER}:{paths.DATA_MOUNT}")
    return [*options, "--name=by-hand", image]


def _by_hand(lab: Lab, sample: Sample, metric: str) -> list[float]:
    """Run a sample's command several times without the testbed, and return the metric's values."""
    argv, again = lab.main_command(sample)["argv"], "podman rm by-hand >/dev/null"
    if sample["workload"] == "lifecycle":
        start = shlex.join([*_engine(argv), "echo", "ready"])
        once = f"a=$EPOCHREALTIME; {start} | {{ read; echo $a $EPOCHREALTIME; }}; {again}; "
        lines = shell("bash", "-ec", once * (_EACH + 1)).splitlines()[1:]
        return [float(end) - float(begin) for begin, end in map(str.split, lines)]
    tool = argv[argv.index(paths.SHELL) + 5 :]
    once = f"{shlex.join([*_engine(argv), *tool])}; {again}"
    texts = (shell("bash", "-ec", once) for _ in range(_EACH))
    workload = workloads.WORKLOADS[sample["workload"]]
    return [workload.read(text, sample["params"])[metric]["value"] for text in texts]


def rows(lab: Lab) -> list[Row]:
    logs = defaultdict(list)
    for number in range(_ROUNDS):
        with ThreadPoolExecutor() as beside:
            kept = beside.submit(_keep_file)
            lab.play("benchmark" if number else "site", _SUITE)
            kept.result()
        for name, (what, metric) in _METRICS.items():
            samples = [sample for sample in lab.samples() if sample["workload"] == name]
            ours = median(sample["metrics"][metric]["value"] for sample in samples)
            logs[what].append(math.log(ours / median(_by_hand(lab, samples[0], metric))))
    shell("rm", "-r", str(_FOLDER))
    found = []
    for what, each in logs.items():
        ratio = math.exp(sum(each) / len(each))
        low, high = map(math.exp, stats.ttest_1samp(each, 0).confidence_interval())
        measured, met = f"{ratio:.3f} ({low:.3f} to {high:.3f})", abs(ratio - 1) <= 0.03
        found.append(Row(what, "by hand", measured, "within 3%, or noise", met or low <= 1 <= high))
    return found
