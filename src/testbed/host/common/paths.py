"""Where the testbed keeps things on a host, and how it names what it makes."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Mapping, NamedTuple

PREFIX = Path("/opt/testbed")
COMPONENTS = PREFIX / "components"
STATE = Path("/var/lib/testbed")
IMAGES = STATE / "images"
RUNS = STATE / "runs"
LOCK = STATE / "lock"
TMPFS = STATE / "tmpfs"
DOWNLOADS = STATE / "downloads"
LEDGER = STATE / "ledger.json"
TUNING = STATE / "tuning.json"
MOUNTS = STATE / "mnt"
CONFIGURATION = PREFIX / "configuration"
JAILS = STATE / "jails"
SCRATCH = STATE / "scratch"


class Daemon(NamedTuple):
    """A service of the testbed's own."""

    name: str

    @property
    def data(self) -> Path:
        return STATE / self.name.partition("-")[2]

    @property
    def state(self) -> Path:
        return Path("/run", self.name)

    @property
    def socket(self) -> Path:
        return self.state / "socket"


DAEMONS = DOCKER, DOCKER_CONTAINERD, CONTAINERD, CRIO = (
    Daemon("testbed-docker"),
    Daemon("testbed-docker-containerd"),
    Daemon("testbed-containerd"),
    Daemon("testbed-crio"),
)
# All that reset deletes under PREFIX and STATE, beside the ledger and what that lists.
OWNED = (
    *(COMPONENTS, IMAGES, RUNS, LOCK, TMPFS, DOWNLOADS, TUNING, MOUNTS, CONFIGURATION, JAILS),
    SCRATCH,
    *(daemon.data for daemon in DAEMONS),
)

# The only folder that the testbed writes to inside a storage path.
DATA_FOLDER = "testbed-data"
# In it, what a guest gets as its disk.
DATA_DISK = "testbed-guest.ext4"
# Where the storage under test appears inside a sandbox.
DATA_MOUNT = "/data"
# The image that has every workload but the optional ones.
STANDARD_IMAGE = "standard"
# In an image: a static bash that every image gets, the testbed's own programs, and what they know.
SHELL = "/testbed-bash"
PROGRAMS = "/usr/local/share/testbed"
SYSCALL_NAMES = f"{PROGRAMS}/syscalls.h"
Y_CRUNCHER = "/opt/y-cruncher"
# In a pod's folder: the namespace and the address of its plug, for the CNI plugin.
POD_PLUG = "plug"
SANDBOX_LABEL = "runtime-testbed=sandbox"

FORMAT = 1

# Nothing of the operator's environment reaches a measurement, and tools print numbers one way.
ENVIRONMENT = {
    "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    "HOME": "/root",
    "LC_ALL": "C",
}


def make_state() -> None:
    if not STATE.exists():
        STATE.mkdir()
        STATE.chmod(0o755)


def has_systemd() -> bool:
    return Path("/run/systemd/system").is_dir()


def mount_point(storage: str) -> Path:
    """Where a disk that the testbed formatted is mounted."""
    return MOUNTS / storage


def own_docker_client(dockerd: Path) -> list[str]:
    return [str(dockerd.with_name("docker")), f"--host=unix://{DOCKER.socket}"]


def image_archive(digest: str) -> Path:
    return IMAGES / f"{_hex(digest)}.tar.gz"


def image_root(digest: str) -> Path:
    """The unpacked image, inside a private folder because it holds setuid programs."""
    return IMAGES / _hex(digest) / "rootfs"


def image_disk(digest: str) -> Path:
    return image_root(digest).with_suffix(".ext4")


def image_tag(digest: str) -> str:
    return f"localhost/testbed-workload:{_hex(digest)[:12]}"


def runtime_name(variant: str) -> str:
    """Docker reserves the name `runc`, and the operator may own any other plain name."""
    return f"testbed-{variant}"


def runtime_folder(stack: Mapping[str, Any]) -> Path:
    """It has the runtime as `runc`, and a `shim` that finds it there."""
    return CONFIGURATION / "runtimes" / str(stack["variant"])


def launcher(stack: Mapping[str, Any]) -> str:
    """The runtime with its flags, for an engine that can pass none."""
    return str(runtime_folder(stack) / "runc" if stack["flags"] else stack["binary"])


def kata_configuration(variant: str) -> Path:
    """In a folder of its own, since Kata also reads a config.d beside it."""
    return CONFIGURATION / "kata" / variant / "configuration.toml"


def _hex(digest: str) -> str:
    return digest.partition(":")[2]
