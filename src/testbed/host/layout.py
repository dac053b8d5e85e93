"""Where the testbed keeps things on a host, and how it names what it makes."""

from __future__ import annotations

from pathlib import Path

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
OWN_DOCKER_CONFIG = PREFIX / "docker"
OWN_DOCKER_DATA = STATE / "docker"
OWN_CONTAINERD_DATA = STATE / "containerd"
# All that reset deletes under PREFIX and STATE, beside the ledger and what that lists.
OWNED = (
    *(COMPONENTS, IMAGES, RUNS, LOCK, TMPFS, DOWNLOADS, TUNING, MOUNTS),
    *(OWN_DOCKER_CONFIG, OWN_DOCKER_DATA, OWN_CONTAINERD_DATA),
)
OWN_DOCKER_SOCKET = "unix:///run/testbed-docker.sock"

# The only folder that the testbed writes to inside a storage path.
DATA_FOLDER = "testbed-data"
# Where the storage under test appears inside a sandbox.
DATA_MOUNT = "/data"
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
    return [str(dockerd.with_name("docker")), f"--host={OWN_DOCKER_SOCKET}"]


def image_archive(digest: str) -> Path:
    return IMAGES / f"{_hex(digest)}.tar.gz"


def image_root(digest: str) -> Path:
    """The unpacked image, inside a private folder because it holds setuid programs."""
    return IMAGES / _hex(digest) / "rootfs"


def image_tag(digest: str) -> str:
    return f"localhost/testbed-workload:{_hex(digest)[:12]}"


def docker_runtime(variant: str) -> str:
    """Docker reserves the name `runc`, and the operator may own any other plain name."""
    return f"testbed-{variant}"


def _hex(digest: str) -> str:
    return digest.partition(":")[2]
