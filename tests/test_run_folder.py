import io
import json
import tarfile

import pytest

from testbed.host import survey
from testbed.host.errors import Refusal
from testbed.results import folder, report, summary, table

HOSTILE = "<script>$\\x$</script>\x1b[2J"


@pytest.fixture
def run(tmp_path, read_suite, sample):
    suite = read_suite("stacks: [native, podman/runc]\nworkloads: lifecycle")
    made = folder.create({"suite": suite, "seed": 0, "results_dir": tmp_path}, [], ["h1"])
    host = {
        **survey.machine(),
        **{"format": 1, "host": "h1", "state": "finished", "started_at": "", "planned_samples": 6},
        **{"pin_set": "debian13", "image": None, "storage": {}, "stacks": {}},
    }
    samples = [
        sample(stack, block, value + block, params={"argv": HOSTILE})
        for stack, value in (("native", 100), ("podman/runc", 50))
        for block in range(3)
    ]
    (made / "hosts/h1").mkdir(parents=True)
    (made / "hosts/h1/host.json").write_text(json.dumps(host))
    (made / "hosts/h1/samples.jsonl").write_text("\n".join(map(json.dumps, samples)))
    return made


def test_the_report_has_a_chart_and_keeps_text_as_text(run):
    written = report.write(run.with_name("latest"))
    page = (run / "report.html").read_text()
    assert "<svg" in page
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
    assert "\x1b" not in table.render(written, run)
    assert json.loads((run / "run.json").read_text())["seed"] == 0
    assert summary.failure(written) is None


def test_lost_samples_fail_the_run(run):
    samples = run / "hosts/h1/samples.jsonl"
    samples.write_text("\n".join(samples.read_text().splitlines()[:4]))
    assert "h1: 4 of 6 samples" in summary.failure(report.write(run))


def test_a_line_torn_by_a_power_cut_loses_no_other(run):
    host, samples = run / "hosts/h1/host.json", run / "hosts/h1/samples.jsonl"
    host.write_text(host.read_text().replace('"finished"', '"running"'))
    samples.write_text(samples.read_text()[:-20])
    assert "5 of 6 samples: the runner was killed" in summary.failure(report.write(run))


def test_a_failed_warm_up_fails_the_run(run, sample):
    line = sample("native", -1, 1, status="failed", reason="no luck")
    (run / "hosts/h1/warmup.jsonl").write_text(json.dumps(line))
    assert "1 warm-up sample(s) failed" in summary.failure(report.write(run))


def test_a_host_without_results_fails_the_run(run):
    (run / "hosts/h1").rename(run / "elsewhere")
    assert "h1: no results" in summary.failure(report.write(run))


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
    with pytest.raises(Refusal, match="no file of a run"):
        folder.unpack(run / "sent.tar", run / "hosts/h1")
    assert {path: path.read_bytes() for path in run.rglob("*.json*")} == before
