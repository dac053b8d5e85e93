"""The refusals that protect a disk, on loop devices, and a check that each of them is tested.

Swap, RAID and serials are stand-ins: the first two would change the machine's kernel, and a loop
device has no serial. The emulated machines have the real ones. Run this with `make disks`.
"""

import functools
import os
import re
from pathlib import Path
from unittest import mock

import loop_disks
import mutants
import pytest
import test_disk_decisions as table
from loop_disks import run
from stock_mount import call, provision

from testbed.host.common import paths
from testbed.host.common.errors import Refusal
from testbed.host.linux import disks, mounts
from testbed.host.provision import volumes
from testbed.host.state import ledger
from tools import isolation

pytestmark = pytest.mark.skipif(not isolation.is_confined(), reason="needs root: `make disks`")
CASES = {}


def case(function):
    CASES[function.__name__] = function
    return function


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    folder = tmp_path_factory.mktemp("disks")
    with pytest.MonkeyPatch.context() as patch, loop_disks.bench(folder, patch) as made:
        yield made


def storage(name="disk", **declared):
    named = {} if "serial" in declared else {"id": "mine"}
    device = {**named, "format": True, "filesystem": "ext4", **declared}
    folder = str(paths.mount_point(name) / paths.DATA_FOLDER)
    return {name: {"kind": "folder", "folder": folder, "device": device}}


def refused(bench, message, places=None):
    """The refusal's text, once it is certain that no byte has changed and nothing is noted."""
    before = bench.contents()
    with pytest.raises(Refusal, match=re.escape(message)) as refusal:
        provision(places or storage())
    assert bench.contents() == before
    assert not paths.LEDGER.exists()
    return str(refusal.value)


def in_use(bench, message):
    """It is refused even with the right token."""
    token = disks._contents(bench.disk, loop_disks.SIZE)[1]
    assert "is never formatted" in refused(bench, message, storage(wipe=token))


def ext4(device, label="theirs"):
    run("mkfs.ext4", "-qF", "-L", label, device)
    return device


def mounted():
    mount = mounts.holding(paths.mount_point("disk"))
    return Path(mount.source) if mount.point == str(paths.mount_point("disk")) else None


def claim(bench):
    bench.undo.callback(os.close, os.open(bench.disk, os.O_RDONLY | os.O_EXCL))


@case
def an_unknown_id(bench):
    refused(bench, "there is no disk /dev/disk/by-id/typo", storage(id="typo"))


@case
def a_serial_that_two_disks_have(bench):
    serials = {bench.disk.name: "S1", bench.other.name: "S1"}
    with mock.patch.object(disks, "_whole_disks", return_value=serials):
        refused(bench, "2 disks have the serial 'S1'", storage(serial="S1"))
        refused(bench, "0 disks have the serial 'S2'", storage(serial="S2"))


@case
def a_serial_names_its_own_disk(bench):
    serials = {bench.disk.name: "S1", bench.other.name: "S2"}
    with mock.patch.object(disks, "_whole_disks", return_value=serials):
        assert disks.find("disk", {"serial": "S2"}) == bench.other


@case
def a_partition(bench):
    refused(bench, "is a partition", storage(id=str(bench.partition())))


@case
def a_disk_of_another_kind(bench):
    refused(bench, "is no nvme device", storage("nvme"))
    refused(bench, "is no nvme device", storage("fast", kind="nvme"))


@case
def one_disk_under_two_names(bench):
    refused(bench, "name the same disk", {**storage(), **storage("second")})


@case
def a_second_disk_that_is_refused_saves_the_first(bench):
    ext4(bench.other)
    refused(bench, "holds data (ext4)", {**storage(), **storage("second", id="other")})


@case
def a_mounted_partition(bench):
    bench.mount("-r", ext4(bench.partition()))
    in_use(bench, f"p1 is mounted on {bench.folder}/theirs")


