"""Unpacking a component's download, which is a tar file or a single file."""

from __future__ import annotations

import os
import shutil
import tarfile
from pathlib import Path
from typing import Sequence

from .. import runtimes
from ..common import process
from ..common.errors import Refusal

# Decompressors by magic number. Each is also the name of its package, which a minimal host lacks.
_DECOMPRESSORS = {b"\x28\xb5\x2f\xfd": "zstd", b"BZh": "bzip2"}


def decompressor(download: Path) -> str | None:
    """Return the program that unpacking needs besides tar and gzip, or None."""
    with download.open("rb") as stream:
        start = stream.read(4)
    return next((name for magic, name in _DECOMPRESSORS.items() if start.startswith(magic)), None)


def _is_tar(download: Path) -> bool:
    program = decompressor(download)
    if not program:
        return tarfile.is_tarfile(download)
    # An initrd may be packed in the same way, as a cpio archive.
    head = process.run(["sh", "-c", '"$0" -dc "$1" | head -c 6', program, str(download)], 600)
    return head.stdout != b"070701"


def _extract(download: Path, folder: Path, unused: Sequence[str]) -> None:
    argv = ["tar", "--no-same-owner", "--no-same-permissions"]
    argv += [f"--exclude=*{word}*" for word in unused]
    program = decompressor(download)
    if program:
        # tar before 1.31 does not recognise zstd.
        argv.append(f"--use-compress-program={program}")
    result = process.run([*argv, "-xf", str(download), "-C", str(folder)], 3600)
    if result.status != 0:
        raise Refusal(f"tar cannot unpack {download} ({result.complaint()}); check the pin")


def _links_to(folder: Path, words: Sequence[str]) -> bool:
    """Return whether any symbolic link in the folder has one of the words in its target."""
    targets = [os.readlink(path) for path in folder.rglob("*") if path.is_symlink()]
    return any(word in target for target in targets for word in words)


def unpack(download: Path, folder: Path, program: Path) -> None:
    """Unpack a tar file into `folder`, or copy any other download to `program`.

    A tar file keeps its tree, since the program may need the files beside it.
    """
    if not _is_tar(download):
        program.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(download, program)
        program.chmod(0o755)
        return
    inside = str(program.relative_to(folder))
    unused = [word for word in runtimes.unused_archive_files(program.name) if word not in inside]
    _extract(download, folder, unused)
    if _links_to(folder, unused):
        # In a custom build, the default kernel or image may be one of the excluded files.
        _extract(download, folder, ())
    # gVisor starts its helper programs as nobody.
    process.output(["chmod", "-R", "a+rX", str(folder)], 600)
