"""Simulated runs whose truth is known, steered by the runner's code and judged by the summary's.

The samples are made up: noise of 2 to 15% that differs by stack, skew, outliers and drift.
"""

import math
import random
from collections import Counter

from testbed.host.decisions import estimates
from testbed.host.runner.sequential import Steering
from testbed.host.runner.tally import Tally
from testbed.results import cells, comparisons, first_method
from testbed.results.samples import Case, Sample

STACKS = ["base", *(f"s{number}" for number in range(5))]
WORKLOADS = ["lifecycle", "syscall", "fio", "fio", "fio", "fio"]
MARGIN = 0.05


def usual_truth(generator):
    """A stack's time over the baseline's: often the same, often far more, and sometimes between."""
    kind = generator.random()
    if kind < 0.3:
        return 1.0
    if kind < 0.6:
        return generator.uniform(1.02, 1.25) ** generator.choice((1, -1))
    return 1.25 * 8 ** generator.random()


class Host:
    def __init__(self, seed, truth=usual_truth):
        self.generator = generator = random.Random(seed)
        self.noise = {stack: generator.uniform(0.02, 0.15) for stack in STACKS}
        self.truth = {
            (number, stack): 1.0 if stack == "base" else truth(generator)
            for number in range(len(WORKLOADS))
            for stack in STACKS
        }
        self.level = 0.0

    def sample(self, case, number, stack, block):
        generator = self.generator
        self.level += 0.001 + generator.gauss(0, 0.004)
        # Its mean is 0, and its skewness 1.4: a sample is more often slow than quick.
        skewed = self.noise[stack] * (generator.gammavariate(2, 1) - 2) / math.sqrt(2)
        outlier = generator.uniform(0.2, 0.6) if generator.random() < 0.02 else 0
        value = self.truth[number, stack] * math.exp(self.level + skewed + outlier)
        metrics = {"time": {"value": value, "unit": "s", "better": "lower"}}
        return {**case, "stack": stack, "block": block, "metrics": metrics, "number": number}


def planned_cases(**blocks):
    fields = {"host": "h", "storage": None, "cache": None, "resources": {}, "image": None}
    rest = {"status": "ok", "flags": [], **blocks}
    return [
        {**fields, **rest, "workload": name, "params": {"n": number, "rw": "read", "runtime": 1}}
        for number, name in enumerate(WORKLOADS)
    ]


def first_blocks(host, cases):
    return [
        host.sample(case, number, stack, block)
        for number, case in enumerate(cases)
        for block in range(case["repetitions"])
        for stack in host.generator.sample(STACKS, len(STACKS))
    ]


def grouped(cases, samples):
    found = [Case(case, {"time": ("s", "lower")}, looks=estimates.looks(case)) for case in cases]
    return cells.group([Sample.of(s, found[s["number"]], "", 0) for s in samples], STACKS)


def fixed(host, blocks):
    """The samples and comparisons of fixed repetitions, by the statistics of the first release."""
    cases = planned_cases(repetitions=blocks)
    samples = first_blocks(host, cases)
    return samples, first_method.compare(grouped(cases, samples), "base", MARGIN)


def few_blocks(host, blocks):
    """The samples and comparisons of fixed repetitions, by today's statistics."""
    cases = planned_cases(repetitions=blocks)
    samples = first_blocks(host, cases)
    return samples, comparisons.compare(grouped(cases, samples), "base", MARGIN)


def until_decided(host, budget=math.inf, cap=30):
    """The samples and comparisons of `repetitions: auto`. Each sample takes one second."""
    cases = planned_cases(repetitions=3, max_repetitions=cap, auto=True)
    plan = {"cases": cases, "baseline": "base"}
    samples, tally = first_blocks(host, cases), Tally(plan)
    for sample in samples:
        tally.add(sample["number"], sample, 1)
    for block in Steering(plan, tally, lambda: budget - len(samples)).blocks():
        for number, stack in host.generator.sample(block.cells, len(block.cells)):
            samples.append(host.sample(cases[number], number, stack, block.number))
            tally.add(number, samples[-1], 1)
    found = comparisons.compare(grouped(cases, samples), "base", MARGIN)
    still_open = {(c.cell.case.fields["params"]["n"], c.cell.stack) for c in found if is_open(c)}
    assert {each.cells[0] for each in tally.open()} == still_open
    return samples, found


def is_open(comparison):
    return comparison.verdict == "inconclusive"


def score(host, samples, found):
    counts = Counter(samples=len(samples), comparisons=len(found))
    for each in found:
        truth = host.truth[each.cell.case.fields["params"]["n"], each.cell.stack]
        ratio = each.estimate.ratio()
        counts["covered"] += ratio["low"] <= truth <= ratio["high"]
        counts["decided"] += not is_open(each)
        if each.verdict in ("better", "worse"):
            counts["different"] += 1
            counts["false"] += truth == 1 or (truth > 1) != (each.verdict == "worse")
        if each.verdict == "equivalent":
            counts["equivalent"] += 1
            counts["falsely equivalent"] += abs(truth - 1) > MARGIN
    return counts


def total(design, runs, truth=usual_truth, **options):
    hosts = (Host(seed, truth) for seed in range(runs))
    return sum((score(host, *design(host, **options)) for host in hosts), Counter())
