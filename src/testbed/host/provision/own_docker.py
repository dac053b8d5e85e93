"""A Docker from a download, as services of the testbed's own, beside any Docker of the operator."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Mapping

from .. import files, layout, process
from . import docker_config, ledger

SERVICES = ("testbed-docker", "testbed-containerd")
_UNITS = Path("/etc/systemd/system")
_CONFIG = layout.OWN_DOCKER_CONFIG
_CONTAINERD = "/run/testbed-containerd"


def _unit(name: str, programs: Path, command: str, after: str = "") -> str:
    needs = f"Requires={after}.service\nAfter={after}.service\n" if after else ""
    return (
        f"[Unit]\nDescription={name} of the Runtime Testbed\n{needs}\n[Service]\nType=notify\n"
        f"Environment=PATH={programs}:{layout.ENVIRONMENT['PATH']}\nExecStart={command}\n"
        "Delegate=yes\nKillMode=process\nTasksMax=infinity\nTimeoutStartSec=600\n"
        "\n[Install]\nWantedBy=multi-user.target\n"
    )


def _files(programs: Path, runtimes: Mapping[str, Any]) -> dict[Path, str]:
    daemon = {
        "hosts": [layout.OWN_DOCKER_SOCKET],
        "containerd": f"{_CONTAINERD}/containerd.sock",
        "data-root": str(layout.OWN_DOCKER_DATA),
        "exec-root": "/run/testbed-docker",
        "pidfile": "/run/testbed-docker.pid",
        "group": "root",
        "bridge": "none",
        "iptables": False,
        "ip6tables": False,
        "runtimes": runtimes,
    }
    containerd = (
        f'version = 2\nroot = "{layout.OWN_CONTAINERD_DATA}"\nstate = "{_CONTAINERD}"\n'
        'disabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]\n'
        f'[grpc]\naddress = "{_CONTAINERD}/containerd.sock"\n'
    )
    return {
        _CONFIG / "daemon.json": files.to_json(daemon),
        _CONFIG / "containerd.toml": containerd,
        _UNITS / "testbed-containerd.service": _unit(
            "containerd", programs, f"{programs}/containerd --config {_CONFIG}/containerd.toml"
        ),
        # In a network namespace of its own: told to have no bridge, dockerd deletes docker0.
        _UNITS / "testbed-docker.service": _unit(
            "Docker",
            programs,
            f"/usr/bin/unshare --net {programs}/dockerd --config-file {_CONFIG}/daemon.json",
            after="testbed-containerd",
        ),
    }


def serving(dockerd: Path) -> bool:
    """Whether the running daemon is this very file. All versions share one service and socket."""
    show = ["systemctl", "show", "--value", "--property=MainPID", SERVICES[0]]
    program = Path("/proc", process.output(show, 120).strip(), "exe")
    return program.exists() and dockerd.exists() and program.samefile(dockerd)


def ensure(dockerd: Path, runtimes: Mapping[str, Any], check: bool) -> tuple[list[str], str | None]:
    """Returns the changes, and why Docker is unusable if it is. It is ours to restart."""
    known = docker_config.read(_CONFIG / "daemon.json").get("runtimes", {})
    changes = [
        change
        for path, text in _files(dockerd.parent, {**known, **runtimes}).items()
        for change in ledger.own_file(path, text, check)
    ]
    client = layout.own_docker_client(dockerd)
    if not changes and serving(dockerd) and docker_config.knows(client, runtimes):
        return [], None
    if not check:
        process.output(["systemctl", "daemon-reload"], 300)
        process.output(["systemctl", "enable", *SERVICES], 300)
        result = process.run(["systemctl", "restart", *SERVICES], 900)
        if result.status != 0:
            remedy = "see `journalctl -u testbed-docker -u testbed-containerd`"
            return changes, f"the testbed's Docker does not start ({result.complaint()}); {remedy}"
    return [*changes, f"systemctl restart {' '.join(SERVICES)}"], None


def stop(check: bool) -> list[str]:
    present = [name for name in SERVICES if (_UNITS / f"{name}.service").exists()]
    if present and not check:
        process.output(["systemctl", "disable", "--now", *present], 900)
    return [f"stop {name}" for name in present]
