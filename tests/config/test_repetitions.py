import pytest

from testbed.host.common.errors import Refusal

TOP = "stacks: [podman/runc, native]\n"


def spans(suite):
    return [(c["repetitions"], c["max_repetitions"], "auto" in c) for c in suite["cases"]]


@pytest.mark.parametrize(
    ("keys", "cap"), [("", 30), ("budget: 30min\n", 300), ("max_repetitions: 12\n", 12)]
)
def test_auto_starts_with_three_blocks_and_a_workload_may_fix_its_own(read_suite, keys, cap):
    workloads = "workloads: [lifecycle, {name: syscall, repetitions: 4}]"
    suite = read_suite(f"{TOP}repetitions: auto\n{keys}{workloads}")
    assert spans(suite) == [(3, cap, True), (4, 4, False)]
    assert suite.get("budget") == (1800 if "budget" in keys else None)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("budget: 1h", "limits the time of `repetitions: auto`"),
        ("repetitions: auto\nbudget: soon", "such as 10, 10s"),
        ("repetitions: automatic", "or `auto`"),
        ("repetitions: auto\nprecision: 2%", "give repetitions a number"),
        ("repetitions: auto\nmax_repetitions: 2", "below the 3 repetitions"),
        ("placement: numa", "placement"),
    ],
)
def test_a_wrong_setting_is_refused(read_suite, keys, message):
    with pytest.raises(Refusal, match=message):
        read_suite(f"{TOP}{keys}\nworkloads: lifecycle")


def test_a_budget_applies_to_any_suite(checked):
    suite = checked("provision", testbed_suite="full", testbed_budget="2h")["suite"]
    assert ({*spans(suite)}, suite["budget"]) == ({(3, 300, True)}, 7200)
