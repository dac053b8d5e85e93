"""Pack supplied builds like the upstream releases, for a mirror that the scenario `lab` serves."""

from __future__ import annotations

import platform
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import click

from testbed import project
from testbed.artifacts import downloads
from testbed.config import pins
from testbed.host.common.files import file_digest

from .hosts import run

# What each component's download holds, by its path in the archive. A lone program is no archive.
LAYOUTS = {
    "runc": ("runc",),
    "crun": ("crun",),
    "runsc": (
        "runsc",
        "containerd-shim-runsc-v1",
        "gvisor-bin/gvisor_sentry",
        "gvisor-bin/gvisor-sentry-prewarmer",
    ),
    "docker": (
        "docker/docker",
        "docker/dockerd",
        "docker/docker-proxy",
        "docker/containerd",
        "docker/containerd-shim-runc-v2",
        "docker/runc",
    ),
    "containerd": ("bin/containerd", "bin/ctr", "bin/containerd-shim-runc-v2"),
    "crio": ("cri-o/bin/crio", "cri-o/bin/conmon", "cri-o/bin/pinns"),
}
_COMPRESSORS = {".tgz": "gzip", ".gz": "gzip", ".bz2": "bzip2", ".zst": "zstd", ".zstd": "zstd"}
ARCH = {machine: arch for arch, machine in pins.MACHINES.items()}[platform.machine()]


class Build(NamedTuple):
    """One component's programs, all in FOLDER/COMPONENT/VERSION."""

    version: str
    folder: Path


def upstream(component: str) -> dict[str, object]:
    """A component's pin in the pin set `upstream`."""
    return dict(project.constant("pins.yml", "pin_sets")["upstream"]["components"][component])


def _programs(component: str) -> list[str]:
    return [Path(path).name for path in LAYOUTS[component]]


def supplied(folder: str) -> dict[str, Build]:
    """Find each component's build in the folder, or fail with a list of the missing ones."""
    builds, missing = {}, []
    for component in LAYOUTS:
        versions = list(Path(folder, component).glob("*/")) if folder else []
        names = _programs(component)
        if len(versions) == 1 and all((versions[0] / name).is_file() for name in names):
            builds[component] = Build(versions[0].name, versions[0].absolute())
        else:
            missing.append(f"  {component}/{upstream(component)['version']}/: {', '.join(names)}")
    if missing:
        raise click.ClickException(
            "set LAB_FILES to a folder with builds for this machine, in one subfolder for each "
            "component. Name it for the version that you built, if that is not the pinned one. "
            "Missing:\n" + "\n".join(missing)
        )
    return builds


def _pack(component: str, build: Build, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if len(LAYOUTS[component]) == 1:
        shutil.copyfile(build.folder / component, target)
        return
    with tempfile.TemporaryDirectory() as scratch:
        for path in (Path(scratch, name) for name in LAYOUTS[component]):
            path.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(build.folder / path.name, path)
            path.chmod(0o755)
        members = sorted(entry.name for entry in Path(scratch).iterdir())
        compress = f"--use-compress-program={_COMPRESSORS[target.suffix]} -1"
        run("tar", compress, "-cf", target, "-C", scratch, *members)


def fill_mirror(builds: Mapping[str, Build], mirror: Path) -> dict[str, dict[str, object]]:
    """Put each build at its upstream URL under `mirror`, and return the pins with its digest."""
    components = {}
    for component, build in builds.items():
        pin = upstream(component)
        url = pins.fill(str(pin["url"]), build.version, ARCH)
        target = Path(downloads.mirrored(url, str(mirror)))
        _pack(component, build, target)
        components[component] = {
            "version": build.version,
            "url": pin["url"],
            "digests": {ARCH: file_digest(target)},
        }
    return components


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.option("--files", envvar="LAB_FILES", default="")
def check(files: str) -> None:
    """List the builds that are missing, and those that are not of the pinned version."""
    for component, build in supplied(files).items():
        pinned = upstream(component)["version"]
        if build.version != pinned:
            click.echo(f"==> {component} {build.version} stands in for the pinned {pinned}")


if __name__ == "__main__":
    main()
