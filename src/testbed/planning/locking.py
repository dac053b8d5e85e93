"""Implements `testbed_lock`: reads the lock, and applies its entry for a host to the plan."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from testbed.artifacts import runner_zip
from testbed.artifacts.images import locked as locked_images
from testbed.config import lock_file, stack_names
from testbed.config.source import Node
from testbed.host.common import files
from testbed.host.common.errors import Refusal
from testbed.host.model import (
    Lock,
    LockedComponent,
    LockedHost,
    LockFile,
    Pin,
    PinSet,
    Plan,
    ResolvedLock,
    Settings,
    Stack,
    Survey,
    System,
    Variant,
)
from testbed.store import folder

from . import lock_consent, pin_sets, stacks

# What a plan and a run call the pins of a lock.
_PIN_SET = "lock"
_NOT_LOCKED: Pin = {"refused": "is not in the lock; to use it, leave out testbed_lock"}
# testbed_kvm installs it for the operator. No stack uses it, so no run records it.
_NEVER_LOCKED = "virtiofsd"


def _existing_file(value: object) -> Path:
    path = Path(str(value)).expanduser().absolute()
    if path.is_dir():
        raise ValueError(f"{path} is a folder; give the file that `testbed lock RUN` writes")
    if not path.exists():
        raise ValueError(f"{path} does not exist; make a lock file with `testbed lock RUN`")
    return path


def from_variables(
    given: Mapping[str, Node],
    own: Mapping[str, Pin],
    known: Mapping[str, Variant],
    sets: Mapping[str, PinSet],
) -> Lock | None:
    """Read and check the file that `testbed_lock` names. None if that variable is not set.

    `given` are the variables that are set. `own` and `known` are the inventory's pins, and the
    variants that it can use.
    """
    if "testbed_lock" not in given:
        return None
    path = given["testbed_lock"].read(_existing_file)
    consent = given["testbed_lock_consent"].read(str) if "testbed_lock_consent" in given else None
    cache = given.get("testbed_cache_dir")
    cache_dir = str(Path(cache.read(str)).expanduser()) if cache else ""
    content = lock_file.load(path)
    token = lock_consent.token(content)
    for host in content["hosts"].values():
        for name, component in host["components"].items():
            component["pin"] = _with_own_source(component["pin"], own.get(name), host["arch"])
    archives = _archives(content, path.parent, cache_dir)
    lock: Lock = {**content, "exact": True, "archives": archives, "consent_request": None}
    request = lock_consent.request(lock, own, known, sets)
    if request and consent != token:
        stale = ", which is for it as it is now" if consent else ""
        lock["consent_request"] = (
            f"{request}If you trust all of that, add -e testbed_lock_consent={token}{stale}"
        )
    return lock


def _with_own_source(pin: Pin, own: Pin | None, arch: str) -> Pin:
    """The pin, with the `url` or `file` of the inventory's pin if that is for the same bytes."""
    digest = pin["digests"].get(arch)
    if not own or not digest or own["digests"].get(arch) != digest:
        return pin
    moved = pin.copy()
    moved.pop("url", None)
    moved.pop("file", None)
    if "url" in own:
        moved["url"] = own["url"]
    else:
        moved["file"] = own["file"]
    return moved


def _archives(content: LockFile, beside: Path, cache_dir: str) -> dict[str, str]:
    """The images that the cache lacks, in images/ or in the unpacked run beside the lock."""
    found = {}
    for key, image in content["images"].items():
        places = [top / folder.packed_image(image) for top in (beside, beside / content["run"])]
        archive = next(filter(Path.is_file, places), None)
        if archive and not locked_images.cached(cache_dir, image):
            if files.file_digest(archive) != image["archive_digest"]:
                raise Refusal(f"{archive} does not have the digest in the lock; copy it again")
            found[key] = str(archive)
    return found


def add_to(settings: Settings, lock: Lock | None) -> None:
    """Give the settings the lock of `testbed_lock`, or else that of the run to reproduce."""
    earlier = settings["reproduce"]
    if lock and earlier:
        # The consent to the reproduction covers the images that came with it.
        for key, archive in earlier["lock"]["archives"].items():
            if lock["images"].get(key) == earlier["lock"]["images"][key]:
                lock["archives"][key] = archive
    if lock:
        settings["lock"] = lock
    elif earlier:
        settings["lock"] = earlier["lock"]


def variants_of(lock: Lock | None) -> dict[str, Variant]:
    """The variants of all hosts in a lock, so that a suite can name them."""
    hosts = lock["hosts"].values() if lock else ()
    return {name: variant for host in hosts for name, variant in host["variants"].items()}


def stacks_of(settings: Settings) -> list[str]:
    """The stacks of all hosts in the lock of `testbed_lock`, if there is one."""
    lock = exact(settings)
    return [name for host in lock["hosts"].values() for name in host["stacks"]] if lock else []


