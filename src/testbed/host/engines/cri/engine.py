"""Containers through Kubernetes' runtime interface, each in a pod of its own.

The numbers are the fields of k8s.io/cri-api's api.proto. A client is the engine's socket, followed
by the command that imports an image, which the CRI cannot do.
"""

from __future__ import annotations

import contextlib
import shutil
import time
from pathlib import Path
from typing import Any, Callable, Mapping, Sequence

from ...common import paths, units
from ...common.errors import Refusal
from ...common.process import OUTPUT_LIMIT, Finished
from ...common.transcript import Transcript
from ...linux import cgroups
from ...linux.network import Network, Plug
from ...runtimes import gvisor
from .. import image_archive, wrapper
from ..base import Spec
from ..container import STOP_TIMEOUT, Container
from ..containerd import engine as containerd
from . import grpc
from .cri_log import Log

_RUNTIME = "runtime.v1.RuntimeService"
# The network is the pod's, and the processes are the container's.
_NAMESPACES = {1: 0, 2: 1}
_DEFAULT_SECCOMP: Mapping[int, Any] = {}
CRIO_DRIVER = "overlay"
_EXITED = 2
_PERIOD = 100_000


def _resources(limits: Mapping[str, Any]) -> dict[int, Any]:
    fields: dict[int, Any] = {}
    if "cpus" in limits:
        fields.update({1: _PERIOD, 2: round(limits["cpus"] * _PERIOD)})
    if "memory" in limits:
        fields.update(dict.fromkeys((4, 10), units.size_bytes(limits["memory"])))
    if "cpuset" in limits:
        fields[6] = limits["cpuset"]
    return fields


def _ask(client: Sequence[str], method: str, request: Mapping[int, Any]) -> dict[int, list[Any]]:
    result, reply = grpc.call(client[0], method, request, 120)
    if result.status != 0:
        raise Refusal(f"{method} on {client[0]} failed: {result.complaint()}")
    return reply


