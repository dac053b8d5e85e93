import json

import pytest
from click.testing import CliRunner
from scipy import stats

from testbed.cli import main
from testbed.store import schema


@pytest.fixture
def summarize(tmp_path):
    def run(samples, *options, error=None):
        path = tmp_path / "samples.jsonl"
        lines = (line if isinstance(line, str) else json.dumps(line) for line in samples)
        path.write_text("\n".join(lines))
        result = CliRunner().invoke(main, ["summarize", str(path), *options])
        if error:
            assert (result.exit_code, result.stdout) == (1, "")
            assert error in result.stderr
            return None
        return schema.parse(result.stdout_bytes, "summary", "stdout")

    return run


@pytest.fixture
def pair(sample):
    def make(base, other, **extra):
        return [
            sample(stack, block, value, **extra)
            for stack, values in (("podman/runc", base), ("podman/gvisor", other))
            for block, value in enumerate(values)
        ]

    return make


@pytest.mark.parametrize(
    ("other", "verdict"),
    [
        ([50, 101, 149], "worse"),
        ([200, 404, 598], "better"),
        ([101, 200, 299], "equivalent"),
        ([80, 250, 300], "inconclusive"),
        ([50, 100], "inconclusive"),
        ([50], "inconclusive"),
    ],
)
def test_verdicts_pair_by_block_so_drift_cancels(summarize, pair, other, verdict):
    (comparison,) = summarize(pair([100, 200, 300], other)[::-1])["comparisons"]
    assert comparison["verdict"] == verdict
    ratios = [value / base for value, base in zip(other, [100, 200, 300], strict=False)]
    assert comparison["ratio"] == pytest.approx(stats.gmean(ratios))


def test_lower_is_better_for_times(summarize, pair):
    samples = pair([2, 2.1, 2.2], [1, 1.04, 1.1])
    for each in samples:
        each["metrics"]["rate"].update(unit="s", better="lower")
    assert summarize(samples)["comparisons"][0]["verdict"] == "better"
    swapped = summarize(samples, "--baseline", "podman/gvisor")["comparisons"][0]
    assert (swapped["stack"], swapped["verdict"]) == ("podman/runc", "worse")


def test_only_ok_samples_become_numbers(summarize, pair, sample):
    bad = sample("podman/gvisor", 2, 1e9, status="rejected", reason="cut short")
    summary = summarize([*pair([1, 1, 1], [2, 2]), bad])
    assert summary["cells"][1]["metrics"]["rate"]["max"] == 2
    assert summary["cells"][1]["reasons"] == ["cut short"]
    assert summary["comparisons"][0]["pairs"] == 2


@pytest.mark.parametrize(
    "other",
    [
        {"host": "h2"},
        {"params": {"n": 1}},
        {"cache": "warm"},
        {"resources": {"cpus": 1}},
        {"image": "sha256:2"},
    ],
)
def test_different_cases_are_never_pooled(summarize, pair, other):
    comparisons = summarize(pair([1], [2]) + pair([1], [8], **other))["comparisons"]
    assert [c["ratio"] for c in comparisons] == pytest.approx([2, 8])


@pytest.mark.parametrize(
    ("flag", "case"),
    [
        *(
            (flag, {"params": {"direct": True}})
            for flag in ("host-cached", "cache-unknown", "not-direct")
        ),
        ("not-evicted", {}),
        ("host-cached", {"resources": {"memory": "1g"}}),
    ],
)
def test_a_cache_cannot_win_where_the_device_was_asked_for(summarize, pair, flag, case):
    samples = pair([1, 1.01, 1], [9, 9, 9.1], **case)
    for each in samples[3:]:
        each["flags"] = [flag]
    (comparison,) = summarize(samples)["comparisons"]
    assert (comparison["verdict"], comparison["flags"]) == ("inconclusive", [flag])


def test_bad_samples_are_refused_by_line(summarize, sample):
    good = sample("native", 0, 1)
    summarize(['{"format": 1, "ho'], error="samples.jsonl:1: not valid JSON")
    summarize([good, good], error=":2: the same cell and block as line 1")
    summarize([{**good, "format": 2}], error="format 2 is newer")
    summarize([{**good, "status": "failed"}], error='"reason" is a required property')
    summarize([sample("native", 0, float("nan"))], error=":1: not valid JSON")
    summarize([], error="no samples")
    summarize([good], "--baseline", "nativ", error="the nearest is 'native'")
    summarize([sample("a", 0, 1), sample("b", 0, 1)], error="with --baseline")


def test_samples_from_a_cache_get_a_cell_of_their_own(summarize, pair):
    samples = pair([1] * 6, [2, 2, 2, 50, 50, 50])
    for each in samples[9:]:
        each["flags"] = ["host-cached"]
    summary = summarize(samples)
    cells = [(cell["flags"], cell["metrics"]["rate"]["mean"]) for cell in summary["cells"][1:]]
    assert cells == [([], 2), (["host-cached"], 50)]
    assert [c["verdict"] for c in summary["comparisons"]] == ["inconclusive"] * 2
    assert [(area["cost"], area["left_out"]) for area in summary["areas"]] == [(None, 1)]


def test_an_area_weighs_its_workloads_alike(summarize, pair):
    samples = pair([4, 4.1, 4], [1, 1, 1], workload="iperf")
    for size in range(3):
        samples += pair([4, 4, 4], [4, 4, 4], workload="netperf", params={"size": size})
    (area,) = summarize(samples)["areas"]
    assert (area["area"], area["cases"], area["verdict"]) == ("network", 4, "worse")
    assert area["low"] < area["cost"] == pytest.approx(2, rel=0.01)


def test_zero_and_extreme_values_give_no_ratio_and_no_crash(summarize, pair):
    assert summarize(pair([0, 0, 0], [1, 0, 2]))["comparisons"] == []
    assert summarize(pair([1e-300, 1e99, 1], [1e99, 1e-300, 1]))["comparisons"][0]["pairs"] == 3
