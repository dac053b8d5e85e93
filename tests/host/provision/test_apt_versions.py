"""Which package versions satisfy a pin."""

import pytest

from testbed.host.provision import apt


@pytest.mark.parametrize(
    ("version", "fits"),
    [
        ("1.21-1", True),
        ("2:1.21+ds1-2", True),
        ("1.21", True),
        ("1.21.1-1", False),
        ("1.210", False),
    ],
)
def test_a_pin_names_one_release(version, fits):
    assert apt.satisfies(version, "1.21") == fits
