"""Implements `testbed_reproduce`: reads someone's run folder as the input of a new run.

The folder is not trusted. Its suite, pins and variants pass the usual checks again, and none of it
is used before the operator has seen it and consented.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import TypedDict

from testbed.config import pins, suite, variants
from testbed.config.source import Node
from testbed.host.common import files
from testbed.host.common.errors import Refusal
from testbed.host.model import (
    Case,
    PackedImage,
    Pin,
    ReproducedHost,
    Reproduction,
    RunRecord,
    Settings,
    Suite,
    Variant,
)
from testbed.store import folder, schema

# The keys of a stored case that a suite file spells the same way.
_CASE_KEYS = (
    "params",
    "storage",
    "cache",
    "resources",
    "repetitions",
    "warmup",
    "timeout",
    "profile",
    "profile_passes",
    "stacks",
    "experiment",
)


class Overrides(TypedDict, total=False):
    """The keys of `Settings` that a host takes from the run that is reproduced."""

    pins: str
    components: dict[str, Pin]
    stand_ins: bool | list[str]
    near_before: list[str]


def _percent(fraction: object) -> str:
    return f"{100 * fraction:.6f}%" if isinstance(fraction, float) else str(fraction)


def _entry(case: Case, images: Mapping[str, PackedImage], file: str) -> dict[str, object]:
    """Turn a stored case back into an unchecked entry under a suite's `workloads`."""
    entry = {key: case.get(key) for key in _CASE_KEYS if case.get(key) not in (None, {})}
    if not case.get("profile"):
        entry.pop("profile_passes", None)
    if case.get("precision"):
        entry.update(precision=_percent(case["precision"]))
        entry.update(max_repetitions=case.get("max_repetitions"))
    own = {key: value for key, value in case.get("own", {}).items() if value}
    if "image" in own:
        packed = [v["archive"] for k, v in images.items() if k.endswith(f"/{own['image']}")]
        if not packed:
            raise Refusal(
                f"{file}: the workload {case['workload']!r:.60} has an image of its own; ask for "
                "the run as `testbed pack --with-image` makes it"
            )
        own["image"] = packed[0]
    return {**own, **entry, "name": case["workload"]}


def _suite(
    stored: Suite, images: Mapping[str, PackedImage], known: Mapping[str, Variant], file: str
) -> Suite:
    """Turn a stored suite back into the content of a suite file, and check that."""
    source: dict[str, object] = {"stacks": stored["stacks"], "baseline": stored["baseline"]}
    if "control" in stored:
        source["control"] = stored["control"]
    if stored.get("margin"):
        source["margin"] = _percent(stored["margin"])
    source["workloads"] = [_entry(case, images, file) for case in stored["cases"]]
    source["stand_ins"] = {
        name: {each["kind"]: each["use"] if each["kind"] == "engine" else each["use"][0]}
        for name, each in stored.get("stand_ins", {}).items()
    }
    found = suite.read(
        Node(source, file, key="suite"),
        _printable(stored["name"]),
        known,
        "scale" in stored,
        disks={case["storage"] for case in stored["cases"] if case["storage"]},
    )
    if len(found["cases"]) != len(stored["cases"]):
        raise Refusal(f"{file}: a case of its suite has a list as a parameter; restore it")
    # These are copied unchecked, since they reach only the report.
    for new, old in zip(found["cases"], stored["cases"], strict=True):
        if "stated" in old:
            new["stated"] = old["stated"]
    if "study" in stored:
        found["study"] = stored["study"]
    if "scale" in stored:
        found["scale"] = stored["scale"]
    return found


def _images(run: RunRecord, run_dir: Path) -> dict[str, PackedImage]:
    found: dict[str, PackedImage] = {}
    for key, image in run["images"].items():
        archive = run_dir / folder.packed_image(image)
        if archive.is_file():
            if files.file_digest(archive) != image["archive_digest"]:
                raise Refusal(f"{archive} does not have the digest in run.json; copy it again")
            found[key] = {"manifest": image, "archive": str(archive)}
    return found


def _effective(name: str, pin: Pin) -> dict[str, object]:
    """A stored pin without the unused keys that older runs recorded, such as a package digest."""
    unused = pins.unused_keys(name, pin)
    return {key: value for key, value in pin.items() if key not in unused}


def _host(run: RunRecord, name: str, run_dir: Path) -> ReproducedHost:
    stored, file = run["pins"][name]["components"], str(run_dir / "run.json")
    # A pin that could not be installed then is not installed now. Its stacks are skipped again.
    gaps: dict[str, Pin] = {
        key: {"refused": "could not be had in the run that is reproduced"}
        for key, pin in stored.items()
        if pins.is_uninstallable(pin)
    }
    whole = {key: _effective(key, pin) for key, pin in stored.items() if key not in gaps}
    records = [path for path in run_dir.glob("hosts/*/host.json") if path.parent.name == name]
    host = schema.read(records[0], "host") if records else None
    return {
        "arch": host["system"]["package_arch"] if host else None,
        "components": {**gaps, **pins.declared(Node(whole, file, key="pins"))},
        "stand_ins": list(host.get("stand_ins", {})) if host else [],
        "near_versions": host.get("near_versions", []) if host else [],
    }


