"""Whether a missing gVisor shim makes a stack broken, or only unable to run."""

from testbed.host.common.errors import Unavailable
from testbed.host.runtimes import gvisor_shim


def test_a_shim_that_failed_to_build_is_broken_and_one_that_the_pin_lacks_is_not(make):
    (stack,) = make("containerd-cri/gvisor")["stacks"]
    assert isinstance(gvisor_shim.missing_shim(stack), Unavailable)
    stack["components"]["runtime"]["origin"] = {"go": "gvisor.dev/gvisor/runsc@v1"}
    assert not isinstance(gvisor_shim.missing_shim(stack), Unavailable)
