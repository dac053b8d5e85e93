"""Building a `go` pin on the control node.

Go checks a module's version against its checksum database, which serves as the digest.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import tarfile
import tempfile
from collections import deque
from collections.abc import Mapping
from pathlib import Path

from testbed.host.common.errors import Refusal

from .progress import Progress

# By a Go package, the programs that go beside it, each with its own package.
_COMPANIONS = {"gvisor.dev/gvisor/runsc": {"containerd-shim-runsc-v1": "gvisor.dev/gvisor/shim"}}


def companions(source: str) -> dict[str, str]:
    """The programs that go beside PACKAGE@VERSION, each with its source at the same version."""
    package, _, version = source.partition("@")
    return {name: f"{other}@{version}" for name, other in _COMPANIONS.get(package, {}).items()}


def build(source: str, arch: str, scratch: Path, progress: Progress) -> Path:
    """Build PACKAGE@VERSION somewhere in `scratch`, and return the program."""
    if not shutil.which("go"):
        raise Refusal(f"building {source} needs Go on the control node; install it")
    modules = subprocess.run(
        ["go", "env", "GOMODCACHE"], capture_output=True, text=True, check=False
    )
    gopath = Path(tempfile.mkdtemp(dir=scratch))
    environment = {
        **os.environ,
        "GOOS": "linux",
        "GOARCH": arch,
        "CGO_ENABLED": "0",
        "GOBIN": "",
        "GOPATH": str(gopath),
        "GOMODCACHE": modules.stdout.strip(),
    }
    argv = ["go", "install", "-v", "-trimpath", source]
    fetched, compiled = 0, 0
    errors: deque[str] = deque(maxlen=10)
    progress(f"building {source} with Go")
    with subprocess.Popen(
        argv, env=environment, cwd=scratch, stderr=subprocess.PIPE, text=True, errors="replace"
    ) as go:
        for line in go.stderr or ():
            if line.startswith("go: downloading"):
                fetched += 1
            elif len(line.split()) == 1:
                compiled += 1
            else:
                errors.append(line.strip())
            progress(f"building {source}: {fetched} modules fetched, {compiled} packages compiled")
    built = [path for path in (gopath / "bin").rglob("*") if path.is_file()]
    if go.returncode or len(built) != 1:
        output = " ".join(errors)[-700:]
        raise Refusal(
            f"`go install {source}` failed ({output}); check the pin, GOPROXY and Go's version"
        )
    return built[0]


def pack(programs: Mapping[str, Path], target: Path) -> None:
    """Write a tar file that has each program under its name."""
    with tarfile.open(target, "w") as tar:
        for name, path in programs.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = path.stat().st_size, 0o755
            with path.open("rb") as stream:
                tar.addfile(member, stream)
