"""A Docker from a download, as services of the testbed's own, beside any Docker of the operator."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Mapping

from ...common import files, paths
from ...state import services
from ..cri import cri_daemons
from . import docker_config
from .engine import is_before

_DOCKER, _CONTAINERD = paths.DOCKER, paths.DOCKER_CONTAINERD
_CONFIG = paths.CONFIGURATION / "docker.json"


def _files(dockerd: Path, runtimes: Mapping[str, Any]) -> dict[Path, str]:
    version = dockerd.relative_to(paths.COMPONENTS).parts[1]
    daemon = {
        "hosts": [f"unix://{_DOCKER.socket}"],
        "containerd": str(_CONTAINERD.socket),
        "data-root": str(_DOCKER.data),
        "exec-root": str(_DOCKER.state),
        "pidfile": f"{_DOCKER.state}.pid",
        "group": "root",
        # Left to choose, it falls back to vfs, or makes datasets in the operator's ZFS pool.
        "storage-driver": "overlay2",
        # Outside a network namespace of its own, this would have dockerd delete docker0.
        "bridge": "none",
        "iptables": False,
        # A daemon refuses a key that it does not know.
        **({} if is_before(version, 20) else {"ip6tables": False}),
        "runtimes": runtimes,
    }
    command = [str(dockerd), "--config-file", str(_CONFIG)]
    return {
        _CONFIG: files.to_json(daemon),
        **cri_daemons.containerd_files(_CONTAINERD, dockerd.with_name("containerd"), []),
        **services.unit(_DOCKER, command, after=_CONTAINERD.name),
    }


def ensure(dockerd: Path, runtimes: Mapping[str, Any], check: bool) -> tuple[list[str], str | None]:
    """Returns the changes, and why Docker is unusable if it is."""
    known = docker_config.read(_CONFIG).get("runtimes", {})
    changes = services.write(_files(dockerd, {**known, **runtimes}), check)
    serving = not changes and services.serving(_DOCKER.name, dockerd)
    if serving and docker_config.knows(paths.own_docker_client(dockerd), runtimes):
        return [], None
    restarted, problem = services.restart([_DOCKER.name, _CONTAINERD.name], check)
    return changes + restarted, problem
