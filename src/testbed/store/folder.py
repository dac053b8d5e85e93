"""Creates a run's folder on the control node, and unpacks the hosts' results into it."""

from __future__ import annotations

import json
import re
import secrets
import shutil
import tarfile
import tempfile
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import TypedDict

from testbed.artifacts import runner_zip
from testbed.artifacts.images.cache import ImageCache
from testbed.host.common import files
from testbed.host.common.errors import Refusal
from testbed.host.common.paths import FORMAT
from testbed.host.model import HostPins, ImageManifest, Plan, RunRecord, Settings, Variant

from . import digests

IMAGES = "images"
STILL_THERE = "the results are still on the host: fetch them again with playbooks/collect.yml"

_HOST_FILE = re.compile(r"host\.json|(samples|warmup|profiles)\.jsonl|raw/\w[\w.-]*", re.ASCII)


class _HostEntries(TypedDict):
    """The keys of `RunRecord` that come from the hosts' plans."""

    pins: dict[str, HostPins]
    variants: dict[str, dict[str, Variant]]
    inputs: dict[str, dict[str, str]]
    images: dict[str, ImageManifest]
    addresses: dict[str, str]


def packed_image(image: ImageManifest) -> str:
    """Where `testbed pack` puts an image of run.json, within the run's folder."""
    return f"{IMAGES}/{image['digest'].partition(':')[2]}.tar.gz"


def create(
    settings: Settings,
    plans: Sequence[Plan],
    hosts: Sequence[str],
    as_latest: bool = True,
) -> Path:
    """Make a run's folder, with its run.json. `hosts` includes those that have dropped out."""
    of_hosts = _host_entries(settings, plans)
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
    record: RunRecord = {
        "format": FORMAT,
        "run": name,
        "started_at": files.timestamp(),
        "version": version("runtime-testbed"),
        "runner": runner_zip.runner_digest(),
        "seed": seed,
        "hosts": list(hosts),
        "suite": suite,
        "pins": of_hosts["pins"],
        "variants": of_hosts["variants"],
        "inputs": of_hosts["inputs"],
        "images": of_hosts["images"],
        "addresses": of_hosts["addresses"],
    }
    if record["images"]:
        record["cache_dir"] = settings["cache_dir"]
    if settings.get("labels"):
        record["labels"] = settings["labels"]
    reproduced = settings.get("reproduce")
    if reproduced:
        record["reproduces"] = reproduced["run"]
    _write_record(folder, record, as_latest)
    return folder


def reopen(settings: Settings, plans: Sequence[Plan], as_latest: bool = True) -> Path:
    """Open the folder of the run that `testbed_resume` names, and update its run.json.

    A host that had dropped out before the start joins the run.
    """
    folder = find(settings["results_dir"], settings["resume"])
    if digests.read(folder).get("run.json") != digests.of(folder / "run.json"):
        raise Refusal(f"{folder / 'run.json'} was changed; restore it, or start a new run")
    record: RunRecord = json.loads((folder / "run.json").read_text())
    of_hosts = _host_entries(settings, plans)
    for key, image in of_hosts["images"].items():
        if record["images"].get(key, image)["digest"] != image["digest"]:
            raise Refusal(
                f"the cache's {key} workload image is not that of run {folder.name}; give the "
                "testbed_cache_dir that it was started with, or start a new run"
            )
    record["pins"].update(of_hosts["pins"])
    record["variants"].update(of_hosts["variants"])
    record["inputs"].update(of_hosts["inputs"])
    record["images"].update(of_hosts["images"])
    record["addresses"].update(of_hosts["addresses"])
    _write_record(folder, record, as_latest)
    return folder


def as_provisioned(plan: Plan, unavailable: Collection[str]) -> Plan:
    """The plan without the images that its host did not get."""
    images = [name for name in plan["setup"]["images"] if f"image:{name}" not in unavailable]
    return {**plan, "setup": {**plan["setup"], "images": images}}


