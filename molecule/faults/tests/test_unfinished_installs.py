"""Package installs that are cut off or fail, with the real apt and dpkg."""

import pytest
from conftest import INCOMPLETE

ONCE = "repetitions: 1\nwarmup: 0\nworkloads: lifecycle\n"
PODMAN = f"stacks: podman/runc\n{ONCE}"
# A package asks this script before it starts its service. Like a power cut, it ends every process
# between itself and sudo: the package's script, dpkg, apt and the testbed's module.
POWER_CUT = """#!/bin/sh
rm "$0"
pid=$PPID
while [ "$pid" -gt 1 ] && [ "$(cat /proc/$pid/comm)" != sudo ]; do
    ancestors="$pid $ancestors"
    pid=$(awk '/^PPid/ {print $2}' /proc/$pid/status)
done
kill -KILL $ancestors
"""
CONTROL = "Package: mine\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: none\n"


def unfinished(machine):
    listing = machine.check_output("dpkg-query -W -f='${Package} ${db:Status-Status}\\n'")
    states = dict(map(str.split, listing.splitlines()))
    return {name for name, state in states.items() if state.startswith(("half", "unpacked"))}


def cut_off(lab, machine, **variables):
    """Provision, and cut the power in the middle of installing a package."""
    machine.check_output(f"touch {INCOMPLETE}")
    machine.check_output("printf %%s %s | install /dev/stdin /usr/sbin/policy-rc.d", POWER_CUT)
    lab.play("provision", expect=2, **variables)


@pytest.fixture
def operators_package(machine):
    """It has a file that Podman's conmon has too."""
    machine.check_output(
        "cd /tmp && mkdir -p mine/DEBIAN mine/usr/bin && touch mine/usr/bin/conmon && "
        "printf %%s %s >mine/DEBIAN/control && dpkg-deb --build mine",
        CONTROL,
    )
    yield "/tmp/mine.deb"
    machine.check_output("dpkg --purge mine && rm -r /tmp/mine /tmp/mine.deb")


def test_the_operators_unfinished_install_is_named_and_left(lab, machine, operators_package):
    machine.check_output("dpkg --unpack %s", operators_package)
    suite = f"stacks: [podman/runc, docker/crun]\n{ONCE}"
    before = machine.check_output("dpkg -l; ls /opt/testbed/components")
    outcome = lab.play("provision", suite=suite, expect=2)
    assert "outside the testbed is unfinished: mine is unpacked" in outcome.output
    assert "dpkg --configure -a" in outcome.output
    assert machine.check_output("dpkg -l; ls /opt/testbed/components") == before


def test_a_package_that_fails_costs_only_its_stacks(lab, machine, operators_package):
    machine.check_output("dpkg --install %s", operators_package)
    outcome = lab.play("site", suite=f"stacks: [docker/runc, podman/runc]\n{ONCE}", expect=2)
    assert [sample["stack"] for sample in outcome.samples(status="ok")] == ["docker/runc"]
    reason = outcome.host()["stacks"]["podman/runc"]["reason"]
    assert "podman could not be installed" in reason
    assert "trying to overwrite '/usr/bin/conmon'" in reason
    assert unfinished(machine) == set()


def test_reset_removes_an_install_that_was_cut_off(lab, machine):
    cut_off(lab, machine, suite=PODMAN)
    assert "podman" in unfinished(machine)
    assert "which stay" not in lab.play("reset").output
    assert unfinished(machine) == set()
    assert not any(map(machine.exists, ("podman", "conmon", "dockerd")))


class TestWithoutDocker:
    @pytest.fixture(autouse=True)
    def provisioned(self, lab, machine):
        """In place of the usual fixture: the test is to install Docker."""
        if machine.exists("dockerd"):
            machine.check_output(f"touch {INCOMPLETE}")
            lab.play("reset")

    def test_the_testbeds_own_install_is_finished(self, lab, machine):
        cut_off(lab, machine)
        assert "docker.io" in unfinished(machine)
        outcome = lab.play("site", suite=f"stacks: docker/runc\n{ONCE}")
        assert [sample["status"] for sample in outcome.samples()] == ["ok"]
        assert unfinished(machine) == set()
        assert "docker.io" in machine.check_output("apt-mark showhold")
