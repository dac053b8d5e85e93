"""What a failed download or image breaks, and when provisioning fails because of it."""

from testbed.planning import outcome
from testbed.store import folder


def test_an_image_costs_only_the_cells_that_need_it(make):
    plan = make("podman/runc, docker/runc", "lifecycle, syscall, nginx")
    plan["cases"][1]["image"] = "mine"
    unavailable = {"image:mine:docker": "no room", "image:standard:native": "tar", "x": "other"}
    assert outcome.broken(plan, unavailable, ["no room"]) == [
        "nginx on podman/runc, nginx on docker/runc: BROKEN: tar",
        "syscall on docker/runc: BROKEN: no room",
        "not provisioned, and no stack needs it: other",
    ]
    assert outcome.broken(plan, {"x": "404"}, ["404"]) == ["BROKEN: 404"]
    assert outcome.needed(plan, unavailable) == ["image:mine:docker", "image:standard:native"]
    plan["setup"]["images"] = ["standard", "mine"]
    assert folder.as_provisioned(plan, unavailable)["setup"]["images"] == ["standard", "mine"]
    assert folder.as_provisioned(plan, ["image:mine"])["setup"]["images"] == ["standard"]


def test_provisioning_fails_if_strict_or_after_a_failed_step():
    assert outcome.failure({}, [], strict=True) is None
    assert outcome.failure({"runc": "not offered"}, [], strict=False) is None
    assert outcome.failure({"runc": "not offered"}, [], strict=True).endswith("is set: runc")
    assert "1 download(s)" in outcome.failure({"runc": "404"}, ["404"], strict=False)
