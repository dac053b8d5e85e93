"""The whole plan of the shipped lab inventory, for the written-out surveys of hosts.py."""

import hosts
import pytest
import yaml
from conftest import ROOT

from testbed import project
from testbed.config.origins import Origins
from testbed.host.common import units
from testbed.host.runtimes.vm import guest
from testbed.planning import plan, settings

GVISOR_ON_SYSTRAP = [
    *("podman/gvisor", "podman/gvisor-hostnet", "containerd-cri/gvisor", "crio/gvisor")
]
SIZES_ON_A_PI = [
    "placement: every stack on CPUs 1-3 (3 cores); the load generator and the runner on CPU 0",
    "a guest has 3 CPUs and 1792 MiB",
]
NEVER_ON_A_PI = [
    "podman/gvisor-ptrace, podman/gvisor-kvm, podman/gvisor-legacy are skipped: gVisor's ptrace "
    "and KVM platforms can never run on this kernel, whose addresses have 39 bits; they need a "
    "kernel built with CONFIG_ARM64_VA_BITS_48",
    "containerd/kata-clh is skipped: cloud-hypervisor needs a GICv3, and this host, like a Pi 4, "
    "has a GICv2; use kata",
]


@pytest.fixture
def lab(catalogue, tmp_path):
    text = (ROOT / "inventories/lab/hosts.yml").read_text().replace("CHANGE_ME", "/mnt/nvme")
    inventory = yaml.safe_load(text)["all"]
    defaults = yaml.safe_load((ROOT / "roles/testbed/defaults/main.yml").read_text())
    folders = {"testbed_results_dir": str(tmp_path), "testbed_cache_dir": str(tmp_path)}

    def planned(host, survey, as_rebooted=False):
        given = {**defaults, **inventory["vars"], **inventory["hosts"][host], **folders}
        variables = {name: value for name, value in given.items() if name.startswith("testbed_")}
        checked = settings.check(variables, host, Origins(host), catalogue, project.SUITES, [host])
        return plan.make(host, checked, survey, catalogue["pin_sets"], as_rebooted)

    return planned


def printed(made):
    return plan.describe(made).splitlines()


def usable(made):
    return [stack["name"] for stack in made["stacks"] if not stack["skip"]]


def downloads(made):
    return {part["name"] for part in made["setup"]["downloads"]}


@pytest.mark.parametrize("threads", [64, 256])
def test_a_large_server_measures_every_cell(lab, threads):
    made = lab("server1", hosts.server(threads))
    assert {stack["name"]: stack["skip"] for stack in made["stacks"] if stack["skip"]} == {}
    assert {"firecracker", "docker/kata", *GVISOR_ON_SYSTRAP} <= {*usable(made)}
    assert [case["skip"] for case in made["cases"]] == [{}] * 9
    summary, placement, *rest = printed(made)
    assert placement.startswith(f"placement: every stack on CPUs 3-{threads - 1} ")
    assert summary.startswith("pin set upstream; 189 cells, 0 of them skipped; about 0:3")
    assert rest == ["a guest has 4 CPUs and 2048 MiB"]


@pytest.mark.parametrize("survey", [hosts.server(256), hosts.server(64, cache=1152 << 20)])
def test_the_memory_test_of_a_large_cache_fits_the_guest(lab, survey):
    made = lab("server1", survey)
    (case,) = (case for case in made["cases"] if case["workload"] == "sysbench-memory")
    size = guest.size(guest.sized(made["stacks"][-1], case), case["resources"])
    assert (units.size_bytes(case["params"]["bs"]), size.mebibytes) == (1 << 30, 2048)
    assert case["skip"] == {}


def test_a_new_pi_is_told_what_waits_and_what_can_never_run(lab):
    made = lab("pi1", hosts.raspberry_pi(rebooted=False))
    summary, *rest = printed(made)
    assert "189 cells, 72 of them skipped" in summary
    assert rest == [
        *SIZES_ON_A_PI,
        f"{', '.join(GVISOR_ON_SYSTRAP)} are skipped: gVisor needs the memory cgroup, which waits "
        "for a reboot; run site.yml or the role raspberry_pi with testbed_allow_reboot: true, or "
        "run it again after a reboot of your own",
        *NEVER_ON_A_PI,
    ]
    assert made["awaits_reboot"] == ["the memory cgroup"]
    assert "runsc" not in downloads(made)


def test_a_rebooted_pi_measures_gvisor(lab):
    made = lab("pi1", hosts.raspberry_pi(rebooted=True), as_rebooted=True)
    summary, *rest = printed(made)
    assert "189 cells, 36 of them skipped" in summary
    assert rest == [*SIZES_ON_A_PI, *NEVER_ON_A_PI]
    assert {*GVISOR_ON_SYSTRAP} <= {*usable(made)}
    assert made["awaits_reboot"] == []


def test_a_pi_that_will_be_rebooted_gets_the_downloads_of_the_stacks_that_wait(lab):
    before = lab("pi1", hosts.raspberry_pi(rebooted=False), as_rebooted=True)
    after = lab("pi1", hosts.raspberry_pi(rebooted=True), as_rebooted=True)
    assert "runsc" in downloads(before)
    assert before["setup"] == after["setup"]
    assert before["awaits_reboot"] == ["the memory cgroup"]
    assert printed(before)[1] == (
        "planned as after a reboot for the memory cgroup; waiting for it: "
        + ", ".join(GVISOR_ON_SYSTRAP)
    )


def test_a_warm_pi_is_warned_and_still_planned(lab):
    survey = hosts.raspberry_pi(rebooted=True)
    cool = lab("pi1", survey)
    survey["board"]["temperature"] = 74.5
    warm = lab("pi1", survey)
    assert printed(warm)[:-1] == printed(cool)
    assert printed(warm)[-1].startswith("warning: the board is at 74.5 C")


def test_a_server_without_kvm_is_told_so_once(lab):
    survey = hosts.server(64)
    survey["kvm_obstacle"] = "/dev/kvm runs no guest"
    assert printed(lab("server1", survey))[2:] == [
        "podman/gvisor-kvm, docker/kata, containerd/kata-9p, containerd/kata-block, "
        "containerd/kata-template, containerd/kata-clh, firecracker, firecracker-unsafe are "
        "skipped: /dev/kvm runs no guest"
    ]
