"""`placement: auto`, on written-out /sys trees."""

import hosts
import pytest
import sysfs

from testbed.host.common.names import case_label
from testbed.host.linux import cpu_layout
from testbed.planning import placement, plan
from tools import released

STACKS = "native, podman/runc, containerd/kata-9p, firecracker"


def chosen(root, cpus=range(64), mems=None):
    found = placement.on_layout(cpu_layout.read(cpus, mems, root))
    return found.get("reason") or tuple(map(found.get, ("cpus", "mems", "client", "runner")))


@pytest.mark.parametrize(
    ("machine", "expected"),
    [
        (sysfs.two_sockets, ("3-7", "0", "1-2", "0,8-15")),
        (sysfs.chiplets, ("3-5,15-17", "0", "1-2,13-14", "0,6-12,18-23")),
        (sysfs.hybrid, ("4-11", None, "0-3", "12-19")),
        (sysfs.big_little, ("4-5", None, "2-3", "0-1")),
        (sysfs.raspberry_pi, ("1-3", None, "0", "0")),
        (sysfs.two_cpus, ("0-1", None, None, None)),
    ],
)
def test_stacks_get_whole_cores_of_one_kind_on_one_node(tmp_path, machine, expected):
    machine(tmp_path)
    assert chosen(tmp_path) == expected


@pytest.mark.parametrize("name", ["isolated", "nohz_full"])
def test_a_core_with_an_isolated_thread_is_left_alone(tmp_path, name):
    sysfs.hybrid(tmp_path)
    sysfs.write(tmp_path / sysfs.CPU, {"isolated": "", "nohz_full": "(null)", name: "9,11,19"})
    assert chosen(tmp_path) == ("2-7", None, "0-1", "12-18")


def test_an_offline_cpu_is_not_used(tmp_path):
    sysfs.add_cores(tmp_path, (0, 1, 3, 4), "0-1,3-4")
    sysfs.write(tmp_path / sysfs.CPU, {"cpu2/online": 0})
    assert chosen(tmp_path) == ("1,3-4", None, "0", "0")


def test_nodes_without_cpus_or_without_memory_are_not_chosen(tmp_path):
    sysfs.two_sockets(tmp_path, gibibytes=(0, 16))
    sysfs.add_node(tmp_path, 2, "", 512)
    assert chosen(tmp_path) == ("11-15", "1", "9-10", "0-8")


def test_a_host_that_is_confined_itself_stays_within_that(tmp_path):
    sysfs.chiplets(tmp_path)
    assert chosen(tmp_path, mems=[1])[:2] == ("9-11,21-23", None)
    assert chosen(tmp_path, cpus=[0, 1, 2, 12, 13]) == ("0-1,12-13", "0", None, None)
    assert "no whole core" in chosen(tmp_path, cpus=range(12))


@pytest.fixture
def survey(tmp_path):
    sysfs.two_sockets(tmp_path / "sys")
    survey = hosts.server(16, cache=16 << 20)
    survey["hardware"]["memory"] = 32 << 30
    return {**survey, "layout": cpu_layout.read(range(16), None, tmp_path / "sys")}


@pytest.fixture
def placed(make, read_suite, catalogue):
    def planned(workloads, stacks=STACKS):
        text = f"placement: auto\nstacks: [{stacks}]\nworkloads: [{workloads}]"
        return make(settings={"suite": read_suite(text, catalogue["variants"])})

    return planned


def test_a_placed_case_keeps_its_identity_and_its_stacks(make, placed):
    workloads = "lifecycle, iperf, {name: sysbench-cpu, resources: {cpus: 1}}"
    before, after = make(STACKS, workloads), placed(workloads)
    assert "placement" not in {*before, *before["cases"][0]}
    where = {"cpus": "3-7", "mems": "0", "client": "1-2", "runner": "0,8-15"}
    assert after["cases"] == [{**case, "placement": where} for case in before["cases"]]
    assert not any(case["skip"] for case in after["cases"])
    assert (
        "\nplacement: every stack on CPUs 3-7 (5 cores) with the memory of NUMA node 0; the load "
        "generator on CPUs 1-2; the runner on CPUs 0,8-15\n"
    ) in plan.describe(after)


@pytest.mark.parametrize("suite", ["standard", "full"])
def test_a_shipped_suite_is_placed_and_loses_no_cell(survey, tmp_path, suite):
    variables = {"testbed_suite": suite, "testbed_pins": "upstream"}
    settings = released.check_variables(variables, tmp_path)

    def cases():
        return plan.make("demo", settings, survey, released.CATALOGUE["pin_sets"])["cases"]

    with_placement = cases()
    del settings["suite"]["placement"]
    assert {case["placement"]["cpus"] for case in with_placement} == {"3-7"}
    assert [case["skip"] for case in with_placement] == [case["skip"] for case in cases()]


def test_auto_threads_and_guests_follow_the_placed_cpus(placed, survey, tmp_path):
    assert placed("stream", "podman/runc")["cases"][0]["params"]["threads"] == 5
    sysfs.raspberry_pi(tmp_path / "pi")
    survey["layout"] = cpu_layout.read(range(4), None, tmp_path / "pi")
    (case,) = placed("stream")["cases"]
    assert (case["params"]["threads"], case["guest"]["cpus"]) == (3, 3)


@pytest.mark.parametrize(
    ("workload", "kept", "words"),
    [
        ("{name: syscall, resources: {cpuset: 8-9}}", None, "its own resources.cpuset"),
        ("{name: pi, resources: {cpus: 6}}", None, "more than 5 CPUs"),
        ("{name: sysbench-cpu, params: {threads: 16}}", None, "more than 5 CPUs"),
        ("{name: syscall, resources: {memory: 12g}}", "3-7", "any node's memory"),
        ("{name: stream, params: {size: 4g}}", "3-7", "any node's memory"),
        ("{name: fio, storage: container-tmpfs, params: {size: 9g}}", "3-7", "any node's memory"),
        ("density", "3-7", "any node's memory"),
    ],
)
def test_placement_gives_way_to_what_a_case_asks_and_says_so(make, placed, workload, kept, words):
    made = placed(workload)
    (case,), (unplaced,) = made["cases"], make(STACKS, workload)["cases"]
    where = case.get("placement", {})
    assert (where.get("cpus"), where.get("mems")) == (kept, None)
    assert (case_label(case), case["skip"]) == (case_label(unplaced), unplaced["skip"])
    (line,) = (line for line in plan.describe(made).splitlines() if words in line)
    assert line.startswith(f"placement: a case of {case['workload']} ")


@pytest.mark.parametrize(
    ("mode", "remedy"), [("v2", "cgroup_enable=cpuset"), ("v1", "testbed_cgroups: v2")]
)
def test_without_the_controller_no_stack_is_placed_and_preflight_warns(
    placed, survey, mode, remedy
):
    survey["kernel"].update(controllers=["cpu", "memory"], cgroups=mode)
    made = placed("lifecycle")
    assert "placement" not in made["cases"][0]
    assert made["cases"][0]["skip"] == {}
    (line,) = (line for line in plan.describe(made).splitlines() if remedy in line)
    assert line.startswith("warning: placement: none, because")
