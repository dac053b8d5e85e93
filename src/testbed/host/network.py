"""A link between the host and one sandbox.

It joins no bridge and nothing is forwarded, so the FORWARD rules that Docker sets never see it.
"""

from __future__ import annotations

from pathlib import Path

from . import process
from .errors import Refusal

DEVICE = "testbed-link"
NAMESPACE = Path("/run/netns", DEVICE)
# While this exists, the two are ours.
_CLAIM = Path("/run/testbed-link.claim")
# From the range that RFC 2544 sets aside for benchmarks.
HOST, GUEST, PREFIX = "198.19.255.253", "198.19.255.254", 30


def _ip(*args: str) -> str:
    return process.output(["ip", *args], 120)


def _claim() -> None:
    addresses = _ip("-oneline", "address", "show", "to", f"{HOST}/{PREFIX}")
    if addresses or Path("/sys/class/net", DEVICE).exists() or NAMESPACE.exists():
        raise Refusal(f"the host already uses {HOST}/{PREFIX} or the name {DEVICE}")
    _CLAIM.touch()


def _host_end(*add: str) -> None:
    _ip(*add)
    _ip("address", "add", f"{HOST}/{PREFIX}", "dev", DEVICE)
    _ip("link", "set", DEVICE, "up")


def add_tap(user: int) -> None:
    _claim()
    _host_end("tuntap", "add", DEVICE, "mode", "tap", "user", str(user))


def add_namespace() -> None:
    inside = ("-netns", NAMESPACE.name)
    _claim()
    _ip("netns", "add", NAMESPACE.name)
    _host_end("link", "add", DEVICE, "type", "veth", "peer", "eth0", "netns", NAMESPACE.name)
    _ip(*inside, "address", "add", f"{GUEST}/{PREFIX}", "dev", "eth0")
    for device in ("lo", "eth0"):
        _ip(*inside, "link", "set", device, "up")


def remove() -> None:
    if not _CLAIM.exists():
        return
    if Path("/sys/class/net", DEVICE).exists():
        _ip("link", "delete", DEVICE)
    if NAMESPACE.exists():
        _ip("netns", "delete", NAMESPACE.name)
    _CLAIM.unlink()
