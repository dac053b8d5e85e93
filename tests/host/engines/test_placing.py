"""Placing real processes on this machine's CPUs, and what each engine is told."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import hosts
import pytest

from testbed.host.common.transcript import Transcript
from testbed.host.engines import ENGINES, placing, wrapper
from testbed.host.engines.base import Spec
from testbed.host.engines.cri import api, messages
from testbed.host.linux import affinity, cgroups, cpu_layout
from testbed.host.runner import placement_check
from testbed.host.workloads.trial import Site, Trial

CPUS = sorted(os.sched_getaffinity(0))
FIRST, LAST = str(CPUS[0]), str(CPUS[-1])
NODE = str((cpu_layout.allowed_nodes() or [0])[0])
WHERE = {"cpus": "4-7", "mems": "1", "client": "2-3", "runner": "0-1"}
two_cpus = pytest.mark.skipif(len(CPUS) < 2, reason="one CPU leaves nothing to choose")
numa = pytest.mark.skipif(not Path("/proc/self/numa_maps").exists(), reason="no NUMA support")


@pytest.fixture
def survey():
    return hosts.server(16)


@two_cpus
@numa
def test_a_child_inherits_its_threads_cpus_and_memory_nodes_and_the_runner_keeps_its_own():
    def start():
        affinity.enter({"cpus": LAST, "mems": NODE})
        files = ["/proc/self/status", "/proc/self/numa_maps"]
        return subprocess.check_output(["cat", *files], text=True)

    with ThreadPoolExecutor(1) as thread:
        seen = thread.submit(start).result()
    assert f"Cpus_allowed_list:\t{LAST}\n" in seen
    assert f" bind:{NODE} " in seen
    assert sorted(os.sched_getaffinity(0)) == CPUS


@two_cpus
@numa
def test_every_thread_of_a_running_process_is_moved_and_an_escape_is_seen():
    code = "import threading; threading.Thread(target=input).start(); print(flush=True)"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-Sc", code], **pipes) as child:
        child.stdout.readline()
        guest = placing.Placing({"cpus": LAST, "mems": NODE}, lambda: [child.pid], move=True)
        guest.started()
        assert guest.found == LAST
        os.sched_setaffinity(max(map(int, os.listdir(f"/proc/{child.pid}/task"))), CPUS[:1])
        guest.look()
        escaped = guest.found
    assert escaped not in (FIRST, LAST)
    guest.look()
    assert guest.found == escaped


@two_cpus
def test_the_runner_steps_aside_only_after_the_engine_has_started_and_comes_back():
    heard = []
    place = placing.Placing({"cpus": LAST, "runner": FIRST})
    with place.listening(heard.append) as on_stderr:
        on_stderr(bytearray(b"a warning of the engine\n"))
        assert sorted(os.sched_getaffinity(0)) == CPUS
        on_stderr(bytearray(b"@testbed kernel Linux\n" + wrapper.BEGIN))
        assert os.sched_getaffinity(0) == {CPUS[0]}
    assert (sorted(os.sched_getaffinity(0)), len(heard)) == (CPUS, 2)


def test_each_engine_is_told_the_cpus_and_nodes(make, tmp_path, monkeypatch):
    for stack in make("podman/runc, docker/runc")["stacks"]:
        container = ENGINES[stack["engine"]](Spec(stack, "sha256:0", placement=WHERE), None)
        assert {"--cpuset-cpus=4-7", "--cpuset-mems=1"} <= {*container._options("none")}
    config = messages.container_config("a", "b", [], None, {}, WHERE)
    assert config[api.ContainerConfig.LINUX][api.LinuxContainerConfig.RESOURCES] == {
        api.LinuxContainerResources.CPUSET_CPUS: "4-7",
        api.LinuxContainerResources.CPUSET_MEMS: "1",
    }
    # A folder stands in for the cgroup filesystem.
    (tmp_path / "cgroup.controllers").touch()
    monkeypatch.setattr(cgroups, "ROOT", tmp_path)
    monkeypatch.setattr(cgroups, "_NOTES", tmp_path)
    cgroups.Limits("one", {}, WHERE).create()
    assert [(tmp_path / f"one/cpuset.{key}").read_text() for key in ("cpus", "mems")] == [
        "4-7",
        "1",
    ]


def shared(cpus, mems):
    return {"Cpus_allowed_list": cpus, "Mems_allowed_list": mems, "cpus": "0-15"}


@pytest.mark.parametrize(
    ("name", "seen", "client", "evidence", "departs"),
    [
        ("podman/runc", shared("4-7", "1"), "2-3", {"cpus": "4-7", "mems": "1"}, False),
        ("podman/runc", shared("0-3", "1"), "2-3", {"cpus": "0-3", "mems": "1"}, True),
        ("podman/runc", shared("4-7", "0-1"), "2-3", {"cpus": "4-7", "mems": "0-1"}, True),
        ("podman/runc", shared("4-7", "1"), "0-15", {"cpus": "4-7", "mems": "1"}, True),
        ("native", shared("4-7", "0-1"), "2-3", {"cpus": "4-7"}, False),
        ("podman/gvisor", {"cpus": "0-3"}, "2-3", {"count": "4"}, False),
        ("podman/gvisor", {"cpus": "0-15"}, "2-3", {"count": "16"}, True),
    ],
)
def test_a_sandbox_or_a_client_that_was_elsewhere_is_flagged(
    make, name, seen, client, evidence, departs
):
    made = make(name)
    spec = Spec(made["stacks"][0], "sha256:0", placement=WHERE)
    trial = Trial("", spec, {}, Transcript(1), Site(made["native"], None, {}))
    server = trial.sandbox()
    server.seen = seen
    apart = Spec(made["native"], "sha256:0", placement=placing.of_client(WHERE))
    trial.sandbox(apart).seen = shared(client, "0-1")
    placement_check.record({"placement": WHERE}, trial)
    assert trial.evidence["placement"] == {**evidence, "client": client}
    assert trial.flags == (["mismatch"] if departs else [])
