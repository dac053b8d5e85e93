"""An offline apt repository in one tar file, for hosts without a network."""

from __future__ import annotations

import shutil
import tarfile
import tempfile
from pathlib import Path
from typing import Sequence

from ..common import files, paths, process
from ..common.errors import Unavailable
from ..model import Component
from . import apt, components

# What the modules of community.docker need on a host.
DOCKER_LIBRARY = "python3-requests"


def pack(wanted: Sequence[Component], tools: Sequence[str]) -> tuple[Path, list[str]]:
    """Download packages into a tar file. Return its path, and why any component is left out."""
    packages, names, missing = apt.Apt(), list(tools), []
    packages.update()
    for component in wanted:
        if component["name"] == "docker":
            names.append(DOCKER_LIBRARY)
        try:
            if component["package"]:
                names += map(str, components.packages_of(component, packages))
        except Unavailable as reason:
            if "locked" in component and component["locked"]["exact"]:
                raise
            missing.append(str(reason))
    paths.make_state()
    paths.DOWNLOADS.mkdir(exist_ok=True)
    archive = paths.DOWNLOADS / "packed.tar"
    with tempfile.TemporaryDirectory(dir=paths.STATE) as scratch:
        folder = Path(scratch)
        folder.chmod(0o755)
        packages.download_all(names, folder)
        with tarfile.open(archive, "w") as tar:
            index = []
            for number, package in enumerate(sorted(folder.glob("*.deb"))):
                # apt escapes the colon of an epoch, and would not find the file under that name.
                name = f"{number}.deb"
                control = process.output(["dpkg-deb", "--field", str(package)]).rstrip("\n")
                digest, size = files.file_digest(package).partition(":")[2], package.stat().st_size
                index.append(f"{control}\nFilename: ./{name}\nSize: {size}\nSHA256: {digest}\n")
                tar.add(package, name)
            (folder / "Packages").write_text("\n".join(index), encoding="utf-8")
            tar.add(folder / "Packages", "Packages")
    archive.chmod(0o644)
    return archive, missing


def open_apt(archive: str | None, check: bool) -> apt.Apt:
    """Return an apt that uses only the archive's packages, or the host's sources without one.

    The host's own apt configuration is not changed.
    """
    if not archive:
        return apt.Apt(check)
    folder = Path(archive).with_suffix(".d")
    if not folder.exists() and not check:
        draft = Path(tempfile.mkdtemp(dir=folder.parent))
        try:
            process.output(["tar", "--no-same-owner", "-xf", archive, "-C", str(draft)], 1800)
            # Its packages were verified by apt when they were packed, and by digest since.
            (draft / "sources.list").write_text(f"deb [trusted=yes] copy:{folder} ./\n")
            (draft / "lists/partial").mkdir(parents=True)
            (draft / "no-parts").mkdir()
            draft.chmod(0o755)
            draft.rename(folder)
        finally:
            if draft.exists():
                shutil.rmtree(draft)
    options = {
        "Dir::Etc::sourcelist": folder / "sources.list",
        "Dir::Etc::sourceparts": folder / "no-parts",
        "Dir::State::lists": folder / "lists",
        "Dir::Cache::pkgcache": "",
        "Dir::Cache::srcpkgcache": "",
    }
    return apt.Apt(check, [f"--option={key}={value}" for key, value in options.items()])
