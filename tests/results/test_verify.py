"""`testbed verify`, on a real run."""

import json
import subprocess

import pytest
from runs import EXAMPLE, cli, copy, edit, lines

from testbed.store import digests

SAMPLES = "hosts/demo/samples.jsonl"


@pytest.fixture
def run(tmp_path):
    return copy(tmp_path / "run")


def test_the_example_holds():
    measured = sum(sample["status"] == "ok" for sample in lines(EXAMPLE))
    assert f"{measured} samples and the summary follow" in cli("verify", EXAMPLE).stdout
    subprocess.run(["sha256sum", "--check", "--quiet", digests.FILE], cwd=EXAMPLE, check=True)


@pytest.mark.parametrize("workload", sorted({sample["workload"] for sample in lines(EXAMPLE)}))
def test_an_edited_number_is_found_even_with_new_digests(run, workload):
    number, sample = next((n, s) for n, s in enumerate(lines(run), 1) if s["workload"] == workload)
    name, metric = next(iter(sample["metrics"].items()))
    old = json.dumps(sample)
    metric["value"] *= 1.0001
    edit(run / SAMPLES, old, json.dumps(sample))
    cli("report", run)
    assert f"{SAMPLES}: was changed" in cli("verify", run, status=1).stderr
    digests.record(run, "hosts")
    (problem,) = cli("verify", run, status=1).stderr.splitlines()
    assert f"{SAMPLES}:{number}: metrics.{name} is {metric['value']}" in problem


def test_an_edited_summary_is_found_even_with_new_digests(run):
    edit(run / "summary.json", '"ratio": ', '"ratio": 1e-9, "was": ')
    digests.record(run, "summary.json")
    assert "summary.json: comparisons[0].ratio is 1e-09" in cli("verify", run, status=1).stderr


@pytest.mark.parametrize("name", ["run.json", "report.html", "hosts/demo/raw/000001.stdout"])
def test_any_changed_or_missing_file_is_named(run, name):
    with (run / name).open("a") as stream:
        stream.write(" ")
    assert f"{name}: was changed" in cli("verify", run, status=1).stderr
    (run / name).unlink()
    assert f"{name}: is missing" in cli("verify", run, status=1).stderr


def test_the_digests_cannot_just_be_dropped(run):
    kept = [line for line in (run / digests.FILE).open() if "samples.jsonl" not in line]
    (run / digests.FILE).write_text("".join(kept))
    assert f"{SAMPLES}: is not in SHA256SUMS" in cli("verify", run, status=1).stderr
    (run / digests.FILE).write_text("0" * 64 + "  ../other\n")
    assert "SHA256SUMS:1: this is not the digest" in cli("verify", run, status=1).stderr
    (run / digests.FILE).unlink()
    assert "SHA256SUMS: cannot be read" in cli("verify", run, status=1).stderr


def test_another_baseline_is_no_edit(run):
    cli("report", run, "--baseline", "podman/gvisor")
    assert "have their digests" in cli("verify", run).stdout


@pytest.mark.parametrize(
    "change", [{"flags": ["emulated"]}, {"stack": "other"}, {"status": "rejected", "reason": ""}]
)
def test_a_sample_cannot_be_relabelled_or_thrown_out(run, change):
    first = lines(run)[0]
    edit(run / SAMPLES, json.dumps(first), json.dumps({**first, **change}))
    cli("report", run)
    digests.record(run, "hosts")
    assert f"{SAMPLES}:1: {next(iter(change))} " in cli("verify", run, status=1).stderr
