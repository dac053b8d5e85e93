"""Small /sys trees with the shapes of machines that cannot exist here."""

from testbed.host.common import units

CPU = "devices/system/cpu"


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{text}\n")


def add_cores(root, cores, shares_cache, level_2="1024K", kilohertz=3000000):
    """Add cores such as "0,8" that have one level 3 cache, with the CPUs `shares_cache`."""
    for core in map(str, cores):
        files = {
            "topology/thread_siblings_list": core,
            "topology/core_siblings_list": shares_cache,
            "cpufreq/cpuinfo_max_freq": kilohertz,
        }
        for level, size, shared in ((2, level_2, core), (3, "8192K", shares_cache)):
            cache = {"level": level, "size": size, "shared_cpu_list": shared}
            files.update({f"cache/index{level}/{name}": value for name, value in cache.items()})
        for number in units.cpu_numbers(core):
            write(root / CPU / f"cpu{number}", files)


def add_node(root, number, cpus, gibibytes):
    mask = sum(1 << cpu for cpu in units.cpu_numbers(cpus)) if cpus else 0
    files = {
        "cpumap": f"{mask >> 32:08x},{mask & 0xFFFFFFFF:08x}",
        "meminfo": f"Node {number} MemTotal: {gibibytes << 20} kB",
    }
    write(root / f"devices/system/node/node{number}", files)


def two_sockets(root, gibibytes=(16, 16)):
    """Eight cores on each, without SMT."""
    for node, cpus in enumerate(("0-7", "8-15")):
        add_cores(root, units.cpu_numbers(cpus), cpus)
        add_node(root, node, cpus, gibibytes[node])


def chiplets(root):
    """Two nodes of two caches of three cores, whose second threads are numbered last."""
    for first in range(0, 12, 3):
        cores = [f"{n},{n + 12}" for n in range(first, first + 3)]
        add_cores(root, cores, f"{first}-{first + 2},{first + 12}-{first + 14}")
    add_node(root, 0, "0-5,12-17", 16)
    add_node(root, 1, "6-11,18-23", 16)


def hybrid(root):
    """Six fast cores with two threads, of which two are favoured, and eight efficient ones."""
    add_cores(root, ["0-1", "2-3", "8-9", "10-11"], "0-19", "1280K", 5000000)
    add_cores(root, ["4-5", "6-7"], "0-19", "1280K", 5200000)
    add_cores(root, range(12, 20), "0-19", "2048K", 3900000)
    add_node(root, 0, "0-19", 32)


def big_little(root):
    """Four slow cores, and then two fast ones."""
    add_cores(root, range(4), "0-3", "512K", 1400000)
    add_cores(root, (4, 5), "4-5", "1024K", 1800000)


def raspberry_pi(root):
    """A Pi 4 under NUMA emulation, where each node lists every CPU."""
    add_cores(root, range(4), "0-3")
    add_node(root, 0, "0-3", 2)
    add_node(root, 1, "0-3", 2)


def two_cpus(root):
    add_cores(root, range(2), "0-1")
    add_node(root, 0, "0-1", 8)
