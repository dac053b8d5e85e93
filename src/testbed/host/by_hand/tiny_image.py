"""The tiny image: a shell and basic tools, copied from the host with their libraries.

It needs no registry and no package. The engines load it as they load a workload image.
"""

from __future__ import annotations

import gzip
import hashlib
import io
import json
import re
import shutil
import tarfile
from pathlib import Path
from typing import Mapping

from ..common import files, paths, process
from ..model.by_hand import TinyImage

TAG = paths.image_alias("tiny")
_RECORD = paths.IMAGES / "tiny.json"
# Those that the host lacks are left out.
_PROGRAMS = """
bash sh busybox cat cp date dd df dmesg echo env false grep head hostname id ln ls mkdir mkfifo mv
nproc printf pwd rm sed seq setsid sleep sort stat stty sync tail tee touch true truncate uname wc
"""
_FOLDERS = ("data", "dev/shm", "etc", "proc", "root", "run", "sys", "tmp", "usr/bin")
# The minor numbers of the memory devices. A native process gets no others.
_DEVICES = {"null": 3, "zero": 5, "random": 8, "urandom": 9}
_TEXTS = {"etc/passwd": b"root:x:0:0:root:/root:/bin/bash\n", "etc/group": b"root:x:0:\n"}


def _programs() -> dict[str, Path]:
    found = {name: shutil.which(name, path=paths.ENVIRONMENT["PATH"]) for name in _PROGRAMS.split()}
    return {name: Path(path) for name, path in found.items() if path}


def current() -> TinyImage | None:
    """The host's tiny image. None if it is missing, or lacks a program that the host has now."""
    record: TinyImage | None = json.loads(files.read_text(_RECORD) or "null")
    if not record or not paths.image_archive(record["digest"]).exists():
        return None
    return record if set(_programs()) <= set(record["programs"]) else None


def build() -> TinyImage:
    """Make the image in the host's image folder. The same programs give the same digest."""
    programs = _programs()
    tar = archive(programs)
    record: TinyImage = {
        "digest": f"sha256:{hashlib.sha256(tar).hexdigest()}",
        "programs": sorted(programs),
    }
    paths.IMAGES.mkdir(parents=True, exist_ok=True)
    files.replace(paths.image_archive(record["digest"]), gzip.compress(tar, 1, mtime=0))
    files.write_json(_RECORD, record)
    return record


def archive(programs: Mapping[str, Path]) -> bytes:
    """A root filesystem with these programs under /usr/bin, as a tar file."""
    copies = {f"usr/bin/{name}": path for name, path in programs.items()}
    copies[paths.SHELL[1:]] = programs["bash"]
    # ldd fails on a static program, but still lists the libraries of the others.
    listing = process.run(["ldd", *map(str, programs.values())], 600).text
    for library in sorted(set(re.findall(r"(/\S+) \(0x", listing))):
        copies[library[1:]] = Path(library)
    folders = {*map(Path, _FOLDERS)}
    folders.update(parent for name in (*copies, *_FOLDERS) for parent in Path(name).parents)

    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for folder in sorted(folders):
            mode = 0o1777 if folder.name in ("tmp", "shm") else 0o755
            tar.addfile(_member(str(folder), tarfile.DIRTYPE, mode))
        tar.addfile(_member("bin", tarfile.SYMTYPE, 0o777, "usr/bin"))
        for name, minor in _DEVICES.items():
            device = _member(f"dev/{name}", tarfile.CHRTYPE, 0o666)
            device.devmajor, device.devminor = 1, minor
            tar.addfile(device)
        for name, text in _TEXTS.items():
            _add_file(tar, name, text, 0o644)
        first_copy: dict[Path, str] = {}
        for name, source in copies.items():
            first = first_copy.setdefault(source.resolve(), name)
            if first == name:
                _add_file(tar, name, source.read_bytes(), 0o755)
            else:
                tar.addfile(_member(name, tarfile.LNKTYPE, 0o755, first))
    return buffer.getvalue()


def _member(name: str, kind: bytes, mode: int, target: str = "") -> tarfile.TarInfo:
    member = tarfile.TarInfo(name)
    member.type, member.mode, member.linkname = kind, mode, target
    return member


def _add_file(tar: tarfile.TarFile, name: str, data: bytes, mode: int) -> None:
    member = _member(name, tarfile.REGTYPE, mode)
    member.size = len(data)
    tar.addfile(member, io.BytesIO(data))
