"""The cache of provisioned emulated machines must never hide a change to provisioning."""

import pytest

from tools import provisioned_disks


def write(checkout, name, text):
    (checkout / name).parent.mkdir(parents=True, exist_ok=True)
    (checkout / name).write_text(text)


@pytest.mark.parametrize(
    ("changed", "reused"),
    [
        ("roles/storage/tasks/mount.yml", False),
        ("plugins/modules/storage.py", False),
        ("src/testbed/host/provision/volumes.py", False),
        ("src/testbed/a_new_package/module.py", False),
        ("molecule/vm-x86_64/inventory.yml", False),
        ("uv.lock", False),
        ("molecule/vm-aarch64/inventory.yml", True),
        ("molecule/shared/vm-tests/test_reset.py", True),
        ("src/testbed/reporting/html.py", True),
        ("plugins/modules/__pycache__/storage.pyc", True),
    ],
)
def test_only_a_change_to_provisioning_needs_a_blank_machine(tmp_path, changed, reused):
    write(tmp_path, changed, "before")
    before = provisioned_disks.entry("x86_64", tmp_path / "base", tmp_path)
    write(tmp_path, changed, "after")
    assert (provisioned_disks.entry("x86_64", tmp_path / "base", tmp_path) == before) == reused


def test_an_entry_replaces_the_older_one_of_its_kind_only(tmp_path):
    cache, state, restored = tmp_path / "cache", tmp_path / "state", tmp_path / "restored"
    for name in ("provisioned-x86_64-old", "provisioned-aarch64-old", "amd64-base"):
        (cache / name).mkdir(parents=True)
    for disk in provisioned_disks.DISKS:
        write(state, disk, disk)
    provisioned_disks.save(state, cache / "provisioned-x86_64-new")
    assert {path.name for path in cache.iterdir()} == {
        "provisioned-x86_64-new",
        "provisioned-aarch64-old",
        "amd64-base",
    }
    restored.mkdir()
    provisioned_disks.restore(cache / "provisioned-x86_64-new", restored)
    assert {path.read_text() for path in restored.iterdir()} == set(provisioned_disks.DISKS)