@case
def a_member_of_a_raid(bench):
    (bench.folder / "holders/md0").mkdir(parents=True)
    holders = Path("/sys/class/block", bench.disk.name, "holders")
    bench.mount("--bind", bench.folder / "holders", point=holders)
    bench.undo.callback(run, "umount", holders)
    in_use(bench, "is part of md0")


@case
def swap(bench):
    (bench.folder / "swaps").write_text(f"Filename Type\n{bench.partition()} partition\n")
    in_use(bench, "p1 is swap")


@case
def a_disk_that_backs_a_loop_device(bench):
    bench.stack_loop()
    in_use(bench, f"{bench.disk} backs loop")


@case
def a_disk_in_fstab_or_crypttab(bench):
    part = ext4(bench.partition())
    uuid = disks.probe(part)["UUID"]
    for name, line in [
        ("fstab", "LABEL=theirs /data ext4 noauto"),
        ("fstab", f"{part} /data ext4 noauto"),
        ("crypttab", f"secret UUID={uuid.upper()} none"),
    ]:
        (bench.folder / name).write_text(line)
        in_use(bench, f"p1 is in {bench.folder / name}")
        (bench.folder / name).unlink()


@case
def a_disk_that_the_kernel_holds(bench):
    claim(bench)
    in_use(bench, "cannot be seen from here")


@case
def a_disk_that_a_process_has_open(bench):
    with bench.disk.open("rb"):
        in_use(bench, f"process {os.getpid()} ")


@case
def a_disk_that_cannot_be_opened_is_not_called_free(bench):
    with pytest.raises(FileNotFoundError):
        disks.is_claimed(Path("/dev/gone"))


@case
def a_partition_that_blkid_cannot_read(bench):
    bench.partition().unlink()
    refused(bench, f"blkid cannot tell what is on {bench.disk}p1")


@case
def a_blkid_that_cannot_be_run(bench):
    with mock.patch.dict(paths.ENVIRONMENT, PATH="/nowhere"):
        refused(bench, "blkid cannot tell what is on")


@case
def a_read_only_disk(bench):
    run("blockdev", "--setro", bench.disk)
    bench.undo.callback(run, "blockdev", "--setrw", bench.disk)
    refused(bench, "is read-only")


@case
def no_consent(bench):
    refused(bench, "add `format: true`", storage(format=False))


@case
def data_of_no_known_kind(bench):
    for offset in (1000, 5 << 20, loop_disks.SIZE - 8):
        bench.write(offset, b"precious")
        refused(bench, "holds data (of no known kind)")
        bench.write(offset, bytes(8))


@case
def a_token_wipes_only_the_data_that_it_names(bench):
    part = ext4(bench.partition())
    old = re.search("wipe: (.*)`", refused(bench, "holds data (dos, ext4)"))[1]
    ext4(part, "newer")
    new = re.search("wipe: (.*)`", refused(bench, "holds data", storage(wipe=old)))[1]
    assert provision(storage(wipe=new))[0].startswith("WIPE")
    assert (mounted(), disks.partitions(bench.disk)) == (bench.disk, [])


@case
def a_disk_that_is_claimed_after_it_was_judged(bench):
    ext4(bench.disk)
    decision = disks.Decision(bench.disk, "wipe", loop_disks.SIZE)
    claim(bench)
    with mock.patch.object(disks, "decide", return_value=decision):
        refused(bench, "has come into use since it was checked")


@case
def a_folder_that_is_not_ours(bench):
    (bench.folder / "link").symlink_to(bench.folder)
    (bench.folder / "users").mkdir()
    os.chown(bench.folder / "users", 1000, 1000)
    for name in ("link", "users"):
        place = {"kind": "disk", "folder": str(bench.folder / name)}
        refused(bench, "is not a folder of root's", {"disk": place})


@case
def check_mode_changes_nothing(bench):
    ext4(bench.disk, disks.LABEL)
    provision(storage(), check=True)
    assert mounted() is None
    bench.mount("-r", bench.disk, point=paths.mount_point("disk"))
    before = bench.contents()
    changes = provision(storage(id="other"), check=True)
    assert f"FORMAT {bench.other}, and make ext4 on it" in changes
    assert (bench.contents(), mounted()) == (before, bench.disk)
    ext4(bench.other, disks.LABEL)
    assert f"mount {bench.other} on" in provision(storage(id="other"), check=True)[-1]
    assert (mounted(), paths.LEDGER.exists()) == (bench.disk, False)


