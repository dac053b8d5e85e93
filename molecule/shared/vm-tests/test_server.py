"""The kernel command line of the x86_64 machine, which boots through GRUB."""

import pytest

pytestmark = pytest.mark.only("server")


def test_the_chosen_cgroup_mode_was_booted_through_grub(run):
    kernel = run.host()["kernel"]
    assert kernel["cgroups"] == "v1"
    assert "systemd.unified_cgroup_hierarchy=0" in kernel["command_line"]
    assert run.host()["awaits_reboot"] == []


@pytest.fixture
def grub_restored_afterwards(machine):
    files = "etc/default/grub.d boot/grub/grub.cfg"
    machine.check_output(f"tar -C / -cf /run/grub.tar {files}")
    yield
    machine.check_output("tar -C / -xf /run/grub.tar && rm /run/grub.tar")


@pytest.mark.usefixtures("grub_restored_afterwards")
def test_without_consent_it_says_what_waits_for_a_reboot(lab, machine):
    boot = "cat /proc/sys/kernel/random/boot_id"
    before = machine.check_output(boot)
    outcome = lab.play(
        "provision",
        suite="stacks: native\nworkloads: lifecycle",
        testbed_cgroups="v2",
        testbed_allow_reboot=False,
    )
    assert "A reboot is needed for cgroups v2" in outcome.output
    assert machine.check_output(boot) == before
    assert machine.file("/boot/grub/grub.cfg").contains("cgroup_hierarchy=1")
