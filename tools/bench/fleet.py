"""Ansible's overhead: on a host that needs no change, and on many hosts."""

from __future__ import annotations

from datetime import datetime
from statistics import median

from .lab import FIRST, PROGRAMS, Lab, Row, sleeps, timed

_HOSTS, _ROUNDS = 20, 5


def provision(lab: Lab) -> list[Row]:
    ping = (PROGRAMS / "ansible", FIRST, "-i", lab.inventory, "-m", "ansible.builtin.ping")
    ratio = median(lab.play("provision") / timed(*ping) for _ in range(_ROUNDS))
    what = "`provision.yml` with nothing to change"
    return [Row(what, "one Ansible ping", f"{ratio:.1f}", "15", ratio <= 15)]


def twenty(lab: Lab) -> list[Row]:
    suite = sleeps(12, 10)
    one = lab.play("site", suite)
    lab.grow(_HOSTS)
    lab.play("provision", suite, "all")
    ratio = lab.play("site", suite, "all") / one
    runs = [lab.samples(path.name) for path in lab.scratch.glob("results/latest/hosts/*")]
    starts = [[datetime.fromisoformat(sample["started_at"]) for sample in run] for run in runs]
    moment = max(each[0] for each in starts)
    together = sum(each[-1] > moment for each in starts)
    return [
        Row(f"2 minutes of sleeps on {_HOSTS} hosts", "1 host", f"{ratio:.2f}", "2", ratio <= 2),
        Row(
            "hosts that measure at once, with 5 forks", "", str(together), "all", together == _HOSTS
        ),
    ]