def read(value: object, known: Mapping[str, Variant], components: Collection[str]) -> Reproduction:
    """Read and check the run folder at the path `value`.

    `known` and `components` are the variants and the component names of this installation.
    """
    run_dir = Path(str(value)).expanduser().resolve()
    if not (run_dir / "run.json").is_file():
        raise ValueError(
            f"{run_dir} has no run.json; give a run folder, and unpack an archive first"
        )
    run, file = schema.read(run_dir / "run.json", "run"), str(run_dir / "run.json")
    if not run["pins"]:
        raise ValueError(f"no host took part in {run_dir}; give another run")
    hosts = {name: _host(run, name, run_dir) for name in run["pins"]}
    all_components = {
        *components,
        *(name for host in hosts.values() for name in host["components"]),
    }
    theirs = {
        name: variant
        for used in run.get("variants", {}).values()
        for name, variant in used.items()
        if variant != known.get(name) and "unsupported" not in variant
    }
    own = variants.declared(Node(theirs, file, key="variants"), {}, all_components)
    images = _images(run, run_dir)
    snapshot = next(filter(None, (each.get("snapshot") for each in run["images"].values())), None)
    return {
        "run": _printable(run["run"]),
        "folder": str(run_dir),
        "seed": run["seed"],
        "snapshot": snapshot and Node(snapshot, file, key="snapshot").read(pins.SNAPSHOT),
        "hosts": hosts,
        "variants": own,
        "images": images,
        "suite": _suite(run["suite"], images, {**known, **own}, file),
    }


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else "?" for character in text)


def _effects(earlier: Reproduction) -> Iterator[str]:
    """A line for each thing that the reproduction would download, install or run."""
    for host in earlier["hosts"].values():
        for name, pin in host["components"].items():
            shown = {k: v for k, v in pin.items() if v and k not in ("digests", "refused")}
            if shown:
                digests = "".join(f"\n      {a} {d}" for a, d in pin["digests"].items())
                yield f"component {name}: {json.dumps(shown)}{digests}"
    for name, entry in earlier["suite"].get("stand_ins", {}).items():
        yield f"if needed, in place of {_printable(name)}: {json.dumps(entry['use'])}"
    if earlier["snapshot"]:
        yield f"an image of Debian's packages as they were at {earlier['snapshot']}"
    for name, variant in earlier["variants"].items():
        yield f"variant {name}: {json.dumps(variant)}"
    for image in earlier["images"].values():
        yield f"every program in the image {_printable(image['archive'])}"
    yield f"stacks: {', '.join(earlier['suite']['stacks'])}"
    for case in earlier["suite"]["cases"]:
        if "own" in case:
            yield f"command: {json.dumps([case['own']['command'], case['params']])}"
        elif "argv" in case["params"]:
            yield f"command: {json.dumps(case['params']['argv'])}"
    names = dict.fromkeys(case["workload"] for case in earlier["suite"]["cases"])
    yield f"workloads: {', '.join(names)}"


def require_consent(earlier: Reproduction, given: str | None) -> None:
    """Raise a Refusal that lists what would run as root, unless `given` is the consent token.

    The token is a digest of the reproduction, so it stops matching when the folder changes.
    """
    token = "run-" + hashlib.sha256(json.dumps(earlier, sort_keys=True).encode()).hexdigest()[:16]
    if given != token:
        lines = "".join(f"  - {line}\n" for line in dict.fromkeys(_effects(earlier)))
        stale = ", which is for it as it is now" if given else ""
        raise Refusal(
            f"to reproduce {earlier['run']}, the testbed would download, install and run as root "
            f"what its stacks need of this:\n{lines}If you trust all of that, add "
            f"-e testbed_reproduce_consent={token}{stale}"
        )


def for_host(settings: Settings, name: str, arch: str) -> Overrides:
    """The settings that a host takes from the reproduced run, if there is one.

    They come from the earlier host with its name and architecture, or else from the first with its
    architecture, or else from the first of all.
    """
    earlier = settings["reproduce"]
    if not earlier:
        return {}
    hosts = earlier["hosts"]
    alike = [host for host in hosts.values() if host["arch"] == arch]
    host = hosts[name] if hosts.get(name) in alike else (alike or [*hosts.values()])[0]
    return {
        "pins": "auto",
        "components": {**host["components"], **settings["components"]},
        "stand_ins": host["stand_ins"] or settings["stand_ins"],
        "near_before": [n for n in host["near_versions"] if n not in settings["components"]],
    }
