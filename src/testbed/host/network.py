"""A link between the host and one sandbox.

It joins no bridge and nothing is forwarded, so the FORWARD rules that Docker sets never see it.
"""

from __future__ import annotations

from pathlib import Path

from . import process
from .errors import Refusal

DEVICE = "testbed0"
NAMESPACE = Path("/run/netns/testbed")
# From the range that RFC 2544 sets aside for benchmarks.
HOST, GUEST, PREFIX = "198.19.255.253", "198.19.255.254", 30


def _ip(*args: str) -> str:
    return process.output(["ip", *args], 120)


def _host_end(*add: str) -> None:
    if _ip("-oneline", "address", "show", "to", f"{HOST}/{PREFIX}"):
        raise Refusal(f"the host has an address in {HOST}/{PREFIX}, which the testbed's link needs")
    _ip(*add)
    _ip("address", "add", f"{HOST}/{PREFIX}", "dev", DEVICE)
    _ip("link", "set", DEVICE, "up")


def add_tap(user: int) -> None:
    _host_end("tuntap", "add", DEVICE, "mode", "tap", "user", str(user))


def add_namespace() -> None:
    inside = ("-netns", NAMESPACE.name)
    _ip("netns", "add", NAMESPACE.name)
    _host_end("link", "add", DEVICE, "type", "veth", "peer", "eth0", "netns", NAMESPACE.name)
    _ip(*inside, "address", "add", f"{GUEST}/{PREFIX}", "dev", "eth0")
    for device in ("lo", "eth0"):
        _ip(*inside, "link", "set", device, "up")


def remove() -> None:
    if Path("/sys/class/net", DEVICE).exists():
        _ip("link", "delete", DEVICE)
    if NAMESPACE.exists():
        _ip("netns", "delete", NAMESPACE.name)
