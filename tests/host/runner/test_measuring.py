"""Which samples the runner takes, and in what order. A stand-in makes up the samples."""

import itertools
import random

import pytest

from testbed.host.common.names import case_label
from testbed.host.runner import sampling, schedule
from testbed.host.runner.measuring import Measurement
from testbed.host.state.journal import Journal

STACKS = "podman/runc, podman/crun, native"
# crun is a little slower than the baseline, and native takes a tenth of the time.
TIMES = {"podman/runc": 1.0, "podman/crun": 1.12, "native": 0.1}


class InterruptError(Exception):
    pass


@pytest.fixture
def measure(tmp_path, monkeypatch):
    journal, generator = Journal(tmp_path), random.Random(1)
    journal.open()

    def run(plan, fails=lambda *_: False, stop_after=None, **failure):
        host = journal.read_host() or {"host": "h1", "images": {}}
        host.update(stacks={stack["name"]: {} for stack in plan["stacks"]})
        host.update(system={"shares_kernel": True})
        taken = itertools.count()

        class Sampler:
            watches = {}

            def take(self, case, stack, block, target):
                if next(taken) == stop_after:
                    raise InterruptError
                record = sampling.new_sample(host, case, stack["name"], block)
                value = TIMES[stack["name"]] * generator.lognormvariate(0, 0.002)
                if case["params"].get("argv") != "c" and stack["name"] != "podman/runc":
                    value *= 1.08 if block % 2 else 1 / 1.08
                record["metrics"] = {"time": {"value": value, "unit": "s", "better": "lower"}}
                if fails(stack["name"], block):
                    record.update(status="failed", reason="killed", metrics={}, **failure)
                journal.sample(record)
                return record

        monkeypatch.setattr(sampling, "Sampler", lambda *_: Sampler())
        Measurement({**plan, "seed": 1}, host, None, journal, lambda _: None).run()
        samples = [*journal.lines("samples.jsonl")]
        assert journal.read_host()["planned_samples"] == sum("repeated" not in s for s in samples)
        return samples

    return run


def blocks(samples, stack):
    return sorted(s["block"] for s in samples if s["stack"] == stack and s["status"] == "ok")


AUTO = "{name: lifecycle, repetitions: auto}"


def test_only_an_open_comparison_gets_more_blocks_and_the_baseline_with_it(measure, make):
    samples = measure(make(STACKS, AUTO))
    assert blocks(samples, "native") == [0, 1, 2]
    assert blocks(samples, "podman/crun") == blocks(samples, "podman/runc")
    assert 3 < len(blocks(samples, "podman/crun")) < 30


def test_the_first_blocks_are_taken_however_small_the_budget(measure, make):
    assert len(measure({**make(STACKS, AUTO), "budget": 1e-9})) == 9


def test_a_stack_that_failed_gets_no_more_blocks_even_after_resuming(measure, make):
    plan = make(STACKS, AUTO)
    measure(plan, fails=lambda stack, block: (stack, block) == ("podman/crun", 1))
    assert blocks(measure(plan), "podman/crun") == [0, 1, 2]


@pytest.mark.parametrize("lost", [("podman/runc", 1), ("podman/crun", 1), ("podman/crun", 3)])
def test_an_incidental_failure_costs_only_its_block(measure, make, lost):
    samples = measure(make(STACKS, AUTO), lambda *sample: sample == lost, incidental=True)
    assert len(blocks(samples, "podman/crun")) > 4
    assert len({*blocks(samples, "native")} & {*blocks(samples, "podman/runc")}) == 3


def test_a_stack_that_never_starts_gets_no_more_blocks(measure, make):
    samples = measure(make(STACKS, AUTO), lambda stack, _: stack == "podman/crun", incidental=True)
    assert len(samples) == 9


def test_a_claim_about_a_mean_over_cases_takes_no_block_twice(measure, make):
    plan = make(STACKS, "{name: command, repetitions: auto, params: {argv: [c, b]}}")
    of, to = ({"stack": s, "cases": [0, 1], "metric": ["time"]} for s in [*TIMES][1::-1])
    samples = measure({**plan, "checks": [{"of": of, "to": to, "at_least": 1.08, "at_most": None}]})
    taken = [(s["params"]["argv"], s["stack"], s["block"]) for s in samples]
    assert len({*taken}) == len(taken) > 18
    assert [block for _, _, block in taken] == sorted(block for _, _, block in taken)


def test_cases_that_can_share_their_files_stay_together(make):
    entry = "{name: fio, storage: rootfs, params: {rw: [read, write], bs: [4k, 16k, 64k]}}"
    cases = make("podman/runc", entry)["cases"]
    for block in range(10):
        order = [cases[n]["params"]["rw"] for n in schedule.case_order(1, cases, block, range(6))]
        assert len({*order[:3]}) == 1


@pytest.mark.parametrize("entry", [AUTO, "{name: lifecycle, precision: 3%}"])
@pytest.mark.parametrize("stop_after", [5, 13, 16])
def test_an_interrupted_run_goes_on_and_takes_no_sample_twice(measure, make, entry, stop_after):
    plan = make(STACKS, entry)
    with pytest.raises(InterruptError):
        measure(plan, stop_after=stop_after)
    samples = measure(plan)
    for stack in TIMES:
        assert len({*blocks(samples, stack)}) == len(blocks(samples, stack)) >= 3
    assert len(blocks(samples, "podman/crun")) > 5


def two_cases_and_a_check(make, repetitions, at_least):
    entry = f"{{name: command, repetitions: {repetitions}, warmup: 0, params: {{argv: [a, b, c]}}}}"
    plan = make("native", entry)
    of, to = ({"stack": "native", "cases": [n], "metric": ["time"]} for n in (0, 2))
    return {**plan, "checks": [{"of": of, "to": to, "at_least": at_least, "at_most": None}]}


def test_the_cases_that_a_claim_compares_take_turns(measure, make):
    samples = measure(two_cases_and_a_check(make, 3, 1))
    assert [s["block"] for s in samples] == [0, 0, 1, 1, 2, 2, 0, 1, 2]
    assert {case_label(s) for s in samples[6:]} == {"command argv=b"}


@pytest.mark.parametrize(("at_least", "is_open"), [(0.2, False), (0.88, True)])
def test_an_open_claim_gets_more_blocks_of_both_its_cases(measure, make, at_least, is_open):
    samples = measure(two_cases_and_a_check(make, "auto", at_least))
    a, b, c = (sum(s["params"]["argv"] == name for s in samples) for name in "abc")
    assert (a == c, b, a > 3) == (True, 3, is_open)
