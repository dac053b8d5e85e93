"""The parts of the runner that need no engine."""

import json
import shutil
import time

import pytest
from conftest import ROOT

from testbed.artifacts import runner_zip
from testbed.host.common import process
from testbed.host.engines import wrapper
from testbed.host.engines.docker import docker_config
from testbed.host.linux import mounts, procfs
from testbed.host.provision import apt
from testbed.host.runner import schedule


@pytest.fixture(scope="module")
def own_digest():
    return runner_zip.runner_digest()


@pytest.mark.parametrize(
    ("changed", "resumable"),
    [
        ("provision/reset.py", True),
        ("provision/image_build.py", True),
        ("runner/supervisor.py", False),
        ("parsers/fio.py", False),
        ("engines/podman.py", False),
    ],
)
def test_only_the_runners_own_sources_keep_a_run_from_resuming(
    tmp_path, monkeypatch, own_digest, changed, resumable
):
    shutil.copytree(ROOT / "src/testbed/host", tmp_path / "host")
    with (tmp_path / "host" / changed).open("a") as source:
        source.write("changed = True\n")
    monkeypatch.setattr(runner_zip, "_PACKAGE", tmp_path)
    assert (runner_zip.runner_digest() == own_digest) == resumable


def test_a_deadline_ends_a_program_that_ignores_sigterm_and_its_children():
    result = process.run(["sh", "-c", "trap '' TERM; sleep 60 & echo $!; wait"], 0.5)
    assert (result.status, result.aborted[:6]) == (None, "no end")
    assert result.seconds < 10
    time.sleep(0.2)
    assert int(result.stdout) not in [entry.pid for entry in procfs.processes()]


def test_endless_output_is_cut_off():
    assert process.run(["yes"], 60).aborted == "more than 16 MiB of output"


def test_first_output_is_timed_apart_from_the_end():
    result = process.run(["sh", "-c", "echo x >&2; sleep 0.2; echo y; sleep 0.3"], 60)
    assert 0.2 <= result.first_output <= result.seconds - 0.2


def test_a_tool_cannot_forge_the_wrappers_report(own_bash):
    forgery = "echo '@testbed kernel mine' >&2; echo '@testbed window 1 2' >&2; exit 7"
    result = process.run(wrapper.tool(["sh", "-c", forgery]), 60)
    seen = wrapper.report(result.stderr)
    assert result.status == 7
    assert seen["kernel"].startswith("Linux version")
    assert seen["window"] != "1 2"


def test_arguments_never_reach_the_shell(own_bash):
    assert process.run(wrapper.tool(["echo", "$HOME; `id`"]), 60).text == "$HOME; `id`\n"


def test_blocks_are_shuffled_by_the_seed():
    case = {"workload": "w", "params": {}, "storage": None}

    def orders(seed):
        return ["".join(schedule.block_order(seed, case, block, "abc")) for block in range(60)]

    assert orders(1) == orders(1) != orders(2)
    assert set(orders(1)) == {"abc", "acb", "bac", "bca", "cab", "cba"}


def test_time_left_learns_the_overhead():
    forecast = schedule.Forecast([10, 10, 100])
    forecast.record(10, 12)
    assert forecast.left() == "0:01:54"


def test_the_topmost_mount_holds_a_path():
    table = mounts.parse(
        "1 0 8:1 / / rw - ext4 /dev/sda1 rw\n"
        "2 1 259:0 / /no/my\\040disk rw shared:1 - xfs /dev/nvme0n1 rw\n"
        "3 2 0:9 / /no/my\\040disk rw - tmpfs tmpfs rw\n"
    )
    assert mounts.holding("/no/my disk/a", table).fstype == "tmpfs"
    assert mounts.holding("/no/my diskette", table).fstype == "ext4"


@pytest.mark.parametrize(
    ("version", "fits"),
    [
        ("1.21-1", True),
        ("2:1.21+ds1-2", True),
        ("1.21", True),
        ("1.21.1-1", False),
        ("1.210", False),
    ],
)
def test_a_pin_names_one_release(version, fits):
    assert apt.satisfies(version, "1.21") == fits


def test_daemon_json_is_merged_once_and_backed_up(tmp_path):
    path, ours = tmp_path / "daemon.json", {"testbed-x": {"path": "/x"}}
    path.write_text('{"debug": true, "runtimes": {"mine": {"path": "/m"}}}')
    original = path.read_text()
    assert docker_config.merge(path, ours, check=True)
    assert path.read_text() == original
    assert docker_config.merge(path, ours, check=False)
    assert docker_config.merge(path, ours, check=False) == []
    merged = json.loads(path.read_text())
    assert merged == {"debug": True, "runtimes": {"mine": {"path": "/m"}, **ours}}
    assert (tmp_path / "daemon.json.before-testbed").read_text() == original
