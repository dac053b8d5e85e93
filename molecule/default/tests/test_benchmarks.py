"""Real runs, under real engines and runtimes."""

import json
import re

import pytest
from conftest import INVENTORY
from driving import DISTURBANCES, Lab, Outcome

from testbed.host.runner import precision
from testbed.store import schema
from tools import released


@pytest.fixture(scope="module")
def run(machine, tmp_path_factory):
    """The scenario's own suite, measured once."""
    return Lab(INVENTORY, tmp_path_factory.mktemp("run")).play("site")


def test_every_cell_is_measured_or_has_a_reason(run):
    cells = run.read("summary.json")["cells"]
    assert len(cells) == 4 * 6
    assert [(c["stack"], c["storage"]) for c in cells if c["status"] != "ok"] == [
        ("native", "rootfs")
    ]
    assert "costs against podman/runc" in run.output.partition("PLAY RECAP")[2]
    assert f"Results: {run.folder}" in run.output
    assert "left: podman/gvisor ok" in run.output


def test_every_file_matches_its_schema(run):
    schema.read(run.folder / "run.json", "run")
    schema.read(run.folder / "summary.json", "summary")
    schema.read(run.host_folder() / "host.json", "host")
    raws = [schema.read(path, "raw") for path in run.host_folder().glob("raw/*.json")]
    assert len(raws) == 4 + len(run.samples(status="ok")) + len(run.samples("warmup.jsonl"))


def keys(run):
    """The JSON keys of the host, and of podman/runc in `lifecycle`, which both runs have."""
    host = run.host()
    sample = run.samples(stack="podman/runc", workload="lifecycle", status="ok")[0]
    raw = json.loads((run.host_folder() / sample["raw"]).read_text())
    host["stacks"] = {"podman/runc": host["stacks"]["podman/runc"]}
    # The keys inside these depend on the machine, its load, the suite or the inventory.
    for varying in (
        host["kernel"]["mitigations"],
        host["stacks"]["podman/runc"]["digests_at_end"],
        host["storage"],
        host["tuning"],
        sample["evidence"],
        raw["sample"],
    ):
        varying.clear()
    found = released.json_keys({"host": host, "sample": sample, "raw": raw}, "$")
    return {f"{place}.{key}" for place, names in found.items() for key in names}


def test_a_new_run_has_the_keys_of_a_released_one(run, tmp_path):
    then = Outcome("", released.unpack("packed-run.tar.gz", tmp_path))
    assert keys(then) - keys(run) == set()


def test_warm_up_is_kept_apart(run):
    assert [sample["block"] for sample in run.samples("warmup.jsonl")] == [-1] * 4
    assert [sample["block"] for sample in run.samples(workload="lifecycle")] == [0] * 4 + [1] * 4


def test_lifecycle_has_the_steps_that_the_stack_has(run):
    steps = {s["stack"]: set(s["metrics"]) for s in run.samples(workload="lifecycle")}
    assert steps["native"] == {"first_output"}
    assert steps["docker/runc"] == {"first_output", "create", "start", "stop", "remove"}


def test_the_image_is_recorded_and_is_the_same_everywhere(run, machine):
    image = run.read("run.json")["images"][run.host()["system"]["package_arch"]]
    assert image["packages"]["fio"].startswith("3.39")
    tag = f"localhost/testbed-workload:{image['digest'][7:19]}"
    for engine in ("podman", "docker"):
        (details,) = json.loads(machine.check_output(f"{engine} image inspect {tag}"))
        assert details["RootFS"]["Layers"] == [image["digest"]]


