"""The evidence of how a gVisor sandbox really runs: its platform, flags and sentry."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Mapping, Sequence

from ..common import process
from ..common.errors import InvalidResult
from ..common.files import file_digest
from ..linux.procfs import Process
from ..model import (
    Proof,
    Stack,
)
from ..model.stacks import binary_of

# Since August 2026 a release has the sentry and its prewarmer in this folder, beside runsc.
_HELPERS = "gvisor-bin"

# `runsc flags` prints no default that is the zero value of its type. For the flags with a type of
# their own, these are the zero values (runsc/config/config.go).
_ZERO_BY_FLAG = {
    "file-access": "exclusive",
    "file-access-mounts": "exclusive",
    "host-fifo": "none",
    "host-uds": "none",
    "network": "sandbox",
    "overlay2": "none",
    "qdisc": "none",
    "ref-leak-mode": "disabled",
}
# A boolean flag is listed without a type.
_ZERO_BY_TYPE = {"": "false", "int": "0", "uint": "0", "string": "", "duration": "0s"}


def _named(tree: Sequence[Process], name: str) -> Process:
    for entry in tree:
        if entry.args[:1] == (name,):
            return entry
    raise InvalidResult(f"the container has no process {name}, so it is not under gVisor")


def running_runsc(tree: Sequence[Process]) -> Path:
    """The runsc that started a sandbox, which stays beside it as its gofer."""
    return _named(tree, "runsc-gofer").path("exe")


def evidence(stack: Stack, tree: Sequence[Process]) -> Proof:
    """Check that the sandbox has the variant's platform, flags and sentry, and return the proof.

    The sentry is the sandbox process: runsc itself, or the program that comes with it.
    """
    sentry = _named(tree, "runsc-sandbox")
    platform = _platform(sentry, tree)
    if platform != stack["flags"].get("platform", platform):
        raise InvalidResult(f"gVisor runs on {platform}, not {stack['flags']['platform']}")
    if stack["flags"]:
        listing = process.run([binary_of(stack), "flags"], 30)
        text = (listing.stdout + listing.stderr).decode(errors="replace")
        check_flags(stack["flags"], sentry.args, defaults(text))
    digest = file_digest(sentry.path("exe"))
    shipped = Path(binary_of(stack)).with_name(_HELPERS) / "gvisor_sentry"
    if shipped.exists() and file_digest(shipped) != digest:
        raise InvalidResult(f"gVisor did not start {shipped}, which came with its runsc")
    return {"platform": platform, "sentry": digest}


def _platform(sentry: Process, tree: Sequence[Process]) -> str:
    """The platform, judged by what the sandbox holds open and not by what it was asked to do."""
    files = " ".join(sentry.open_files())
    if "kvm-vm" in files:
        return "kvm"
    if "systrap" in files:
        return "systrap"
    if any(re.search(r"^TracerPid:\s+[1-9]", entry.read("status"), re.M) for entry in tree):
        return "ptrace"
    raise InvalidResult("gVisor's platform cannot be determined from its processes")


def defaults(listing: str) -> dict[str, str]:
    """Each flag's default, as far as the output of `runsc flags` shows it."""
    found = {}
    for name, kind, text in re.findall(r"^  -(\S+) ?(.*)\n((?:    \t.*\n?)*)", listing, re.M):
        stated = re.search(r'\(default "?([^")]*)"?\)$', text.rstrip())
        if stated:
            found[name] = stated[1]
        elif name in _ZERO_BY_FLAG:
            found[name] = _ZERO_BY_FLAG[name]
        elif kind in _ZERO_BY_TYPE:
            found[name] = _ZERO_BY_TYPE[kind]
    return found


def check_flags(
    wanted: Mapping[str, str], arguments: Sequence[str], default: Mapping[str, str]
) -> None:
    """Raise InvalidResult unless the sandbox process runs with each of the `wanted` flags.

    runsc hands that process only the flags that differ from their defaults.
    """
    given = dict(re.findall(r"^--([\w-]+)=(.*)$", "\n".join(arguments), re.M))
    for name, value in wanted.items():
        found = given.get(name, default.get(name))
        if found is None:
            raise InvalidResult(
                f"nothing shows that gVisor runs with --{name}={value}; if that is its default, "
                "take the flag out of the variant"
            )
        if found != value:
            raise InvalidResult(f"gVisor runs with --{name}={found}, not {value}")
