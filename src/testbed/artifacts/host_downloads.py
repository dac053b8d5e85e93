"""All of one host's downloads. One that fails costs only its own component."""

from __future__ import annotations

import urllib.parse
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypedDict

from testbed.config import redact_urls
from testbed.host.common.errors import Refusal

from . import downloads
from .progress import Progress, size

# What `testbed_pins: auto` takes from the distribution.
_PACKAGED = {"docker", "containerd", "runc", "crun", "runsc"}


class Missing(TypedDict):
    """A URL that could not be downloaded."""

    url: str
    cause: str
    mirrored: bool
    # Whether `testbed_pins: auto` would do without it.
    packaged: bool


@dataclass
class Supplied:
    # By its path on the host, each file in the cache.
    copies: dict[str, str] = field(default_factory=dict)
    # By component, why it has no file.
    unavailable: dict[str, str] = field(default_factory=dict)
    missing: list[Missing] = field(default_factory=list)


def supply(
    plan: Mapping[str, Any],
    settings: Mapping[str, Any],
    say: Callable[[str], None],
    progress: Progress,
) -> Supplied:
    """Have the plan's downloads in the cache. Only a wrong digest raises."""
    supplied, arch, mirror = Supplied(), plan["arch"], settings["download_mirror"]
    # By server, why it gave no answer. Its other files are not waited for.
    silent_servers: dict[str, str] = {}
    for part in plan["setup"]["downloads"]:
        name, url = part["name"], part["origin"].get("url", "")
        server = urllib.parse.urlsplit(downloads.mirrored(url, mirror)).netloc if url else None
        held = downloads.cached(part, settings["cache_dir"])
        try:
            if server in silent_servers and not held.exists():
                raise downloads.DownloadFailed(url, mirror, silent_servers[server], True)
            if downloads.fetch(part, arch, settings, progress):
                say(f"fetched {name} {part['version']} ({size(held.stat().st_size)})")
        except downloads.WrongDigest:
            raise
        except downloads.DownloadFailed as error:
            supplied.unavailable[name] = str(error)
            packaged = name in _PACKAGED and name not in settings.get("components", {})
            supplied.missing.append(
                Missing(url=url, cause=error.cause, mirrored=bool(mirror), packaged=packaged)
            )
            if server and error.unreachable:
                silent_servers[server] = error.cause
            continue
        except (Refusal, OSError) as error:
            supplied.unavailable[name] = redact_urls.concealed(str(error))
            say(f"{name} is unavailable: {supplied.unavailable[name]}")
            continue
        try:
            downloads.add_companions(part, arch, settings, progress)
        except Refusal as error:
            say(f"{name} has no shim, which only containerd's CRI needs: {error}")
        supplied.copies[part["download"]] = str(downloads.cached(part, settings["cache_dir"]))
    return supplied


def advice(missing: Sequence[Missing]) -> str:
    """One message for the failed downloads of all hosts: the files, and the ways to get on."""
    by_cause: dict[str, set[str]] = {}
    for each in missing:
        by_cause.setdefault(each["cause"], set()).add(each["url"])
    lines = ["These files could not be downloaded, so the stacks that need them cannot run."]
    for cause, urls in by_cause.items():
        lines += [f"  {cause}:", *(f"    {url}" for url in sorted(urls))]
    lines.append("The same command continues where each stopped. If they stay out of reach:")
    if any(each["mirrored"] for each in missing):
        lines.append("  - have your testbed_download_mirror serve each as MIRROR/HOST/PATH")
    else:
        lines.append("  - set https_proxy, if the control node needs a proxy")
        lines.append("  - set testbed_download_mirror to a server with each as MIRROR/HOST/PATH")
    lines.append("  - make a bundle where there is a network, and set testbed_bundle")
    if any(each["packaged"] for each in missing):
        lines.append(
            "  - set testbed_pins: auto, for the distribution's Docker, containerd, runc, crun "
            "and gVisor"
        )
    return "\n".join(lines)
