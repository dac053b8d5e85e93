"""Reading a host. Written-out trees stand in for the /sys of machines that cannot exist here."""

import json
import os
import subprocess
import sys

import jsonschema
import pytest
from conftest import ROOT
from sysfs import CPU, write

from testbed.host.linux import address, folders, hardware, machine

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="namespaces need root")


def add_cpu(root, number, siblings, package, level_2="1024K", kilohertz=3000000):
    cache = {"index2": (2, level_2, siblings), "index3": (3, "32768K", package)}
    write(
        root / CPU / f"cpu{number}",
        {
            "topology/thread_siblings_list": siblings,
            "topology/core_siblings_list": package,
            "cpufreq/cpuinfo_max_freq": kilohertz,
            "cpufreq/scaling_governor": "powersave",
            **{
                f"cache/{index}/{name}": value
                for index, values in cache.items()
                for name, value in zip(("level", "size", "shared_cpu_list"), values, strict=True)
            },
        },
    )


def in_namespaces(options, setup, expression):
    code = (
        "from testbed.host.common import paths; "
        f"from testbed.host.linux import address, folders, machine; print({expression})"
    )
    argv = ["unshare", *options, "sh", "-ec", f'{setup}; "$0" -c "$1"', sys.executable, code]
    return subprocess.run(argv, capture_output=True, text=True, check=True).stdout.strip()


def test_a_server_with_two_sockets_and_256_threads(tmp_path):
    for number in range(256):
        core = number % 128
        package = "0-63,128-191" if core < 64 else "64-127,192-255"
        add_cpu(tmp_path, number, f"{core},{core + 128}", package)
    write(tmp_path, {f"devices/system/node/node{number}/cpulist": "" for number in range(8)})
    cores = {"cpus": "0-255", "threads_per_core": 2, "level_2_cache": 1 << 20}
    assert hardware.topology(tmp_path) == {
        **{"sockets": 2, "numa_nodes": 8, "cores": 128, "smt": True},
        "core_types": [{**cores, "max_frequency": 3_000_000_000}],
    }
    assert hardware.last_level_cache(tmp_path) == 64 << 20


def test_a_hybrid_processor_has_two_core_types_and_an_offline_cpu_has_none(tmp_path):
    for number, siblings, kilohertz in ((0, "0-1", 5), (1, "0-1", 5), (2, "2-3", 4), (3, "2-3", 4)):
        add_cpu(tmp_path, number, siblings, "0-5", kilohertz=kilohertz)
    for number in (4, 5):
        add_cpu(tmp_path, number, f"{number}\n\0", "0-5", level_2="2048K", kilohertz=3)
    write(tmp_path / CPU, {"cpu6/online": 0, "cpu5/cpufreq/scaling_governor": "performance"})
    found = hardware.topology(tmp_path)
    assert (found["sockets"], found["cores"]) == (1, 4)
    types = [(each["cpus"], each["max_frequency"]) for each in found["core_types"]]
    assert types == [("0-3", 5000), ("4-5", 3000)]
    assert hardware.drivers(tmp_path)["governor"] == "performance, powersave"


def test_what_sysfs_does_not_tell_is_unknown(tmp_path):
    told = [hardware.topology(tmp_path), hardware.drivers(tmp_path), hardware.drive("a", tmp_path)]
    assert [value for each in told for value in each.values() if value not in (None, [])] == []


def test_huge_pages(tmp_path):
    write(
        tmp_path / "kernel/mm",
        {
            "transparent_hugepage/enabled": "always [madvise] never",
            "transparent_hugepage/defrag": "always [defer+madvise] never",
            "hugepages/hugepages-2048kB/nr_hugepages": 512,
        },
    )
    assert hardware.huge_pages(tmp_path) == {
        **{"transparent": "madvise", "defrag": "defer+madvise", "static": {"2048kB": 512}}
    }


