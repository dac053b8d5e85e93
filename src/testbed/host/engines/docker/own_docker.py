"""A Docker from a download, as services of the testbed's own, beside any Docker of the operator."""

from __future__ import annotations

from pathlib import Path
from typing import Mapping

from ...common import files, paths
from ...model import (
    DockerRuntime,
)
from ...state import services
from ..containerd import daemon as containerd
from . import docker_config
from .engine import CONTAINERD, DAEMON, is_before, own_client

_CONFIG = paths.CONFIGURATION / "docker.json"


def _files(dockerd: Path, runtimes: Mapping[str, DockerRuntime]) -> dict[Path, str]:
    version = dockerd.relative_to(paths.COMPONENTS).parts[1]
    daemon = {
        "hosts": [f"unix://{DAEMON.socket}"],
        "containerd": str(CONTAINERD.socket),
        "data-root": str(DAEMON.data),
        "exec-root": str(DAEMON.state),
        "pidfile": f"{DAEMON.state}.pid",
        "group": "root",
        # Left to choose, it falls back to vfs, or makes datasets in the operator's ZFS pool.
        "storage-driver": "overlay2",
        # Outside a network namespace of its own, this would have dockerd delete docker0.
        "bridge": "none",
        "iptables": False,
    }
    # A daemon refuses a key that it does not know.
    if not is_before(version, 20):
        daemon["ip6tables"] = False
    daemon["runtimes"] = runtimes
    command = [str(dockerd), "--config-file", str(_CONFIG)]
    return {
        _CONFIG: files.to_json(daemon),
        **containerd.configuration(CONTAINERD, dockerd.with_name("containerd"), []),
        **services.unit(DAEMON, command, after=CONTAINERD.name),
    }


def ensure(
    dockerd: Path, runtimes: Mapping[str, DockerRuntime], check: bool
) -> tuple[list[str], str | None]:
    """Configure and start Docker. Returns the changes, and why it is unusable if it is."""
    known = docker_config.read(_CONFIG).get("runtimes", {})
    changes = services.write(_files(dockerd, {**known, **runtimes}), check)
    serving = not changes and services.serving(DAEMON.name, dockerd)
    if serving and docker_config.knows(own_client(dockerd), runtimes):
        return [], None
    restarted, problem = services.restart([DAEMON.name, CONTAINERD.name], check)
    return changes + restarted, problem
