"""Reads an ordinary image's configuration and layers from a `docker save` or OCI archive."""

from __future__ import annotations

import hashlib
import json
import tarfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple, TypedDict, cast

from .supplied_files import member_name, reading

# In an image that the testbed has flattened: what `Image.description` gives.
DESCRIPTION = "testbed-image.json"
_MARKERS = ("manifest.json", "oci-layout", DESCRIPTION)
_LARGEST_DOCUMENT = 16 << 20
_ZSTD = b"\x28\xb5\x2f\xfd"


class _Descriptor(TypedDict):
    digest: str


class _Manifest(TypedDict, total=False):
    """An OCI index, which has `manifests`, or the manifest of one image."""

    manifests: list[_Descriptor]
    config: _Descriptor
    layers: list[_Descriptor]


class _SavedImage(TypedDict):
    """An entry of the manifest.json that `docker save` writes."""

    Config: str
    Layers: list[str]


class _Settings(TypedDict, total=False):
    Entrypoint: list[str] | None
    Cmd: list[str] | None
    Env: list[str] | None
    User: str
    WorkingDir: str


class _Configuration(TypedDict, total=False):
    """An image's configuration. That of a flattened image has `id`, and no `rootfs`."""

    id: str
    os: str
    architecture: str
    config: _Settings | None
    rootfs: dict[str, list[str]]


class Layer(NamedTuple):
    """One layer of an image."""

    # Its file in the archive.
    member: str
    # The digest of the uncompressed file.
    digest: str


@dataclass(frozen=True)
class Image:
    """What the testbed uses of an ordinary image."""

    # The digest of its configuration.
    id: str
    arch: str
    entrypoint: list[str]
    cmd: list[str]
    env: dict[str, str]
    user: str
    workdir: str
    # Lowest first. None if the archive is itself the flattened image.
    layers: list[Layer] | None

    def description(self) -> bytes:
        """The image's id and settings as JSON, with which a flattened image is still ordinary."""
        settings = {
            "Entrypoint": self.entrypoint,
            "Cmd": self.cmd,
            "Env": [f"{key}={value}" for key, value in self.env.items()],
            "User": self.user,
            "WorkingDir": self.workdir,
        }
        document = {"id": self.id, "os": "linux", "architecture": self.arch, "config": settings}
        return json.dumps(document).encode()


class Archive:
    """An open image archive."""

    def __init__(self, path: Path, tar: tarfile.TarFile) -> None:
        self.path, self.tar = path, tar
        self._members = {member_name(member.name): member for member in tar}

    def is_ordinary(self) -> bool:
        """Whether it describes an image, and is not a bare root filesystem."""
        return any(name in self._members for name in _MARKERS)

    def stream(self, name: str) -> IO[bytes]:
        """Open one of its files."""
        member = self._members.get(member_name(name))
        try:
            found = self.tar.extractfile(member) if member else None
        except KeyError:
            found = None
        if not found:
            raise ValueError(f"{self.path} lacks its file {name!r}; save the image again")
        return found

    def _document(self, name: str) -> object:
        try:
            return json.loads(self.stream(name).read(_LARGEST_DOCUMENT))
        except (json.JSONDecodeError, UnicodeDecodeError) as error:
            raise ValueError(f"{name} in {self.path} is not JSON; save the image again") from error

    def image(self, arch: str | None) -> Image:
        """Its only image for Linux, or the only one for `arch`. Raises ValueError otherwise."""
        try:
            images = {image.id: image for image in self._images()}
        except (KeyError, TypeError, AttributeError, RecursionError) as error:
            raise ValueError(
                f"{self.path} is no valid `docker save` or OCI archive ({error!r}); save it again"
            ) from error
        if not images:
            raise ValueError(f"{self.path} holds no image for Linux; make it with `docker save`")
        arches = ", ".join(sorted({image.arch for image in images.values()}))
        chosen = [image for image in images.values() if arch in (None, image.arch)]
        if not chosen:
            raise ValueError(f"{self.path} is for {arches}, and not for {arch}; give another image")
        if len({image.arch for image in chosen}) > 1:
            raise ValueError(f"{self.path} has images for {arches}; choose one with `arch`")
        if len(chosen) > 1:
            raise ValueError(f"{self.path} holds {len(chosen)} images; save only one")
        for layer in chosen[0].layers or ():
            if self.stream(layer.member).read(len(_ZSTD)) == _ZSTD:
                raise ValueError(
                    f"{self.path} has a layer compressed with zstd; load the image into Podman, "
                    "and write it again with `podman save`"
                )
        return chosen[0]

    def _images(self) -> Iterator[Image]:
        if "manifest.json" in self._members:
            saved = cast(list[_SavedImage], self._document("manifest.json"))
            listed = [(each["Config"], each["Layers"]) for each in saved]
        elif "oci-layout" in self._members:
            listed = list(self._of_index(cast(_Manifest, self._document("index.json"))))
        else:
            description = cast(_Configuration, self._document(DESCRIPTION))
            yield _image(description["id"], description, None)
            return
        for name, members in listed:
            config = cast(_Configuration, self._document(name))
            # An attestation has the system `unknown`.
            if config.get("os") != "linux":
                continue
            digests = config["rootfs"]["diff_ids"]
            if len(digests) != len(members):
                raise ValueError(f"{self.path} has not all of its layers; save the image again")
            digest = hashlib.sha256(self.stream(name).read()).hexdigest()
            yield _image(f"sha256:{digest}", config, list(map(Layer, members, digests)))

    def _of_index(self, index: _Manifest) -> Iterator[tuple[str, list[str]]]:
        """The files of each image under an OCI index: its configuration, and its layers."""
        for entry in index["manifests"]:
            # An archive may list platforms whose files it does not have.
            if _blob(entry) not in self._members:
                continue
            document = cast(_Manifest, self._document(_blob(entry)))
            if "manifests" in document:
                yield from self._of_index(document)
            else:
                yield _blob(document["config"]), [_blob(layer) for layer in document["layers"]]


@contextmanager
def opened(path: Path) -> Iterator[Archive]:
    """Open an archive. Any failure to read it, or a layer in it, becomes a ValueError."""
    with reading(path) as tar:
        yield Archive(path, tar)


def _blob(descriptor: _Descriptor) -> str:
    return f"blobs/{descriptor['digest'].replace(':', '/')}"


def _texts(value: object) -> list[str]:
    found = value or []
    if not isinstance(found, list) or not all(isinstance(s, str) and "\0" not in s for s in found):
        raise TypeError("a setting of the image is not text")
    return found


def _image(digest: str, config: _Configuration, layers: Sequence[Layer] | None) -> Image:
    settings: _Settings = config.get("config") or {}
    user, workdir = settings.get("User") or "", settings.get("WorkingDir") or ""
    _texts([digest, config["architecture"], user, workdir])
    variables = (entry.partition("=") for entry in _texts(settings.get("Env")))
    return Image(
        id=digest,
        arch=config["architecture"],
        entrypoint=_texts(settings.get("Entrypoint")),
        cmd=_texts(settings.get("Cmd")),
        env={key: value for key, equals, value in variables if key and equals},
        user=user,
        workdir=f"/{member_name(workdir)}",
        layers=None if layers is None else list(layers),
    )
