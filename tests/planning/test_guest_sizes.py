"""The size of a guest on a large host, whose survey is written out."""

import hosts
import pytest

from testbed.host.runtimes.vm import guest
from testbed.planning import plan

STACKS = "podman/runc, docker/kata, firecracker"


@pytest.fixture
def survey():
    return hosts.server(256)


def sizes(made):
    (case,) = made["cases"]
    guests = (stack for stack in made["stacks"] if stack["guest"])
    return {tuple(guest.size(guest.sized(stack, case), case["resources"])) for stack in guests}


@pytest.mark.parametrize(
    ("workload", "size"),
    [
        ("lifecycle", (4, 2048)),
        ("{name: lifecycle, resources: {cpuset: 0-7, memory: 1g}}", (8, 1024)),
        ("{name: sysbench-cpu, params: {threads: 16}}", (16, 2048)),
        ("{name: sysbench-cpu, params: {threads: 16}, resources: {cpus: 2}}", (2, 2048)),
        ("{name: nginx, params: {workers: 6}}", (6, 2048)),
        # Three arrays of four times the cache are 6 GiB, which may fill 80% of a sandbox.
        ("stream", (4, 8192)),
        ("{name: fio, storage: container-tmpfs, params: {size: 3g}}", (4, 4096)),
    ],
)
def test_a_guest_is_small_unless_the_case_needs_more(make, workload, size):
    made = make(STACKS, workload)
    assert (sizes(made), made["cases"][0]["skip"]) == ({size}, {})


def test_a_guest_never_takes_more_than_half_of_its_host(make, survey):
    survey["hardware"]["memory"] = 10 << 30
    made = make(STACKS, "stream")
    assert sizes(made) == {(4, 5120)}
    assert list(made["cases"][0]["skip"]) == ["docker/kata", "firecracker"]
    assert "some cells of docker/kata, firecracker are skipped" in plan.describe(made)


@pytest.mark.parametrize(
    ("stacks", "workload", "threads"),
    [
        (STACKS, "pi", 4),
        (STACKS, "{name: pi, resources: {cpus: 8}}", 8),
        (STACKS, "{name: pi, stacks: [podman/runc]}", 256),
        ("podman/runc, podman/kata", "pi", 256),
    ],
)
def test_auto_threads_fit_the_guests_that_take_part(make, stacks, workload, threads):
    assert [case["params"]["threads"] for case in make(stacks, workload)["cases"]] == [threads]


@pytest.mark.parametrize(
    ("cpus", "limits"),
    [
        (32, {}),
        (33, {"firecracker": 32}),
        (240, {"firecracker": 32}),
        (241, {"docker/kata": 240, "firecracker": 32}),
    ],
)
def test_more_cpus_than_a_guest_can_have_skip_it(make, cpus, limits):
    (case,) = make(STACKS, f"{{name: lifecycle, resources: {{cpus: {cpus}}}}}")["cases"]
    assert case["skip"].keys() == limits.keys()
    assert all(f"has {most} CPUs at most" in case["skip"][name] for name, most in limits.items())


@pytest.mark.parametrize(("gic", "most"), [(2, 8), (3, 123)])
def test_katas_limit_on_arm_is_that_of_the_interrupt_controller(make, survey, gic, most):
    survey["system"]["package_arch"] = "arm64"
    survey["hardware"].update(arch="aarch64", gic=gic)
    (case,) = make("docker/kata", f"{{name: lifecycle, resources: {{cpus: {most + 1}}}}}")["cases"]
    assert f"Kata has {most} CPUs at most" in case["skip"]["docker/kata"]


def test_resnet_sees_as_many_cpus_in_a_guest_as_in_a_container(make, survey):
    survey["hardware"]["cpus"] = list(range(16))
    made = make(STACKS, "resnet", settings={"optional_images": ["resnet"]})
    assert [cpus for cpus, _ in sizes(made)] == [16]


def test_preflight_states_each_size(make):
    text = plan.describe(make(STACKS, "lifecycle, footprint, stream"))
    assert "\na guest has 4 CPUs and 2048 MiB; 4 CPUs and 8192 MiB for stream" in text
