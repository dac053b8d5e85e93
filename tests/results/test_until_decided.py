"""`repetitions: auto` on simulated hosts, against the targets in docs/statistics.md."""

import math

import pytest
import simulation
from scipy import stats

from testbed.host.decisions import student

RUNS = 100


@pytest.fixture(scope="module")
def auto():
    return simulation.total(simulation.until_decided, RUNS)


def test_it_decides_as_much_as_20_fixed_blocks_with_40_percent_of_their_samples(auto):
    fixed = simulation.total(simulation.fixed, RUNS, blocks=20)
    assert auto["decided"] >= fixed["decided"]
    assert auto["samples"] <= 0.4 * fixed["samples"]


def test_the_intervals_cover_the_truth_after_stopping(auto):
    assert auto["covered"] / auto["comparisons"] >= 0.93


def test_few_verdicts_are_false(auto):
    assert auto["false"] / auto["different"] <= 0.05
    assert auto["falsely equivalent"] / auto["equivalent"] <= 0.05


def test_identical_stacks_are_seldom_told_apart():
    hosts = [simulation.Host(seed, lambda _: 1.0) for seed in range(50)]
    runs = [simulation.score(host, *simulation.until_decided(host)) for host in hosts]
    assert sum(run["false"] > 0 for run in runs) / len(runs) <= 0.1


def test_a_budget_is_kept_and_a_larger_one_decides_more():
    budgets = (150, 600)
    found = [simulation.total(simulation.until_decided, 8, budget=b, cap=300) for b in budgets]
    for budget, each in zip(budgets, found, strict=True):
        assert 0.8 * budget < each["samples"] / 8 <= budget
    assert found[1]["decided"] > 1.1 * found[0]["decided"]


def test_a_decided_comparison_gets_no_more_blocks():
    samples, found = simulation.until_decided(simulation.Host(0, lambda _: 20.0))
    assert {each.verdict for each in found} == {"worse"}
    assert len(samples) == 3 * len(simulation.STACKS) * len(simulation.WORKLOADS)


def test_borrowed_variance_decides_more_of_three_blocks_and_keeps_the_error_rates():
    borrowing = simulation.total(simulation.few_blocks, RUNS, blocks=3)
    alone = simulation.total(simulation.fixed, RUNS, blocks=3)
    assert borrowing["decided"] > 1.2 * alone["decided"]
    assert borrowing["covered"] / borrowing["comparisons"] >= 0.93
    assert borrowing["false"] / borrowing["different"] <= 0.05


@pytest.mark.parametrize("freedom", [1, 2, 2.7, 9, 400, 99_999, math.inf])
def test_students_distribution_is_scipys(freedom):
    for probability in (0.05, 0.002, 1e-9):
        t = stats.t.isf(probability / 2, freedom)
        assert student.quantile(probability, freedom) == pytest.approx(t, rel=1e-9)
    for t in (0, 0.01, 1, 3, 30):
        expected = 2 * stats.t.sf(t, freedom)
        assert student.tails(t, freedom) == pytest.approx(expected, rel=1e-9)
