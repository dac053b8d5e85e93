"""Run `ansible-test sanity` on the collection as the wheel ships it. Arguments go to that command.

The checkout itself is no valid collection for it, since some of its folders are links.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from importlib.metadata import version
from pathlib import Path
from typing import TypedDict

import click

from .hosts import CHECKOUT

_PROGRAMS = Path(sys.executable).parent
_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
_IGNORES = CHECKOUT / "tests/sanity/ignores.toml"
_COLLECTION = "ansible_collections/testbed/runtimes"
# ansible-test keeps a virtual environment for each test in its home folder.
_HOME = CHECKOUT / ".venv/sanity"
# To put pip into each of them, it runs this script, which it would otherwise download from
# Ansible's own server. Ours gets the same release of pip from the package index.
_PIP_SCRIPT = _HOME / ".ansible/test/cache/get_pip_24_2.py"
_INSTALL_PIP = f"""\
import subprocess, sys
wanted = [argument for argument in sys.argv if argument.startswith("pip==")]
pip = [{sys.executable!r}, "-m", "pip", "--python", sys.executable, "--disable-pip-version-check"]
subprocess.run([*pip, "install", "--quiet", "--no-compile", *wanted], check=True)
"""


class Ignore(TypedDict):
    """An entry of tests/sanity/ignores.toml."""

    test: str
    reason: str
    folder: str
    files: list[str]


def _prepare_home() -> None:
    _PIP_SCRIPT.parent.mkdir(parents=True, exist_ok=True)
    _PIP_SCRIPT.write_text(_INSTALL_PIP)
    # The user's pip.conf may name a mirror.
    config = _HOME / ".config"
    if not config.is_symlink():
        config.symlink_to(Path.home() / ".config")


def _unpack_wheel(folder: Path) -> Path:
    """Build the wheel and unpack it into `folder`. Return the collection's path."""
    subprocess.run(
        [_PROGRAMS / "uv", "build", "--quiet", "--wheel", "--out-dir", folder, CHECKOUT], check=True
    )
    (wheel,) = folder.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
    return folder / _COLLECTION


def _write_ignore_file(collection: Path) -> None:
    ignores: list[Ignore] = tomllib.loads(_IGNORES.read_text())["ignore"]
    lines = []
    for ignore in ignores:
        test = ignore["test"].format(python=_PYTHON)
        for pattern in ignore["files"]:
            paths = sorted((collection / ignore["folder"]).glob(pattern))
            if not paths:
                raise click.ClickException(f"{_IGNORES}: no file matches {pattern}; remove it")
            for path in paths:
                lines.append(f"{path.relative_to(collection)} {test} # {ignore['reason']}\n")
    release = ".".join(version("ansible-core").split(".")[:2])
    target = collection / f"tests/sanity/ignore-{release}.txt"
    target.parent.mkdir(parents=True)
    target.write_text("".join(lines))


@click.command(help=__doc__, context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def main(arguments: tuple[str, ...]) -> None:
    _prepare_home()
    with tempfile.TemporaryDirectory() as folder:
        collection = _unpack_wheel(Path(folder))
        _write_ignore_file(collection)
        done = subprocess.run(
            [_PROGRAMS / "ansible-test", "sanity", "--python", _PYTHON, *arguments],
            cwd=collection,
            env={**os.environ, "HOME": str(_HOME)},
            stdin=subprocess.DEVNULL,
            check=False,
        )
    sys.exit(done.returncode)


if __name__ == "__main__":
    main()