@pytest.mark.parametrize(
    ("disk", "model", "firmware"),
    [("nvme0n1", "model", "firmware_rev"), ("sda", "model", "rev"), ("mmcblk0", "name", "fwrev")],
)
def test_a_drive_is_described_without_its_serial(tmp_path, disk, model, firmware):
    device = {model: "Some Drive   ", firmware: "1.0", "serial": "S123"}
    write(tmp_path / "block" / disk / "device", device)
    queue = {"scheduler": "[none] mq-deadline", "write_cache": "write back"}
    write(tmp_path / "block" / disk / "queue", queue)
    assert hardware.drive(disk, tmp_path) == {
        **{"model": "Some Drive", "firmware": "1.0"},
        **{"scheduler": "none", "write_cache": "write back"},
    }


def test_this_machine_agrees_with_lscpu_and_fits_the_schema():
    found = machine.describe()
    listing = subprocess.check_output(["lscpu", "--parse=CORE,SOCKET"], text=True)
    cores = {line for line in listing.splitlines() if not line.startswith("#")}
    assert found["hardware"]["cores"] == len(cores)
    assert found["hardware"]["sockets"] == len({line.split(",")[1] for line in cores})
    schema = json.loads((ROOT / "src/testbed/schemas/host.schema.json").read_text())
    for part in ("system", "hardware", "kernel"):
        jsonschema.validate(found[part], schema["properties"][part])


def test_the_governor_and_huge_pages_are_read_again_after_tuning():
    host = machine.describe()
    host["hardware"]["governor"] = host["kernel"]["huge_pages"] = "before tuning"
    machine.refresh_tuned(host)
    assert host == machine.describe()


@pytest.mark.parametrize(
    ("stack", "bits"), [("7fe3a1c000-7fe3a3d000", 39), ("ffffd2a10000-ffffd2a31000", 48)]
)
def test_the_address_width_is_that_of_the_stack(stack, bits):
    maps = f"5580000000-5580001000 r-xp 0 0 0 /bin/a\n{stack} rw-p 00000000 00:00 0   [stack]"
    assert machine.address_bits(maps) == bits


@as_root
def test_a_container_is_another_machine_and_a_second_login_is_not():
    assert in_namespaces(["--mount"], "true", "machine.identity()") == machine.identity()
    container = in_namespaces(["--pid", "--fork", "--mount-proc"], "true", "machine.identity()")
    assert container != machine.identity()


@as_root
@pytest.mark.parametrize(
    ("routes", "expected"),
    [
        ("ip route add default dev second", "198.51.100.2"),
        (
            "ip route add default dev first metric 9; ip route add default dev second",
            "198.51.100.2",
        ),
        ("true", "192.0.2.1"),
    ],
)
def test_the_address_is_the_default_routes(routes, expected):
    setup = (
        "ip link add first type bridge; ip link add second type bridge; "
        "ip address add 192.0.2.1/24 dev first; ip address add 198.51.100.2/24 dev second; "
        f"ip link set first up; ip link set second up; {routes}"
    )
    assert in_namespaces(["--net"], setup, "address.default()") == expected


def test_a_route_to_nowhere_is_no_default():
    routes = "Iface Destination Gateway Flags RefCnt Use Metric Mask\n* 0 0 1 0 0 0 00000000"
    assert address.default_interface(routes) is None


@as_root
def test_a_folder_that_is_yet_to_be_made_has_the_flags_of_its_mount(tmp_path):
    setup = f"mount -t tmpfs -o nodev,noexec,size=1m none {tmp_path}"
    read = f"[*map(folders.folder(paths.Path('{tmp_path}/a/b')).get, ('fstype', 'flags', 'free'))]"
    assert in_namespaces(["--mount"], setup, read) == "['tmpfs', ['nodev', 'noexec'], 1048576]"


@pytest.mark.parametrize(
    ("configuration", "store"),
    [
        ("", "/var/lib/containers/storage"),
        ('[storage]\n# driver = "zfs"\ndriver = ""\ngraphroot = "/srv/c"', "/srv/c"),
        ('[storage]\ndriver = "zfs"', "None"),
    ],
)
def test_podmans_store_follows_its_configuration(configuration, store):
    assert str(folders.podman_store(configuration)) == store
