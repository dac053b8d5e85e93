"""The tests cannot reach the machine that runs them. These only look, and try no change."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from testbed.host.common import paths
from testbed.host.linux import procfs
from tools import isolation

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root could change the machine")


def test_a_program_that_a_test_starts_is_confined_too():
    script = "import sys; from tools import isolation; sys.exit(not isolation.is_confined())"
    assert subprocess.call([sys.executable, "-c", script], cwd=isolation.CHECKOUT) == 0


@pytest.mark.parametrize(
    "path", ["/etc", "/usr/bin", "/var/lib", "/opt", "/sys/fs/cgroup", "/proc/sys/vm"]
)
def test_the_system_is_read_only(path):
    assert os.statvfs(path).f_flag & os.ST_RDONLY


def test_no_run_engine_disk_process_or_network_of_the_machine_is_in_sight():
    assert [*paths.RUNS.glob("*"), *paths.COMPONENTS.glob("*")] == []
    assert [path for path in Path("/run").rglob("*") if path.is_socket()] == []
    disks = [node.name for node in Path("/dev").iterdir() if node.is_block_device()]
    assert [name for name in disks if not name.startswith("loop")] == []
    assert isolation.__file__ in procfs.processes(lambda pid: pid == 1)[0].args
    assert "lo" in dict(socket.if_nameindex()).values()
    assert Path("/proc/net/route").read_text().splitlines()[1:] == []
