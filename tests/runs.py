"""Run folders for tests: real examples, and copies with made-up samples."""

import json
import random
import shutil
import tempfile
from pathlib import Path

from click.testing import CliRunner
from conftest import ROOT

from testbed.cli import main
from tools import released

# The run that the project ships, which is replaced from time to time.
SHIPPED = ROOT / "results/example"
# The first release's, whose samples and figures a test can rely on.
_UNPACKED = tempfile.TemporaryDirectory()
EXAMPLE = released.unpack("example-run.tar.gz", Path(_UNPACKED.name))


def cli(*arguments, status=0):
    result = CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def lines(folder, name="samples.jsonl"):
    return [json.loads(line) for line in next(folder.glob(f"hosts/*/{name}")).open()]


def series(sample, stack, mean, blocks=5, noise=0.01, **other):
    generator = random.Random(f"{stack} {mean} {other}")
    return [
        sample(stack, n, mean * generator.lognormvariate(0, noise), **other) for n in range(blocks)
    ]


def made_up(folder, samples):
    """Each host of the samples is a copy of the example's."""
    folder.mkdir(parents=True)
    run = json.loads((EXAMPLE / "run.json").read_text())
    (example,) = EXAMPLE.glob("hosts/*/host.json")
    run["hosts"] = [*dict.fromkeys(sample["host"] for sample in samples)]
    (folder / "run.json").write_text(json.dumps(run))
    for name in run["hosts"]:
        own = [sample for sample in samples if sample["host"] == name]
        planned = sum(sample["status"] != "skipped" for sample in own)
        host = {**json.loads(example.read_text()), "host": name, "planned_samples": planned}
        (folder / "hosts" / name).mkdir(parents=True)
        (folder / "hosts" / name / "host.json").write_text(json.dumps(host))
        with (folder / "hosts" / name / "samples.jsonl").open("w") as stream:
            stream.writelines(json.dumps(sample) + "\n" for sample in own)
    return folder


def copy(folder):
    return shutil.copytree(EXAMPLE, folder)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))
