"""Fetches all downloads of one host's plan. A failure affects only its own component."""

from __future__ import annotations

import urllib.parse
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypedDict

from testbed.config import redact_urls
from testbed.host.common.errors import Refusal
from testbed.host.model import Plan, Settings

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
class Fetched:
    """The outcome of fetching one host's downloads: the files to copy, and the failures."""

    # By its path on the host, each file in the cache.
    copies: dict[str, str] = field(default_factory=dict)
    # By component, why it has no file.
    unavailable: dict[str, str] = field(default_factory=dict)
    missing: list[Missing] = field(default_factory=list)


def fetch_all(
    plan: Plan,
    settings: Settings,
    show: Callable[[str], None],
    progress: Progress,
) -> Fetched:
    """Fetch the plan's downloads into the cache, and record those that fail.

    Only a wrong digest raises. `show` prints a line for the operator.
    """
    fetched, arch, mirror = Fetched(), plan["arch"], settings["download_mirror"]
    # By server, why it gave no answer. Its other files are not waited for.
    unreachable: dict[str, str] = {}
    for component in plan["setup"]["downloads"]:
        name, url = component["name"], component["origin"].get("url", "")
        server = urllib.parse.urlsplit(downloads.mirrored(url, mirror)).netloc if url else None
        held = downloads.cached(component, settings["cache_dir"])
        try:
            if server in unreachable and not held.exists():
                raise downloads.DownloadFailed(url, mirror, unreachable[server], True)
            if downloads.fetch(component, arch, settings, progress):
                show(f"fetched {name} {component['version']} ({size(held.stat().st_size)})")
        except downloads.WrongDigest:
            raise
        except downloads.DownloadFailed as error:
            fetched.unavailable[name] = str(error)
            packaged = name in _PACKAGED and name not in settings.get("components", {})
            fetched.missing.append(
                Missing(url=url, cause=error.cause, mirrored=bool(mirror), packaged=packaged)
            )
            if server and error.unreachable:
                unreachable[server] = error.cause
            continue
        except (Refusal, OSError) as error:
            fetched.unavailable[name] = redact_urls.concealed(str(error))
            show(f"{name} is unavailable: {fetched.unavailable[name]}")
            continue
        try:
            downloads.add_companions(component, arch, settings, progress)
        except Refusal as error:
            show(f"{name} has no shim, which only containerd's CRI needs: {error}")
        assert component["download"]
        fetched.copies[component["download"]] = str(
            downloads.cached(component, settings["cache_dir"])
        )
    return fetched


def advice(missing: Sequence[Missing]) -> str:
    """One message that lists the failed downloads of all hosts, and the possible remedies."""
    by_cause: dict[str, set[str]] = {}
    for each in missing:
        by_cause.setdefault(each["cause"], set()).add(each["url"])
    lines = ["These files could not be downloaded, so the stacks that need them cannot run."]
    for cause, urls in by_cause.items():
        lines += [f"  {cause}:", *(f"    {url}" for url in sorted(urls))]
    lines.append("Run the same command again to resume them. If they still fail:")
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
