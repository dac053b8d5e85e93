"""Finds what can no longer be had of a lock, on the control node, and lists that for all hosts."""

from __future__ import annotations

import hashlib
import tarfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from testbed.artifacts import bundle, downloads, runner_zip
from testbed.artifacts.images import locked as locked_images
from testbed.artifacts.images.cache import ImageCache
from testbed.artifacts.progress import Progress
from testbed.config import redact_urls
from testbed.host.common import files
from testbed.host.common.errors import Refusal
from testbed.host.model import Component, Obstacle, Plan, ResolvedLock, Settings
from testbed.host.provision import apt

_REMEDIES = {
    "revision": "add a package source that still has it, such as snapshot.debian.org at the run's "
    "date, or set testbed_bundle to a bundle that has it",
    "installed": "the testbed replaces none of a system engine's packages; run "
    "playbooks/reset.yml if it installed them, or else install what the lock has yourself",
    "download": "pin a copy with the same digest under the same name in testbed_components, or set "
    "testbed_download_mirror or testbed_bundle",
    "build": "delete that file and build with the Go release that the run used, or set "
    "testbed_cache_dir or testbed_bundle to one that has the run's build",
    "image": "set testbed_cache_dir or testbed_bundle to one that has it, or unpack the archive of "
    "`testbed pack --with-image` beside the lock. Or run playbooks/bundle.yml without the lock: "
    "the image that it caches is the same while the mirror has the same packages",
    "stack": "use a host that can run it, or delete it from `stacks` in the lock",
}


def bundled_packages(settings: Settings, plan: Plan) -> list[str] | None:
    """Unpack the bundle, and return NAME=VERSION of its packages for a host. None without one."""
    if not settings["bundle"]:
        return None
    archive, cache = Path(settings["bundle"]), Path(settings["cache_dir"])
    bundle.unpack(archive, cache)
    with tarfile.open(cache / bundle.packages(archive, plan)) as tar:
        index = tar.extractfile("Packages")
        return [*map(str, apt.parse_offers(index.read().decode() if index else ""))]


def on_control_node(settings: Settings, plan: Plan, progress: Progress) -> list[Obstacle]:
    """The obstacles that the control node can find. It fetches the downloads into the cache."""
    if "lock" not in plan:
        return list(_replaced_images(settings, plan))
    found: list[Obstacle] = [
        {"kind": "stack", "text": f"{stack['name']} cannot run: {stack['skip']}"}
        for stack in plan["lock"]["stacks"]
        if stack["skip"]
    ]
    for component in plan["setup"]["downloads"]:
        if "locked" in component:
            found += _of_download(component, plan["arch"], settings, progress)
    return [*found, *_of_images(plan["lock"], plan["arch"], settings)]


def _of_download(
    component: Component, arch: str, settings: Settings, progress: Progress
) -> list[Obstacle]:
    what = f"{component['name']} {component['version']}"
    url = downloads.origin_of(component, arch, settings).get("url", "")
    cached = downloads.cached(component, settings["cache_dir"])
    if redact_urls.GONE in url and not cached.exists():
        return [{"kind": "download", "text": f"{what}: the lock lacks the credentials of {url}"}]
    try:
        downloads.fetch(component, arch, settings, progress)
    except downloads.DownloadFailed as error:
        text = f"{what}: cannot download {redact_urls.concealed(url)} ({error.cause})"
        return [{"kind": "download", "text": text}]
    except (Refusal, OSError) as error:
        return [{"kind": "download", "text": f"{what}: {redact_urls.concealed(str(error))}"}]
    # A pin's digest covers any other download. What Go builds depends on Go's release.
    locked = component["locked"]["digest"]
    if "go" in component["origin"] and locked and locked not in _program_digests(cached):
        return [{"kind": "build", "text": f"{what}: the Go build {cached} is not {locked}"}]
    return []


def _program_digests(build: Path) -> list[str]:
    """The digest of each program of a Go build, which is one program or a tar file of several."""
    if not tarfile.is_tarfile(build):
        return [files.file_digest(build)]
    with tarfile.open(build) as tar:
        streams = filter(None, map(tar.extractfile, tar))
        return [f"sha256:{hashlib.sha256(stream.read()).hexdigest()}" for stream in streams]


def _of_images(lock: ResolvedLock, arch: str, settings: Settings) -> Iterator[Obstacle]:
    for name in lock["images"]:
        try:
            image = ImageCache(settings, arch, name).require()
        except (Refusal, OSError) as error:
            yield {"kind": "image", "text": str(error)}
            continue
        source = settings["images"].get(name)
        # A reproduced suite names the finished image, and not the file that it was made from.
        if source and source["digest"] not in (image.get("supplied"), image["archive_digest"]):
            raise Refusal(
                f"{source['file']} is not the file that the lock's {name} image was made from; "
                "give that file, or leave out testbed_lock"
            )


def _replaced_images(settings: Settings, plan: Plan) -> Iterator[Obstacle]:
    """The images of a reproduced run that are neither packed with it nor cached."""
    for name in plan["setup"]["images"]:
        key = runner_zip.image_key(plan["arch"], name)
        original = settings["lock"]["images"].get(key)
        if original and not locked_images.image(settings, key):
            text = f"the {name} image {original['digest']} is neither packed nor cached"
            yield {"kind": "image", "text": text}


def _by_kind(by_host: Mapping[str, Sequence[Obstacle]]) -> dict[str, list[str]]:
    """A line for each obstacle, once, with the hosts that have it."""
    hosts: dict[tuple[str, str], list[str]] = {}
    for host, obstacles in by_host.items():
        for obstacle in obstacles:
            hosts.setdefault((obstacle["kind"], obstacle["text"]), []).append(host)
    lines: dict[str, list[str]] = {}
    for (kind, text), names in hosts.items():
        lines.setdefault(kind, []).append(f"  - [{', '.join(dict.fromkeys(names))}] {text}")
    return lines


def refusal(by_host: Mapping[str, Sequence[Obstacle]]) -> str:
    """The message with which `testbed_lock` stops: every obstacle, and a remedy for each kind."""
    lines = ["the lock cannot be rebuilt exactly, so no host was changed:"]
    for kind, each in _by_kind(by_host).items():
        lines += [*each, f"    Remedy: {_REMEDIES[kind]}."]
    return "\n".join(lines)


def warning(by_host: Mapping[str, Sequence[Obstacle]]) -> str:
    """The message with which `testbed_reproduce` goes on without what can no longer be had."""
    return "\n".join(
        [
            "warning: the hosts will not have exactly what the reproduced run had:",
            *(line for each in _by_kind(by_host).values() for line in each),
            "Another revision of the same version, or your own image, takes the place of each. To "
            "stop instead, make a lock with `testbed lock RUN`, and add testbed_lock.",
        ]
    )
