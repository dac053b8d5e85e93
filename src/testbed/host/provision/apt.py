"""apt, through its own commands: Ansible's module needs python3-apt, which --check cannot add."""

from __future__ import annotations

import os
import re
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

from .. import process
from ..errors import Refusal
from ..layout import ENVIRONMENT

_LOCK_WAIT = 600
_NO_CACHES = ("--option=Dir::Cache::pkgcache=", "--option=Dir::Cache::srcpkgcache=")
_CHANGE = [
    "apt-get",
    "--yes",
    "--quiet",
    "--no-install-recommends",
    # Whatever conflicts with our packages belongs to the operator.
    "--no-remove",
    f"--option=DPkg::Lock::Timeout={_LOCK_WAIT}",
    "--option=DPkg::Options::=--force-confold",
]


def environment() -> dict[str, str]:
    """Keeps proxy settings. Ubuntu's needrestart would restart services, Docker among them."""
    quiet = {"DEBIAN_FRONTEND": "noninteractive", "NEEDRESTART_SUSPEND": "1"}
    return {**os.environ, **ENVIRONMENT, **quiet}


@dataclass(frozen=True)
class Offer:
    package: str
    version: str
    depends: str

    def __str__(self) -> str:
        return f"{self.package}={self.version}"


def parse_offers(listing: str) -> list[Offer]:
    found = []
    for stanza in listing.split("\n\n"):
        fields = dict(re.findall(r"^([\w-]+): (.*)$", stanza, re.M))
        # Without a file name it is only installed here, and cannot be downloaded.
        if "Filename" in fields:
            found.append(Offer(fields["Package"], fields["Version"], fields.get("Depends", "")))
    return found


class Apt:
    def __init__(self, check: bool = False) -> None:
        self._updated = check
        # Even a query would write apt's caches.
        self._query = ["apt-cache", *(_NO_CACHES if check else ())]

    def update(self) -> None:
        """`apt-get update` has a lock of its own, for which it does not wait."""
        deadline = time.monotonic() + _LOCK_WAIT
        while not self._updated:
            result = process.run(["apt-get", "--quiet", "update"], 900, environment())
            unreachable = b"Failed to fetch" in result.stderr and not self.offers("dpkg")
            if result.status == 0 and not unreachable:
                self._updated = True
            elif b"Could not get lock" in result.stderr and time.monotonic() < deadline:
                time.sleep(3)
            else:
                raise Refusal(
                    f"`apt-get update` failed ({result.complaint()}); "
                    "mend the host's package sources or network"
                )

    def offers(self, package: str) -> list[Offer]:
        """The versions that can be downloaded, apt's own choice first."""
        found = []
        for options in (["--no-all-versions"], []):
            result = process.run([*self._query, "show", *options, package], 300, environment())
            found += [offer for offer in parse_offers(result.text) if offer.package == package]
        return list(dict.fromkeys(found))

    def install(self, packages: Sequence[str]) -> None:
        self.update()
        process.output([*_CHANGE, "install", *packages], 3600, environment())

    def unpack(self, offer: Offer, folder: Path) -> Path:
        """Install only what the package depends on, and unpack the package itself in `folder`."""
        if offer.depends:
            process.output([*_CHANGE, "satisfy", offer.depends], 3600, environment())
        process.output(["apt-get", "download", str(offer)], 3600, environment(), str(folder))
        (archive,) = folder.glob("*.deb")
        process.output(["dpkg-deb", "--extract", str(archive), str(folder / "tree")], 600)
        return folder / "tree"


def owner(program: Path) -> str | None:
    """The package and version that a file belongs to."""
    package = process.run(["dpkg-query", "--search", str(program)], 60).text.partition(":")[0]
    if not package:
        return None
    return process.run(["dpkg-query", "-W", "-f=${Package}=${Version}", package], 60).text or None
