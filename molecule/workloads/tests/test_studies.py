"""A small paper from its run to a stranger's reproduction, and a configuration of TouchStone."""

import json
import re
import subprocess
import sys
from pathlib import Path

PAPER = """
description: "{{ 6 * 7 }}"
stacks: [podman/runc, podman/gvisor-kvm, docker/gvisor-legacy-hostnet]
repetitions: 30
warmup: 0
stand_ins: {gvisor-kvm: {variant: gvisor}}
workloads:
  - name: syscall
    experiment: calls
    stacks: [podman/runc, podman/gvisor-kvm]
    params: {passes: 1}
  - name: command
    stacks: docker/gvisor-legacy-hostnet
    repetitions: 1
    params: {argv: "echo '{{ 6 * 7 }}'"}
study:
  reference: "{{ 6 * 7 }}"
  names: {runc: podman/runc, gVisor: podman/gvisor-kvm}
  absent: {Other: it is not here}
  claims:
    - &it
      id: slower
      says: so
      place: here
      of: {experiment: calls, metric: index}
      order: [runc, gVisor]
    - {<<: *it, id: faster, order: [gVisor, runc]}
    - {<<: *it, id: other, order: [runc, Other]}
"""
# A trial contradicts nothing.
VERDICTS = {"slower": "reproduced", "faster": "inconclusive", "other": "not-run"}


def command(*arguments):
    argv = [Path(sys.executable).with_name("testbed"), *arguments]
    return subprocess.run(argv, check=True, stdout=subprocess.PIPE, text=True).stdout


def verdicts(outcome):
    return {claim["id"]: claim["verdict"] for claim in outcome.read("summary.json")["claims"]}


def test_a_paper_is_judged_packed_and_reproduced(lab, tmp_path):
    first = lab.play("site", suite=PAPER, testbed_scale=0.1, testbed_stand_ins=["gvisor-kvm"])
    assert verdicts(first) == VERDICTS
    rests_on = first.read("summary.json")["claims"][0]["rests_on"]
    assert rests_on == ["gvisor for gvisor-kvm", "scale 0.1"]
    faster = first.read("summary.json")["claims"][1]
    assert (faster["setup"], faster["direction"]) == ("trial", "fails")
    assert "this inventory can decide 0 in full and 1 in part" in first.output

    options = ("--anonymous", "--with-image")
    command("pack", first.folder, "--output", tmp_path / "a.tar.gz", *options)
    subprocess.run(["tar", "-xf", "a.tar.gz"], cwd=tmp_path, check=True)
    theirs = str(tmp_path / first.folder.name)
    assert "A trial supports no badge" in Path(theirs, "appendix.md").read_text()
    asked = lab.play("site", testbed_reproduce=theirs, testbed_pins="debian13", expect=2)
    assert "Check the hosts" not in asked.output
    assert "gvisor.dev/gvisor/runsc" in asked.output
    assert "echo '{{ 6 * 7 }}'" in asked.output
    word = re.search(r"testbed_reproduce_consent=(\S+)", asked.output)[1]

    second = lab.play(
        "site", testbed_reproduce=theirs, testbed_reproduce_consent=word, testbed_pins="debian13"
    )
    assert verdicts(second) == VERDICTS
    assert f"Against {first.folder.name}" in second.output
    assert second.read("run.json")["seed"] == first.read("run.json")["seed"]
    assert second.read("summary.json")["reference"] == "{{ 6 * 7 }}"
    assert second.host()["stacks"]["podman/gvisor"]["runtime"]["version"].startswith("v0.0.0-")
    orders = [[(s["stack"], s["params"]) for s in each.samples()] for each in (first, second)]
    assert orders[0] == orders[1]
    (echo,) = second.samples(workload="command")
    assert (second.host_folder() / echo["raw"]).with_suffix(
        ".stdout"
    ).read_text() == "{{ 6 * 7 }}\n"


def test_a_configuration_of_touchstone_runs_and_is_exported(lab):
    selected = "[operations, limits.cpu.scaling, performance.memory.m]"
    outcome = lab.play("site", suite=f"cri: [containerd]\noci: [runc]\nruns: 1\nfilter: {selected}")
    (entry,) = json.loads(command("export", outcome.folder, "--format", "touchstone"))
    labels = {result["name"]: [*result["aggregated"]] for result in entry["results"]}
    assert labels == {
        "performance.memory.minavglatency": ["MinLatency", "AvgLatency"],
        "performance.memory.maxlatency": ["MaxLatency"],
        "operations.container.lifecycle": ["Create", "Run", "CreateAndRun", "Destroy"],
        "limits.cpu.scaling": ["TotalTime"],
    }
    (rising,) = outcome.samples(workload="sysbench-cpu")
    assert rising["evidence"]["quotas"][:3] == [0.55, 0.6, 0.65]