class Cri(Container):
    tools = ("curl", "iproute2")

    def __init__(self, spec: Spec, transcript: Transcript) -> None:
        super().__init__(spec, transcript)
        self._socket = spec.stack["client"][0]
        self._folder = Path(self._socket).with_name(self.name)
        self._log = Log(self._folder / "log")
        self._pod = self._container = ""
        self._plug: Plug | None = None

    def connect(self, network: Network) -> str:
        self._plug = network.namespace()
        return self._plug.address

    def _pod_cgroup(self) -> str:
        """The pod's parent cgroup. Empty for the engine's default."""
        return ""

    def _call(self, method: str, request: Mapping[int, Any]) -> tuple[float, dict[int, list[Any]]]:
        result, reply = grpc.call(
            self._socket, f"{_RUNTIME}/{method}", request, self.transcript.left()
        )
        return self.transcript.keep(method, result).seconds, reply

    def _create(self, argv: Sequence[str]) -> float:
        self._folder.mkdir()
        if self._plug:
            (self._folder / paths.POD_PLUG).write_text(f"{self._plug.name} {self._plug.address}\n")
        pod = {
            1: {1: self.name, 2: self.name, 3: "testbed"},
            2: self.name,
            3: str(self._folder),
            8: {1: self._pod_cgroup(), 2: {1: _NAMESPACES, 9: _DEFAULT_SECCOMP}},
        }
        handler = paths.runtime_name(self.spec.stack["variant"])
        for_pod, reply = self._call("RunPodSandbox", {1: pod, 2: handler})
        self._pod = reply[1][0].decode()
        tag = paths.image_tag(self.spec.image)
        container = {
            1: {1: self.name},
            # CRI-O checks its signature policy against the second, the name that the user gave.
            2: {1: tag, 18: tag},
            3: list(argv),
            6: [{1: key, 2: value} for key, value in paths.ENVIRONMENT.items()],
            7: [{1: paths.DATA_MOUNT, 2: str(self.spec.bind)}] if self.spec.bind else [],
            11: "log",
            15: {1: _resources(self._limits), 2: {3: _NAMESPACES, 15: _DEFAULT_SECCOMP}},
        }
        for_container, reply = self._call("CreateContainer", {1: self._pod, 2: container, 3: pod})
        self._container = reply[1][0].decode()
        return for_pod + for_container

    def _exit_status(self) -> int | None:
        status = grpc.decode(self._call("ContainerStatus", {1: self._container})[1][1][0])
        return int(status.get(7, [0])[0]) if status.get(3) == [_EXITED] else None

    def _run(self, argv: Sequence[str], on_stderr: Callable[[bytearray], None]) -> Finished:
        result, launched, began = Finished(list(argv)), time.time(), time.monotonic()
        self._create(argv)
        self._start()
        log, asked = self._log, time.monotonic()
        while result.status is None and not result.aborted:
            time.sleep(0.02)
            # Asking starts a process, so it is seldom done while the tool runs.
            working = wrapper.BEGIN in log.stderr and wrapper.END not in log.stderr
            if time.monotonic() - asked > (10 if working else 0.3):
                result.status, asked = self._exit_status(), time.monotonic()
            log.read()
            on_stderr(log.stderr)
            if len(log.stdout) + len(log.stderr) > OUTPUT_LIMIT:
                result.status, result.aborted = (
                    None,
                    f"more than {OUTPUT_LIMIT >> 20} MiB of output",
                )
            elif self.transcript.left() < 1 and result.status is None:
                result.aborted = f"no end within the deadline of {self.transcript.timeout:.0f} s"
        self._exited = result.status is not None
        result.stdout, result.stderr = bytes(log.stdout), bytes(log.stderr)
        result.seconds = time.monotonic() - began
        result.first_output = log.first_output and log.first_output - launched
        return self.transcript.keep("the container", result, main=True)

    def _start(self) -> float:
        return self._call("StartContainer", {1: self._container})[0]

    def _logs(self) -> tuple[bytes, bytes]:
        self._log.read()
        return bytes(self._log.stdout), bytes(self._log.stderr)

    def _running(self) -> bool:
        return self._exit_status() is None

    def _stop(self) -> tuple[float, int]:
        seconds = self._call("StopContainer", {1: self._container, 2: STOP_TIMEOUT})[0]
        status = self._exit_status()
        return seconds + self._call("StopPodSandbox", {1: self._pod})[0], (
            -1 if status is None else status
        )

    def _remove(self) -> float:
        calls = _remove_pod(self._socket, self._pod, self.transcript.left())
        self.transcript.commands += calls[:-1]
        self.transcript.keep("RemovePodSandbox", calls[-1])
        return sum(call.seconds for call in calls)

    def _force_removal(self) -> bool:
        try:
            self.sweep(self.spec.stack["client"])
        except Refusal:
            return False
        return True

    def _ids(self) -> Sequence[str]:
        if not self._pod:
            # The call that makes a pod has not returned its id.
            with contextlib.suppress(Refusal):
                return _pods(self.spec.stack["client"])
        return [name for name in (self._pod, self._container) if name]

    def destroy(self) -> None:
        super().destroy()
        if self._folder.exists():
            shutil.rmtree(self._folder)

    @classmethod
    def cannot_give(cls, stack: Mapping[str, Any], case: Mapping[str, Any]) -> str | None:
        if case["storage"] == "container-tmpfs":
            return "the CRI cannot mount a tmpfs; use the storage `tmpfs`"
        return None

    @classmethod
    def has_image(cls, client: Sequence[str], digest: str) -> bool:
        ids = _image_ids(client, paths.image_tag(digest))
        found = any(name.endswith(image_archive.image_id(digest)) for name in ids)
        return found and bool(_image_ids(client, image_archive.PAUSE))

    @classmethod
    def load_image(cls, client: Sequence[str], digest: str) -> None:
        """The first to be loaded is a standard image, which has the `sleep` that a pod needs."""
        image_archive.load(client[1:], digest, not _image_ids(client, image_archive.PAUSE))
        # The CRI learns of an import a moment later.
        deadline = time.monotonic() + 60
        while not cls.has_image(client, digest):
            if time.monotonic() > deadline:
                raise Refusal(
                    f"the CRI lacks the imported image; see `journalctl -u {cls.service}`"
                )
            time.sleep(0.3)

    @classmethod
    def sweep(cls, client: Sequence[str]) -> None:
        """The daemon is the testbed's own, and so are all of its pods."""
        for pod in _pods(client):
            _ask(client, f"{_RUNTIME}/StopPodSandbox", {1: pod})
            removal = _remove_pod(client[0], pod, 120)[-1]
            if removal.status != 0:
                raise Refusal(f"RemovePodSandbox on {client[0]} failed: {removal.complaint()}")


