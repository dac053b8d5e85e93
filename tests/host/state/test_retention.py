"""Which runs a host keeps, and the status that it reports for one."""

import subprocess

import pytest

from testbed.host.common import paths
from testbed.host.state import retention, runs
from testbed.remote import run_progress


@pytest.fixture
def hosts_runs(tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "RUNS", tmp_path)
    for number in range(10):
        (tmp_path / f"r{number}/private/results").mkdir(parents=True)
        (tmp_path / f"r{number}/alive").touch()
        (tmp_path / f"r{number}/progress.log").write_text("finished\n")
    return tmp_path


def test_status_knows_a_run_that_was_fetched(hosts_runs):
    def status():
        return run_progress.status("r1", lambda line: subprocess.getoutput(line) + "\n")

    assert status() == ["run r1 has finished; playbooks/collect.yml fetches it"]
    runs.receipt("r1").touch()
    assert status() == ["run r1 has finished, and its results were fetched"]


def test_only_old_runs_with_nothing_to_fetch_or_resume_are_removed(hosts_runs):
    for number in range(1, 10):
        retention.mark(f"r{number}").touch()
    retention.prune(keep=["r2"])
    assert sorted(path.name for path in hosts_runs.iterdir()) == [
        f"r{number}" for number in (0, 2, 5, 6, 7, 8, 9)
    ]