@case
def a_blank_disk_is_formatted_once(bench):
    assert provision(storage())[0].startswith("FORMAT")
    (paths.mount_point("disk") / "data").write_text("kept")
    assert provision(storage()) == []
    run("umount", paths.mount_point("disk"))
    assert len(provision(storage())) == 1
    assert (paths.mount_point("disk") / "data").read_text() == "kept"


@case
def a_disk_is_in_the_ledger_before_it_is_mounted_and_has_no_folder_until_then(bench):
    point = paths.mount_point("disk")
    work = volumes.prepare(storage(), check=False)
    assert (mounted(), [*ledger.read("mounts")], [*point.iterdir()]) == (None, [str(point)], [])
    with pytest.raises(Refusal, match="is not mounted on"):
        volumes.finish(storage(), check=False)
    # A provisioning that ends right after the mount is completed by the next.
    call(*work.mounts)
    assert provision(storage())[-1] == f"make {point / paths.DATA_FOLDER}"


@case
def a_clone_with_the_same_uuid_is_not_mounted(bench):
    bench.write(0, ext4(bench.disk, disks.LABEL).read_bytes(), bench.other)
    for name, device in (("mine", bench.disk), ("other", bench.other)):
        provision(storage(id=name))
        assert mounted() == device


@case
def another_disk_takes_the_mount_point(bench):
    bench.mount(ext4(bench.other, disks.LABEL), point=paths.mount_point("disk"))
    ext4(bench.disk, disks.LABEL)
    provision(storage())
    assert mounted() == bench.disk


@case
def our_mounted_disk_is_unmounted_before_it_is_wiped(bench):
    bench.mount("-r", ext4(bench.disk), point=paths.mount_point("disk"))
    token = re.search("wipe: (.*)`", refused(bench, "holds data (ext4)"))[1]
    provision(storage(wipe=token))
    assert (mounted(), disks.probe(bench.disk)["LABEL"]) == (bench.disk, disks.LABEL)


def on_blank_disks(bench, name):
    bench.renew()
    CASES[name](bench)


@pytest.mark.parametrize("name", CASES)
def test_on_loop_devices(bench, name):
    on_blank_disks(bench, name)


def test_the_only_disks_in_reach_are_the_tests_own(bench):
    bench.renew()
    assert {path for path in Path("/dev").rglob("*") if path.is_block_device()} == {
        *(bench.disk, bench.other),
        *Path("/dev/disk/by-id").iterdir(),
    }


@pytest.fixture(scope="module")
def coverage(bench):
    """Every test, which has to pass here, with the lines that it reaches."""
    tests = [functools.partial(table.test_the_decision, row) for row in table.TABLE]
    tests += [functools.partial(on_blank_disks, bench, name) for name in CASES]
    return {test: mutants.lines_run([disks, volumes], test) for test in tests}


def fails(test):
    try:
        test()
    except (Exception, pytest.fail.Exception):
        return True
    return False


@pytest.mark.parametrize(
    "mutant",
    [*mutants.of(disks, ["find", "probe", "judge"]), *mutants.of(volumes, ["_disk", "finish"])],
    ids=lambda mutant: mutant.name,
)
def test_removing_a_guard_fails_a_test(bench, coverage, monkeypatch, mutant):
    place = (mutant.code.co_filename, mutant.line)
    tests = [test for test, lines in coverage.items() if place in lines]
    monkeypatch.setattr(mutant.function, "__code__", mutant.code)
    caught = any(map(fails, tests))
    monkeypatch.undo()
    # So that a bench that is broken cannot pass for a guard that is tested.
    on_blank_disks(bench, "no_consent")
    assert caught, "no test needs this guard; add a case for it"
