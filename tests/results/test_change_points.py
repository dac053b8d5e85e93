"""The calibration of docs/history.md, in seeded simulations."""

import itertools
import math
import random

import numpy as np
import pytest

from testbed.results import change_points

MARGIN = 0.05


def noisy(generator, *levels, noise=0.03):
    """The logarithms of a series. Each level is a factor and its number of runs."""
    return [math.log(f) + generator.gauss(0, noise) for f, runs in levels for _ in range(runs)]


def found(values, series=1, errors=None):
    return change_points.find(values, errors or [0] * len(values), MARGIN, series)


def places(values, **options):
    return [step.start for step in found(values, **options).steps]


@pytest.mark.parametrize("before", [10, 27])
@pytest.mark.parametrize("factor", [1.15, 0.85])
def test_a_step_of_15_percent_is_found_within_3_runs_at_3_percent_noise(before, factor):
    generator = random.Random(f"{before} {factor}")
    histories = (noisy(generator, (1, before), (factor, 3)) for _ in range(200))
    hits = sum(any(abs(place - before) <= 1 for place in places(each)) for each in histories)
    assert hits >= 190


def test_at_most_5_percent_of_steady_histories_raise_an_alarm_in_any_of_30_runs():
    generator = random.Random(1)
    histories = (noisy(generator, (1, 30)) for _ in range(300))
    assert sum(any(places(each[:n]) for n in range(2, 31)) for each in histories) <= 15


def test_the_series_of_a_history_share_its_false_alarms():
    generator = random.Random(2)
    alarms = sum(
        any(places(noisy(generator, (1, 30), noise=0.06), series=20) for _ in range(20))
        for _ in range(100)
    )
    assert alarms <= 5


def test_a_regression_that_was_undone_is_two_steps_in_a_long_series():
    steps = found(noisy(random.Random(3), (1, 500), (1.2, 8), (1, 492))).steps
    assert [step.start for step in steps] == [500, 508]
    size = steps[0].size.ratio()
    assert size["low"] < 1.2 < size["high"] < 1.25


def test_one_odd_run_is_no_change_once_the_next_is_back():
    values = noisy(random.Random(4), (1, 10), (2, 1), (1, 5))
    assert places(values[:11]) == [10]
    assert (places(values), found(values).outliers) == ([], [10])


def test_a_run_with_a_wide_interval_of_its_own_makes_no_step():
    values = noisy(random.Random(5), (1, 10), (1.4, 1))
    assert places(values) == [10]
    assert places(values, errors=[0.01] * 10 + [0.2]) == []


def test_values_without_noise_have_only_the_steps_above_the_margin():
    assert places([0.0] * 100 + [0.04] * 100 + [0.3] * 5) == [200]


def test_the_partition_is_the_best_of_all():
    generator = random.Random(6)
    for _ in range(5):
        values = np.array(noisy(generator, (1, 3), (1.1, 3), (1.2, 2), noise=0.04))

        def cost(bounds, values=values):
            parts = (values[a:b] for a, b in itertools.pairwise(bounds))
            return sum(((part - part.mean()) ** 2).sum() + 0.004 for part in parts)

        inner = (c for n in range(8) for c in itertools.combinations(range(1, 8), n))
        assert change_points.partition(values, 0.004) == min(([0, *c, 8] for c in inner), key=cost)
