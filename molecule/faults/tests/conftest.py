"""Fixtures for interrupting runs. The test files can run alone and in any order.

A test may rely on what suite.yml has provisioned. It puts back what it breaks, or else creates
the file INCOMPLETE on the host, so that the next test provisions again.
"""

import contextlib
import json
from pathlib import Path

import pytest
from containers import left_on
from driving import ROOT, Lab, connect
from relay import Relay

INVENTORY = Path(__file__).parents[1] / "inventory.yml"
INCOMPLETE = "/var/tmp/scenario-incomplete"
BLOCKS = sorted((stack, block) for stack in ("native", "docker/runc") for block in range(5))
# For a test that takes several steps while the run goes on.
LONG = "stacks: native\nrepetitions: 40\nworkloads: {name: command, params: {argv: sleep 1}}"
LONG_BLOCKS = [("native", block) for block in range(40)]


def until(process, text):
    """Read a playbook's output up to the first line that has the text."""
    assert any(text in line for line in process.stdout), f"the playbook ended before {text!r}"


class Watched(Lab):
    """A Lab that checks that an interrupted run keeps the samples that it had finished."""

    def __init__(self, machine, scratch, results=None):
        super().__init__(INVENTORY, scratch, results)
        self._machine = machine
        self._seen = []

    @property
    def run(self):
        return (self.results / "latest").resolve().name

    @contextlib.contextmanager
    def midway(self, playbook="benchmark", **variables):
        """Start a playbook, and yield its process once some samples are finished."""
        with self.start(playbook, **variables) as process:
            until(process, " 4/")
            path = f"/var/lib/testbed/runs/{self.run}/private/results/samples.jsonl"
            lines = self._machine.file(path).content_string.splitlines()
            self._seen = [line for line in map(json.loads, lines) if line["status"] == "ok"]
            assert self._seen
            yield process

    def kept(self, outcome):
        return outcome.samples(status="ok")[: len(self._seen)] == self._seen

    def assert_whole(self, outcome, blocks=BLOCKS):
        """No finished sample is lost, changed or doubled, and there is only the one run."""
        assert self.kept(outcome)
        assert sorted((s["stack"], s["block"]) for s in outcome.samples(status="ok")) == blocks
        assert [*self.results.glob("2*")] == [outcome.folder]

    def resume(self, **variables):
        return self.play("benchmark", testbed_resume=self.run, **variables)


@pytest.fixture(scope="session")
def machine():
    return connect("faults")


@pytest.fixture(autouse=True)
def provisioned(machine, tmp_path_factory):
    if machine.file(INCOMPLETE).exists:
        Lab(INVENTORY, tmp_path_factory.mktemp("host")).play("provision")
        machine.check_output(f"rm {INCOMPLETE}")


@pytest.fixture
def lab(machine, tmp_path):
    return Watched(machine, tmp_path)


@pytest.fixture
def relay():
    with contextlib.closing(Relay(int((ROOT / ".hosts/faults/port").read_text()))) as relay:
        yield relay


@pytest.fixture
def leftovers(machine):
    more = (
        "pgrep -af '[r]unner.pyz'; ls -d /var/lib/testbed/testbed-*.id; "
        "find /sys/fs/cgroup -maxdepth 2 -regex '.*/testbed-[0-9a-f]+'; "
        "grep -E 'overlay2|netns/|/testbed/[ij]' /proc/mounts; :"
    )
    return lambda: left_on(machine) + machine.check_output(more)


@pytest.fixture(autouse=True)
def nothing_left(leftovers):
    yield
    assert leftovers() == ""
