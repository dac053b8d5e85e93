"""The artifact appendix of a packed study, read by a real Markdown parser and by pdflatex."""

import json
import re
import shutil
import subprocess
import tarfile

import pytest
import studies
from conftest import ROOT
from markdown_it import MarkdownIt
from runs import cli

from testbed.host.common import files
from testbed.reporting import appendix, document
from testbed.reporting.document import Commands, Heading, Items, Paragraph
from testbed.results import reading
from testbed.results.summary import Analysis
from testbed.store import digests
from tools import released

HOSTILE = [
    r"\input{absent} ^^5cundefined 50% of $x_1 & #2 ~ {",
    "<b>bold</b> [link](x) *a* _b_ &amp; \\",
    "[label] é ÷ 漢 ð",
    "1. one",
    "- two",
    "# three",
]


def compiled(folder):
    """Run pdflatex on a folder's appendix, and return its log."""
    program = shutil.which("pdflatex")
    assert program, "install texlive-latex-base; `make unit` does that"
    argv = [program, "-interaction=nonstopmode", "-halt-on-error", "appendix.tex"]
    done = subprocess.run(argv, cwd=folder, capture_output=True, check=False)
    log = (folder / "appendix.log").read_text(errors="replace")
    assert done.returncode == 0, log[-2000:]
    assert "Missing character" not in log
    return log


def packed(run, name, *options):
    archive = run.with_name(f"{name}.tar.gz")
    cli("pack", run, "-o", archive, *options)
    with tarfile.open(archive) as tar:
        tar.extractall(run.with_name(name))
    return run.with_name(name) / run.name


def written(run):
    appendix.write(Analysis(reading.load(run)), run)
    return (run / "appendix.md").read_text()


@pytest.fixture
def run(tmp_path):
    """A real run of a small study, from the first release."""
    return released.unpack("packed-run.tar.gz", tmp_path / "old")


def test_text_stays_text_in_markdown():
    tokens = MarkdownIt().parse(document.markdown([Items(HOSTILE), *map(Paragraph, HOSTILE)]))
    inline = [token.children for token in tokens if token.type == "inline"]
    assert [[(each.type, each.content) for each in line] for line in inline] == [
        [("text", text)] for text in (*HOSTILE, *HOSTILE)
    ]


def test_text_stays_text_in_latex(tmp_path):
    every = "".join(map(chr, range(0x180)))
    texts = [*HOSTILE, every, *(f"`{text}`" for text in (*HOSTILE, every.replace("`", "")))]
    blocks = [*(Heading(2, text) for text in HOSTILE), Items(texts), Commands(texts), Items([])]
    (tmp_path / "appendix.tex").write_text(document.latex(blocks))
    compiled(tmp_path)


def test_a_study_gets_an_appendix_that_compiles_and_is_true_to_its_suite(tmp_path):
    run = studies.Paper("wang2018").write(tmp_path / "run")
    text = written(run)
    assert "Overfull" not in compiled(run)
    assert "therefore a replication" in text
    # dd writes 100 GB three times, with two block sizes and under five stacks.
    assert 3000 < int(re.search(r"test files come to about (\d+) GB", text)[1]) < 3100
    assert "need up to 102 GB" in text
    assert "need KVM" in text
    assert re.search(r"`dd`: 2 case\(s\) of dd; (took .* here; )?no estimate", text)
    assert re.search(r"Kata ÷ runc.*; published 1\.00; must be .*, by our margin", text)
    for each in studies.shipped("wang2018")["study"]["conclusions"]:
        assert each["says"] in text


def test_the_time_of_an_experiment_is_that_of_its_samples(tmp_path):
    paper = studies.shipped("wang2018")
    starts = {"cpu": "10:00:00", "boot": "10:07:30"}
    samples = [
        studies.sample(case, "docker/runc", 0, {"time": 1}, started_at=f"2026-01-05T{start}Z")
        for name, start in starts.items()
        for case in paper["cases"]
        if case["experiment"] == name
    ]
    ended = {"ended_at": "2026-01-05T10:08:00Z"}
    text = written(studies.folder(tmp_path / "run", paper, samples, h1=ended))
    assert dict(re.findall(r"`(\w+)`: .*; took (\S+) here", text)) == {
        "cpu": "0:07:30",
        "boot": "0:00:30",
    }


def test_a_packed_study_verifies_and_its_appendix_is_redacted(run):
    first = packed(run, "first")
    cli("verify", first)
    assert {*appendix.FILES} <= digests.read(first).keys()
    assert "statements" in reading.read_summary(first)
    assert "host1" in (first / "appendix.md").read_text()

    # It is packed again, with a name and a secret that its first appendix has too.
    for path in filter(lambda path: path.is_file(), first.rglob("*")):
        path.write_bytes(path.read_bytes().replace(b"host1", b"privatename"))
    (first / "hosts/host1").rename(first / "hosts/privatename")
    record = json.loads((first / "run.json").read_text())
    record["suite"]["study"]["reference"] = "https://me:hunter2@example.org/paper"
    files.write_json(first / "run.json", record)
    cli("report", first)
    assert re.search("hunter2.*privatename", written(first), re.S)
    digests.record(first, "hosts", "run.json", *appendix.FILES)
    second = packed(first, "second", "--anonymous")
    cli("verify", second)
    for name in appendix.FILES:
        text = (second / name).read_text()
        assert "example.org" in text
        assert not re.search("hunter2|privatename", text)


def test_the_basic_test_is_the_first_step_of_the_guide():
    assert f"```sh\n{appendix.FIRST_STEP}\n```" in (ROOT / "docs/reviewing.md").read_text()
