"""The four shipped studies, fed with their papers' own tables."""

import csv
import io
from collections import defaultdict

import pytest
import studies
from runs import cli

from testbed.store import schema

# The papers' words that their own tables do not bear out.
CONTRADICTED = {
    "lee2023": set(),
    "nishimura2021": {
        *("crun-close.start.x86_64", "crun-close.start.aarch64", "crun-close.destroy.aarch64"),
        "rune-close.start",
    },
    "debab2020": {"memory-alike.podman", "memory-alike.gvisor"},
    "wang2018": set(),
}


def from_tables(study, arch):
    """For each case and stack, values with the means that the tables have."""
    figures = (f for f in study["study"]["figures"] if f["arch"] in (None, arch))
    terms = [term for figure in figures for row in figure["rows"] for term in row["terms"]]
    values = defaultdict(dict)
    for term in sorted(terms, key=lambda term: len(term["cases"])):
        for metric in term["metric"] if term["published"] and term["stack"] else ():
            cells = [values[number, term["stack"]] for number in term["cases"]]
            open_cells = [cell for cell in cells if metric not in cell]
            rest = term["published"] / len(term["metric"]) * len(cells)
            rest -= sum(cell.get(metric, 0) for cell in cells)
            for cell in open_cells:
                cell[metric] = rest / len(open_cells)
    return [
        sample
        for (number, stack), each in values.items()
        for sample in studies.blocks(study["cases"][number], stack, each, noise=1e-6, host=arch)
    ]


@pytest.fixture(scope="module")
def as_published(tmp_path_factory):
    folders = {}
    for name in CONTRADICTED:
        study = studies.shipped(name)
        arches = [setup["arch"] for setup in study["study"]["setups"]]
        samples = [sample for arch in arches for sample in from_tables(study, arch)]
        hosts = {arch: {"hardware": {"arch": arch, "swap": 1 << 30}} for arch in arches}
        folders[name] = studies.folder(
            tmp_path_factory.mktemp(name) / "run", study, samples, **hosts
        )
    return folders


@pytest.mark.parametrize(
    ("name", "least"), [("lee2023", 18), ("nishimura2021", 90), ("debab2020", 70), ("wang2018", 2)]
)
def test_each_claim_comes_out_as_its_table_says(as_published, name, least):
    summary = studies.summary(as_published[name])
    schema.parse(schema.dump(summary), "summary", name)
    # Where a paper has only the mean over some cases, those cases are all alike here.
    tabled = [c for c in summary["claims"] if c["published_verdict"] or c["kind"] == "all_of"]
    decided = [claim for claim in tabled if claim["verdict"] != "not-run"]
    assert len(decided) >= least
    assert {c["id"] for c in decided if c["verdict"] != "reproduced"} == CONTRADICTED[name]
    assert all(claim["published_verdict"] == claim["verdict"] for claim in decided if claim["host"])
    assert all(claim["size"] in (None, "matches") for claim in decided)
    # What a paper gives as a ratio alone, or for another host, has no samples here.
    unfounded = {c["id"] for c in summary["claims"] if c["published_verdict"] == "contradicted"}
    assert unfounded == CONTRADICTED[name]
    assert all(claim["reason"] for claim in summary["claims"] if claim["verdict"] == "not-run")


def test_a_figure_has_the_measured_beside_the_published(as_published):
    table = studies.summary(as_published["nishimura2021"])["figures"][1]
    network = table["rows"][-1]
    assert (table["title"], table["host"], network["unit"]) == ("Table 4, ARM", "aarch64", "Gbit/s")
    for key in ("published", "measured"):
        assert [e[key] for e in network["entries"]] == pytest.approx([6.32, 6.16, 1.11, 2.78], 1e-4)


def test_the_report_carries_the_doubts(as_published):
    cli("report", as_published["debab2020"])
    page = (as_published["debab2020"] / "report.html").read_text()
    for doubt in ("500,000 digits", "108.7%", "look like KB/s", "says Bonnie", "like Mbit/s"):
        assert doubt in page
    assert "own figures contradict memory-alike.podman, memory-alike.gvisor" in page


def test_deviations_are_same_different_or_unstated(as_published):
    text = cli("export", as_published["debab2020"], "--table", "deviations").output
    rows = {row["what"]: row for row in csv.DictReader(io.StringIO(text))}
    found = {what: (row["published"], row["here"], row["status"]) for what, row in rows.items()}
    assert found["architecture"] == ("x86_64", "x86_64", "same")
    assert found["CPUs"] == ("2", "2", "same")
    assert found["system"] == ("Ubuntu 18.04", "Debian GNU/Linux 13 (trixie)", "different")
    assert found["firecracker"] == ("0.18.1", "not run", "different")
    assert found["bonnie++"][::2] == ("", "unstated")
    assert found["pi: digits"] == ("500000", "500000000", "different")
    assert found["netperf: repetitions"] == ("15", "15", "same")
    assert found["bonnie: storage"] == ("", "rootfs", "unstated")
