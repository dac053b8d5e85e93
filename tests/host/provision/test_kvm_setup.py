"""What KVM lacks on a host. A folder of plain files stands in for /sys/module and /dev."""

import grp
import os

import pytest

from testbed.host.common import paths
from testbed.host.linux import kvm
from testbed.host.provision import kvm_setup
from testbed.host.state import ledger


@pytest.fixture(autouse=True)
def host(tmp_path, monkeypatch):
    places = {"_LOADED": "", "_DEV": "", "_AT_BOOT": "load/testbed.conf", "_RULES": "udev/rules"}
    for name, path in places.items():
        monkeypatch.setattr(kvm_setup, name, tmp_path / path)
    monkeypatch.setattr(paths, "STATE", tmp_path)
    monkeypatch.setattr(paths, "LEDGER", tmp_path / "ledger.json")
    monkeypatch.setattr(kvm, "vendor_module", lambda: "kvm_amd")
    monkeypatch.setattr(grp, "getgrall", lambda: [grp.struct_group(("kvm", "", os.getgid(), []))])


def test_only_missing_modules_are_loaded(tmp_path):
    (tmp_path / "vhost_net").mkdir()
    assert kvm_setup.modules_to_load() == ["kvm_amd", "vhost_vsock"]


def test_a_module_that_does_not_load_is_not_loaded_at_boot():
    (file,) = kvm_setup.prepare_files(["vhost_vsock"], check=False)
    assert file["content"] == "kvm_amd\nvhost_net\n"
    assert [*ledger.read("files")] == [file["dest"]]
    kvm_setup._AT_BOOT.write_text(file["content"])
    assert kvm_setup.prepare_files(["vhost_vsock"], check=False) == []


def test_the_rule_is_written_only_for_a_device_that_the_group_cannot_use(tmp_path):
    device = tmp_path / "kvm"
    device.touch(mode=0o600)
    assert kvm_setup.closed_devices() == [str(device)]
    assert 'KERNEL=="kvm", GROUP="kvm"' in kvm_setup.prepare_files([], check=True)[1]["content"]
    assert [*tmp_path.iterdir()] == [device]
    device.chmod(0o660)
    assert kvm_setup.closed_devices() == []
    assert len(kvm_setup.prepare_files([], check=True)) == 1
