"""plan, compare, export, query and recommend."""

import csv
import io
import json
import math
import re
from xml.etree import ElementTree

import pytest
from conftest import ROOT
from runs import EXAMPLE, cli, edit, lines, made_up, series

from testbed.host.common.errors import Refusal


def test_plan_counts_and_times_a_suite(tmp_path):
    (tmp_path / "a.yml").write_text(
        "stacks: [native, podman/runc]\ncontrol: true\nworkloads:\n"
        "- {name: fio, storage: own, params: {bs: [4k, 1m], runtime: 1min}, precision: 2%}\n"
    )
    text = cli("plan", tmp_path / "a.yml").stdout
    assert "native, podman/runc, native+control" in text
    assert "6 cells, 36 samples: about 0:36:18, or up to 3:07:33" in text


def test_plan_reads_an_inventory():
    text = cli("plan", "-i", ROOT / "inventories/lab").stdout
    assert "on nvme" in text
    assert "on microsd" in text
    assert "the nearest is 'smoke'" in cli("plan", "smok", status=1).stderr


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("precision: 0.02", "such as 2%"),
        ("margin: 100%", "not below 100%"),
        ("max_repetitions: 9", "caps the blocks of `repetitions: auto` or a `precision`"),
        ("precision: 1%\nmax_repetitions: 4", "below the 5 repetitions"),
    ],
)
def test_mistakes_in_the_statistics_keys(read_suite, keys, message):
    with pytest.raises(Refusal, match=message):
        read_suite(f"stacks: native\nworkloads: lifecycle\n{keys}")


def test_a_suites_margin_decides_what_is_equivalent(tmp_path, sample):
    run = made_up(
        tmp_path / "a", series(sample, "podman/runc", 100) + series(sample, "native", 110)
    )
    assert cli("query", run, "comparisons[0].verdict").stdout == '"better"\n'
    edit(run / "run.json", '"margin": null', '"margin": 0.2')
    assert cli("query", run, "comparisons[0].verdict").stdout == '"equivalent"\n'
    assert "single quotes" in cli("query", run, "cells[?", status=1).stderr


@pytest.fixture
def two(tmp_path, sample):
    def make(name, runc, gvisor, **other):
        samples = series(sample, "podman/runc", runc, workload="fio", **other)
        samples += series(sample, "podman/gvisor", gvisor, workload="fio", **other)
        image = lines(EXAMPLE)[0]["image"]
        return made_up(tmp_path / name, [{**each, "image": image} for each in samples])

    return make


def test_compare_names_what_changed_and_what_moved(two):
    before, after = two("a", 100, 50), two("b", 101, 30, host="other")
    edit(after / "hosts/other/host.json", '"release": "', '"release": "new-')
    found = json.loads(cli("compare", before, after, "--json", status=1).stdout)
    assert [change["what"] for change in found["changed"]] == ["kernel.release"]
    assert [cell["verdict"] for cell in found["cells"]] == ["equivalent", "worse"]
    assert found["cells"][1]["low"] < 0.6 < found["cells"][1]["high"]
    text = cli("compare", after, before).stdout
    assert "podman/gvisor" in text.partition("What got better")[2]
    assert "No regression" in cli("compare", before, after, "--margin", "50%").stdout


def test_relative_compare_cancels_a_slower_host(two):
    before, after = two("a", 100, 50), two("b", 80, 40)
    assert "There is a regression" in cli("compare", before, after, status=1).stdout
    assert "Metrics: 1 the same." in cli("compare", before, after, "--relative").stdout


def test_compare_never_passes_without_a_test(two):
    before = two("a", 100, 50)
    failed = two("b", 100, 50, status="failed", reason="no luck")
    assert "no luck" in cli("compare", before, failed, status=1).stdout
    newer = two("c", 10, 5)
    edit(newer / "run.json", '"fio": "3.39', '"fio": "4.0')
    assert "another release of fio" in cli("compare", before, newer, status=2).stdout
    for name, other in {"d": {"blocks": 2}, "e": {"flags": ["host-cached"]}}.items():
        assert "not every cell" in cli("compare", before, two(name, 9, 9, **other), status=2).stderr


