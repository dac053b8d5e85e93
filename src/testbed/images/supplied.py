"""Images that are made on the control node, from the standard one and a file of the user's."""

from __future__ import annotations

import gzip
import lzma
import shutil
import tarfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

from testbed.host import files, layout
from testbed.host.errors import Refusal

_MACHINES = {62: "amd64", 183: "arm64"}
_PROGRAM_FOLDERS = ("bin", "usr/bin")
# What the init of a Firecracker guest calls, beside BusyBox's and coreutils' usual programs.
_FOR_INIT = ("bash", "busybox", "grep", "setsid", "stty", "truncate")
_FOLDERS = ("etc", "proc", "run", "sys", "tmp", layout.DATA_MOUNT.lstrip("/"))


def _name(path: str) -> str:
    parts = PurePosixPath(path.lstrip("/")).parts
    if ".." in parts:
        raise tarfile.TarError(f"it holds {path!r}")
    return "/".join(parts)


@contextmanager
def _reading(path: Path) -> Iterator[tarfile.TarFile]:
    try:
        with tarfile.open(path) as archive:
            yield archive
    except (OSError, EOFError, tarfile.TarError, zlib.error, lzma.LZMAError) as error:
        cause = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
        raise ValueError(
            f"{path} cannot be read as a tar file ({cause.splitlines()[0]})"
        ) from error


def root_filesystem(path: Path) -> dict[str, Any]:
    """What planning has to know of a user's image. Raises ValueError if it is none."""
    names, arch = set(), None
    with _reading(path) as archive:
        for member in archive:
            names.add(_name(member.name))
            stream = archive.extractfile(member) if member.isreg() and not arch else None
            head = stream.read(20) if stream and member.mode & 0o100 else b""
            if head.startswith(b"\x7fELF"):
                arch = _MACHINES.get(int.from_bytes(head[18:], "little"), "another architecture")
    if names & {"manifest.json", "oci-layout"} or not arch:
        raise ValueError(
            f"{path} is no root filesystem with programs; make one with `docker export`, "
            "and not `docker save`"
        )
    lacks = [p for p in _FOR_INIT if not any(f"{f}/{p}" in names for f in _PROGRAM_FOLDERS)]
    return {"file": str(path), "digest": files.file_digest(path), "arch": arch, "lacks": lacks}


def y_cruncher(path: Path) -> dict[str, Any]:
    """Its makers' archive, which has the program in one folder."""
    with _reading(path) as archive:
        homes = [PurePosixPath(_name(n)) for n in archive.getnames() if n.endswith("y-cruncher")]
    if len(homes) != 1 or len(homes[0].parts) != 2:
        raise ValueError(f"{path} has no FOLDER/y-cruncher; give the archive of the static release")
    return {"file": str(path), "digest": files.file_digest(path), "arch": "amd64"}


def _copy(source: Path, image: tarfile.TarFile, place: Callable[[str], str | None]) -> None:
    """`place` gives a member its name in the image, or leaves it out."""
    with _reading(source) as archive:
        for member in archive:
            name = place(_name(member.name))
            if name:
                stream = archive.extractfile(member) if member.isreg() else None
                link = place(_name(member.linkname)) if member.islnk() else member.linkname
                member.name, member.linkname = name, link or ""
                member.pax_headers = {
                    k: v for k, v in member.pax_headers.items() if k not in ("path", "linkpath")
                }
                image.addfile(member, stream)


def _is_ours(name: str) -> bool:
    return name.partition("/")[0] in ("dev", layout.SHELL.lstrip("/"))


def make(name: str, source: Mapping[str, Any], standard: Path, scratch: Path) -> tuple[str, Path]:
    """The new image's digest, and its archive."""
    tar, given = scratch / "image.tar", Path(source["file"])
    if files.file_digest(given) != source["digest"]:
        raise Refusal(f"{given} has changed since the run began; start it again")
    with tarfile.open(tar, "w") as image:
        if name == "y-cruncher":
            home = layout.Y_CRUNCHER.lstrip("/")
            _copy(standard, image, lambda n: n)
            _copy(given, image, lambda n: n and "/".join([home, *n.split("/")[1:]]))
        else:
            _copy(given, image, lambda n: None if _is_ours(n) else n)
            missing = {*_FOLDERS} - {*image.getnames()}
            _copy(standard, image, lambda n: n if _is_ours(n) or n in missing else None)
    archive = tar.with_suffix(".gz")
    with tar.open("rb") as plain, gzip.GzipFile(archive, "wb", 1, mtime=0) as packed:
        shutil.copyfileobj(plain, packed)
    return files.file_digest(tar), archive
