"""What preflight says of the statements that an inventory can decide."""

import copy

import pytest

from testbed.config import scaling
from testbed.planning import outlook

PAPER = """
stacks: [podman/runc, podman/crun, firecracker]
repetitions: 10
warmup: 0
stand_ins: {nvme: {storage: disk}}
workloads:
  - {name: syscall, experiment: calls, params: {time: 10, passes: 1}}
  - {name: fio, experiment: io, storage: nvme, params: {runtime: 5}}
study:
  reference: A paper.
  names: {runc: podman/runc, crun: podman/crun, VM: firecracker}
  claims:
    - &it
      id: a
      says: "Containers\\e[2K."
      place: here
      of: {experiment: calls, metric: index}
      order: [runc, crun]
    - {<<: *it, id: b, says: Both., each: {stack: [crun, VM]}, order: [runc, each]}
    - {<<: *it, id: c, says: On ARM., each: {arch: [aarch64]}}
    - {<<: *it, id: d, says: Files., of: {experiment: io, metric: bandwidth}}
    - {<<: *it, id: e, says: The drive., of: {experiment: io, metric: bandwidth},
       without_stand_in: nvme}
"""


@pytest.fixture
def paper(read_suite):
    return read_suite(PAPER)


@pytest.fixture
def described(make, survey):
    def describe(suite, *changes, stand_ins=False):
        plan = make(settings={"suite": suite, "stand_ins": stand_ins})
        surveys = [{**copy.deepcopy(survey), "emulated": False} for _ in changes or [{}]]
        for each, change in zip(surveys, changes, strict=False):
            each["hardware"]["arch"] = change.pop("arch", "x86_64")
            each.update(change)
        return outlook.describe(suite, [plan for _ in surveys], surveys).splitlines()

    return describe


def test_it_names_what_can_be_decided_what_the_rest_needs_and_the_time(paper, described):
    first, time, *rest = described(paper)
    assert first.endswith("5 statements, this inventory can decide 1 in full and 1 in part.")
    # Two stacks take 10 samples of 10 s, and the other cells are skipped.
    assert time.startswith("Measuring takes about 0:03:")
    assert rest == [
        "In full:",
        "  - S1. Containers [2K.",
        "In part:",
        "  - S2. Both. (1 of 2 parts)",
        "The rest needs:",
        "  - the skipped cells of io: 2 statement(s)",
        "  - VM: 1 statement(s)",
        "  - an aarch64 host: 1 statement(s)",
    ]


def test_a_stand_in_and_a_second_architecture_add_statements(paper, described):
    lines = described(paper, {}, {"arch": "aarch64"}, stand_ins=True)
    assert lines[3:6] == ["  - S1. Containers [2K.", "  - S3. On ARM.", "  - S4. Files."]
    assert "  - nvme itself: 1 statement(s)" in lines


def test_an_emulated_host_decides_nothing(paper, described):
    lines = described(paper, {"emulated": True})
    assert "0 in full and 0 in part" in lines[0]
    assert "  - a host that is not emulated: 4 statement(s)" in lines


def test_a_trial_cannot_decide_a_claim_about_a_size(paper, described):
    paper["study"]["claims"][0]["without_scale"] = True
    assert "1 in full" in described(paper)[0]
    lines = described(scaling.scaled(paper, 0.1))
    assert "0 in full" in lines[0]
    assert "  - the full size: 1 statement(s)" in lines
