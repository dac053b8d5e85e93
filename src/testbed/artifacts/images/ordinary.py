"""Flattens an ordinary image into the one tar file that every stack gets."""

from __future__ import annotations

import gzip
import io
import tarfile
from collections import defaultdict
from pathlib import Path

from testbed.config import image_archives, image_files
from testbed.config.image_files import File, Tree
from testbed.config.supplied_files import member_name, reading
from testbed.host.common import files, paths
from testbed.host.model import SuppliedImage

_FROM_STANDARD = (paths.SHELL.lstrip("/"), paths.SYSCALL_NAMES.lstrip("/"))
# The folders that an engine would create, with their modes. Any user may write to the storage.
_FOLDERS = {"etc": 0o755, "run": 0o755, "tmp": 0o1777, paths.DATA_MOUNT.lstrip("/"): 0o1777}
_MOUNT_POINTS = ("dev", "proc", "sys")
_HOSTS = b"127.0.0.1 localhost\n::1 localhost\n"
_GZIP = b"\x1f\x8b"
# The other extended attributes belong to the filesystem or the machine that built the image.
_ATTRIBUTES = ("SCHILY.xattr.security.capability", "SCHILY.xattr.user.")


def flatten(source: SuppliedImage, standard: Path, image: tarfile.TarFile) -> None:
    """Write a user's image to `image`, with the testbed's shell and /dev from the standard one."""
    with image_archives.opened(Path(source["file"])) as archive, reading(standard) as base:
        chosen = archive.image(source["arch"])
        for layer in chosen.layers or ():
            _check(archive, layer)
        tree = image_files.merged(archive, chosen)
        _add_ours(tree, base)
        tree.find(chosen.workdir, create=True)
        tree.put(image_archives.DESCRIPTION, _text_file(chosen.description()))
        _write(tree, image)


def _check(archive: image_archives.Archive, layer: image_archives.Layer) -> None:
    is_compressed = archive.stream(layer.member).read(len(_GZIP)) == _GZIP
    stream = archive.stream(layer.member)
    digest = files.stream_digest(gzip.GzipFile(fileobj=stream) if is_compressed else stream)
    if digest != layer.digest:
        raise ValueError(f"the layer {layer.member} of {archive.path} is damaged; save it again")


def _text_file(content: bytes) -> File:
    header, buffer = tarfile.TarInfo("file"), io.BytesIO()
    header.size = len(content)
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        tar.addfile(header, io.BytesIO(content))
    layer = tarfile.TarFile(fileobj=io.BytesIO(buffer.getvalue()))
    return File(layer.getmember("file"), layer)


def _add_ours(tree: Tree, base: tarfile.TarFile) -> None:
    for name in _MOUNT_POINTS:
        tree.root.children[name] = image_files.folder()
    for name, mode in _FOLDERS.items():
        if name not in tree.root.children:
            tree.put(name, image_files.folder(mode))
    # Docker and Podman mount one of their own, but ctr and a native process have only this.
    if not tree.text("etc/hosts"):
        tree.put("etc/hosts", _text_file(_HOSTS))
    for member in base:
        name = member_name(member.name)
        if name in _FROM_STANDARD or name.startswith("dev/"):
            tree.put(name, File(member, base))


def _header(path: str, file: File) -> tarfile.TarInfo:
    old, new = file.header, tarfile.TarInfo(path)
    new.type = tarfile.REGTYPE if old.isreg() else old.type
    new.mode, new.uid, new.gid, new.mtime = old.mode, old.uid, old.gid, int(old.mtime)
    new.linkname, new.devmajor, new.devminor = old.linkname, old.devmajor, old.devminor
    new.pax_headers = {k: v for k, v in old.pax_headers.items() if k.startswith(_ATTRIBUTES)}
    return new


def _write(tree: Tree, image: tarfile.TarFile) -> None:
    """Write the folders and links, and then each layer's files in the order in which it has them.

    Going back in a compressed layer would mean to read it again from its start.
    """
    by_layer: dict[tarfile.TarFile | None, dict[File, list[str]]] = defaultdict(dict)
    for path, file in tree.walk():
        if file.header.isreg():
            by_layer[file.layer].setdefault(file, []).append(path)
        else:
            image.addfile(_header(path, file))
    for names in by_layer.values():
        for file in sorted(names, key=lambda each: each.header.offset):
            first, *others = names[file]
            header = _header(first, file)
            header.size = file.header.size
            image.addfile(header, file.open())
            for path in others:
                link = _header(path, file)
                link.type, link.linkname = tarfile.LNKTYPE, first
                image.addfile(link)
