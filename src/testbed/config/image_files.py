"""The files of an ordinary image: its layers applied in order, without unpacking anything."""

from __future__ import annotations

import posixpath
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO

from .image_archives import Archive, Image
from .supplied_files import member_name

_WHITEOUT, _OPAQUE = ".wh.", ".wh..wh..opq"
# As in Linux.
_MOST_LINKS = 40


@dataclass(eq=False)
class File:
    """A file, folder or link. The names of a hard-linked file share one of these."""

    header: tarfile.TarInfo
    # The tar file that has a regular file's content.
    layer: tarfile.TarFile | None = None
    children: dict[str, File] = field(default_factory=dict)

    def open(self) -> IO[bytes] | None:
        """The content of a regular file, and None for any other kind."""
        return self.layer.extractfile(self.header) if self.layer and self.header.isreg() else None


def folder(mode: int = 0o755) -> File:
    """An empty folder that belongs to root."""
    header = tarfile.TarInfo()
    header.type, header.mode = tarfile.DIRTYPE, mode
    return File(header)


class Tree:
    """A root filesystem in memory. Links are followed inside it, so none can lead out of it."""

    def __init__(self) -> None:
        self.root = folder()

    def find(self, path: str, create: bool = False) -> File | None:
        """The file at `path`, with all links followed. `create` makes it a folder if need be."""
        trail, rest, links = [self.root], path.split("/"), 0
        while rest:
            name = rest.pop(0)
            if name in ("", "."):
                continue
            if name == "..":
                trail = trail[:-1] or trail
                continue
            found = trail[-1].children.get(name)
            if found and found.header.issym():
                links += 1
                if links > _MOST_LINKS:
                    raise tarfile.TarError(f"the links of {path!r} form a loop")
                if found.header.linkname.startswith("/"):
                    trail = [self.root]
                rest = [*found.header.linkname.split("/"), *rest]
                continue
            if create and not (found and found.header.isdir()):
                found = trail[-1].children[name] = folder()
            if not found:
                return None
            trail.append(found)
        return trail[-1]

    def text(self, path: str) -> str:
        """The text of a file, which is empty if there is no such file."""
        found = self.find(path)
        stream = found.open() if found else None
        return stream.read().decode(errors="replace") if stream else ""

    def put(self, path: str, file: File) -> None:
        """Add or replace a file. A folder that replaces a folder keeps its contents."""
        above, name = posixpath.split(path)
        parent = self.find(above, create=True)
        assert parent
        before = parent.children.get(name)
        if before and before.header.isdir() and file.header.isdir():
            before.header = file.header
        else:
            parent.children[name] = file

    def apply(self, layer: tarfile.TarFile) -> None:
        """Add a layer. Its whiteouts delete only what the lower layers have."""
        members = [(member_name(member.name), member) for member in layer]
        for path, _ in members:
            self._delete_by(path)
        for path, member in members:
            if not path or f"/{_WHITEOUT}" in f"/{path}":
                continue
            # As root, a device file of the image's own would open one of the host's disks.
            if member.ischr() or member.isblk():
                continue
            self.put(path, self._linked(member) if member.islnk() else File(member, layer))

    def _delete_by(self, path: str) -> None:
        """If `path` is a whiteout, delete what it stands for."""
        above, name = posixpath.split(path)
        parent = self.find(above) if name.startswith(_WHITEOUT) else None
        if parent and name == _OPAQUE:
            parent.children.clear()
        elif parent:
            parent.children.pop(name.removeprefix(_WHITEOUT), None)

    def _linked(self, link: tarfile.TarInfo) -> File:
        above, name = posixpath.split(member_name(link.linkname))
        parent = self.find(above)
        target = parent.children.get(name) if parent else None
        if not target or target.header.isdir():
            raise tarfile.TarError(f"{link.name!r} is a hard link to a file that it lacks")
        return target

    def walk(self) -> Iterator[tuple[str, File]]:
        """Each file with its path, sorted, and a folder before its contents."""
        waiting = sorted(self.root.children.items(), reverse=True)
        while waiting:
            path, file = waiting.pop()
            yield path, file
            below = sorted(file.children.items(), reverse=True)
            waiting += [(f"{path}/{name}", child) for name, child in below]


def merged(archive: Archive, image: Image) -> Tree:
    """The image's root filesystem. Its files can be read while the archive is open."""
    tree = Tree()
    if image.layers is None:
        tree.apply(archive.tar)
    for layer in image.layers or ():
        # It holds nothing but the archive's own file, which is closed with that.
        tree.apply(tarfile.open(fileobj=archive.stream(layer.member)))  # noqa: SIM115
    return tree