def test_compare_cannot_tell_from_noise_and_can_be_told_to_fail(two):
    before, after = two("a", 100, 50, noise=0.5, blocks=3), two("b", 100, 30, noise=0.5, blocks=3)
    edit(after / "hosts/h1/host.json", '"network": "none"', '"overlay2": "none"')
    found = json.loads(cli("compare", before, after, "--json").stdout)
    assert (found["regression"], found["inconclusive"]) == (False, True)
    change = found["cells"][1]
    assert change["after"] / change["before"] == pytest.approx(change["ratio"])
    text = cli("compare", before, after).stdout
    assert re.search(rf"gvisor +rate +{change['before']:.1f} /s +{change['after']:.1f} /s", text)
    assert "Cannot tell whether there is a regression: 2 metric(s)" in text
    assert re.search(r"flags.network +none +\(absent\)", text)
    assert "No regression" not in text
    assert "None" not in text
    cli("compare", before, after, "--fail-on", "inconclusive", status=1)
    quiet = two("c", 100, 50)
    cli("compare", quiet, quiet, "--fail-on", "inconclusive")


@pytest.mark.parametrize(
    ("metric", "values", "flags", "note"),
    [
        ("cpu_per_gib", (1.234, 2.468), ["cpu-spoiled"], "spoiled this CPU figure"),
        ("latency", (0.001, 0.001), [], "rounds this figure"),
    ],
)
def test_compare_decides_nothing_on_a_spoiled_or_rounded_figure(
    tmp_path, sample, metric, values, flags, note
):
    runs = []
    for name, value in zip("ab", values, strict=True):
        metrics = {metric: {"value": value, "unit": "s", "better": "lower"}}
        samples = [sample("native", block, 0, metrics=metrics, flags=flags) for block in range(5)]
        runs.append(made_up(tmp_path / name, samples))
    text = cli("compare", *runs).stdout
    assert note in text
    assert "Cannot tell whether" in text


def test_compare_pools_buffered_samples_on_both_sides_of_the_cache_flag(tmp_path, sample):
    samples = series(sample, "native", 100)
    before = made_up(tmp_path / "a", samples)
    samples[0]["flags"] = ["host-cached"]
    assert "No regression" in cli("compare", before, made_up(tmp_path / "b", samples)).stdout


def test_csv_has_the_summarys_figures():
    summary = json.loads((EXAMPLE / "summary.json").read_text())
    rows = [*csv.DictReader(io.StringIO(cli("export", EXAMPLE).stdout))]
    ratios = [each["ratio"] for each in summary["comparisons"]]
    assert [float(row["ratio"]) for row in rows] == pytest.approx(ratios)
    samples = cli("export", EXAMPLE, "--table", "samples").stdout
    assert samples.count("\n") == 1 + sum(len(s["metrics"]) or 1 for s in lines(EXAMPLE))


def test_text_stays_text_in_every_table(tmp_path, sample):
    hostile = {"workload": "=1+1;@A|<b>\\input{x}_%"}
    samples = series(sample, "podman/runc", 1, **hostile) + series(sample, "-x", 2, **hostile)
    run = made_up(tmp_path / "a", samples)
    for table in ("comparisons", "cells", "samples", "areas"):
        fields = [
            f
            for row in csv.reader(io.StringIO(cli("export", run, "--table", table).stdout))
            for f in row
        ]
        assert {"'-x", "'=1+1;'@A|<b>\\input{x}_%"} <= {*fields}
    assert r"@A\|\<b\>\\input{x}\_%" in cli("export", run, "--format", "markdown").stdout
    assert r"\textbackslash{}input\{x\}\_\%" in cli("export", run, "--format", "latex").stdout


