import pytest
from hypothesis import given
from hypothesis import strategies as st

from testbed.host.common import units


@pytest.mark.parametrize("typed", ["4k", "4K", "4KiB", "4 KB", "4kb", 4096, "4096B", " 4Ki "])
def test_sizes_have_one_spelling(typed):
    assert units.size(typed) == "4k"


@pytest.mark.parametrize("typed", [10, "10", "10s", "10 s", 10.0, "10000ms", "10sec"])
def test_durations_have_one_spelling(typed):
    assert repr(units.duration(typed)) == "10"


@pytest.mark.parametrize("reader", [units.size, units.duration, units.number, units.count])
@pytest.mark.parametrize("typed", ["", 0, -1, True, "1,5", "4x", "nan", "inf", "1e3", "٤"])
def test_anything_else_is_refused(reader, typed):
    with pytest.raises(ValueError, match="is not"):
        reader(typed)


def test_fractions_of_a_unit():
    assert units.size("1.5g") == "1536m"
    with pytest.raises(ValueError, match="whole number of bytes"):
        units.size("0.1k")


@given(st.integers(1, 1 << 50))
def test_a_size_survives_its_spelling(count):
    assert units.size_bytes(units.size(count)) == count


@given(st.sets(st.integers(0, 64), min_size=1))
def test_a_cpuset_survives_its_spelling(cpus):
    assert units.cpu_numbers(units.cpuset(",".join(map(str, cpus)))) == sorted(cpus)
