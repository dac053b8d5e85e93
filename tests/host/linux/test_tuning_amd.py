"""amd-pstate's active mode, on a fake /sys whose writes act as that driver's are reported to."""

import errno
import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from testbed.host.common import paths
from testbed.host.linux import tuning

BEFORE = {
    "scaling_governor": "powersave",
    "energy_performance_preference": "balance_power",
    "scaling_max_freq": "3700000",
    "scaling_driver": "amd-pstate-epp",
    "affected_cpus": "0",
}
WANTED = {"governor": "performance", "turbo": False}


@pytest.fixture
def policy(tmp_path, monkeypatch):
    folder = tmp_path / "devices/system/cpu/cpufreq/policy0"
    cppc = tmp_path / "devices/system/cpu/cpu0/acpi_cppc"
    folder.mkdir(parents=True)
    cppc.mkdir(parents=True)
    (cppc / "nominal_freq").write_text("2400")
    for name, value in BEFORE.items():
        (folder / name).write_text(value)
    write = Path.write_text

    def driver(path, text):
        forced = (folder / "scaling_governor").read_text() == "performance"
        if path.name == "energy_performance_preference" and forced:
            raise OSError(errno.EBUSY, "Device or resource busy")
        if (path.name, text) == ("scaling_governor", "performance"):
            write(folder / "energy_performance_preference", "performance")
        write(path, text)

    monkeypatch.setattr(Path, "write_text", driver)
    monkeypatch.setattr(tuning, "SYS", tmp_path)
    monkeypatch.setattr(paths, "TUNING", tmp_path / "tuning.json")
    monkeypatch.setattr("os.uname", lambda: SimpleNamespace(release="6.8.0-31-generic"))
    return folder


def values(policy):
    return {name: (policy / name).read_text() for name in BEFORE}


def test_turbo_is_capped_and_the_energy_preference_comes_back(policy):
    tuning.apply(WANTED, shares_kernel=False)
    assert [*values(policy).values()][:3] == ["performance", "performance", "2400000"]
    tuning.restore()
    assert values(policy) == BEFORE


def test_a_cap_that_the_kernel_would_ignore_is_not_claimed(policy, monkeypatch):
    monkeypatch.setattr("os.uname", lambda: SimpleNamespace(release="6.5.0-14-generic"))
    assert "reason" in tuning.apply({"turbo": False}, shares_kernel=False)["turbo"]
    assert values(policy) == BEFORE


def test_the_record_of_the_first_release_is_still_put_back(policy):
    step = {"file": str(policy / "scaling_governor"), "old": "schedutil", "new": "powersave"}
    boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    paths.TUNING.write_bytes(json.dumps({"boot": boot, "steps": [step]}).encode())
    tuning.restore()
    assert values(policy) == {**BEFORE, "scaling_governor": "schedutil"}
