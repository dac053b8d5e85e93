"""What a resumed run measures, and when it is refused. molecule/faults has this on real hosts."""

import pytest

from testbed.host import survey
from testbed.host.common.errors import Refusal
from testbed.host.common.names import case_label
from testbed.host.runner import resuming, sampling
from testbed.host.runner.measuring import Measurement
from testbed.host.state.journal import Journal


def test_a_host_with_another_kernel_or_without_its_samples_is_not_resumed(tmp_path):
    journal, plan = Journal(tmp_path), {"run": "r", "fetched": True, "peers": []}
    with pytest.raises(Refusal, match="no longer has run r"):
        resuming.is_needed(plan, journal)
    host = {**survey.machine(), "state": "aborted"}
    journal.host(host)
    assert resuming.is_needed(plan, journal)
    journal.host({**host, "kernel": {**host["kernel"], "version": "older"}})
    with pytest.raises(Refusal, match="kernel version was 'older'"):
        resuming.is_needed(plan, journal)


def test_only_what_broke_is_decided_again_on_resuming(tmp_path, make):
    plan, journal = {**make("native, podman/runc"), "seed": 1}, Journal(tmp_path)
    (case,) = plan["cases"]
    case.update(skip={"podman/runc": "no room"})
    broken = {case_label(case): "the client has dropped out"}
    host = {**survey.machine(), "host": "h1", "images": {}, "state": "finished"}
    host["stacks"] = {"native": {}, "podman/runc": {}}
    journal.open()

    def measure():
        Measurement(plan, host, None, journal, print, broken).run()
        return {r["stack"]: (r["reason"], "broken" in r) for r in journal.lines("samples.jsonl")}

    limit = {"podman/runc": ("no room", False)}
    assert measure() == {"native": ("the client has dropped out", True), **limit}
    assert resuming.is_needed(plan, journal)
    case.update(skip={"native": "too small"})
    assert measure() == {"native": ("too small", False), **limit}
    assert len([*journal.lines("samples.jsonl")]) == 2
    assert not resuming.is_needed(plan, journal)


def measurement(tmp_path, make, lines, skip):
    plan, journal = {**make("native"), "seed": 1}, Journal(tmp_path)
    (case,) = plan["cases"]
    case["skip"] = skip
    host = {"host": "h1", "images": {}, "stacks": {"native": {}}, "planned_samples": 5}
    host["system"] = {"shares_kernel": True}
    journal.open()
    for block, changes in enumerate(lines):
        journal.sample({**sampling.new_sample(host, case, "native", block), **changes})
    return Measurement(plan, host, None, journal, print), journal


def test_a_new_skip_reason_stops_a_resumed_run_and_skips_no_cell(tmp_path, make):
    resumed, journal = measurement(tmp_path, make, [], {"native": "no room"})
    with pytest.raises(Refusal, match="can no longer run lifecycle: no room"):
        resumed.run()
    assert [*journal.lines("samples.jsonl")] == []


def test_a_new_skip_reason_does_not_matter_for_a_finished_cell(tmp_path, make):
    resumed, journal = measurement(tmp_path, make, [{}] * 5, {"native": "no room"})
    resumed.run()
    assert len([*journal.lines("samples.jsonl")]) == journal.read_host()["planned_samples"] == 5


def test_a_cell_that_is_now_planned_otherwise_is_not_measured_twice(tmp_path, make):
    resumed, _ = measurement(tmp_path, make, [{"params": {"reserve": "9m"}}], {})
    with pytest.raises(Refusal, match="now plans .*9m.* otherwise"):
        resumed.run()


def test_a_host_is_resumed_with_a_little_less_memory_but_not_with_much_less(tmp_path):
    journal, plan = Journal(tmp_path), {"run": "r", "fetched": True, "peers": []}
    host = {**survey.machine(), "state": "aborted"}
    memory = host["hardware"]["memory"]
    journal.host({**host, "hardware": {**host["hardware"], "memory": memory + 4096}})
    assert resuming.is_needed(plan, journal)
    journal.host({**host, "hardware": {**host["hardware"], "memory": 2 * memory}})
    with pytest.raises(Refusal, match=f"hardware memory was {2 * memory} in this run"):
        resuming.is_needed(plan, journal)
