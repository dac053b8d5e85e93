"""The CNI plugin through which an engine of the CRI sets up a pod's network.

Every pod has a network namespace of its own, with loopback up. For a network workload the runner
leaves a file in the pod's folder that names a plug of the testbed's bridge, and the plugin moves
that into the pod. So a pod is wired like the sandboxes of every other engine.
"""

from __future__ import annotations

import json
from pathlib import Path

from ...common import paths
from ...linux import network
from ...model.daemons import TemplatedFile

FOLDER = paths.CONFIGURATION / "cni"
PLUGINS = FOLDER / "bin"
_VERSION = "0.4.0"


def networks(daemon: paths.Daemon) -> Path:
    """The folder of a daemon's CNI configuration."""
    return FOLDER / daemon.name


def _plugin() -> str:
    steps = network.configuration(network.Plug("$address", "$plug"))
    configure = "\n".join(f'    nsenter --net="$CNI_NETNS" ip {" ".join(step)}' for step in steps)
    versions = json.dumps({"cniVersion": _VERSION, "supportedVersions": ["0.3.1", _VERSION]})
    result = {
        "cniVersion": _VERSION,
        "interfaces": [{"name": "%s", "sandbox": "%s"}],
        "ips": [{"version": "4", "address": "%s", "interface": 0}],
    }
    return f"""#!/bin/sh
set -e
case $CNI_COMMAND in
VERSION) echo '{versions}'; exit ;;
ADD) ;;
*) exit ;;
esac
nsenter --net="$CNI_NETNS" ip link set lo up
pod=${{CNI_ARGS#*K8S_POD_NAME=}}
# An engine refuses a pod that has no address at all.
cidr=127.0.0.1/8
for file in /run/testbed-*/"${{pod%%;*}}/{paths.POD_PLUG}"; do
    [ "$CNI_IFNAME" = eth0 ] && [ -e "$file" ] || continue
    read -r plug address <"$file"
    ip -netns "$plug" link set eth0 netns "$CNI_NETNS"
{configure}
    cidr=$address/{network.PREFIX}
done
printf '{json.dumps(result)}' "$CNI_IFNAME" "$CNI_NETNS" "$cidr"
"""


def programs() -> dict[Path, str]:
    """The plugin's script, by path. containerd also calls a plugin named `loopback`."""
    return dict.fromkeys((PLUGINS / "testbed", PLUGINS / "loopback"), _plugin())


def configuration(daemon: paths.Daemon) -> TemplatedFile:
    """Describe a daemon's CNI configuration file."""
    return {
        "template": "cni.conflist.j2",
        "dest": str(networks(daemon) / "testbed.conflist"),
        "variables": {"name": daemon.name, "cni_version": _VERSION},
    }
