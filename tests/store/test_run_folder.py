import io
import json
import tarfile

import pytest
from runs import cli, copy, edit, made_up, series

from testbed.host.common.errors import Refusal
from testbed.reporting import report
from testbed.results import summary
from testbed.store import digests, folder


@pytest.fixture
def run(tmp_path, sample):
    samples = series(sample, "podman/runc", 50, 3) + series(sample, "native", 100, 3)
    return made_up(tmp_path / "run", samples)


def failure(run):
    return summary.failure(report.write(run).summary)


def test_a_new_run_is_the_latest_and_has_its_seed(tmp_path, read_suite):
    suite = read_suite("stacks: native\nworkloads: lifecycle")
    made = folder.create({"suite": suite, "seed": 0, "results_dir": tmp_path}, [], ["h1"])
    assert json.loads((tmp_path / "latest/run.json").read_text())["seed"] == 0
    assert [*digests.read(made)] == ["run.json"]


@pytest.mark.parametrize(
    ("name", "place", "lost"),
    [
        ("run.json", "run.json:", 0),
        ("hosts/demo/host.json", "host.json:", 0),
        ("hosts/demo/samples.jsonl", "samples.jsonl:", 1),
    ],
)
def test_of_a_damaged_run_what_is_whole_is_reported(tmp_path, name, place, lost):
    run = copy(tmp_path / "run")
    counts = json.loads((run / "summary.json").read_text())["counts"]
    text = (run / name).read_text()[:-20].rstrip()
    (run / name).write_text(text)
    result = cli("report", run, status=1)
    assert f"{place}{len(text.splitlines())}: not valid JSON" in result.stderr
    assert "costs against podman/runc" in result.stdout
    assert json.loads((run / "summary.json").read_text())["counts"]["ok"] == counts["ok"] - lost
    assert "This run is incomplete or damaged" in (run / "report.html").read_text()


@pytest.mark.parametrize("name", ["run.json", "hosts/h1/host.json", "hosts/h1/samples.jsonl"])
def test_a_newer_format_is_refused_by_name(run, name):
    edit(run / name, '"format": 1', '"format": 7')
    result = cli("report", run, status=1)
    assert f"{name}" in result.stderr
    assert "format 7 is newer" in result.stderr
    assert not (run / "report.html").exists()


def test_lost_samples_fail_the_run(run):
    assert failure(run) is None
    samples = run / "hosts/h1/samples.jsonl"
    samples.write_text("\n".join(samples.read_text().splitlines()[:4]))
    assert "h1: 4 of 6 samples" in failure(run)


def test_a_line_torn_by_a_power_cut_loses_no_other(run):
    host, samples = run / "hosts/h1/host.json", run / "hosts/h1/samples.jsonl"
    host.write_text(host.read_text().replace('"finished"', '"running"'))
    samples.write_text(samples.read_text()[:-20])
    assert "5 of 6 samples: the runner was killed" in failure(run)


def test_a_failed_warm_up_fails_the_run(run, sample):
    line = sample("native", -1, 1, status="failed", reason="no luck")
    (run / "hosts/h1/warmup.jsonl").write_text(json.dumps(line))
    assert "1 warm-up sample(s) failed" in failure(run)


def test_a_host_without_results_fails_the_run(run):
    (run / "hosts/h1").rename(run / "elsewhere")
    assert "h1: no results" in failure(run)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("../../run.json", tarfile.REGTYPE),
        ("raw/../..", tarfile.REGTYPE),
        ("raw/a", tarfile.SYMTYPE),
    ],
)
def test_a_host_cannot_write_outside_its_folder(run, name, kind):
    before = {path: path.read_bytes() for path in run.rglob("*.json*")}
    with tarfile.open(run / "sent.tar", "w") as tar:
        member = tarfile.TarInfo(name)
        member.type, member.linkname = kind, "../../../run.json"
        tar.addfile(member, io.BytesIO())
    with pytest.raises(Refusal, match="does not belong in a run"):
        folder.unpack(run / "sent.tar", run / "hosts/h1")
    assert {path: path.read_bytes() for path in run.rglob("*.json*")} == before


def test_a_damaged_unit_costs_only_its_own_line(run):
    edit(run / "hosts/h1/samples.jsonl", '"1/s"', '"1/r"')
    result = cli("summarize", run, status=1)
    assert "samples.jsonl:1: rate is ('1/r', 'higher') here" in result.stderr
    assert json.loads(result.stdout)["counts"]["ok"] == 5


def test_a_run_that_ended_in_its_warm_up_is_reported(tmp_path, sample):
    run = made_up(tmp_path / "run", [sample("native", 0, 1, status="skipped", reason="no")])
    (run / "hosts/h1/warmup.jsonl").write_text(json.dumps(sample("podman/runc", -1, 1)))
    assert failure(run) == "nothing was measured"