def _host_entries(settings: Settings, plans: Sequence[Plan]) -> _HostEntries:
    used = sorted({(plan["arch"], name) for plan in plans for name in plan["setup"]["images"]})
    return {
        "pins": {plan["host"]: plan["pins"] for plan in plans},
        "variants": {plan["host"]: plan["variants"] for plan in plans},
        "inputs": {plan["host"]: plan["inputs"] for plan in plans},
        "images": {
            runner_zip.image_key(*one): ImageCache(settings, *one).require() for one in used
        },
        "addresses": {
            plan["host"]: plan["address"] for plan in plans if plan["peers"] and plan["address"]
        },
    }


def _write_record(folder: Path, record: RunRecord, as_latest: bool) -> None:
    files.write_json(folder / "run.json", record)
    digests.record(folder, "run.json")
    if as_latest:
        make_latest(folder)


def make_latest(folder: Path) -> None:
    """Point the link `latest` beside a run's folder at that folder, atomically."""
    # Each host's task does this, in a process of its own.
    draft = folder.with_name(f".{folder.name}-{secrets.token_hex(4)}")
    draft.symlink_to(folder.name)
    draft.replace(folder.with_name("latest"))


def discard(folder: Path) -> None:
    """Remove the folder of a new run that no host has started."""
    for name in ("run.json", digests.FILE):
        (folder / name).unlink()
    folder.rmdir()


def find(results_dir: str, run: str | None) -> Path:
    """The folder of the named run, or of the latest one. Raises a Refusal if there is none."""
    folder = Path(results_dir, run or "latest")
    if not (folder / "run.json").is_file():
        raise Refusal(f"there is no run in {folder}; check testbed_run and testbed_results_dir")
    return folder.resolve()


def receive(packed: bytes, destination: Path) -> None:
    """Store a host's results, given as the bytes of a .tar.gz file, in `destination`.

    It holds a lock, since a playbook that stops a run and one that follows it both fetch it.
    """
    try:
        destination.parent.mkdir(exist_ok=True)
        with (
            digests.locked(destination.parent),
            tempfile.TemporaryDirectory(dir=destination.parent, prefix=".") as scratch,
        ):
            Path(scratch, "results.tar.gz").write_bytes(packed)
            unpack(Path(scratch, "results.tar.gz"), destination)
    except OSError as error:
        raise Refusal(f"cannot write to {destination} ({error.strerror}); {STILL_THERE}") from error


def unpack(archive: Path, destination: Path) -> None:
    """Replace `destination` with a host's results from `archive`, and record their digests.

    Only plain files with the expected names are accepted, so a host cannot write anywhere else.
    """
    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=destination.parent, prefix=".") as scratch:
        draft = Path(scratch, "new")
        (draft / "raw").mkdir(parents=True)
        try:
            _extract(archive, draft)
        except (tarfile.TarError, EOFError, OSError) as error:
            raise Refusal(f"cannot unpack {archive} ({error}); {STILL_THERE}") from error
        if _samples(draft) < _samples(destination):
            raise Refusal(
                f"the host sent fewer samples than {destination} has, which stays as it is; move "
                "that folder away if you want the host's"
            )
        if destination.exists():
            destination.rename(Path(scratch, "old"))
        draft.rename(destination)
    digests.record(destination.parents[1], f"hosts/{destination.name}")
    archive.unlink()


def _samples(folder: Path) -> int:
    """Count a host's samples, except those of broken cells, which a resumed run retries."""
    lines = (files.read_text(folder / "samples.jsonl") or "").splitlines()
    return sum('"broken": true' not in line for line in lines)


def _extract(archive: Path, folder: Path) -> None:
    with tarfile.open(archive) as tar:
        for member in tar:
            source = tar.extractfile(member) if member.isreg() else None
            if source is None or not _HOST_FILE.fullmatch(member.name):
                raise Refusal(f"the host sent {member.name!r}, which does not belong in a run")
            with (folder / member.name).open("wb") as copy:
                shutil.copyfileobj(source, copy)
