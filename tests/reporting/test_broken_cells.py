"""Broken cells and skipped ones are kept apart in the summary, the terminal and the report."""

import json

import pytest
from runs import cli, made_up, series

from testbed.reporting import missing, report, terminal
from testbed.results import reading
from testbed.results.summary import Analysis, failure
from testbed.store import schema


def amend(run, change):
    for path in run.glob("hosts/*/host.json"):
        host = json.loads(path.read_text())
        change(host)
        path.write_text(json.dumps(host))
    return run


@pytest.fixture
def mixed(tmp_path, sample):
    samples = []
    for host in ("h1", "h2"):
        skipped = {"host": host, "status": "skipped", "metrics": {}}
        samples += series(sample, "podman/runc", 1, host=host)
        samples += [sample(s, 0, 0, **skipped, reason="lacks KVM") for s in ("a/kata", "b/kata")]
        samples += [
            sample(s, 0, 0, **skipped, reason="<typo>", broken=True) for s in ("a/x", "b/x")
        ]
    return samples, lambda: amend(
        made_up(tmp_path / "run", samples), lambda host: host.update(unavailable={})
    )


def test_the_summary_the_terminal_and_the_page_tell_the_two_apart(mixed):
    run = mixed[1]()
    analysis = report.write(run)
    summary = schema.read(run / "summary.json", "summary")
    assert [gap["stacks"] for gap in summary["broken"]] == [["a/x", "b/x"]] * 2
    assert [gap["stacks"] for gap in summary["cannot_run"]] == [["a/kata", "b/kata"]] * 2
    assert {cell["stack"] for cell in summary["cells"] if cell.get("broken")} == {"a/x", "b/x"}
    assert failure(summary) is None
    assert failure(summary, strict=True) == "broken, and testbed_strict is set: a/x, b/x"

    closing = terminal.closing(analysis, run, ["<typo>", "a 404"])
    assert "cannot run them\n  h1, h2: a/kata, b/kata (w)\n    lacks KVM\n" in closing
    assert "should have run\n  h1, h2: a/x, b/x (w)\n    <typo>\n" in closing
    assert [closing.count(text) for text in ("lacks KVM", "<typo>", "a 404")] == [1, 1, 1]

    page = (run / "report.html").read_text()
    top = page[: page.index("<nav>")]
    assert "h1, h2: a/x, b/x (w)<dd>&lt;typo&gt;" in top
    assert "cannot run a/kata, b/kata;" in top
    assert "Cells skipped: 4; broken: 4." in top
    assert [page.count(text) for text in ("lacks KVM", "&lt;typo&gt;")] == [1, 1]


def test_a_stack_that_cannot_run_is_named_once_and_a_reason_for_no_tuning_too(mixed):
    reason = {"wanted": False, "reason": "no cpufreq"}
    run = amend(mixed[1](), lambda host: host.update(tuning={"governor": reason, "turbo": reason}))
    text = terminal.closing(Analysis(reading.load(run)), run)
    assert text.count("a/kata") == 1
    assert "h1: governor, turbo were not tuned: no cpufreq\n" in text


def test_a_cell_is_broken_only_if_every_sample_failed(mixed, sample):
    samples, write = mixed
    samples += series(sample, "all", 1, status="failed", reason="always")
    samples += [sample("some", 0, 1), sample("some", 1, 1, status="failed", reason="once")]
    summary = Analysis(reading.load(write())).summary
    assert missing.broken(summary)[1].line() == (
        "h1: failed: all (w): samples failed, and none is ok: always"
    )
    assert missing.others(summary) == ["h1: failed: some (w): once"]


def test_an_older_run_is_not_said_to_have_met_a_limit(tmp_path, sample):
    samples = [sample("podman/runc", 0, 1), sample("x", 0, 0, status="skipped", reason="why")]
    summary = Analysis(reading.load(made_up(tmp_path / "run", samples))).summary
    assert (summary["broken"], summary["cannot_run"]) == ([], [])
    assert missing.others(summary) == ["h1: skipped: x (w): why"]


def test_verify_finds_a_broken_stack_that_was_taken_out_of_the_summary(mixed):
    run = mixed[1]()
    summary = report.write(run).summary
    (run / "summary.json").write_bytes(schema.dump({**summary, "broken": []}))
    assert "broken has 0 entries, but 2 are derived" in cli("verify", run, status=1).output
