"""Which smoke containers are due. Docker, KVM and Kata's release are faked: none can exist here."""

import tomllib

import pytest

from testbed.host.by_hand import catalog, install, smoke
from testbed.host.common import paths
from testbed.host.linux import kvm
from testbed.host.provision import docker_library
from testbed.host.runtimes import kata_config

SHIPPED = '[hypervisor.qemu]\npath = "/opt/kata/bin/qemu"\n[runtime]\n'


@pytest.fixture
def provision(tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "CONFIGURATION", tmp_path)
    monkeypatch.setattr(catalog, "FILE", tmp_path / "stacks.json")
    monkeypatch.setattr(kvm, "status", lambda machine: {"usable": True})
    monkeypatch.setattr(docker_library, "ensure", lambda packages, check: [])
    for step in ("_install_command", "_tiny_image", "_load"):
        monkeypatch.setattr(install.Installer, step, lambda *arguments: None)

    def ensure(stacks, check=False):
        installer = install.Installer(None, check)
        installer.ensure(stacks, {}, [], b"")
        return installer

    return ensure


@pytest.fixture
def with_kata(make, survey, tmp_path):
    """The stacks docker/mine, which is Kata with these settings, and docker/runc."""
    survey["hardware"]["kvm_device"] = True

    def plan(**settings):
        variants = {"mine": {"like": "kata", "settings": settings}}
        stacks = make("docker/mine, docker/runc", variants=variants)["stacks"]
        stacks[0]["binary"] = f"{tmp_path}/kata/bin/containerd-shim-kata-v2"
        return stacks

    return plan


def test_a_guests_configuration_follows_its_variant(provision, with_kata, tmp_path):
    defaults = tmp_path / "kata/share/defaults/kata-containers"
    defaults.mkdir(parents=True)
    (defaults / "configuration-qemu.toml").write_text(SHIPPED)
    for cache in ("auto", "never"):
        stacks = with_kata(cache=cache)
        provision(stacks)
        written = tomllib.loads(kata_config.location(stacks[0]).read_text())
        assert written["hypervisor"]["qemu"]["virtio_fs_cache"] == cache


def test_a_runtime_that_cannot_be_configured_costs_only_its_stack(provision, with_kata):
    installer = provision(with_kata())
    assert list(installer.outcome.unavailable) == ["stack:docker/mine"]
    assert "configuration-qemu.toml" in installer.outcome.unavailable["stack:docker/mine"]
    assert {test["stack"] for test in installer.smoke_tests} == {"docker/runc"}


def test_learning_an_unpinned_dockers_version_changes_nothing(provision, make, survey):
    survey["docker_version"] = None
    provision(make("docker/runc", pins="distribution")["stacks"])
    entries = catalog.read()
    entries["docker/runc"]["tested"] = smoke.fingerprint(entries["docker/runc"])
    catalog.write(entries)
    survey["docker_version"] = "26.1.5"
    stacks = make("docker/runc", pins="distribution")["stacks"]
    assert stacks[0]["components"]["engine"]["found_version"] == "26.1.5"
    again = provision(stacks)
    assert (again.outcome.changes, again.smoke_tests) == ([], [])


def test_a_check_lists_the_library_that_would_be_installed(provision, make, monkeypatch):
    monkeypatch.setattr(docker_library, "ensure", lambda packages, check: [f"check={check}"])
    assert "check=True" in provision(make("docker/runc")["stacks"], check=True).outcome.changes
    assert not catalog.FILE.exists()
