"""The proof of gVisor's flags, with a listing in the form that `runsc flags` prints."""

import pytest

from testbed.host.common.errors import InvalidResult
from testbed.host.runtimes import gvisor_proof

LISTING = """\
  -debug
    \tlog more.
  -directfs
    \topen files from the sentry. (default true)
  -file-access value
    \thow to validate the root: exclusive (default), shared.
  -network value
    \twhich stack: sandbox (default), host, none.
  -overlay2 value
    \twhat to wrap, as
    \t* 'none', or
    \t* MOUNT:MEDIUM (default root:self)
  -platform string
    \twhich platform: systrap (default), ptrace. (default "systrap")
  -queues int
    \thow many.
  -tomorrow value
    \ta type that is new.
"""


def check(wanted, *arguments):
    gvisor_proof.check_flags(
        wanted, ("runsc-sandbox", *arguments, "boot"), gvisor_proof.defaults(LISTING)
    )


def test_defaults_include_those_that_runsc_does_not_print():
    assert gvisor_proof.defaults(LISTING) == {
        "debug": "false",
        "directfs": "true",
        "file-access": "exclusive",
        "network": "sandbox",
        "overlay2": "root:self",
        "platform": "systrap",
        "queues": "0",
    }


@pytest.mark.parametrize(
    ("name", "value", "default"),
    [
        ("network", "host", "sandbox"),
        ("file-access", "shared", "exclusive"),
        ("overlay2", "all:memory", "root:self"),
        ("directfs", "false", "true"),
        ("debug", "true", "false"),
    ],
)
def test_a_flag_that_did_not_reach_the_sandbox_fails(name, value, default):
    with pytest.raises(InvalidResult, match=f"runs with --{name}={default}, not {value}"):
        check({name: value})
    check({name: value}, f"--{name}={value}")
    check({name: default})


@pytest.mark.parametrize("name", ["tomorrow", "unlisted"])
def test_a_flag_without_evidence_fails(name):
    with pytest.raises(InvalidResult, match=f"nothing shows that gVisor runs with --{name}=x"):
        check({name: "x"})


def test_an_empty_listing_proves_nothing():
    with pytest.raises(InvalidResult, match="nothing shows"):
        gvisor_proof.check_flags({"network": "sandbox"}, (), gvisor_proof.defaults(""))
