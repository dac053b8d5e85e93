"""results/example, the run that the README shows."""

import subprocess

from runs import SHIPPED, cli, lines

from testbed.results import reading
from testbed.results.summary import Analysis
from testbed.store import digests


def test_it_verifies():
    measured = sum(sample["status"] == "ok" for sample in lines(SHIPPED))
    assert f"{measured} samples and the summary follow" in cli("verify", SHIPPED).stdout
    subprocess.run(["sha256sum", "--check", "--quiet", digests.FILE], cwd=SHIPPED, check=True)


def test_most_of_its_comparisons_are_decided():
    found = [c.verdict for c in Analysis(reading.load(SHIPPED)).comparisons if c.is_headline]
    assert found.count("inconclusive") < len(found) / 2
