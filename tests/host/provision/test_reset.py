"""Reset, on folders that stand in for a host's. It runs only where the machine is out of reach."""

import os
import pwd
import shutil
import subprocess
from pathlib import Path

import pytest

from testbed.host.common import paths
from testbed.host.common.errors import Refusal
from testbed.host.engines.crio import daemon as crio
from testbed.host.engines.podman import Podman
from testbed.host.linux import mounts, permissions
from testbed.host.provision import boot, cmdline, components, reset
from testbed.host.state import ledger, runs, services
from tools import isolation

pytestmark = pytest.mark.skipif(not isolation.is_confined(), reason="needs root")
STOCK = "console=tty1 root=PARTUUID=ab-02 cgroup_disable=memory"


@pytest.fixture(autouse=True)
def host(tmp_path, monkeypatch):
    def moved(path):
        return tmp_path / path.relative_to("/")

    monkeypatch.setattr(paths, "OWNED", tuple(map(moved, paths.OWNED)))
    for name, value in list(vars(paths).items()):
        if isinstance(value, Path):
            monkeypatch.setattr(paths, name, moved(value))
    paths.STATE.parent.mkdir(parents=True)
    monkeypatch.setattr(permissions, "sources", list)
    monkeypatch.setattr(components, "system_engine", lambda name: None)
    monkeypatch.setattr(services, "present", lambda daemons: [])
    monkeypatch.setattr(boot, "_FSTAB", tmp_path / "fstab")


def run(check=False):
    done = reset.Reset(check)
    done.run()
    return done


@pytest.mark.parametrize("check", [False, True])
def test_a_host_that_has_nothing_gets_no_lock_file(check):
    assert run(check).changes == []
    assert not paths.STATE.exists()


def test_the_lock_is_held_to_the_end_and_goes_last(monkeypatch):
    paths.IMAGES.mkdir(parents=True)
    ledger.note("holds", {})
    delete, held = reset.Reset._delete, []
    monkeypatch.setattr(
        reset.Reset, "_delete", lambda *args: (held.append(runs.busy()), delete(*args))
    )
    assert run().changes[-2:] == [f"delete {paths.LEDGER}", f"delete {paths.LOCK}"]
    assert all(held)
    assert not paths.STATE.exists()


@pytest.mark.parametrize("check", [False, True])
def test_it_is_refused_during_provisioning(check):
    paths.IMAGES.mkdir(parents=True)
    with runs.maintenance(), pytest.raises(Refusal, match="being provisioned"):
        run(check)
    assert paths.IMAGES.exists()


@pytest.fixture
def edited(tmp_path):
    path = tmp_path / "boot/cmdline.txt"
    path.parent.mkdir()
    path.write_text(STOCK)
    boot.edit(path, (cmdline.MEMORY_ON,), check=False)
    return path


@pytest.mark.parametrize("note", [None, "This file has moved\nto another folder\n"])
def test_a_command_line_that_has_moved_is_left_to_the_operator(edited, note):
    edited.unlink()
    if note:
        edited.write_text(note)
    (warning,) = run().kept
    assert "remove cgroup_enable=memory, and put back cgroup_disable=memory" in warning
    assert (edited.read_text() if edited.exists() else None) == note
    assert not paths.STATE.exists()


def test_an_unmounted_boot_partition_is_named_before_anything_is_removed(edited, tmp_path):
    own = tmp_path / "ours.conf"
    ledger.own_file(own, "", check=False)
    (tmp_path / "fstab").write_text(f"LABEL=boot {edited.parent} vfat defaults 0 2\n")
    away = edited.rename(tmp_path / "away")
    with pytest.raises(Refusal, match=f"while {edited.parent} is not mounted; mount it"):
        run()
    assert own.exists()
    away.rename(edited)
    assert run().needs_reboot
    assert edited.read_text() == STOCK


def test_a_home_that_root_may_not_enter(tmp_path, monkeypatch):
    """NFS treats root as nobody, and so does this test."""
    (tmp_path / "home").mkdir(mode=0o700)
    user = pwd.struct_passwd(("user", "x", 1000, 1000, "", str(tmp_path / "home"), "/bin/sh"))
    monkeypatch.setattr(pwd, "getpwall", lambda: [user])
    os.seteuid(65534)
    try:
        assert not Podman.is_used_without_root()
    finally:
        os.seteuid(0)
    (tmp_path / "home/.local/share/containers/storage").mkdir(parents=True)
    assert Podman.is_used_without_root()


@pytest.mark.parametrize("own_gvisor", [False, True])
def test_gvisors_empty_namespaces_are_unmounted(tmp_path, monkeypatch, own_gvisor):
    (paths.COMPONENTS / "runsc").mkdir(parents=True)
    monkeypatch.setitem(paths.ENVIRONMENT, "PATH", f"{tmp_path}:/usr/sbin:/sbin:/bin")
    if own_gvisor:
        (tmp_path / "runsc").touch(mode=0o755)
    elif shutil.which("runsc", path=paths.ENVIRONMENT["PATH"]):
        pytest.skip("this machine has a gVisor")
    ours, shared = crio.DAEMON.state / "gvisor/null-netns", Path("/run/runsc/null-netns")
    for point in (ours, shared):
        point.parent.mkdir(parents=True, exist_ok=True)
        point.touch()
    # Two sandboxes that start at once leave two mounts on one point.
    for point in (ours, ours, shared):
        subprocess.run(["unshare", f"--net={point}", "true"], check=True)
    run()
    left = [mount.point for mount in mounts.table() if mount.point.endswith("/null-netns")]
    for point in left:
        subprocess.run(["umount", point], check=True)
    assert left == ([str(shared)] if own_gvisor else [])
