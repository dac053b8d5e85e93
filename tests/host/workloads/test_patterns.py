"""The metrics of a workload that a suite defines."""

import os
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from testbed.host.common.errors import InvalidResult
from testbed.host.workloads import patterns


def wanted(**expressions):
    kind = {"unit": "1", "better": "higher", "scale": 1}
    return {name: {"pattern": pattern, **kind} for name, pattern in expressions.items()}


def value(printed):
    return patterns.read(wanted(n="^got (.*)"), f"got {printed}\n")["n"]["value"]


@pytest.mark.parametrize(
    ("printed", "number"),
    [("2e5", 200000), (".25", 0.25), ("4.", 4), ("+8", 8), ("1.5E-03", 0.0015), ("-0.0", 0)],
)
def test_the_forms_of_a_number(printed, number):
    assert repr(value(printed)) == repr(float(number))


@given(st.floats(0, 1e300), st.sampled_from(["%r", "%.17g", "%+.17e", "%#.17G", "%.330f"]))
def test_a_number_survives_printf(number, form):
    assert value(form % number) == number


@pytest.mark.parametrize(
    "printed", ["nan", "inf", "1e999", "-2", "1_0", "0x10", "1.2.3", "e5", ".", "", "٣", "1,5"]
)
def test_what_is_no_measurement(printed):
    with pytest.raises(InvalidResult, match="not a number|not a measurement"):
        value(printed)


@pytest.mark.parametrize("pattern", [r"rate ([\d.]+)", r"([\d.]+) ops", r"rate (\d+)"])
def test_a_pattern_may_not_take_a_part_of_a_number_with_an_exponent(pattern):
    with pytest.raises(InvalidResult, match=r"out of '2.5e\+07'; let its group take the whole"):
        patterns.check(wanted(n=pattern), "rate 2.5e+07 ops", 5)
    patterns.check(wanted(n=pattern, whole=r"in (\S+)"), "rate 25 ops in 1e3", 5)


def test_a_pattern_that_backtracks_ends_at_the_deadline(monkeypatch):
    monkeypatch.setattr(patterns, "_LEAST_SECONDS", 0)
    children, fork = [], os.fork
    monkeypatch.setattr(os, "fork", lambda: children.append(fork()) or children[-1])
    began = time.monotonic()
    with pytest.raises(InvalidResult, match="pattern of slow was still searching at the sample's"):
        patterns.check(wanted(quick="(!)", slow="^((?:x+)+)$"), "x" * 80 + "!", 0.5)
    assert 0.5 <= time.monotonic() - began < 5
    with pytest.raises(ChildProcessError):
        os.waitpid(children[0], os.WNOHANG)


def test_a_pattern_that_the_hosts_python_lacks_rejects_only_the_sample():
    with pytest.raises(InvalidResult, match="cannot compile the pattern of n"):
        patterns.check(wanted(n="(?&new)"), "1", 5)


def checked(pattern, text):
    patterns.check(wanted(ops=pattern), text, 10)
    return patterns.read(wanted(ops=pattern), text)["ops"]["value"]


@pytest.mark.parametrize(
    ("pattern", "text", "whole"),
    [
        (r"ops: ([\d.]+)", "ops: 1,234,567", "1,234,567"),
        (r"(\d+) ops", "1,234,567 ops", "1,234,567"),
        (r"(\d+) ops", ".5 ops", ".5"),
        (r"([\d.]+) ops", "-5 ops", "-5"),
        (r"ops: (\d+)", "ops: 12.9", "12.9"),
    ],
)
def test_a_part_of_a_number_is_rejected(pattern, text, whole):
    with pytest.raises(InvalidResult, match=f"out of '{whole}'"):
        checked(pattern, text)


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (r"^(\d+),", "100,200"),
        (r"^rate,(\d+)", "rate,100,200"),
        (r"(\d+)\.\d+ s", "100.25 s"),
        (r"(\d+) ms", "90-100 ms"),
        (r"took (\d+)", "It took 100. Done"),
    ],
)
def test_a_field_beside_another_is_read(pattern, text):
    assert checked(pattern, text) == 100
