"""Checks pins, and resolves them for a host. A pin is a component's version and source.

docs/pins.md has the format.
"""

from __future__ import annotations

import hashlib
import re
import shlex
from collections.abc import Callable, Mapping
from pathlib import Path, PurePosixPath
from typing import cast

from testbed.host.common import paths, units
from testbed.host.common.errors import Refusal
from testbed.host.engines import ENGINES
from testbed.host.model import Component, Origin, Pin, Survey

from . import redact_urls, releases
from .source import Node, matching, text

MACHINES = {"amd64": "x86_64", "arm64": "aarch64"}
SOURCES = ("url", "file", "go", "package")
NAME = matching(r"[a-z0-9][a-z0-9._-]*", "a name of lower-case letters, digits, '.', '_' and '-'")
VERSION = matching(r"[A-Za-z0-9][\w.+~-]*", "a version")
FLAG = matching(r"\w[\w-]*", "a flag's name, without dashes")
SNAPSHOT = matching(r"\d{8}T\d{6}Z", "a snapshot's time, such as 20260901T000000Z")


def _template(value: object) -> str:
    if re.search(r"[{}]", re.sub(r"\{(version|arch|machine)\}", "", text(value))):
        raise ValueError("only {version}, {arch} and {machine} can be filled in")
    return str(value)


_PATH = matching(r"[\w{][\w.{}-]*(/[\w{][\w.{}-]*)*", "a path inside the download")
# Where the upstream archives have these programs.
_PROGRAMS = {"docker": "docker/dockerd", "containerd": "bin/containerd", "crio": "cri-o/bin/crio"}
_NOT_RUNTIMES = {*_PROGRAMS, "podman", "virtiofsd", "firecracker-kernel", "kata-kernel"}
# What is taken from a package besides its main program.
_COMPANIONS = {
    "containerd": ["ctr", "containerd-shim-runc-v2"],
    "runsc": ["containerd-shim-runsc-v1"],
}
_READERS: Mapping[str, Callable[[object], str]] = {
    "version": VERSION,
    "url": lambda value: matching(r"https?://\S+", "an http:// or https:// URL")(_template(value)),
    "file": lambda value: str(Path(_template(value)).expanduser().absolute()),
    "go": matching(r"\w[\w./~-]*", "the path of a Go package"),
    "package": matching(r"[a-z0-9][a-z0-9.+-]+", "the name of a package"),
    "program": lambda value: _PATH(_template(value)),
    "cgroups": matching("v1", "v1, the only mode that a pin can ask for"),
}
_DIGEST = matching(r"sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128}", "a sha256:... or sha512:... digest")


def flag_value(value: object) -> str:
    """Read a flag's value. It ends up in a script that Docker writes, so no shell syntax passes."""
    plain = matching(r"[\w.,:/=+-]+", "a flag without spaces or shell characters")
    return plain(str(value).lower() if isinstance(value, bool) else str(value))


def flags(node: Node | None) -> dict[str, str]:
    """Read a runtime's flags, by name."""
    entries = node.named(FLAG) if node else {}
    return {name: entry.read(flag_value) for name, entry in entries.items()}


def declared(setting: Node, need_digests: bool = True) -> dict[str, Pin]:
    """Check `testbed_components`, and return its pins by component name."""
    found = {}
    for name, node in setting.named(NAME).items():
        found[name] = pin = read(name, node)
        if need_digests and not pin["digests"] and ("url" in pin or "file" in pin):
            raise node.error(_no_digest(name, pin, node.file if node.line else "FILE", ""))
    return found


def is_system_package(name: str, pin: Mapping[str, object]) -> bool:
    """Whether it is installed as a package, and not unpacked under the testbed's prefix."""
    return bool(pin.get("package") and name in ENGINES and ENGINES[name].programs)


def unused_keys(name: str, pin: Mapping[str, object]) -> dict[str, str]:
    """The keys that are set but have no effect on this sort of pin, each with the reason."""
    reasons = {}
    if "package" in pin or "go" in pin:
        verifier = "apt verifies a `package`" if "package" in pin else "Go verifies a `go` pin"
        reasons["digests"] = f"a digest is checked only for a `url` or `file`, and {verifier}"
        reasons["sizes"] = "a size is used only for a `url` or `file`"
    if is_system_package(name, pin):
        reasons["program"] = f"the package of {name} is installed whole"
    elif name != "docker" or pin.get("split_off") != ["docker-cli"]:
        # Every checked pin of Docker has that default, whatever its source.
        reasons["split_off"] = "only Docker or Podman from a `package` installs other packages"
    if name in _NOT_RUNTIMES:
        reasons["flags"] = reasons["lacks"] = f"only a runtime takes flags, and {name} is not one"
    return {key: reason for key, reason in reasons.items() if pin.get(key)}


