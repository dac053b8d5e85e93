"""Where `export`, `report` and `pack` write, and whether pdflatex takes the LaTeX."""

import json
import re
import subprocess
import urllib.parse

import pytest
import studies
from runs import cli, made_up, series

from testbed.project import SUITES
from testbed.store import digests
from tools import released

SAMPLES = "hosts/host1/samples.jsonl"


@pytest.fixture
def run(tmp_path):
    return released.unpack("packed-run.tar.gz", tmp_path / "a run")


def state(run):
    return {path: digests.of(path) for path in run.rglob("*") if path.is_file()}


def test_no_command_writes_over_a_run(run, tmp_path):
    other = released.unpack("packed-run.tar.gz", tmp_path / "other")
    (tmp_path / "link").symlink_to(run / SAMPLES)
    (tmp_path / "hard").hardlink_to(run / "run.json")
    before = state(tmp_path)
    names = (SAMPLES, "run.json", "summary.json", digests.FILE, "hosts/host1/raw/../new.csv")
    for output in (
        *(run / n for n in names),
        other / SAMPLES,
        tmp_path / "link",
        tmp_path / "hard",
    ):
        assert "give another --output" in cli("export", run, "-o", output, status=1).stderr
    for words in (
        ("export", run, "--format", "svg", "-o", run / "hosts"),
        ("report", run, "-o", run),
        ("report", run, "-o", other / "report.html"),
        ("pack", run, "-o", run / "hosts/a.tar.gz"),
    ):
        assert "belongs to the run in" in cli(*words, status=1).stderr
    assert state(tmp_path) == before
    cli("export", run, "-o", run / "table.csv")
    cli("verify", run)


def test_export_does_not_write_over_the_samples_file_that_it_reads(run, tmp_path):
    path = (run / SAMPLES).rename(tmp_path / "mine.jsonl")
    assert "would overwrite" in cli("export", path, "-o", path, status=1).stderr


def test_pack_names_a_missing_folder(run, tmp_path):
    said = cli("pack", run, "-o", tmp_path / "gone/a.tar.gz", status=1).stderr
    assert f"there is no folder {tmp_path / 'gone'};" in said


@pytest.mark.parametrize(("output", "page"), [("b/c", "b/c/report.html"), ("b.html", "b.html")])
def test_a_report_elsewhere_leaves_the_run_alone_and_links_to_it(
    run, tmp_path, monkeypatch, output, page
):
    # Charts take most of the time.
    monkeypatch.setattr("testbed.reporting.style.save", lambda *_: b"<svg/>")
    before, page = state(run), tmp_path / page
    said = cli("report", run, "--baseline", "docker/runc", "-o", tmp_path / output).stdout
    assert said.endswith(f"Report:  {page}\n")
    assert state(run) == before
    links = re.findall(r'href="([^"#]*/raw/[^"]*)"', page.read_text())
    assert links
    assert all((page.parent / urllib.parse.unquote(link)).is_file() for link in links)
    summaries = [json.loads(path.read_text()) for path in page.parent.glob("summary.json")]
    assert [each["baseline"] for each in summaries] == ["docker/runc"] * (output == "b/c")


def compiled(run):
    """Return pdflatex's log for an article that has nothing but the run's export."""
    cli("export", run, "--format", "latex", "-o", run / "tables.tex")
    paper = r"\documentclass{article}\begin{document}\input{tables}\end{document}"
    (run / "paper.tex").write_text(paper)
    argv = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-draftmode", "paper.tex"]
    done = subprocess.run(argv, cwd=run, capture_output=True, check=False)
    log = (run / "paper.log").read_text(errors="replace")
    assert done.returncode == 0, log[-2000:]
    assert not re.search("Missing character|Float too large", log)
    return log


def test_the_latex_of_the_largest_shipped_suite_on_two_hosts_compiles(tmp_path):
    shipped = (studies.shipped(path.stem) for path in SUITES.glob("*.yml"))
    suite = max(shipped, key=lambda each: len(each["cases"]) * len(each["stacks"]))
    samples = [
        sample
        for host in ("h1", "h2")
        for case in suite["cases"]
        for number, stack in enumerate(case.get("stacks", suite["stacks"]), 1)
        for sample in studies.blocks(case, stack, {"rate": number}, host=host)
    ]
    run = studies.folder(tmp_path / "run", suite, samples)
    compiled(run)
    assert (run / "tables.tex").read_text().count(r"\begin{table}") > 80


def test_any_text_compiles(tmp_path, sample):
    params = {"argv": "sort --key=2 日本語 😀 " + "".join(map(chr, range(0x20, 0x180)))}
    samples = [s for stack in ("podman/runc", "é") for s in series(sample, stack, 1, params=params)]
    run = made_up(tmp_path / "run", samples)
    compiled(run)
    assert "sort -{}-key=2 (U+65E5)" in (run / "tables.tex").read_text()
