"""The statistics on simulated runs whose truth is known: skewed noise, on a host that drifts."""

import math
import random

import pytest
from scipy import stats

from testbed.host.runner import precision
from testbed.results import statistics


def measure(generator, truths, blocks, noise=0.05):
    """Each stack's values. The stacks of a block take turns, while the host slowly changes."""
    values, level = [[] for _ in truths], 1.0
    for _ in range(blocks):
        for stack in generator.sample(range(len(truths)), len(truths)):
            level *= 1.004 * generator.lognormvariate(0, 0.004)
            # Its mean is 1, and its skewness 1.4: a sample is more often slow than quick.
            skewed = 1 + noise * (generator.gammavariate(2, 1) - 2) / math.sqrt(2)
            values[stack].append(truths[stack] * level * skewed)
    return values


def estimates(generator, ratios, blocks):
    base, *others = measure(generator, [1, *ratios], blocks)
    return [statistics.paired([*zip(each, base, strict=True)]) for each in others]


def verdicts(found):
    return statistics.verdicts([(each, "lower") for each in found], statistics.MARGIN)


@pytest.mark.parametrize("blocks", [3, 5, 10])
def test_intervals_cover_the_true_ratio(blocks):
    generator = random.Random(1)
    ratios = [estimates(generator, [1.3], blocks)[0].ratio() for _ in range(4000)]
    assert 0.93 <= sum(r["low"] <= 1.3 <= r["high"] for r in ratios) / len(ratios) < 0.97


@pytest.mark.parametrize("blocks", [3, 5, 10])
def test_identical_stacks_are_seldom_told_apart(blocks):
    generator = random.Random(2)
    runs = [verdicts(estimates(generator, [1] * 19, blocks)) for _ in range(1000)]
    assert sum(bool({"better", "worse"} & {*run}) for run in runs) / len(runs) <= 0.06


def test_a_difference_of_30_percent_is_found():
    generator = random.Random(3)
    runs = [verdicts(estimates(generator, [1.3, 1], 5)) for _ in range(1000)]
    assert sum(run[0] == "worse" for run in runs) / len(runs) >= 0.9


def test_a_whole_study_keeps_its_power():
    generator = random.Random(4)
    found = verdicts([each for _ in range(250) for each in estimates(generator, [2, 1], 3)])
    assert found[::2].count("worse") / 250 >= 0.9


@pytest.mark.parametrize("wanted", [0.02, 0.04])
def test_stopping_at_a_precision_keeps_the_coverage(wanted):
    generator, covered, counts = random.Random(5), 0, set()
    for _ in range(1000):
        base, other = measure(generator, [1, 1.3], 30, noise=0.03)
        for count in range(3, 31):
            values = {"a": dict(enumerate(base[:count])), "b": dict(enumerate(other[:count]))}
            if precision.reached(values, "a", wanted):
                break
        ratio = statistics.paired([*zip(other, base, strict=True)][:count]).ratio()
        assert count == 30 or ratio["high"] / ratio["ratio"] <= 1.0001 + wanted
        covered += ratio["low"] <= 1.3 <= ratio["high"]
        counts.add(count)
    assert len(counts) > 3
    assert covered / 1000 >= 0.92


def test_the_intervals_are_scipys():
    first, second = [1.0, 1.4, 1.1, 1.9], [3.0, 3.1, 3.05]
    cell = statistics.describe(first, "higher")
    assert (cell["low"], cell["high"]) == pytest.approx(
        stats.ttest_1samp(first, 0).confidence_interval()
    )
    assert (cell["stdev"], cell["worst"]) == (pytest.approx(stats.tstd(first)), 1.0)
    difference = statistics.combined([(1, statistics.mean(first)), (-1, statistics.mean(second))])
    assert difference.p == pytest.approx(stats.ttest_ind(first, second, equal_var=False).pvalue)
