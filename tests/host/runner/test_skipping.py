"""Skip reasons: a stack that the host cannot run, or one that is broken.

molecule/default has them on a real host.
"""

from testbed.host.runner import skipping
from testbed.host.runner.skipping import Skip


def test_a_limit_of_the_host_comes_before_what_broke(make):
    (stack,) = make("podman/runc")["stacks"]
    assert skipping.of_stack(stack, {"crun": "x", "image:standard:docker": "x"}) is None
    for key in ("runc", "podman", "image:standard", "image:standard:podman"):
        assert skipping.of_stack(stack, {key: "404"}) == Skip("404", broken=True)
    guest = {**stack, "needs_kvm": True}
    assert skipping.of_stack(guest, {"runc": "404"}, "no KVM") == Skip("no KVM", broken=False)


def test_the_progress_gives_a_reason_once():
    reasons = skipping.Reasons()
    told = [reasons.once(stack, f"testbed-{n:016x} died") for n, stack in enumerate("aab")]
    assert told == ["testbed-0000000000000000 died", "as before", "as for a"]
    assert reasons.once("a", "exit status 3") == "exit status 3"
