"""The CRI's messages that describe a pod and its container."""

from __future__ import annotations

from pathlib import Path
from typing import Sequence

from ...common import paths, units
from ...model import (
    Program,
    Resources,
    User,
)
from ...model.placement import Placement
from .. import environment
from . import api
from .grpc import Message

# The network is the pod's, and the processes are the container's.
_NAMESPACES = {
    api.NamespaceOption.NETWORK: api.NamespaceMode.POD,
    api.NamespaceOption.PID: api.NamespaceMode.CONTAINER,
}
# An empty SecurityProfile asks for the runtime's default.
_DEFAULT_SECCOMP: Message = {}
# In microseconds.
_CPU_PERIOD = 100_000
# In the pod's folder.
LOG_FILE = "log"


def pod_config(name: str, folder: Path, cgroup_parent: str) -> Message:
    """A PodSandboxConfig. The pod's logs go to `folder`."""
    return {
        api.PodSandboxConfig.METADATA: {
            api.PodSandboxMetadata.NAME: name,
            api.PodSandboxMetadata.UID: name,
            api.PodSandboxMetadata.NAMESPACE: "testbed",
        },
        api.PodSandboxConfig.HOSTNAME: name,
        api.PodSandboxConfig.LOG_DIRECTORY: str(folder),
        api.PodSandboxConfig.LINUX: {
            api.LinuxPodSandboxConfig.CGROUP_PARENT: cgroup_parent,
            api.LinuxPodSandboxConfig.SECURITY_CONTEXT: {
                api.LinuxSandboxSecurityContext.NAMESPACE_OPTIONS: _NAMESPACES,
                api.LinuxSandboxSecurityContext.SECCOMP: _DEFAULT_SECCOMP,
            },
        },
    }


def container_config(
    name: str,
    tag: str,
    argv: Sequence[str],
    bind: Path | None,
    limits: Resources,
    placement: Placement | None = None,
    program: Program | None = None,
) -> Message:
    """A ContainerConfig that runs `argv` in the image `tag`, with `bind` as its /data."""
    mounts: list[Message] = []
    if bind:
        mounts.append({api.Mount.CONTAINER_PATH: paths.DATA_MOUNT, api.Mount.HOST_PATH: str(bind)})
    folder = {api.ContainerConfig.WORKING_DIR: program["workdir"]} if program else {}
    return {
        api.ContainerConfig.METADATA: {api.ContainerMetadata.NAME: name},
        api.ContainerConfig.IMAGE: {
            api.ImageSpec.IMAGE: tag,
            # An engine may check its signature policy against this name.
            api.ImageSpec.USER_SPECIFIED_IMAGE: tag,
        },
        api.ContainerConfig.COMMAND: list(argv),
        **folder,
        api.ContainerConfig.ENVS: [
            {api.KeyValue.KEY: key, api.KeyValue.VALUE: value}
            for key, value in environment.whole(program).items()
        ],
        api.ContainerConfig.MOUNTS: mounts,
        api.ContainerConfig.LOG_PATH: LOG_FILE,
        api.ContainerConfig.LINUX: {
            api.LinuxContainerConfig.RESOURCES: _resources(limits, placement or {}),
            api.LinuxContainerConfig.SECURITY_CONTEXT: {
                api.LinuxContainerSecurityContext.NAMESPACE_OPTIONS: _NAMESPACES,
                api.LinuxContainerSecurityContext.SECCOMP: _DEFAULT_SECCOMP,
                **(_run_as(program["user"]) if program else {}),
            },
        },
    }


def _run_as(user: User) -> Message:
    context = api.LinuxContainerSecurityContext
    return {
        context.RUN_AS_USER: {api.Int64Value.VALUE: user["uid"]},
        context.RUN_AS_GROUP: {api.Int64Value.VALUE: user["gid"]},
        context.SUPPLEMENTAL_GROUPS: user["groups"],
    }


def _resources(limits: Resources, placement: Placement) -> Message:
    fields: dict[int, int | str] = {}
    if "cpus" in limits:
        fields[api.LinuxContainerResources.CPU_PERIOD] = _CPU_PERIOD
        fields[api.LinuxContainerResources.CPU_QUOTA] = round(limits["cpus"] * _CPU_PERIOD)
    if "memory" in limits:
        memory = units.size_bytes(limits["memory"])
        fields[api.LinuxContainerResources.MEMORY_LIMIT_IN_BYTES] = memory
        fields[api.LinuxContainerResources.MEMORY_SWAP_LIMIT_IN_BYTES] = memory
    if "cpuset" in limits:
        fields[api.LinuxContainerResources.CPUSET_CPUS] = limits["cpuset"]
    if "cpus" in placement:
        fields[api.LinuxContainerResources.CPUSET_CPUS] = placement["cpus"]
    if "mems" in placement:
        fields[api.LinuxContainerResources.CPUSET_MEMS] = placement["mems"]
    return fields
