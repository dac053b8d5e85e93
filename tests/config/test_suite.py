import pytest
from conftest import ROOT

from testbed.host.common.errors import Refusal

PLAIN = """\
stacks: [podman/runc]
workloads:
  - name: fio
    storage: [disk]
    params: {bs: [4k], runtime: 10, direct: false}
"""


@pytest.mark.parametrize(
    "typed",
    [
        PLAIN.replace("\n", "\r\n"),
        "\ufeff" + PLAIN,
        PLAIN.encode("utf-16"),
        PLAIN.replace("[", "").replace("]", ""),
        PLAIN.replace("4k", "4KiB").replace("10", "10s").replace("false", "no"),
        PLAIN.replace("  - name", "    name"),
        PLAIN.replace("4k", "4\xa0KiB").replace("10", "10\u202fs"),
    ],
)
def test_a_suite_as_people_type_it(read_suite, typed):
    assert read_suite(typed) == read_suite(PLAIN)


def test_auto_may_have_a_capital(read_suite):
    assert read_suite(f"repetitions: Auto\n{PLAIN}")["cases"][0]["auto"]


def test_lists_are_axes_and_workloads_inherit(read_suite):
    suite = read_suite("""
    stacks: [native, podman/runc]
    repetitions: 7
    resources: {cpus: 1, memory: 2G}
    workloads:
      - name: fio
        storage: [nvme, tmpfs]
        cache: [cold, warm]
        resources: {memory: 1g}
        params: {rw: [read, write], bs: [4k, 1m]}
      - lifecycle
    """)
    *fio, lifecycle = suite["cases"]
    assert suite["baseline"] == "native"
    assert len(fio) == 3 * 4
    assert {case["cache"] for case in fio if case["storage"] == "tmpfs"} == {None}
    assert fio[0]["resources"] == {"cpus": 1, "memory": "1g"}
    assert (lifecycle["repetitions"], lifecycle["resources"]["memory"]) == (7, "2g")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("stacks", "stack", r":1: stack: unknown key 'stack'; the nearest is 'stacks'"),
        ("runc", "rnuc", r":1: stacks\[0\]: unknown stack .* nearest is 'podman/runc'"),
        ("fio", "fi0", r":3: workloads\[0\].name: unknown workload .* nearest is 'fio'"),
        ("disk", "nvm", r":4: workloads\[0\].storage\[0\]: .* nearest is 'nvme'"),
        ("runtime", "runtim", r":5: workloads\[0\].params.runtim: .* nearest is 'runtime'"),
        ("[4k]", "[4k, 4K]", "listed twice"),
        ("[4k]", "[]", "the list is empty"),
        ("[4k]", "1t", "larger than size"),
        ("direct: false", "iodepth: 8", "would run at iodepth 1"),
        ("direct: false", "fsync: 1", "fsync does nothing"),
        ("workloads", "repetitions: 10000000\nworkloads", "lower repetitions"),
        ("direct: false", "bs: 8k", "duplicate key"),
        ("10", "", "the value is missing"),
        ("    storage: [disk]\n", "", "needs the key 'storage'"),
        ("    storage", "\tstorage", ":4: not valid YAML.*indent with spaces"),
        ("workloads", "baseline: native\nworkloads", ":2: baseline: .*valid: podman/runc"),
        ("workloads", "repetitions: 0\nworkloads", "at least 1"),
        ("workloads", "timeout: 5\nworkloads", "not longer than the workload"),
        ("workloads", "resources: {memory: 512}\nworkloads", "give a unit"),
        ("workloads", "format: 2\nworkloads", "upgrade the testbed"),
        (
            "[4k]",
            str(list(range(512, 1000))) + ", iodepth: " + str(list(range(1, 30))),
            "10000 cells",
        ),
        ("storage: ", "storage:\xa0", "line 4 has a no-break space"),
        ("stacks: ", "stacks:\xa0", "line 1 has a no-break space"),
        (PLAIN, f"```yaml\n{PLAIN}```", "remove the ``` lines"),
        (PLAIN, "", "'stacks' is missing"),
        (PLAIN, "- a", "expected `key: value` pairs"),
    ],
)
def test_a_mistake_names_its_place_and_remedy(read_suite, old, new, message):
    with pytest.raises(Refusal, match=rf"mine\.yml.*{message}"):
        read_suite(PLAIN.replace(old, new))


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        ("[sleep, 0.1]", "a list is an axis"),
        ("[ls, -l]", "a list is an axis"),
        ("du /usr/*", "no shell runs it"),
        ("a && b", "no shell runs it"),
        ('"echo \'a"', "unclosed quote"),
    ],
)
def test_a_command_that_would_not_do_what_it_says(read_suite, argv, message):
    with pytest.raises(Refusal, match=message):
        read_suite(f"stacks: native\nworkloads:\n  name: command\n  params:\n    argv: {argv}")


def test_one_cell_cannot_be_in_a_suite_twice(read_suite):
    with pytest.raises(Refusal, match="in the suite twice"):
        read_suite("stacks: native\nworkloads: [lifecycle, lifecycle]")


@pytest.mark.parametrize("path", sorted(ROOT.glob("suites/*.yml")), ids=lambda path: path.stem)
def test_shipped_suites_load(read_suite, path):
    assert read_suite(path.read_text())["baseline"].endswith("/runc")
