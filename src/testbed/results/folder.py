"""Making a run folder, and filling it with what the hosts send."""

from __future__ import annotations

import re
import secrets
import shutil
import tarfile
import tempfile
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from testbed import shipping
from testbed.host import files
from testbed.host.errors import Refusal
from testbed.host.layout import FORMAT
from testbed.images.cache import ImageCache

from . import digests

IMAGES = "images"
_HOST_FILE = re.compile(r"host\.json|(samples|warmup|profiles)\.jsonl|raw/\w[\w.-]*", re.ASCII)


def packed_image(image: Mapping[str, Any]) -> str:
    """Where `testbed pack` puts an image of run.json, within the run's folder."""
    return f"{IMAGES}/{image['digest'].partition(':')[2]}.tar.gz"


def create(
    settings: Mapping[str, Any], plans: Sequence[Mapping[str, Any]], hosts: Sequence[str]
) -> Path:
    """Write run.json, and point `latest` at it. `hosts` includes those that have dropped out."""
    used = sorted({(plan["arch"], name) for plan in plans for name in plan["setup"]["images"]})
    images = {shipping.image_key(*each): ImageCache(settings, *each).require() for each in used}
    suite = settings["suite"]
    seeds = (settings["seed"], suite["seed"], secrets.randbelow(1 << 32))
    seed = next(seed for seed in seeds if seed is not None)
    label = re.sub(r"[^A-Za-z0-9_-]+", "-", suite["name"])[:40]
    name = f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{label}-{secrets.token_hex(2)}"
    folder = Path(settings["results_dir"], name)
    latest = folder.with_name("latest")
    if latest.exists() and not latest.is_symlink():
        raise Refusal(f"{latest} is not the link that the testbed keeps there; rename it")
    folder.mkdir(parents=True)
    record = {
        "format": FORMAT,
        "run": name,
        "started_at": files.timestamp(),
        "version": version("runtime-testbed"),
        "runner": shipping.runner_digest(),
        "seed": seed,
        "hosts": list(hosts),
        "suite": suite,
        "pins": {plan["host"]: plan["pins"] for plan in plans},
        "variants": {plan["host"]: plan["variants"] for plan in plans},
        **({"reproduces": settings["reproduce"]["run"]} if settings["reproduce"] else {}),
        "images": images,
        "addresses": {plan["host"]: plan["address"] for plan in plans if suite["peers"]},
    }
    files.write_json(folder / "run.json", record)
    digests.record(folder, "run.json")
    draft = folder.with_name(f".{name}")
    draft.symlink_to(name)
    draft.replace(latest)
    return folder


def find(results_dir: str, run: str | None) -> Path:
    folder = Path(results_dir, run or "latest")
    if not (folder / "run.json").is_file():
        raise Refusal(f"there is no run in {folder}; check testbed_run and testbed_results_dir")
    return folder.resolve()


def unpack(archive: Path, destination: Path) -> None:
    """Only plain files with the expected names are taken: a host cannot write anywhere else."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=destination.parent, prefix=".") as scratch:
        draft = Path(scratch, "new")
        (draft / "raw").mkdir(parents=True)
        try:
            _extract(archive, draft)
        except (tarfile.TarError, EOFError, OSError) as error:
            raise Refusal(
                f"cannot unpack {archive} ({error}); the results are still on the host: "
                "fetch them again with playbooks/collect.yml"
            ) from error
        if destination.exists():
            destination.rename(Path(scratch, "old"))
        draft.rename(destination)
    digests.record(destination.parents[1], f"hosts/{destination.name}")
    archive.unlink()


def _extract(archive: Path, folder: Path) -> None:
    with tarfile.open(archive) as tar:
        for member in tar:
            source = tar.extractfile(member) if member.isreg() else None
            if source is None or not _HOST_FILE.fullmatch(member.name):
                raise Refusal(f"the host sent {member.name!r}, which is no file of a run")
            with (folder / member.name).open("wb") as copy:
                shutil.copyfileobj(source, copy)
