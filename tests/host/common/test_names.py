import pytest
from hypothesis import given
from hypothesis import strategies as st

from testbed.host.common.names import case_label, nearest, unknown

KNOWN = [
    "precision",
    "experiment",
    "bs",
    "memory",
    "podman/crun",
    "docker/runc",
    "testbed_run",
    "mine.yml",
    "Kata",
]


@pytest.mark.parametrize(
    ("typed", "suggested"),
    [
        ("precission", "precision"),
        ("sb", "bs"),
        ("mem", "memory"),
        ("MEMORY", "memory"),
        ("kata", "Kata"),
        ("crun", "podman/crun"),
        ("podman-crun", "podman/crun"),
        ("dokcer/runc", "docker/runc"),
        ("mien.yml", "mine.yml"),
        ("env", None),
        ("client", None),
        ("1", None),
        ("podman/wasm", None),
        ("testbed_foo", None),
        ("other.yml", None),
    ],
)
def test_only_a_near_name_is_suggested(typed, suggested):
    assert nearest(typed, KNOWN) == suggested


def test_the_valid_names_are_listed_either_way():
    assert unknown("key", "env", ["seed", "bs"]) == "unknown key 'env' (valid: bs, seed)"
    assert (
        unknown("key", "sed", ["seed"]) == "unknown key 'sed'; the nearest is 'seed' (valid: seed)"
    )


@given(
    st.sampled_from(["precision", "experiment", "memory"]),
    st.integers(0, 5),
    st.text("xq", max_size=1),
)
def test_one_wrong_or_missing_letter_is_near(name, place, letter):
    assert nearest(name[:place] + letter + name[place + 1 :], KNOWN) == name


def test_a_label_keeps_a_parameter_apart_from_a_limit_of_the_same_name():
    case = {"workload": "pi-io", "params": {"memory": "2g"}, "storage": None}
    label = case_label({**case, "resources": {"memory": "6g", "cpus": 1}})
    assert label == "pi-io memory=2g resources.memory=6g cpus=1"
