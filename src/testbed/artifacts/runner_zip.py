"""Builds what a host is sent for a run: the runner as one zip file, and its plan.json."""

from __future__ import annotations

import hashlib
import io
import json
import modulefinder
import zipfile
from pathlib import Path

from testbed.host.common.files import file_digest
from testbed.host.common.paths import STANDARD_IMAGE
from testbed.host.model import Plan, RunRecord, ShippedPlan, Unavailability

_PACKAGE = Path(__file__).parents[1]


def runner() -> bytes:
    """The package `testbed.host`, zipped so that Python runs it. Same sources, same bytes."""
    return _program("host.runner.supervisor")


def host_command() -> bytes:
    """The same package, zipped as the command `testbed-run`."""
    return _program("host.by_hand.main")


def _program(module: str) -> bytes:
    members = {"__main__.py": f"from {module} import main\n\nmain()\n".encode()}
    for path in sorted(_PACKAGE.glob("host/**/*.py")):
        members[path.relative_to(_PACKAGE).as_posix()] = path.read_bytes()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, source in members.items():
            archive.writestr(zipfile.ZipInfo(name), source, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def runner_digest() -> str:
    """A digest of the sources that the runner imports. A run resumes only with the same ones."""
    finder = modulefinder.ModuleFinder([str(_PACKAGE)])
    finder.import_hook("host.runner.supervisor")
    digest = hashlib.sha256()
    for name, module in sorted(finder.modules.items()):
        # Python's built-in modules have no file.
        source = getattr(module, "__file__", None)
        if source:
            digest.update(f"{name} {file_digest(Path(source))}\n".encode())
    return f"sha256:{digest.hexdigest()}"


def image_key(arch: str, name: str) -> str:
    """The key of an image under `images` in run.json."""
    return arch if name == STANDARD_IMAGE else f"{arch}/{name}"


def shipped_plan(folder: Path, plan: Plan, unavailable: Unavailability) -> ShippedPlan:
    """Build a host's plan.json: its plan, plus the run's own data and what provisioning lacks."""
    run: RunRecord = json.loads((folder / "run.json").read_text())
    keys = {name: image_key(plan["arch"], name) for name in plan["setup"]["images"]}
    return {
        **plan,
        "run": run["run"],
        "seed": run["seed"],
        "images": {name: run["images"][key]["digest"] for name, key in keys.items()},
        "addresses": run["addresses"],
        "unavailable": unavailable,
        "fetched": (folder / "hosts" / plan["host"]).exists(),
    }