def exact(settings: Settings) -> Lock | None:
    """The lock of `testbed_lock`, or None."""
    lock = settings.get("lock")
    return lock if lock and lock["exact"] else None


def run_of(settings: Settings) -> str | None:
    """The name of the run whose lock `testbed_lock` names, or None."""
    lock = exact(settings)
    return lock["run"] if lock else None


def _content(host: LockedHost) -> Sequence[object]:
    return [{*host["stacks"]}, host["components"], host["variants"], host["files"], host["images"]]


def entry_for(lock: Lock, name: str, system: System) -> str:
    """The name of the lock's entry for a host: its own, or one of its system and architecture."""
    kinds = {key: f"{host['system']} {host['arch']}" for key, host in lock["hosts"].items()}
    kind = f"{system['id']} {system['version']} {system['package_arch']}"
    alike = [key for key in kinds if kinds[key] == kind]
    if name in alike:
        return name
    if not alike:
        has = ", ".join(f"{key} ({each})" for key, each in kinds.items())
        raise Refusal(
            f"the host is {kind}, and the lock has only {has}; install that system, or leave the "
            "host out with --limit"
        )
    # A host without stacks only generated load.
    first, *others = [key for key in alike if lock["hosts"][key]["stacks"]] or alike
    if any(_content(lock["hosts"][key]) != _content(lock["hosts"][first]) for key in others):
        raise Refusal(
            f"the lock has no host {name}, and its hosts with {kind} differ: "
            f"{', '.join([first, *others])}; in the lock, rename the one that you want to {name}"
        )
    return first


def locked_pin(pin: Pin, component: LockedComponent, is_exact: bool) -> Pin:
    """The pin, with the revisions and the digest that it has to install."""
    packages, digest = component.get("packages", {}), component.get("digest")
    return {**pin, "locked": {"packages": packages, "digest": digest, "exact": is_exact}}


def _pins(host: LockedHost) -> dict[str, Pin]:
    return {name: locked_pin(each["pin"], each, True) for name, each in host["components"].items()}


def applied(settings: Settings, name: str, system: System, sets: Mapping[str, PinSet]) -> Settings:
    """The settings with the lock's pins and variants. No other component can be installed."""
    lock = exact(settings)
    if not lock:
        return settings
    if lock["consent_request"]:
        raise Refusal(lock["consent_request"])
    host = lock["hosts"][entry_for(lock, name, system)]
    others = {*pin_sets.components(sets), *settings["components"]} - {_NEVER_LOCKED}
    others.update(part for each in lock["hosts"].values() for part in each["components"])
    refused = dict.fromkeys(sorted(others), _NOT_LOCKED)
    return {
        **settings,
        "pins": "auto",
        "components": {**settings["components"], **refused, **_pins(host)},
        "variants": {**settings["variants"], **host["variants"]},
    }


def resolve(settings: Settings, name: str, survey: Survey) -> ResolvedLock | None:
    """The lock's entry for a host, with its stacks resolved. None without `testbed_lock`."""
    lock = exact(settings)
    if not lock:
        return None
    entry = entry_for(lock, name, survey["system"])
    host = lock["hosts"][entry]
    # A load generator has its images unpacked, as `native` has.
    names = host["stacks"] or ([stack_names.NATIVE] if host["images"] else [])
    keys = {image: runner_zip.image_key(host["arch"], image) for image in host["images"]}
    if settings.get("purpose") == "runtimes":
        # That role installs only the stacks that it is given, and no image.
        names, keys = [each for each in names if each in settings["stacks"]], {}
    return {
        "entry": entry,
        "kernel": host["kernel"],
        "stacks": [stacks.resolve(each, host["variants"], _pins(host), survey) for each in names],
        "files": host["files"],
        "images": {image: lock["images"][key]["digest"] for image, key in keys.items()},
    }


def other_stacks(locked: ResolvedLock | None, planned: Sequence[Stack]) -> list[Stack]:
    """The lock's stacks that are provisioned although the suite does not name them."""
    names = {stack["name"] for stack in planned}
    of_lock = locked["stacks"] if locked else []
    return [stack for stack in of_lock if stack["name"] not in names and not stack["skip"]]


def with_lock(plan: Plan, locked: ResolvedLock | None) -> Plan:
    """The plan with the lock's entry, and with all of its images."""
    if not locked:
        return plan
    images = list(dict.fromkeys([*plan["setup"]["images"], *locked["images"]]))
    return {
        **plan,
        "pin_set": _PIN_SET,
        "pins": {**plan["pins"], "name": _PIN_SET},
        "setup": {**plan["setup"], "images": images},
        "lock": locked,
    }
