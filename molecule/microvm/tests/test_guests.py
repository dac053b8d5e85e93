"""Real guests of Kata and Firecracker. Their function is real, and their speed means nothing."""

import json
from pathlib import Path

import pytest
from driving import ROOT, Lab, Outcome, connect

from testbed.store import schema

INVENTORY = Path(__file__).parents[1] / "inventory.yml"
FILESYSTEMS = {"firecracker": "ext4", "docker/kata": "virtiofs", "docker/kata-9p": "9p"}
ONCE = "repetitions: 1\nwarmup: 0\nresources: {memory: 512m}\ntimeout: 5min\n"
FIO = "params: {rw: randwrite, fsync: 1, size: 8m, runtime: 10}"


@pytest.fixture(scope="module")
def machine():
    return connect("microvm")


@pytest.fixture(autouse=True)
def nothing_left(machine):
    yield
    left = machine.check_output(
        "ps -eo comm= | grep -E '^(qemu|virtiofsd|firecracker|containerd-shim)'; docker ps -aq; "
        "losetup --list; "
        "ls /sys/class/net /run/netns 2>/dev/null | grep testbed; grep kata-templ /proc/mounts; "
        "find /var/lib/testbed/jails /var/lib/testbed/mnt/nvme/testbed-data/* 2>/dev/null; :"
    )
    assert left == ""


@pytest.fixture
def lab(tmp_path):
    return Lab(INVENTORY, tmp_path)


@pytest.fixture(scope="module")
def run():
    """The run of `converge`. Its folder stays under results/."""
    return Outcome("", max(ROOT.glob("results/2*/hosts/microvm")).parents[1])


def stdout(outcome, sample):
    return (outcome.host_folder() / sample["raw"]).with_suffix(".stdout").read_text()


@pytest.mark.parametrize("stack", FILESYSTEMS)
def test_a_guest_is_measured_and_proven_from_inside(run, machine, stack):
    host = schema.read(run.host_folder() / "host.json", "host")
    lifecycle, fio = run.samples(stack=stack, status="ok")
    assert lifecycle["metrics"]["first_output"]["value"] > 0
    assert fio["evidence"]["filesystem"] == FILESYSTEMS[stack]
    assert fio["evidence"]["device_share"] > 0
    for sample in (lifecycle, fio):
        assert "emulated" in sample["flags"]
        assert sample["evidence"]["kernel"] == host["stacks"][stack]["kernel"]
        assert sample["evidence"]["cpus"] == 1
        assert 384 << 20 < sample["evidence"]["memory"] <= 512 << 20
    for path, digest in host["stacks"][stack]["files"].items():
        assert digest == f"sha256:{machine.file(path).sha256sum}"


def test_firecracker_is_timed_apart_from_its_boot(run):
    lifecycle, fio = run.samples(stack="firecracker", status="ok")
    assert 0 < lifecycle["metrics"]["boot"]["value"] < lifecycle["metrics"]["first_output"]["value"]
    window = fio["evidence"]["host_cpu"]
    commands = json.loads((run.host_folder() / fio["raw"]).read_text())["commands"]
    assert 3 < window["seconds"] < commands[0]["seconds"] - fio["evidence"]["boot"]
    assert window["guest"] > 0
    assert json.loads(stdout(run, fio))["jobs"][0]["error"] == 0
    assert "Firecracker" in commands[0]["stderr"]


def test_dockers_firewall_cuts_off_no_guest(run, machine):
    assert "-P FORWARD DROP" in machine.check_output("iptables -S FORWARD")
    stacks = run.host()["stacks"]
    assert [stacks[name]["network"].get("reason") for name in FILESYSTEMS] == [None] * 3


def test_firecracker_hands_back_failures_and_takes_every_storage(lab):
    outcome = lab.play(
        "site",
        expect=2,
        suite=f"""stacks: firecracker-unsafe\n{ONCE}workloads:
        - {{name: fio, storage: [rootfs, container-tmpfs], {FIO}}}
        - name: command
          params: {{argv: "sh -c 'sleep 900 & seq 20000; echo no luck >&2; exit 3'"}}
        - {{name: fio, storage: nvme, timeout: 11, {FIO}}}
        """,
    )
    assert [s["evidence"]["filesystem"] for s in outcome.samples(status="ok")] == ["ext4", "tmpfs"]
    failed = outcome.samples(workload="command")[-1]
    assert "exit status 3: no luck" in failed["reason"]
    assert stdout(outcome, failed).split() == [str(number) for number in range(1, 20001)]
    assert "deadline of 11 s" in outcome.samples(storage="nvme")[-1]["reason"]
    assert (
        '"cache_type": "Unsafe"' in outcome.host()["stacks"]["firecracker-unsafe"]["configuration"]
    )


def test_the_other_kata_variants_under_containerd(lab):
    """Not kata-template: Kata gives up on a template's guest before emulation has booted it."""
    suite = f"stacks: [containerd/kata-block, containerd/kata-dax]\n{ONCE}"
    outcome = lab.play("site", suite=f"{suite}workloads: {{name: fio, storage: nvme, {FIO}}}")
    (sample,) = outcome.samples(status="ok")
    assert (sample["stack"], sample["evidence"]["filesystem"]) == ("containerd/kata-block", "ext4")
    stacks = outcome.host()["stacks"]
    assert "is built without DAX" in stacks["containerd/kata-dax"]["reason"]
    block = stacks["containerd/kata-block"]
    assert block["network"]["reachable"]
    assert (block["settings"]["cache"], block["settings"]["direct_io"]) == ("never", True)
    assert any("firecracker-kernel" in path for path in block["files"])


def test_a_workload_of_each_other_area(tmp_path):
    """File I/O is in the scenario's own suite. This run's folder stays under results/ too."""
    outcome = Lab(INVENTORY, tmp_path, ROOT / "results").play(
        "site",
        suite=f"""stacks: [firecracker, docker/kata]\n{ONCE}workloads:
        - {{name: footprint, params: {{count: 1}}}}
        - {{name: pi, params: {{digits: 10k}}}}
        - {{name: stream, params: {{size: 4m, passes: 2}}}}
        - {{name: syscall, params: {{passes: 1}}}}
        - {{name: netperf, params: {{test: TCP_RR, time: 3}}}}
        - {{name: nginx, params: {{requests: 100, concurrency: 2}}}}
        """,
    )
    assert len(outcome.samples(status="ok")) == 12
    sizes = {s["stack"]: s["metrics"] for s in outcome.samples(workload="footprint", status="ok")}
    assert {"mean_vmm", "mean_virtiofsd", "mean_shim"} <= {*sizes["docker/kata"]}
    assert sizes["firecracker"]["mean_vmm"]["value"] > 32 << 20
