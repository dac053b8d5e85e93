"""A Docker from a download, as services of the testbed's own, beside any Docker of the operator."""

from __future__ import annotations

from pathlib import Path
from typing import Mapping, TypedDict

from ...common import paths
from ...model import DockerRuntime
from ...model.daemons import TemplatedFile
from ...state import services
from ..containerd import daemon as containerd
from . import docker_config

DAEMON = paths.Daemon("testbed-docker")
CONTAINERD = paths.Daemon("testbed-docker-containerd")


class _Configuration(TypedDict):
    """The variables of docker.json.j2."""

    root: str
    state: str
    socket: str
    containerd: str
    knows_ip6tables: bool
    runtimes: dict[str, DockerRuntime]


def describe(
    dockerd: Path, runtimes: Mapping[str, DockerRuntime], knows_ip6tables: bool
) -> services.Description:
    """The services and the files of a Docker that has `runtimes`, and keeps those that it had."""
    path, own_containerd = paths.CONFIGURATION / "docker.json", dockerd.with_name("containerd")
    variables: _Configuration = {
        "root": str(DAEMON.data),
        "state": str(DAEMON.state),
        "socket": str(DAEMON.socket),
        "containerd": str(CONTAINERD.socket),
        "knows_ip6tables": knows_ip6tables,
        "runtimes": {**docker_config.read(path).get("runtimes", {}), **runtimes},
    }
    templated: list[TemplatedFile] = [
        *containerd.configuration(CONTAINERD, own_containerd, []),
        {"template": "docker.json.j2", "dest": str(path), "variables": variables},
        services.unit(DAEMON, [str(dockerd), "--config-file", str(path)], after=CONTAINERD.name),
    ]
    return services.Description({CONTAINERD.name: own_containerd, DAEMON.name: dockerd}, templated)
