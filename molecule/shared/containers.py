"""What the tests do with disposable hosts, beside running playbooks."""

import os
import subprocess
import sys

from driving import ROOT


def left_on(machine):
    return machine.check_output(
        "ps -eo comm= | grep -E '^(exe|runsc|conmon|containerd-shim|sleep|fio|perf)'; "
        "podman ps -aq 2>/dev/null; docker ps -aq; ls /sys/class/net /run/netns | grep testbed; "
        "find /var/lib/testbed/testbed-data /var/lib/testbed/tmpfs -mindepth 1; :"
    )


def disposable(verb, name, *options):
    mirror = ["--mirror", os.environ["MIRROR"]] if verb == "up" and "MIRROR" in os.environ else []
    argv = [sys.executable, "-m", "tools.disposable", verb, name, *options, *mirror]
    subprocess.run(argv, cwd=ROOT, check=True)


def take(command, target, name="trixie"):
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("wb") as stream:
        ssh = ["ssh", "-F", ROOT / ".hosts" / name / "ssh_config", name]
        subprocess.run([*ssh, f"PATH=$PATH:/usr/sbin; {command}"], stdout=stream, check=True)
