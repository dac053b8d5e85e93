"""C-states and x86 throttling. Files in a temporary folder stand in for the kernel's."""

import os
import struct

import pytest
import sysfs

from testbed.host.common import paths
from testbed.host.linux import procfs, tuning, x86_throttling

WANTED = {"cstate_latency": 2}


@pytest.fixture
def device(tmp_path, monkeypatch):
    sysfs.write(tmp_path / sysfs.CPU, {"cpuidle/current_driver": "intel_idle"})
    (tmp_path / "latency").touch()
    monkeypatch.setattr(tuning, "SYS", tmp_path)
    monkeypatch.setattr(tuning, "CPU_LATENCY", tmp_path / "latency")
    monkeypatch.setattr(paths, "TUNING", tmp_path / "tuning.json")
    return tmp_path / "latency"


def is_open(path):
    return any(procfs.link(os.getpid(), f"fd/{n}") == str(path) for n in os.listdir("/dev/fd"))


def test_the_device_is_held_until_the_tuning_is_put_back(device):
    outcome = tuning.apply(WANTED, shares_kernel=False)["cstate_latency"]
    assert outcome["steps"] == [{"hold": str(device), "value": 2}]
    assert (device.read_bytes(), is_open(device)) == (struct.pack("i", 2), True)
    assert not paths.TUNING.exists()
    tuning.restore()
    assert not is_open(device)


@pytest.mark.parametrize(("driver", "shares_kernel"), [("none", False), ("intel_idle", True)])
def test_nothing_is_held_without_an_idle_driver_or_in_a_container(device, driver, shares_kernel):
    sysfs.write(device.parent / sysfs.CPU, {"cpuidle/current_driver": driver})
    assert "reason" in tuning.apply(WANTED, shares_kernel)["cstate_latency"]
    assert (device.read_bytes(), is_open(device)) == (b"", False)


@pytest.mark.parametrize("value", [False, -1, "C1", 1.5, 1 << 31])
def test_a_latency_is_a_whole_number_of_microseconds(value):
    assert tuning.latency("0") == 0
    with pytest.raises(ValueError, match="microseconds"):
        tuning.latency(value)


def test_each_episode_during_a_sample_counts_once(tmp_path):
    def count(scope, cpus, value):
        for cpu in cpus:
            name = f"cpu{cpu}/thermal_throttle/{scope}_throttle_count"
            sysfs.write(tmp_path / sysfs.CPU, {name: value})

    sysfs.add_cores(tmp_path, ["0-1", "2-3"], "0-3")
    assert x86_throttling.Counters(tmp_path).after_sample() == {}
    count("core", range(4), 0)
    count("package", range(4), 0)
    counters = x86_throttling.Counters(tmp_path)
    count("package", range(4), 9)
    counters.before_sample()
    assert counters.after_sample() == {}
    count("core", (2, 3), 1)
    count("package", range(4), 12)
    assert counters.after_sample() == {"core": 1, "package": 3}
