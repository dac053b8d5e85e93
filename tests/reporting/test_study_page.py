"""A study's page in headless Chromium, and its lines in the terminal."""

import re

import pytest
import studies
from runs import cli
from test_report import HOSTILE, browser, show  # noqa: F401

from testbed.config import excerpt, scaling
from testbed.config.source import Node
from testbed.reporting import appendix, page, report, study_lines, study_ratios
from tools import released

PAPER = """
stacks: [podman/runc, podman/gvisor, podman/kata, firecracker]
workloads: [{name: syscall, experiment: calls}]
study:
  reference: A paper.
  names: {runc: podman/runc, gVisor: podman/gvisor, Kata: podman/kata, FC: firecracker}
  differences: [{what: tool, published: theirs, here: ours}]
  figures:
    - title: Table 1
      of: &of {experiment: calls, metric: index}
      doubt: blurred
      columns: [runc, gVisor]
      rows: [{label: calls, values: [400, 10]}]
  claims:
    - {id: one, says: Sandboxes are slower., place: p, of: *of, order: [runc, gVisor]}
    - {id: two, says: Sandboxes are slower., place: p, of: *of, order: [runc, Kata]}
    - {id: three, says: gVisor is faster., place: p, of: *of, order: [gVisor, runc]}
    - {id: four, says: Kata is faster., place: p, of: *of, order: [Kata, runc]}
    - {id: five, says: FC is faster., place: p, of: *of, order: [FC, runc]}
"""


@pytest.fixture(autouse=True)
def without_folded_charts(monkeypatch):
    """They take most of the time, and no test here opens them."""
    monkeypatch.setitem(page.LIMITS, "charts", 0)


@pytest.fixture
def small(read_suite, tmp_path):
    def write(change=lambda suite: suite):
        suite = change(read_suite(PAPER))
        (case,) = suite["cases"]
        samples = [
            *studies.blocks(case, "podman/runc", {"index": 200}),
            *studies.blocks(case, "podman/gvisor", {"index": 20}),
            studies.sample(case, "podman/kata", 0, {}, status="skipped", reason="no KVM"),
            studies.sample(case, "firecracker", 0, {}, status="skipped", reason="no KVM"),
        ]
        run = studies.folder(tmp_path / "run", suite, samples)
        return run, report.write(run)

    return write


def test_a_whole_study_opens_with_one_screen(show, tmp_path):  # noqa: F811
    paper = studies.Paper("nishimura2021")
    run = paper.write(tmp_path / "run")
    lines = study_lines.closing(report.write(run)).splitlines()
    assert len(lines) <= 24
    assert max(map(len, lines)) <= 100
    shown = show(run, 1100)
    box = shown.locator(".opening").bounding_box()
    assert box["y"] + box["height"] < 950
    conclusions = paper.suite["study"]["conclusions"]
    assert shown.locator(".conclusion .ratios").count() == len(conclusions)
    text = shown.inner_text("body")
    assert all(each["says"] in text for each in conclusions)
    ids = [claim["id"] for claim in paper.suite["study"]["claims"] if "." in claim["id"]]
    doubts = {claim["doubt"] for claim in paper.suite["study"]["claims"]} - {None}
    assert doubts
    assert all(doubt in shown.text_content("#claims") for doubt in doubts)
    assert [name for name in ids if name in text] == []
    assert shown.locator("table:visible").count() == 0
    assert show(run, 360).evaluate("document.documentElement.scrollWidth") == 360


def test_it_says_once_what_the_host_lacked_and_what_that_costs(show, small):  # noqa: F811
    run, analysis = small()
    shown = show(run)
    assert shown.inner_text("body").count("no KVM") == 1
    assert shown.inner_text("#lacks li") == "Kata, FC: no KVM. This costs S3–4, and parts of S1."
    assert shown.locator(".counts li").all_inner_texts() == [
        "1 holds here (1 only partly run)",
        "1 does not hold here",
        "2 not run",
    ]
    assert shown.locator(".verdict").first.inner_text() == "holds here, as far as run"
    assert "=> holds here (1 of 2 parts ran)" in study_lines.closing(analysis)
    assert "in 3 statement(s) (Kata, FC): no KVM" in study_lines.closing(analysis)
    assert "Doubtful in the source: blurred" in shown.text_content("#figures")
    shown.click("#lacks a[href='#s1']")
    assert re.search(r"runc ÷ gVisor.*40\.0\s+10\.0", shown.inner_text("#s1 table"), re.S)


def test_the_marks_are_where_their_ratios_are(show, small):  # noqa: F811
    chart = show(small()[0]).locator(".ratios").first

    def middle(selector):
        box = chart.locator(selector).first.bounding_box()
        return box["x"] + box["width"] / 2

    one, ten = middle(".one"), middle(".axis i:text-is('10')")
    assert middle(".here") == pytest.approx(ten, abs=1)
    # The paper's ratio is 40, whose logarithm is 1.602.
    assert middle(".paper") == pytest.approx(one + 1.602 * (ten - one), abs=1.5)


def test_a_trial_is_called_a_trial(show, small):  # noqa: F811
    run, analysis = small(lambda suite: scaling.scaled(suite, 0.5))
    for text in (show(run).inner_text("body"), study_lines.closing(analysis)):
        assert "This is a trial at the scale 0.5" in text
        assert "does not hold in this trial" in text
        assert not re.search("contradicted|reproduced|holds? here", text)


def test_the_first_step_decides_some_conclusions(tmp_path):
    paper = studies.shipped("nishimura2021")
    names = appendix.FIRST_STEP.rpartition("EXPERIMENTS=")[2]
    suite = scaling.scaled(excerpt.selected(paper, Node(names, "make")), 0.01)
    metrics = dict.fromkeys(("create", "start", "stop", "remove", "time"), 1)
    samples = [
        sample
        for case in suite["cases"]
        for stack, index in (("crio/runc", 40), ("crio/crun", 40), ("crio/gvisor-legacy", 1))
        for sample in studies.blocks(case, stack, {**metrics, "index": index})
    ]
    analysis = report.write(studies.folder(tmp_path / "run", suite, samples))
    lines = study_lines.closing(analysis)
    assert lines.count("=> holds in this trial") >= 2
    assert lines.count(excerpt.NOT_SELECTED) == 1


def test_a_papers_text_stays_text(show, small):  # noqa: F811
    def hostile(suite):
        suite["study"]["reference"] = suite["study"]["claims"][2]["says"] = HOSTILE
        return suite

    run, analysis = small(hostile)
    shown = show(run)
    assert shown.locator("script, img").count() == 0
    assert shown.inner_text(".opening").count("<img src=x>") == 2
    assert "\x1b" not in study_lines.closing(analysis)


def test_a_run_of_the_first_release_opens_with_its_statements(show, tmp_path):  # noqa: F811
    run = released.unpack("packed-run.tar.gz", tmp_path)
    cli("report", run)
    shown = show(run)
    assert shown.inner_text(".heading h2") == "The first statements"
    assert shown.locator(".conclusion .verdict").count() > 0


def test_a_wide_interval_does_not_squeeze_the_chart():
    ratio = {"published": None, "ratio": 3.0, "low": 1e-9, "high": 1e9}
    chart = study_ratios.chart([ratio for _ in range(8)])
    assert (chart.least, chart.most, chart.ticks()) == (0.5, 6, [0.5, 1, 2, 4])
    assert (len(chart.rows), chart.more) == (6, 2)
