"""Temporary openings in the host's firewall, for the other host of a network workload."""

from __future__ import annotations

import json
import shutil
from typing import Sequence

from ..common import paths, process
from . import network_undo


def insert_rule(table: str, rule: Sequence[str]) -> None:
    """Insert a temporary iptables rule at the top of its chain, above those of ufw and Docker."""
    iptables = ["iptables", "--wait", "-t", table]
    network_undo.change([*iptables, "-I", *rule], [*iptables, "-D", *rule])


def device_towards(peer: str, own: str) -> str:
    """Return the interface through which the address `own` reaches `peer`."""
    (route,) = json.loads(network_undo.run("ip", "-json", "route", "get", peer, "from", own))
    return str(route["dev"])


def admit(peer: str, own: str, first_port: int, last_port: int) -> None:
    """Let `peer`, and no other host, reach these ports of this host."""
    if shutil.which("iptables", path=paths.ENVIRONMENT["PATH"]):
        for protocol in ("tcp", "udp"):
            ports = ["-p", protocol, "--dport", f"{first_port}:{last_port}"]
            insert_rule("filter", ["INPUT", "-s", peer, *ports, "-j", "ACCEPT"])
    # firewalld has a table of its own, which rejects what iptables has accepted.
    if process.run(["firewall-cmd", "--state"], 60).status == 0:
        _admit_in_firewalld(peer, device_towards(peer, own), f"{first_port}-{last_port}")


def _admit_in_firewalld(peer: str, device: str, ports: str) -> None:
    command = ["firewall-cmd"]
    for query in (f"--get-zone-of-source={peer}", f"--get-zone-of-interface={device}"):
        zone = process.run(["firewall-cmd", query], 60)
        if zone.status == 0:
            command.append(f"--zone={zone.text.strip()}")
            break
    for protocol in ("tcp", "udp"):
        rule = (
            f"rule family=ipv4 source address={peer} port port={ports} protocol={protocol} accept"
        )
        # A rule that already exists belongs to the operator, and must not be removed later.
        if process.run([*command, f"--query-rich-rule={rule}"], 60).status != 0:
            network_undo.change(
                [*command, f"--add-rich-rule={rule}"], [*command, f"--remove-rich-rule={rule}"]
            )
