"""What preflight makes of a Debian 11 host."""

import pytest

STACKS = "podman/runc, docker/runc, containerd/runc, containerd-cri/runc"


@pytest.fixture(autouse=True)
def debian_11(survey):
    survey["system"].update(id="debian", version="11")


@pytest.mark.parametrize("pins", ["auto", "distribution"])
def test_its_own_containerd_is_skipped_and_not_installed(make, pins):
    made = make(STACKS, pins=pins)
    reasons = [stack["skip"] for stack in made["stacks"]]
    assert reasons[:2] == [None, None]
    assert all("containerd 1.4" in reason and "1.6 or later" in reason for reason in reasons[2:])
    assert "containerd" not in [part["name"] for part in made["setup"]["components"]]


def test_upstreams_containerd_is_planned(make):
    assert [stack["skip"] for stack in make(STACKS, pins="upstream")["stacks"]] == [None] * 4