def test_figures(tmp_path):
    names = cli("export", EXAMPLE, "--format", "svg", "-o", tmp_path).stdout.split()
    assert "podman/gvisor" in "".join(ElementTree.parse(names[0]).getroot().itertext())
    cli("export", EXAMPLE, "--format", "pdf", "-o", tmp_path)
    assert [path.read_bytes()[:4] for path in tmp_path.glob("*.pdf")] == [b"%PDF"] * len(names)


@pytest.fixture
def choice(tmp_path, sample):
    speeds = {"podman/runc": (100, 100), "podman/gvisor": (200, 25), "native": (100, 400)}
    samples = [
        each
        for stack, both in speeds.items()
        for workload, speed in zip(("sysbench-cpu", "fio"), both, strict=True)
        for each in series(sample, stack, speed, noise=0.001, workload=workload)
    ]
    return made_up(tmp_path / "a", samples)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", {"podman/runc": math.sqrt(0.5), "podman/gvisor": 0.5}),
        ("-w cpu=3 -w file-io=1", {"podman/gvisor": 0.25**0.25, "podman/runc": 0.5**0.75}),
        ("--isolation user-space-kernel", {"podman/gvisor": 1}),
        (
            "--isolation none -w fileio=1",
            {"native": 1, "podman/runc": 0.25, "podman/gvisor": 0.0625},
        ),
    ],
)
def test_recommend(choice, options, expected):
    found = json.loads(cli("recommend", choice, "--json", *options.split()).stdout)
    scores = {entry["stack"]: entry["desirability"] for entry in found["ranking"]}
    assert ([*scores], scores) == ([*expected], pytest.approx(expected, rel=0.01))
    assert found["clear"]


def test_recommend_shows_its_arithmetic_and_its_doubts(choice):
    text = cli("recommend", choice, "-w", "cpu=2", "-w", "file I/O=1").stdout
    assert "^0.667 x 1.000^0.333 = 0.63" in text
    assert "The first place is not clear" in text
    assert "left out: native: its isolation is none" in text
    assert (
        "no stack qualifies" in cli("recommend", choice, "--isolation", "enclave", status=1).stderr
    )
    assert "unknown measured area" in cli("recommend", choice, "-w", "network=1", status=1).stderr


def test_recommend_names_the_weights_that_let_a_stack_qualify(tmp_path, sample):
    samples = [s for w in ("fio", "mine") for s in series(sample, "podman/runc", 9, workload=w)]
    samples += series(sample, "podman/crun", 9, workload="mine")
    run = made_up(tmp_path / "b", samples + series(sample, "podman/gvisor", 3, workload="fio"))
    options = ("--isolation", "user-space-kernel")
    assert "give -w 'file I/O=1'" in cli("recommend", run, *options, status=1).stderr
    assert "3.0 times slower" in cli("recommend", run, *options, "-w", "file I/O=1").stdout


def test_compare_sees_failures_and_zeros(tmp_path, sample):
    good = series(sample, "native", 100)
    before = made_up(tmp_path / "a", good)
    failing = [*good[:4], {**good[4], "status": "failed", "reason": "no luck"}]
    zeros = [sample("native", block, 0) for block in range(5)]
    for name, samples, message in (
        ("b", failing, "4 of 5 samples"),
        ("c", zeros, "worse in every"),
    ):
        assert message in cli("compare", before, made_up(tmp_path / name, samples), status=1).stdout


def test_a_stack_gains_nothing_unseen_by_failing_a_case(tmp_path, sample):
    failed = {"status": "failed", "reason": "no luck"}
    samples = series(sample, "podman/runc", 100, workload="fio")
    samples += series(sample, "podman/runc", 100, workload="dd")
    samples += series(sample, "podman/crun", 200, workload="fio")
    samples += series(sample, "podman/crun", 1, workload="dd", **failed)
    run = made_up(tmp_path / "a", samples)
    text = cli("recommend", run).stdout
    assert "podman/crun ranks below every stack without failures: 5 of its" in text
    assert "not counted, because podman/crun lacks it: dd" in text
    cli("report", run)
    assert "5 failed" in (run / "report.html").read_text()
