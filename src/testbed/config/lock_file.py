"""Reads and checks a lock file. docs/locks.md has the format.

A lock may be a stranger's, or edited by hand, so its pins and variants pass the same checks as
those of an inventory.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from testbed.host.common.paths import FORMAT, STANDARD_IMAGE
from testbed.host.model import (
    Arch,
    ImageManifest,
    LockedComponent,
    LockedHost,
    LockFile,
    Variant,
)
from testbed.host.provision import apt

from . import pins, source, stack_names, variants
from .source import Node, matching, text

_ARCHITECTURES: tuple[Arch, ...] = ("amd64", "arm64")
_HOST_KEYS = ("system", "arch", "kernel", "stacks", "components", "variants", "files", "images")
_HOST = matching(r"\w[\w.:@-]*", "a host's name")
_RUN = matching(r"\w[\w.-]*", "a run's name")
_SYSTEM = matching(r"[\w.-]+ [\w.-]+", "a system and its release, such as debian 13")
_KERNEL = matching(r"[!-~]+", "a kernel's release")
_PACKAGE = matching(r"[a-z0-9][a-z0-9.+-]+", "the name of a package")
_REVISION = matching(r"\d[A-Za-z0-9.+~:-]*", "a package's full version, such as 1.21-1")
_DIGEST = matching(r"sha256:[0-9a-f]{64}", "a digest: sha256: and 64 hexadecimal digits")
_PATH = matching(r"/[ -~]+", "an absolute path")
_IMAGE_KEY = matching(r"(amd64|arm64)(/\w[\w.-]*)?", "ARCH or ARCH/NAME")


def load(path: Path) -> LockFile:
    """Read the lock file at `path`. Raises a Refusal with the file and line of the first error."""
    top = replace(source.load(path), line=1)
    if not isinstance(top.value, Mapping) or "format" not in top.value:
        raise top.error("this is not a lock file; make one with `testbed lock RUN`")
    number = top.named(str)["format"]
    if isinstance(number.value, int) and number.value > FORMAT:
        raise number.error(f"{number.value} is newer than this release; upgrade the testbed")
    if number.value != FORMAT:
        raise number.error(f"expected {FORMAT}")
    fields = top.fields(("format", "hosts", "images", "run"))
    if "run" not in fields:
        end = replace(top, line=len(path.read_bytes().splitlines()))
        raise end.error("the last key, 'run', is missing, so the file is cut off; copy it again")
    lock = read(top)
    if not lock["hosts"]:
        raise fields["hosts"].error("there is no host; make the lock again with `testbed lock RUN`")
    return lock


def read(top: Node) -> LockFile:
    """Check the content of a lock."""
    fields = _required(top, ("format", "hosts", "images", "run"))
    images = {key: _image(node) for key, node in fields["images"].named(_IMAGE_KEY).items()}
    hosts = {name: _host(node, images) for name, node in fields["hosts"].named(_HOST).items()}
    return {"format": FORMAT, "hosts": hosts, "images": images, "run": fields["run"].read(_RUN)}


def _required(node: Node, keys: Collection[str], optional: Collection[str] = ()) -> dict[str, Node]:
    fields = node.fields((*keys, *optional))
    node.require(*keys)
    return fields


def _items(node: Node) -> list[Node]:
    """The entries of a list that may be empty."""
    return [] if node.value == [] else node.items()


def _host(node: Node, images: Collection[str]) -> LockedHost:
    fields = _required(node, _HOST_KEYS)
    arch = fields["arch"].name("architecture", _ARCHITECTURES)
    components = {
        name: _component(name, entry, arch)
        for name, entry in fields["components"].named(pins.NAME).items()
    }
    known = variants.declared(fields["variants"], {}, components)
    of_arch = [key.partition("/")[2] or STANDARD_IMAGE for key in images if key.startswith(arch)]
    return {
        "system": fields["system"].read(_SYSTEM),
        "arch": arch,
        "kernel": fields["kernel"].read(_KERNEL),
        "stacks": [_stack(item, known, components) for item in _items(fields["stacks"])],
        "components": components,
        "variants": known,
        "files": {path: each.read(_DIGEST) for path, each in fields["files"].named(_PATH).items()},
        "images": [item.name("image of this lock", of_arch) for item in _items(fields["images"])],
    }


def _stack(node: Node, known: Mapping[str, Variant], components: Collection[str]) -> str:
    name = node.name("stack", stack_names.names(known))
    for needed in stack_names.components(name, known).values():
        if needed not in components:
            raise node.error(f"{name} needs {needed}, which is not under `components`")
    return name


def _component(name: str, node: Node, arch: Arch) -> LockedComponent:
    fields = _required(node, ["pin"], ["packages", "digest"])
    pin = pins.read(name, fields["pin"])
    if ("url" in pin or "file" in pin) and arch not in pin["digests"]:
        raise fields["pin"].error(f"it has no digest for {arch}; restore it")
    component: LockedComponent = {"pin": pin}
    if "packages" in fields:
        if "package" not in pin:
            raise fields["packages"].error("the pin has no `package`; remove this key")
        packages = fields["packages"].named(_PACKAGE)
        component["packages"] = {key: entry.read(_REVISION) for key, entry in packages.items()}
        # An engine that the host had already may be another package, such as docker-ce.
        if not pins.is_system_package(name, pin):
            if [*packages] != [pin["package"]]:
                raise fields["packages"].error(f"expected only the package {pin['package']}")
            if not apt.satisfies(component["packages"][pin["package"]], pin.get("version")):
                raise packages[pin["package"]].error(
                    f"this is not a revision of the pin's version, {pin['version']}"
                )
    if "digest" in fields:
        component["digest"] = fields["digest"].read(_DIGEST)
    return component


def _image(node: Node) -> ImageManifest:
    optional = ("supplied", "standard", "debian", "snapshot", "packages", "differences")
    fields = _required(node, ("digest", "archive_digest"), optional)
    image: ImageManifest = {
        "digest": fields["digest"].read(_DIGEST),
        "archive_digest": fields["archive_digest"].read(_DIGEST),
    }
    if "supplied" in fields:
        image["supplied"] = fields["supplied"].read(_DIGEST)
    if "standard" in fields:
        image["standard"] = fields["standard"].read(_DIGEST)
    if "debian" in fields:
        image["debian"] = fields["debian"].read(text)
    if "packages" in fields:
        packages = fields["packages"].named(text)
        image["packages"] = {name: entry.read(text) for name, entry in packages.items()}
    if "snapshot" in fields:
        snapshot = fields["snapshot"]
        image["snapshot"] = None if snapshot.value is None else snapshot.read(pins.SNAPSHOT)
    if "differences" in fields:
        image["differences"] = [item.read(text) for item in _items(fields["differences"])]
    return image
