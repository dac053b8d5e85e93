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


def partly_cached(pair, **case):
    samples = pair([10.01, 10.2, 9.9, 10.1], [2.01, 2.2, 2.4, 2.3], **case)
    for each, share in zip(samples[4:], (0.6, 0.52, 0.48, 0.4), strict=True):
        each.update(flags=["host-cached"] if share < 0.5 else [], evidence={"device_share": share})
    return samples


def test_buffered_io_is_one_cell_with_the_devices_share(summarize, pair):
    summary = summarize(partly_cached(pair))
    (cell,) = summary["cells"][1:]
    assert (cell["metrics"]["rate"]["n"], cell["device_share"]) == (4, 0.5)
    assert [c["verdict"] for c in summary["comparisons"]] == ["worse"]


@pytest.mark.parametrize("case", [{"params": {"direct": True}}, {"params": {"fsync": 1}}])
def test_one_cached_sample_voids_direct_and_synced_io(summarize, pair, case):
    (comparison,) = summarize(partly_cached(pair, **case))["comparisons"]
    assert comparison["verdict"] == "inconclusive"
    assert "did not reach the device" in comparison["note"]


def test_the_figures_of_a_comparison_give_its_ratio(summarize, pair):
    (c,) = summarize(pair([5.73, 4.1, 6.02, 9.5], [17.5, 44.2, 11.3]))["comparisons"]
    assert c["value"] / c["baseline_value"] == pytest.approx(c["ratio"])
    assert c["baseline_value"] == pytest.approx(stats.gmean([5.73, 4.1, 6.02]))


@pytest.mark.parametrize(
    ("base", "other", "unit", "verdict"),
    [
        ([0.001] * 5, [0.001] * 5, "s", "inconclusive"),
        ([0.001] * 5, [0.002] * 5, "s", "inconclusive"),
        ([0.001] * 5, [0.009] * 5, "s", "better"),
        ([0.211] * 5, [0.212] * 5, "s", "equivalent"),
        ([3072] * 5, [3072] * 5, "B/s", "inconclusive"),
        ([3] * 5, [3] * 5, "1", "equivalent"),
    ],
)
def test_no_verdict_is_finer_than_the_tools_rounding(summarize, pair, base, other, unit, verdict):
    samples = pair(base, other)
    for each in samples:
        each["metrics"]["rate"]["unit"] = unit
    (comparison,) = summarize(samples)["comparisons"]
    assert comparison["verdict"] == verdict
    assert ("rounds" in comparison.get("note", "")) == (verdict == "inconclusive")


FAST, SAME, SLOW = [30.1, 30.3, 29.8], [10.02, 10.11, 9.93], [3.01, 3.03, 2.98]


@pytest.mark.parametrize("retaken", [{}, {"repeated": True}])
@pytest.mark.parametrize(
    ("failing", "other", "verdict"),
    [
        ("podman/gvisor", FAST, "inconclusive"),
        ("podman/gvisor", SAME, "inconclusive"),
        ("podman/gvisor", SLOW, "worse"),
        ("podman/runc", FAST, "better"),
        ("podman/runc", SAME, "inconclusive"),
        ("podman/runc", SLOW, "inconclusive"),
    ],
)
def test_a_failure_counts_against_its_side(
    summarize, pair, sample, failing, other, verdict, retaken
):
    killed = sample(failing, 1, 0, status="failed", reason="killed at its deadline", **retaken)
    summary = summarize([killed, *pair([10.01, 10.12, 9.91], other)])
    (comparison,), (area,) = summary["comparisons"], summary["areas"]
    assert (comparison["verdict"], area["verdict"]) == (verdict, verdict)
    assert comparison["failed" if failing == "podman/gvisor" else "baseline_failed"] == 1
    assert ("failed" in comparison.get("note", "")) == (verdict == "inconclusive")


def test_an_incidental_failure_counts_against_nobody(summarize, pair, sample):
    lost = sample("podman/gvisor", 3, 0, status="failed", reason="no disk", incidental=True)
    assert summarize([*pair(SAME, FAST), lost])["comparisons"][0]["verdict"] == "better"


def test_a_case_that_always_failed_counts_in_its_area(summarize, pair, sample):
    other = {"params": {"n": 1}}
    killed = sample("podman/gvisor", 0, 0, status="failed", reason="killed", **other)
    (area,) = summarize([*pair(SAME, FAST), *pair(SAME, [], **other), killed])["areas"]
    assert (area["verdict"], area["failed"]) == ("inconclusive", 1)


def test_a_spoiled_cpu_figure_decides_nothing(summarize, pair):
    samples = pair(SAME, SLOW)
    for each in samples:
        each["metrics"]["cpu_per_gib"] = each["metrics"]["rate"]
    samples[0]["flags"] = ["cpu-spoiled"]
    verdicts = {c["metric"]: c["verdict"] for c in summarize(samples)["comparisons"]}
    assert verdicts == {"rate": "worse", "cpu_per_gib": "inconclusive"}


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
