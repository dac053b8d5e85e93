"""Where the testbed keeps things on a host, and how it names what it makes."""

from pathlib import Path

COMPONENTS = Path("/opt/testbed/components")
STATE = Path("/var/lib/testbed")
IMAGES = STATE / "images"
RUNS = STATE / "runs"
LOCK = STATE / "lock"
TMPFS = STATE / "tmpfs"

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
