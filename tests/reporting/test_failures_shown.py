"""A stack whose slow samples failed looks good in no output, even after they were taken again."""

import csv
import io
import json

import pytest
from runs import cli, made_up, series

FAILED = {"status": "failed", "reason": "its deadline passed", "metrics": {}}


@pytest.fixture
def samples(sample):
    """podman/crun is three times faster whenever it finishes, and podman/gvisor never does."""
    retaken = [sample("podman/crun", block, 0, **FAILED, repeated=True) for block in (1, 3)]
    return [
        *series(sample, "podman/runc", 100),
        *retaken,
        *series(sample, "podman/crun", 300),
        *(sample("podman/gvisor", block, 0, **FAILED) for block in range(5)),
    ]


@pytest.fixture
def run(tmp_path, samples):
    folder = made_up(tmp_path / "run", samples)
    host = json.loads((folder / "hosts/h1/host.json").read_text())
    (folder / "hosts/h1/host.json").write_text(json.dumps({**host, "planned_samples": 15}))
    return folder


def test_the_terminal_and_the_top_of_the_page_name_it(run):
    screen = cli("report", run).stdout.partition("what each stack costs")[2]
    top = (run / "report.html").read_text().partition("<nav>")[0]
    for text in (screen, top):
        assert "podman/crun (2 of 7 samples of w)" in text
        assert "2 failed" in text
        assert "5 failed" in text
        assert "faster" not in text


def test_recommend_ranks_it_last(run):
    found = json.loads(cli("recommend", run, "--json").stdout)
    assert [(e["stack"], e["desirability"], e["failed"]) for e in found["ranking"]] == [
        ("podman/runc", 1, 0),
        ("podman/crun", 0, 2),
    ]
    assert "5 of its samples failed" in found["left_out"]["podman/gvisor"]


@pytest.mark.parametrize("table", ["comparisons", "areas", "cells"])
def test_each_csv_table_counts_the_failures(run, table):
    rows = csv.DictReader(io.StringIO(cli("export", run, "--table", table).stdout))
    failed = {row["stack"]: row["failed"] for row in rows}
    assert (failed["podman/crun"], failed["podman/gvisor"]) == ("2", "5")


@pytest.mark.parametrize("kind", ["markdown", "latex"])
def test_a_paper_shows_them(run, kind):
    lines = cli("export", run, "--format", kind).stdout.splitlines()
    (row,) = [line for line in lines if "times faster" in line]
    assert "failed, no verdict" in row
    assert any("2 of 7 failed" in line for line in lines)
    assert sum("its deadline passed" in line for line in lines) == 2
    assert not any(line.startswith("%") for line in lines)


def test_compare_counts_them(run, tmp_path, sample):
    sound = series(sample, "podman/runc", 100) + series(sample, "podman/crun", 100)
    text = cli("compare", made_up(tmp_path / "sound", sound), run, status=1).stdout
    assert "5 of 7 samples are ok: its deadline passed" in text
    found = json.loads(cli("compare", run, run, "--json").stdout)
    assert [(c["verdict"], c["open"]) for c in found["cells"]] == [
        ("equivalent", False),
        ("inconclusive", True),
    ]
