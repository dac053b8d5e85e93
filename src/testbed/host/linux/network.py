"""The testbed's own network: the host and the sandboxes of one sample, on one bridge.

The bridge has a network namespace to itself, so the FORWARD rules that Docker sets never see it,
and every engine's sandboxes are wired alike.
"""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from ..common import files
from ..common.errors import SampleFailed
from . import firewall, network_undo

DEVICE, TAP = "testbed-link", "testbed-tap"
NAMESPACES = Path("/run/netns")
SWITCH = NAMESPACES / "testbed-switch"
# From the range that RFC 2544 sets aside for benchmarks.
_SUBNET, PREFIX = "198.19.255", 24
HOST = f"{_SUBNET}.1"
# Where a server listens. netperf has its data on the second.
PORT, DATA_PORT = 15201, 15202


class Plug(NamedTuple):
    """A sandbox's address, and the namespace or the tap device that has it."""

    address: str
    name: str


def _in_switch(*args: str) -> None:
    network_undo.run("ip", "-netns", SWITCH.name, *args)


class Network:
    def __init__(self) -> None:
        self._plugs = 1

    def __enter__(self) -> Network:
        remove()
        taken = network_undo.run("ip", "-oneline", "address", "show", "to", f"{HOST}/{PREFIX}")
        if taken or Path("/sys/class/net", DEVICE).exists() or SWITCH.exists():
            raise SampleFailed(f"the host already uses {_SUBNET}.0/{PREFIX} or {DEVICE}; free them")
        try:
            self._lay()
        except BaseException:
            remove()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        remove()

    def _lay(self) -> None:
        network_undo.change(
            ["ip", "netns", "add", SWITCH.name], ["ip", "netns", "delete", SWITCH.name]
        )
        _in_switch("link", "add", "switch", "up", "type", "bridge")
        pair = ["type", "veth", "peer", "host", "netns", SWITCH.name]
        network_undo.change(["ip", "link", "add", DEVICE, *pair], ["ip", "link", "delete", DEVICE])
        _in_switch("link", "set", "host", "master", "switch", "up")
        network_undo.run("ip", "address", "add", f"{HOST}/{PREFIX}", "dev", DEVICE)
        network_undo.run("ip", "link", "set", DEVICE, "up")

    def _next(self, kind: str) -> Plug:
        self._plugs += 1
        return Plug(f"{_SUBNET}.{self._plugs}", f"{kind}{self._plugs}")

    def namespace(self, pid: int | None = None) -> Plug:
        """Wire up a new namespace, or that of a process."""
        plug, port = self._next("testbed-net"), f"port{self._plugs}"
        make = ["attach", plug.name, str(pid)] if pid else ["add", plug.name]
        network_undo.change(["ip", "netns", *make], ["ip", "netns", "delete", plug.name])
        _in_switch("link", "add", port, "type", "veth", "peer", "eth0", "netns", plug.name)
        _in_switch("link", "set", port, "master", "switch", "up")
        for step in (["link", "set", "lo", "up"], *configuration(plug)):
            network_undo.run("ip", "-netns", plug.name, *step)
        return plug

    def tap(self, user: int) -> Plug:
        """It is in the namespace SWITCH, which its VMM has to enter."""
        plug = self._next(TAP)
        _in_switch("tuntap", "add", plug.name, "mode", "tap", "user", str(user))
        _in_switch("link", "set", plug.name, "master", "switch", "up")
        return plug

    def publish(self, server: str, own: str, peer: str) -> None:
        """Pass on to `server` what `peer`, and no other host, sends to this host's address."""
        # On the host itself netserver's data socket has every address, and answers UDP from `own`.
        # Translated, that answer would belong to no connection, and a firewall would drop it.
        last_port = PORT if server == HOST else DATA_PORT
        ports = ["--dport", f"{PORT}:{last_port}", "-j", "DNAT", "--to-destination", server]
        devices = (firewall.device_towards(peer, own), DEVICE)
        keys = {device: f"net/ipv4/conf/{device}/forwarding" for device in devices}
        closed = [name for name, key in keys.items() if files.read_text(f"/proc/sys/{key}") == "0"]
        # Each goes in above the last.
        rules = [
            *(["filter", "FORWARD", "-i", device, "-j", "DROP"] for device in closed),
            ["filter", "FORWARD", "-o", DEVICE, "-j", "DROP"],
            ["filter", "FORWARD", "-s", peer, "-o", DEVICE, "-j", "ACCEPT"],
            ["filter", "FORWARD", "-i", DEVICE, "-d", peer, "-j", "ACCEPT"],
        ]
        for protocol in ("tcp", "udp"):
            rules.append(["nat", "PREROUTING", "-s", peer, "-d", own, "-p", protocol, *ports])
        for table, *rule in rules:
            firewall.insert_rule(table, rule)
        if server == HOST:
            firewall.admit(peer, own, PORT, DATA_PORT)
        for key in map(keys.get, closed):
            network_undo.change(["sysctl", "-w", f"{key}=1"], ["sysctl", "-w", f"{key}=0"])


def configuration(plug: Plug) -> list[list[str]]:
    """The arguments of `ip` that bring up a sandbox's end."""
    return [
        ["addr", "add", f"{plug.address}/{PREFIX}", "dev", "eth0"],
        ["link", "set", "eth0", "up"],
        ["route", "add", "default", "via", HOST],
    ]


def remove() -> None:
    network_undo.everything()
