"""Reset removes what the testbed added to the machine, and reboots it."""

import json


def test_reset_restores_the_machine(lab, machine, disk_tools):
    added = json.loads(machine.file("/var/lib/testbed/ledger.json").content_string)["packages"]
    lab.play("reset")
    assert "podman" in added
    assert not machine.exists("podman")
    assert machine.exists("sfdisk")
    assert machine.file("/etc/fstab").content_string == "LABEL=system / ext4 defaults 0 0\n"
    assert (
        machine.check_output("apt-mark showhold; find /etc /boot /opt /var/lib -name '*testbed*'")
        == ""
    )
    # It was rebooted, with its old kernel command line.
    assert "cgroup_hierarchy" not in machine.file("/proc/cmdline").content_string
    assert machine.file("/sys/fs/cgroup/cgroup.controllers").exists
