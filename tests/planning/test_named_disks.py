"""Disks under names of the operator's own. The surveys are written out."""

import pytest
from hosts import place

from testbed.host.common.errors import Refusal
from testbed.planning import plan, storage

TWO = {
    "fast": {"kind": "nvme", "serial": "S1", "format": True},
    "roomy": {"kind": "nvme", "id": "nvme-S2", "format": True, "filesystem": "xfs"},
}


@pytest.fixture
def planned(checked, survey, catalogue, tmp_path):
    for name, device in (("fast", "/dev/nvme0n1"), ("roomy", "/dev/nvme1n1")):
        survey["devices"][name] = {"device": device, "action": "format", "size": 1 << 40}

    def make(declared, used="own", other_disks=tuple):
        suite = tmp_path / "suite.yml"
        suite.write_text(f"stacks: native\nworkloads: [{{name: fio, storage: {used}}}]")
        given = checked("site", other_disks, testbed_suite=str(suite), testbed_storage=declared)
        return plan.make("h1", given, survey, catalogue["pin_sets"])

    return make


@pytest.mark.parametrize("used", ["own", "[fast, roomy]"])
def test_two_drives_of_one_kind_are_each_announced_mounted_and_measured(planned, used):
    made = planned(TWO, used)
    assert [case["storage"] for case in made["cases"]] == ["fast", "roomy"]
    assert made["storage"]["roomy"]["folder"] == "/var/lib/testbed/mnt/roomy/testbed-data"
    assert "/dev/nvme1n1 will be FORMATTED as roomy" in plan.describe(made)
    assert {"e2fsprogs", "xfsprogs"} <= {*made["setup"]["tools"]}


def test_the_hosts_guards_get_the_kind(checked, planned):
    assert (
        storage.to_survey(checked("storage", testbed_storage=TWO))["devices"]["fast"]["kind"]
        == "nvme"
    )
    assert planned(TWO)["setup"]["storage"]["fast"]["device"]["kind"] == "nvme"


def test_a_refusal_of_the_survey_stops_the_plan(planned, survey):
    survey["devices"]["roomy"] = {"refusal": "/dev/nvme1n1 is in use"}
    with pytest.raises(Refusal, match=r"testbed_storage\.roomy: /dev/nvme1n1 is in use"):
        planned(TWO)


def test_a_serial_and_an_id_of_one_disk_are_refused(planned, survey):
    survey["devices"]["roomy"]["device"] = "/dev/nvme0n1"
    with pytest.raises(Refusal, match="fast and roomy name the same disk, /dev/nvme0n1"):
        planned(TWO)


def test_two_folders_share_a_filesystem_only_under_the_built_in_names(planned, survey):
    for name in ("disk", "nvme", "other"):
        survey["places"][name] = place("/mnt", disks=["nvme2n1"])
    assert len(planned({"disk": {"path": "/mnt"}, "nvme": {"path": "/mnt"}})["storage"]) == 2
    with pytest.raises(Refusal, match="nvme and other name the same disk"):
        planned({"nvme": {"path": "/mnt"}, "other": {"kind": "disk", "path": "/mnt"}})


@pytest.mark.parametrize(
    ("found", "message"),
    [
        (place("/mnt"), "on sda, which is not nvme storage"),
        (place("/mnt", disks=["nvme2n1"], on_system=True), "system_disk: true"),
    ],
)
def test_a_folder_is_checked_by_its_kind(planned, survey, found, message):
    survey["places"]["other"] = found
    with pytest.raises(Refusal, match=message):
        planned({"other": {"kind": "nvme", "path": "/mnt"}})


def test_a_name_that_only_another_host_has_is_skipped(planned):
    (case,) = planned({}, "fast", other_disks=lambda: {"fast"})["cases"]
    assert "this host has no storage fast" in case["skip"]["native"]


def test_a_name_that_no_host_has_is_a_mistake_in_the_suite(planned):
    with pytest.raises(Refusal, match=r"suite.yml:2: .* the nearest is 'fast'"):
        planned(TWO, "fats")


@pytest.mark.parametrize(
    ("name", "kind", "message"),
    [
        ("fast", None, "needs a `kind`"),
        ("fast", "ssd", "testbed_storage.fast.kind"),
        ("nvme", "disk", "is a kind already"),
        *(
            (name, "disk", "cannot name a disk")
            for name in ("a/b", "my disk", "Fast", "own", "rootfs", "big-tmpfs", 1)
        ),
    ],
)
def test_a_bad_name_or_kind_is_refused(checked, name, kind, message):
    entry = {"path": "/mnt", "kind": kind} if kind else {"path": "/mnt"}
    with pytest.raises(Refusal, match=message):
        checked("storage", testbed_storage={name: entry})