def read(name: str, node: Node) -> Pin:
    """Check the pin of the component `name`."""
    fields = node.fields([*_READERS, "digests", "sizes", "flags", "lacks", "split_off"])
    pin = cast(Pin, {key: fields[key].read(_READERS[key]) for key in _READERS if key in fields})
    kinds = [kind for kind in SOURCES if kind in pin]
    if len(kinds) != 1:
        raise node.error(f"give exactly one source: {', '.join(SOURCES)}")
    if "package" not in pin and name == "podman":
        raise node.error("Podman has no standalone download; give a `package`")
    if "package" not in pin and "version" not in pin:
        raise node.error("the key 'version' is missing")
    if "go" in pin and not re.fullmatch(r"v\d+\.\d+\.\d+([-+].+)?", pin["version"]):
        raise fields["version"].error("a Go pin needs an exact version, such as v1.2.3")
    unused = unused_keys(name, node.value)
    if unused:
        key = next(iter(unused))
        raise fields[key].error(f"{unused[key]}; remove this key")
    if "sizes" in fields:
        sizes = fields["sizes"].fields(MACHINES, "architecture")
        pin["sizes"] = {arch: entry.read(units.size_bytes) for arch, entry in sizes.items()}
    digests = fields["digests"].fields(MACHINES, "architecture") if "digests" in fields else {}
    pin["digests"] = {arch: entry.read(_DIGEST) for arch, entry in digests.items()}
    pin["split_off"] = ["docker-cli"] if name == "docker" else []
    if "lacks" in fields and fields["lacks"].value != []:
        pin["lacks"] = [item.read(NAME) for item in fields["lacks"].items()]
    if "split_off" in fields and fields["split_off"].value != []:
        pin["split_off"] = [item.read(_READERS["package"]) for item in fields["split_off"].items()]
    pin["flags"] = flags(fields.get("flags"))
    return pin


def _no_digest(name: str, pin: Pin, file: str, options: str) -> str:
    command = shlex.join(["testbed", "pin", name, pin["version"], "--into", file])
    return f"a pin without a digest is refused; record one with `{command}{options}`"


def is_uninstallable(pin: Pin) -> bool:
    """Whether a pin cannot be installed: it is refused, has no source, or has no digest.

    Only the pin sets of studies have such pins, to record the version that a paper used.
    """
    sourced = any(kind in pin for kind in SOURCES)
    return "refused" in pin or not sourced or ("url" in pin and "digests" not in pin)


def skip_reason(name: str, pin: Pin, survey: Survey) -> str | None:
    """The skip reason for the stacks that need this pin on this host, or None if it is usable."""
    arch, what = survey["system"]["package_arch"], f"{name} {pin.get('version', '')}".strip()
    command = f"testbed pin {name} {pin.get('version', 'VERSION')} --arch {arch} --into INVENTORY"
    near = pin.get("near")
    other = f", or allow {near['version']} with testbed_near_versions: true" if near else ""
    if "refused" in pin:
        return f"{what} {pin['refused']}"
    if is_uninstallable(pin) and "url" not in pin:
        return f"{what} has no known binary; build it, and run `{command} --file FILE`{other}"
    if is_uninstallable(pin):
        record = f"{command} --url {shlex.quote(pin['url'])}"
        return f"{what} has no known digest; if you trust its source, run `{record}`{other}"
    if releases.needs_cgroups_v1(name, pin) and survey["kernel"]["cgroups"] == "v2":
        return f"{what} needs cgroups v1; set testbed_cgroups: v1, and let the host reboot"
    return None


def fill(template: str, version: str, arch: str) -> str:
    """Replace {version}, {arch} and {machine} in a pin's URL or path."""
    return template.format(version=version, arch=arch, machine=MACHINES[arch])


def cache_name(digest: str) -> str:
    """The file name of a download with this digest: in the cache, in a bundle and on a host."""
    return digest.replace(":", "-")


def origin(pin: Pin, arch: str) -> Origin:
    """The `url` or `file` of a pin that has one, filled in for one architecture."""
    if "url" in pin:
        return {"url": fill(pin["url"], pin["version"], arch)}
    return {"file": fill(pin["file"], pin["version"], arch)}


def component(name: str, pin: Pin, arch: str) -> Component:
    """Resolve a pin for one architecture: what to download, and where the host installs it."""
    version, package = pin.get("version"), pin.get("package")
    found: Component = {
        "name": name,
        "version": version,
        "package": package,
        "split_off": pin.get("split_off", []),
        "companions": _COMPANIONS.get(name) or _COMPANIONS.get(package or name, []),
        "source": f"{package} {version or 'of the distribution'}",
        "download": None,
        "digest": None,
        "folder": None,
        "binary": None,
    }
    if "locked" in pin:
        found["locked"] = pin["locked"]
    if is_system_package(name, pin):
        return found
    default = package or (
        PurePosixPath(pin["go"]).name if "go" in pin else _PROGRAMS.get(name, name)
    )
    folder = paths.COMPONENTS / name / (version or "distribution")
    found["folder"] = str(folder)
    found["binary"] = str(folder / fill(pin.get("program", default), version or "", arch))
    if package:
        return found
    if "go" in pin:
        found["source"] = source = f"{pin['go']}@{version}"
        found["origin"] = {"go": source}
        file_name = f"go-{arch}-{hashlib.sha256(source.encode()).hexdigest()[:32]}"
    else:
        if arch not in pin["digests"]:
            remedy = _no_digest(name, pin, "FILE", f" --arch {arch}")
            raise Refusal(f"testbed_components.{name} has no digest for {arch}: {remedy}")
        found["source"] = found["digest"] = digest = pin["digests"][arch]
        found["origin"] = redact_urls.concealed(origin(pin, arch))
        found["size"] = pin.get("sizes", {}).get(arch)
        file_name = cache_name(digest)
    found["download"] = str(paths.DOWNLOADS / file_name)
    return found
