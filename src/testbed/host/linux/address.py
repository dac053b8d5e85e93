"""The IPv4 address at which other hosts reach this one, unless the inventory names another."""

from __future__ import annotations

import fcntl
import re
import socket
import struct

from ..common import process
from ..common.files import read_text

_SIOCGIFADDR = 0x8915


def default_interface(routes: str) -> str | None:
    """Return the interface of the best default route, from the text of /proc/net/route."""
    rows = (line.split() for line in routes.splitlines()[1:])
    # `*` is a route that leads nowhere, such as a blackhole.
    defaults = [(int(row[6]), row[0]) for row in rows if row[7] == "00000000" and row[0] != "*"]
    return min(defaults)[1] if defaults else None


def _of_interface(name: str) -> str | None:
    """Return an interface's IPv4 address. It uses an ioctl, since a minimal host has no `ip`."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as handle:
        try:
            reply = fcntl.ioctl(handle, _SIOCGIFADDR, struct.pack("40s", name.encode()))
        except OSError:
            return None
    return socket.inet_ntoa(reply[20:24])


def default() -> str | None:
    """Return the address on the default route, or the host's first if there is no gateway."""
    interface = default_interface(read_text("/proc/net/route") or "")
    routed = _of_interface(interface) if interface else None
    if routed:
        return routed
    first = re.search(r"\d+\.\d+\.\d+\.\d+", process.run(["hostname", "-I"], 30).text)
    return first[0] if first else None
