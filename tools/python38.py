"""Install Python 3.8, the oldest that a host may have, from conda-forge into .venv/python38."""

from __future__ import annotations

import asyncio
import os
import shutil

import click
import rattler
from rattler.package import BuildString

from .hosts import CHECKOUT

PREFIX = CHECKOUT / ".venv/python38"
PYTHON = PREFIX / "bin/python3.8"
_RELEASE = "python==3.8.20"
# A scenario copies the installation to a Debian 11 host, so it must run with that C library.
_GLIBC = "2.31"


def _system_has(name: str, version: str) -> rattler.GenericVirtualPackage:
    return rattler.GenericVirtualPackage(
        rattler.PackageName(name), rattler.Version(version), BuildString("0")
    )


async def _install() -> None:
    system = [_system_has("__glibc", _GLIBC), _system_has("__unix", "0")]
    records = await rattler.solve(["conda-forge"], [_RELEASE], virtual_packages=system)
    await rattler.install(records, PREFIX, show_progress=False)


@click.command(help=__doc__)
def main() -> None:
    click.echo("==> Installing Python 3.8 from conda-forge into .venv")
    if PREFIX.exists():
        shutil.rmtree(PREFIX)
    asyncio.run(_install())
    # rattler's threads can abort the interpreter while it shuts down, so that step is skipped.
    os._exit(0)


if __name__ == "__main__":
    main()