def test_each_variant_is_proven_or_skipped_in_time(lab, machine, leftovers):
    platforms = {
        "podman/crun": "host",
        "podman/gvisor": "systrap",
        "podman/gvisor-ptrace": "ptrace",
        "podman/gvisor-legacy": "ptrace",
        "podman/gvisor-hostnet": "systrap",
        "docker/crun": "host",
        "docker/gvisor-legacy": "ptrace",
    }
    outcome = lab.play(
        "site",
        suite=f"stacks: [podman/gvisor-kvm, {', '.join(platforms)}]\nrepetitions: 1\nwarmup: 0\n"
        "workloads: {name: command, params: {argv: sleep 0.2}}\n",
    )
    host = outcome.host()
    for stack, platform in platforms.items():
        proof = host["stacks"][stack]
        assert proof["platform"] == platform
        digest = machine.file(proof["runtime"]["path"]).sha256sum
        assert proof["runtime"]["digest"] == f"sha256:{digest}"
        assert (proof["kernel"] == host["kernel"]["version"]) == (platform == "host")
        (sample,) = outcome.samples(stack=stack)
        assert 0.2 <= sample["metrics"]["time"]["value"] < 2
    # Whether KVM runs guests depends on the machine under the test. Where it does not, the stack is
    # skipped for that reason. A sandbox that was tried and failed to start is no such reason.
    kvm = host["stacks"]["podman/gvisor-kvm"]
    if kvm.get("platform") != "kvm":
        assert re.search("there is no /dev/kvm: |/dev/kvm runs no guest", kvm["reason"])
        assert not kvm.get("broken")
    assert kvm.get("seconds", 0) < 60
    assert leftovers() == ""


def test_a_shared_kernel_is_never_tuned(lab, machine):
    setting = "cat /sys/kernel/mm/transparent_hugepage/enabled"
    current = re.search(r"\[(.*)\]", machine.check_output(setting))[1]
    # The value that it has already, so that a broken guard could do no harm here.
    outcome = lab.play(
        "site",
        suite="stacks: native\nworkloads: lifecycle",
        testbed_tuning={"transparent_hugepages": current},
    )
    assert "steps" not in outcome.host()["tuning"]["transparent_hugepages"]
    assert "was not tuned: the host is a container" in outcome.output


def test_resources_bind_every_stack(lab):
    outcome = lab.play(
        "site",
        expect=2,
        suite="""
        stacks: [native, podman/runc, docker/runc]
        repetitions: 1
        warmup: 0
        resources: {cpuset: 0, memory: 64m, cpus: 0.5}
        workloads:
          name: command
          params:
            argv:
              - nproc
              - dd if=/dev/zero of=/dev/null bs=200M count=1
        """,
    )
    for sample in outcome.samples(params={"argv": "nproc"}):
        assert (outcome.host_folder() / sample["raw"]).with_suffix(".stdout").read_text() == "1\n"
    failed = outcome.samples(status="failed")
    assert len(failed) == len(outcome.samples(status="ok")) == 3
    assert all("exit status 137" in sample["reason"] for sample in failed)


def test_gvisor_is_never_better_for_ignoring_direct_io(lab):
    outcome = lab.play(
        "site",
        suite="stacks: [podman/runc, podman/gvisor]\nrepetitions: 3\nwarmup: 0\nworkloads:\n"
        "  {name: fio, storage: disk, params: {bs: 64k, size: 4m, runtime: 0.5, direct: yes}}\n",
    )
    cells = outcome.read("summary.json")["cells"]
    flags = {cell["stack"]: sorted({*cell["flags"]} - DISTURBANCES) for cell in cells}
    if flags["podman/runc"] == ["cache-unknown"]:
        pytest.skip("the filesystem under the test has no device counters")
    assert flags == {"podman/runc": [], "podman/gvisor": ["host-cached", "not-direct"]}
    assert {c["verdict"] for c in outcome.read("summary.json")["comparisons"]} == {"inconclusive"}


def test_the_control_and_blocks_until_the_precision(lab):
    outcome = lab.play(
        "site",
        suite="""
        stacks: native
        control: true
        repetitions: 3
        warmup: 0
        workloads:
          - {name: command, params: {argv: sleep 0.1}, precision: 50%}
          - {name: lifecycle, precision: 0.001%, max_repetitions: 10}
        """,
    )
    comparisons = outcome.read("summary.json")["comparisons"]
    assert [(c["stack"], c["pairs"]) for c in comparisons] == [
        ("native+control", precision.LEAST_BLOCKS),
        ("native+control", 10),
    ]
    assert "the baseline differs from itself by up to" in outcome.output
    assert "1 case(s) ended short of their precision" in outcome.output