def _remove_pod(socket: str, pod: str, timeout: float) -> list[Finished]:
    """The calls that it took.

    CRI-O unmounts a stopped container's root, and `runsc delete` then fails once for want of a file
    that it kept there. kubelet would call again too.
    """
    method = f"{_RUNTIME}/RemovePodSandbox"
    first = grpc.call(socket, method, {1: pod}, timeout)[0]
    if first.status != 0 and b".gvisor.filestore" in first.stderr:
        return [first, grpc.call(socket, method, {1: pod}, timeout)[0]]
    return [first]


def _image_ids(client: Sequence[str], tag: str) -> list[str]:
    reply = grpc.call(client[0], "runtime.v1.ImageService/ImageStatus", {1: {1: tag}}, 120)[1]
    return [name.decode() for name in grpc.decode(reply[1][0]).get(1, [])] if 1 in reply else []


def _pods(client: Sequence[str]) -> list[str]:
    pods = _ask(client, f"{_RUNTIME}/ListPodSandbox", {}).get(1, [])
    return [grpc.decode(pod)[1][0].decode() for pod in pods]


class ContainerdCri(Cri):
    """gVisor runs through its own shim, and a pod's containers share one sandbox."""

    component = "containerd"
    service = paths.CONTAINERD.name

    def __init__(self, spec: Spec, transcript: Transcript) -> None:
        super().__init__(spec, transcript)
        self._is_gvisor = gvisor.is_gvisor(spec.stack)
        # The shim puts the sandbox into the cgroup whose name begins with "pod", as kubelet's do.
        self._cgroup_name = f"runtime-testbed/pod-{self.name}"
        self._cgroup = cgroups.Limits(self._cgroup_name, self._limits)

    def _pod_cgroup(self) -> str:
        """gVisor knows no limit of a container in a pod, so the pod gets them, as from kubelet."""
        if not self._is_gvisor:
            return ""
        self._cgroup.create()
        return f"/{self._cgroup_name}"

    def __enter__(self) -> Container:
        for shim in self.shims():
            if not shim.exists():
                raise gvisor.missing_shim(self.spec.stack)
        return super().__enter__()

    def shims(self) -> list[Path]:
        return [gvisor.shim(self.spec.stack)] if self._is_gvisor else []

    def runtime_binary(self) -> Path:
        if self._is_gvisor:
            return gvisor.running_runsc(self.processes())
        return super().runtime_binary()

    def destroy(self) -> None:
        super().destroy()
        self._cgroup.remove()

    @classmethod
    def storage_driver(cls, client: Sequence[str]) -> str | None:
        return containerd.SNAPSHOTTER

    @classmethod
    def client(cls, components: Mapping[str, Any]) -> list[str]:
        importer = [*containerd.ctr(components, "k8s.io"), "images", "import"]
        return [str(paths.CONTAINERD.socket), *importer]

    @classmethod
    def data_root(cls, client: Sequence[str]) -> str:
        return str(paths.CONTAINERD.data)


class Crio(Cri):
    component = "crio"
    service = paths.CRIO.name
    # CRI-O imports no file, but shares the format of its store with Podman.
    loader = "podman"

    @classmethod
    def storage_driver(cls, client: Sequence[str]) -> str | None:
        return CRIO_DRIVER

    @classmethod
    def client(cls, components: Mapping[str, Any]) -> list[str]:
        store = [f"--root={paths.CRIO.data}", f"--runroot={paths.CRIO.state}/storage"]
        importer = ["podman", *store, f"--storage-driver={CRIO_DRIVER}", "load", "--input"]
        return [str(paths.CRIO.socket), *importer]

    @classmethod
    def data_root(cls, client: Sequence[str]) -> str:
        return str(paths.CRIO.data)
