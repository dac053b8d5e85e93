"""A pytest plugin that keeps the tests under tests/ away from the machine that runs them.

Under root, pytest starts again in namespaces of its own. There it sees no other process, no
daemon's socket, no disk and no network but a loopback, and the system is read-only. Any other user
lacks the rights to change a host. The scenarios are not confined: they drive their test hosts.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from testbed.host.common import paths
from testbed.host.linux import mounts

CHECKOUT = Path(__file__).resolve().parents[1]
READ_ONLY = ("/boot", "/etc", "/opt", "/proc/sys", "/sys", "/usr", "/var")
EMPTY = (Path("/run"), paths.STATE, paths.PREFIX)
NAMESPACES = ("mnt", "pid", "net")
# The namespaces of the machine itself, as the first pytest saw them.
_OUTSIDE = "TESTBED_TESTS_OUTSIDE"


def _namespaces() -> set[str]:
    return {os.readlink(f"/proc/self/ns/{kind}") for kind in NAMESPACES}


def is_confined() -> bool:
    """Whether this process runs in the namespaces that the plugin made."""
    outside = os.environ.get(_OUTSIDE)
    return outside is not None and _namespaces().isdisjoint(outside.split())


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> int | None:
    """Start pytest again in new namespaces, where that is needed and possible."""
    targets = [Path(arg.partition("::")[0]).resolve() for arg in config.args]
    scenario = all(path.is_relative_to(CHECKOUT / "molecule") for path in targets)
    if scenario or sys.platform != "linux" or os.geteuid() != 0 or is_confined():
        return None
    unshare = ["unshare", "--mount", "--net", "--pid", "--kill-child", "--mount-proc"]
    environment = {**os.environ, _OUTSIDE: " ".join(_namespaces())}
    if sys.dont_write_bytecode:
        environment["PYTHONDONTWRITEBYTECODE"] = "1"
    argv = [*unshare, sys.executable, __file__, *config.invocation_params.args]
    return subprocess.call(argv, env=environment)


def _mount(*args: str | Path) -> None:
    subprocess.run(["mount", "--no-mtab", *args], check=True)


def _confine() -> None:
    """Hide the machine or make it read-only. These mounts end with the new namespace."""
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    writable = {CHECKOUT, Path(tempfile.gettempdir()).resolve(), Path("/var/tmp")}
    tops = [Path(name) for name in READ_ONLY if os.path.isdir(name)]
    for path in (*tops, *filter(Path.is_dir, writable)):
        _mount("--rbind", path, path)
    for point in {Path(mount.point) for mount in mounts.table()}:
        above = {point, *point.parents}
        # An engine's mounts come and go, and lie under a folder that is hidden or read-only.
        if not above & writable and above & {*tops} and not point.is_relative_to("/var/lib"):
            _mount("-o", "remount,bind,ro", point)
    for path in (*EMPTY, Path("/var/lib/containers"), Path("/var/lib/docker")):
        if path.is_dir():
            _mount("-t", "tmpfs", "-o", "mode=755", "empty", path)
    for node in Path("/dev").iterdir():
        if node.is_block_device() and not node.name.startswith("loop"):
            _mount("--bind", os.devnull, node)


def _first_process() -> int:
    """Run pytest, and meanwhile reap orphans, as the first process of a namespace must."""
    argv = [sys.executable, "-m", "pytest", *sys.argv[1:]]
    child = os.spawnv(os.P_NOWAIT, sys.executable, argv)
    while True:
        pid, status = os.wait()
        if pid == child:
            return os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    if not is_confined():
        sys.exit("this is a plugin; run pytest")
    os.environ["PATH"] += ":/usr/sbin:/sbin"
    _confine()
    sys.exit(_first_process())
