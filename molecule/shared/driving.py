"""Running the playbooks from a test, as an operator would."""

import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import testinfra

from testbed.results import verify

ROOT = Path(__file__).resolve().parents[2]
# Flags that depend on what else the machine is doing.
DISTURBANCES = {"steal", "swapping", "foreign-load", "cpu-spoiled", "throttled"}


def connect(name):
    """Connect to a test host over SSH, as root."""
    return testinfra.get_host(
        f"ssh://{name}", ssh_config=str(ROOT / ".hosts" / name / "ssh_config"), sudo=True
    )


def own_download_cache(folder):
    """A `testbed_cache_dir` with no download in it, which shares the scenarios' workload images."""
    cache = folder / "cache"
    cache.mkdir()
    (cache / "images").symlink_to(ROOT / ".hosts/cache/images")
    return str(cache)


@dataclass
class Outcome:
    """A playbook's output, and the folder of its run if it made one."""

    output: str
    folder: Path | None

    @property
    def changed(self):
        """How many tasks reported a change, on all hosts."""
        return sum(map(int, re.findall(r" changed=(\d+)", self.output)))

    def read(self, name):
        return json.loads((self.folder / name).read_text())

    def host_folder(self):
        """The folder of the run's only host."""
        (folder,) = self.folder.glob("hosts/[!.]*")
        return folder

    def host(self):
        return json.loads((self.host_folder() / "host.json").read_text())

    def samples(self, name="samples.jsonl", **wanted):
        """The samples whose fields have the `wanted` values."""
        lines = map(json.loads, (self.host_folder() / name).read_text().splitlines())
        return [line for line in lines if all(line[key] == wanted[key] for key in wanted)]


class Lab:
    """Runs the playbooks with one inventory. Suites and results go under `scratch`."""

    def __init__(self, inventory, scratch, results=None):
        self.inventory = inventory
        self.scratch = scratch
        self.results = results or scratch / "results"

    def start(self, playbook, *options, suite=None, **variables):
        """Start a playbook, and return its process. `suite` is the text of a suite file."""
        if suite:
            (self.scratch / "suite.yml").write_text(suite)
            variables["testbed_suite"] = str(self.scratch / "suite.yml")
        variables["testbed_results_dir"] = str(self.results)
        path = "site.yml" if playbook == "site" else f"playbooks/{playbook}.yml"
        program = Path(sys.executable).with_name("ansible-playbook")
        return subprocess.Popen(
            [program, path, "-i", self.inventory, "-e", json.dumps(variables), *options],
            cwd=ROOT,
            # The project's own ansible.cfg, and not Molecule's.
            env={key: value for key, value in os.environ.items() if not key.startswith("ANSIBLE_")},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def play(self, playbook, *options, expect=0, whole=True, **variables):
        """Run a playbook to its end. A run that succeeds also has to pass `testbed verify`.

        `expect` is its exit status. Without `whole`, the run may be incomplete.
        """
        with self.start(playbook, *options, **variables) as process:
            output = process.stdout.read()
        assert process.returncode == expect, output[-6000:]
        # Not `latest`: two scenarios may share the folder.
        named = re.search(r"^Results: (.*)$", output, re.M)
        if named and not expect:
            assert verify.check(Path(named[1]), whole)[0] == []
        return Outcome(output, Path(named[1]) if named else None)
