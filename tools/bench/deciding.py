"""The time to decide the demo's comparisons, beside the first release with fixed repetitions."""

from __future__ import annotations

import json
import shutil
from dataclasses import replace

from ruamel.yaml import YAML

from testbed import project
from testbed.results import reading
from testbed.results.reading import Results
from testbed.results.summary import METHOD, Analysis

from ..hosts import CHECKOUT, STATE, run
from .lab import PROGRAMS, Lab, Row

_RELEASE, _HOST = "02a8dc9", "bench-released"
_FIXED_BLOCKS = 10


def _suite(repetitions: int | str) -> str:
    """Return the demo's suite, with these repetitions and neither of its limits."""
    suite = YAML(typ="safe").load(project.SUITES / "quick.yml")
    del suite["budget"], suite["max_repetitions"]
    return json.dumps({**suite, "repetitions": repetitions})


def _run_release(lab: Lab) -> None:
    """Run the release's code from the git history, on a host that is kept until `make clean`."""
    checkout, archive = STATE / "released", lab.scratch / "released.tar"
    run("git", "-C", CHECKOUT, "archive", f"--output={archive}", _RELEASE)
    shutil.rmtree(checkout, ignore_errors=True)
    checkout.mkdir()
    run("tar", "--extract", "--file", archive, "--directory", checkout)
    inventory, suite = lab.scratch / "released.json", lab.scratch / "fixed.yml"
    lab.write_inventory(inventory, {_HOST: lab.start(_HOST)})
    suite.write_text(_suite(_FIXED_BLOCKS))
    playbook = (PROGRAMS / "ansible-playbook", "site.yml", "-i", inventory)
    variables = json.dumps({"testbed_suite": str(suite)})
    run("env", f"--chdir={checkout}", f"PYTHONPATH={checkout}/src", *playbook, "-e", variables)


def _decided(results: Results, samples: int, method: int) -> tuple[int, int, float]:
    """Return the decided and all headline comparisons of a run's first samples, and their time."""
    first = replace(results, samples=results.samples[:samples])
    found = [each for each in Analysis(first, method=method).comparisons if each.is_headline]
    decided = sum(each.verdict != "inconclusive" for each in found)
    return decided, len(found), sum(sample.seconds for sample in first.samples)


def _latest(lab: Lab) -> Results:
    return reading.load(lab.run_folder().resolve())


def rows(lab: Lab) -> list[Row]:
    _run_release(lab)
    fixed = _latest(lab)
    wanted, total, fixed_seconds = _decided(fixed, len(fixed.samples), 1)
    lab.play("benchmark", _suite("auto"))
    auto = _latest(lab)
    for samples in range(1, len(auto.samples) + 1):
        decided, _, seconds = _decided(auto, samples, METHOD)
        if decided >= wanted:
            break
    ratio = seconds / fixed_seconds
    measured = f"{ratio:.2f}: {decided} of {total} in {seconds:.0f} s"
    beside = f"{_RELEASE}, {_FIXED_BLOCKS} blocks: {wanted} in {fixed_seconds:.0f} s"
    is_met = decided >= wanted and ratio <= 0.5
    return [Row("time to decide the same comparisons", beside, measured, "0.5", is_met)]
