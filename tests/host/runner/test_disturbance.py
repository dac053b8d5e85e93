"""Steal, swapping and the load of other programs during a sample."""

from testbed.host.runner import disturbance


def test_steal_swapping_and_foreign_load():
    parent, child = ("7", "1"), ("8", "2")
    before = disturbance.Reading(0, 0, 0, {parent: ("cron", 10, "1"), child: ("gzip", 900, "7")})
    # The child has ended, and its parent now shows ticks from long before.
    assert (
        disturbance.judge(before, disturbance.Reading(10, 40, 0, {parent: ("cron", 915, "1")}))
        == {}
    )
    # Process 1 is not counted, so a service that ends hides nothing.
    before.others["9", "3"] = ("service", 6000, "1")
    busy = disturbance.Reading(10, 60, 3, {parent: ("cron", 10, "1"), child: ("gzip", 1400, "7")})
    assert disturbance.judge(before, busy) == {
        "steal": {"percent": 6},
        "swapping": {"pages": 3},
        "foreign_load": {"percent": 50, "most": "gzip"},
    }


def test_foreign_disk_io_and_a_raid_check_are_foreign_load():
    before = disturbance.Reading(0, 0, 0, {}, {("7", "1"): ("rsync", 1 << 30, "1")})
    after = disturbance.Reading(8, 0, 0, {}, {("7", "1"): ("rsync", 2 << 30, "1")}, ("md0_resync",))
    assert disturbance.judge(before, before._replace(time=8)) == {}
    assert disturbance.judge(before, after)["foreign_load"] == {
        "bytes_per_second": 128 << 20,
        "most_io": "rsync",
        "kernel": ["md0_resync"],
    }


def test_each_disturbance_has_its_flag():
    before = disturbance.Reading(0, 0, 0, {})
    after = disturbance.Reading(10, 60, 3, {}, {}, ("md0_resync",))
    found = disturbance.judge(before, after)
    assert disturbance.flags(found) == ["steal", "swapping", "foreign-load"]
    assert disturbance.flags(disturbance.judge(before, before._replace(time=10))) == []
