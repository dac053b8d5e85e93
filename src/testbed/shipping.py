"""What a host is sent for a run: the runner as one file, and its orders."""

from __future__ import annotations

import hashlib
import io
import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from testbed.host.layout import STANDARD_IMAGE

_PACKAGE = Path(__file__).parent


def runner() -> bytes:
    """The package `testbed.host`, zipped so that Python runs it. Same sources, same bytes."""
    members = {"__main__.py": b"from host.guard import main\n\nmain()\n"}
    for path in sorted(_PACKAGE.glob("host/**/*.py")):
        members[path.relative_to(_PACKAGE).as_posix()] = path.read_bytes()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, source in members.items():
            archive.writestr(zipfile.ZipInfo(name), source, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def runner_digest() -> str:
    return f"sha256:{hashlib.sha256(runner()).hexdigest()}"


def image_key(arch: str, name: str) -> str:
    """An image's name in run.json."""
    return arch if name == STANDARD_IMAGE else f"{arch}/{name}"


def orders(folder: Path, plan: Mapping[str, Any], unavailable: Mapping[str, str]) -> dict[str, Any]:
    """A host's plan, with what only the run's folder and the provisioning know."""
    run = json.loads((folder / "run.json").read_text())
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
