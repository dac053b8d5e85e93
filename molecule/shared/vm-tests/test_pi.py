"""The Pi's firmware cannot be emulated: cmdline.txt is read by a fake, and vcgencmd is one."""

import pytest
from driving import DISTURBANCES, ROOT

pytestmark = pytest.mark.only("pi")
FIRMWARE = ROOT / "molecule/vm-aarch64/firmware"


def test_the_booted_cmdline_is_fixed_and_the_memory_cgroup_is_on(run, machine):
    line = "console=tty1 console=ttyAMA0 root=LABEL=system rootwait cgroup_enable=memory"
    assert machine.file("/boot/firmware/cmdline.txt").content_string == f"{line}\n"
    backup = machine.file("/boot/firmware/cmdline.txt.before-testbed").content
    assert backup == (FIRMWARE / "boot/firmware/cmdline.txt").read_bytes()
    stub = machine.file("/boot/cmdline.txt").content
    assert stub == (FIRMWARE / "boot/cmdline.txt").read_bytes()
    assert "memory" in run.host()["kernel"]["controllers"]


def test_a_hot_board_cools_and_a_throttled_sample_is_kept_and_repeated(lab, machine):
    # The survey takes the first answer of each command.
    machine.check_output(
        "mkdir -p /run/firmware; cd /run/firmware; "
        'printf "temp=%s\'C\\n" 48.2 81.0 >measure_temp; '
        "printf 'throttled=%s\\n' 0x0 0x0 0x50000 0x0 0x0 unreadable unreadable >get_throttled"
    )
    suite = "stacks: native\nrepetitions: 2\nwarmup: 0\nworkloads: lifecycle"
    try:
        outcome = lab.play("benchmark", suite=suite)
    finally:
        machine.check_output("rm -r /run/firmware")
    assert "waiting for the board to cool from 81.0" in outcome.output
    throttled, repeated, unknown = outcome.samples()
    assert (throttled["block"], throttled["status"], throttled["metrics"]) == (0, "rejected", {})
    assert "under-voltage, throttling" in throttled["reason"]
    assert (repeated["block"], {*repeated["flags"]} - DISTURBANCES) == (0, {"emulated"})
    assert repeated["health"]["after"] == {
        "temperature": 48.2,
        "clock": 1500398464,
        "throttled": 0,
        "throttled_from": "vcgencmd",
        "under_voltage": False,
    }
    assert "throttling-unknown" in unknown["flags"]


def test_a_folder_on_the_card_serves_as_microsd(lab, machine):
    suite = "stacks: native\nworkloads: {name: fio, storage: microsd}"
    on_card = {"microsd": {"path": "/var/lib/testbed/mnt/microsd"}}
    assert "0 of them skipped" in lab.play("preflight", suite=suite, testbed_storage=on_card).output
