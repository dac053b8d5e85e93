"""`testbed_reproduce`: someone's run folder as the input of a new run.

The folder is data. All that it gives passes the checks of a suite, a pin and a variant again, and
none of it is used before the operator has seen it and consented.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from testbed.config import pins, suite, variants
from testbed.config.source import Node
from testbed.host.common import files
from testbed.host.common.errors import Refusal
from testbed.store import folder, schema

_OF_A_CASE = (
    *("params", "storage", "cache", "resources", "repetitions", "warmup", "timeout", "profile"),
    *("profile_passes", "stacks", "experiment"),
)


def _percent(fraction: object) -> str:
    return f"{100 * fraction:.6f}%" if isinstance(fraction, float) else str(fraction)


def _entry(case: Mapping[str, Any], images: Mapping[str, Any], file: str) -> dict[str, Any]:
    """A resolved case, as a suite would spell it."""
    entry = {key: case[key] for key in _OF_A_CASE if case.get(key) not in (None, {})}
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
    stored: Mapping[str, Any], images: Mapping[str, Any], known: Mapping[str, Any], file: str
) -> dict[str, Any]:
    source = {
        **{key: stored[key] for key in ("stacks", "baseline", "control") if key in stored},
        **({"margin": _percent(stored["margin"])} if stored.get("margin") else {}),
        "workloads": [_entry(case, images, file) for case in stored["cases"]],
        "stand_ins": {
            name: {each["kind"]: each["use"] if each["kind"] == "engine" else each["use"][0]}
            for name, each in stored.get("stand_ins", {}).items()
        },
    }
    found = suite.read(
        Node(source, file, key="suite"), _printable(stored["name"]), known, "scale" in stored
    )
    if len(found["cases"]) != len(stored["cases"]):
        raise Refusal(f"{file}: a case of its suite has a list as a parameter; restore it")
    # These reach only the report.
    for new, old in zip(found["cases"], stored["cases"], strict=True):
        new.update({"stated": old["stated"]} if "stated" in old else {})
    return {**found, **{key: stored[key] for key in ("study", "scale") if key in stored}}


def _images(run: Mapping[str, Any], place: Path) -> dict[str, Any]:
    found = {}
    for key, image in run["images"].items():
        archive = place / folder.packed_image(image)
        if archive.is_file():
            if files.file_digest(archive) != image["archive_digest"]:
                raise Refusal(f"{archive} does not have the digest in run.json; copy it again")
            found[key] = {"manifest": image, "archive": str(archive)}
    return found


def _effective(name: str, pin: Mapping[str, Any]) -> dict[str, Any]:
    """Older runs recorded keys that had no effect, such as the digest of a package."""
    unused = pins.unused_keys(name, pin)
    return {key: value for key, value in pin.items() if key not in unused}


def _host(run: Mapping[str, Any], name: str, place: Path) -> dict[str, Any]:
    stored, file = run["pins"][name]["components"], str(place / "run.json")
    # A study's pin with a gap installs nothing. Its stacks are skipped again.
    gaps = {
        key: {"refused": "could not be had in the run that is reproduced"}
        for key, pin in stored.items()
        if pins.has_gap(pin)
    }
    whole = {key: _effective(key, pin) for key, pin in stored.items() if key not in gaps}
    records = [path for path in place.glob("hosts/*/host.json") if path.parent.name == name]
    host = schema.read(records[0], "host") if records else {}
    return {
        "arch": host.get("system", {}).get("package_arch"),
        "components": {**gaps, **pins.declared(Node(whole, file, key="pins"))},
        "stand_ins": list(host.get("stand_ins", ())),
        "near_versions": host.get("near_versions", []),
    }


def read(value: object, known: Mapping[str, Any], components: Collection[str]) -> dict[str, Any]:
    place = Path(str(value)).expanduser().resolve()
    if not (place / "run.json").is_file():
        raise ValueError(f"{place} has no run.json; give a run folder, and unpack an archive first")
    run, file = schema.read(place / "run.json", "run"), str(place / "run.json")
    if not run["pins"]:
        raise ValueError(f"no host took part in {place}; give another run")
    hosts = {name: _host(run, name, place) for name in run["pins"]}
    parts = {*components, *(name for host in hosts.values() for name in host["components"])}
    theirs = {
        name: variant
        for used in run.get("variants", {}).values()
        for name, variant in used.items()
        if variant != known.get(name) and "unsupported" not in variant
    }
    own = variants.declared(Node(theirs, file, key="variants"), {}, parts)
    images = _images(run, place)
    snapshot = next(filter(None, (each.get("snapshot") for each in run["images"].values())), None)
    return {
        **{"run": _printable(run["run"]), "folder": str(place), "seed": run["seed"]},
        "snapshot": snapshot and Node(snapshot, file, key="snapshot").read(pins.SNAPSHOT),
        **{"hosts": hosts, "variants": own, "images": images},
        "suite": _suite(run["suite"], images, {**known, **own}, file),
    }


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else "?" for character in text)


def _effects(earlier: Mapping[str, Any]) -> Iterator[str]:
    for host in earlier["hosts"].values():
        for name, pin in host["components"].items():
            told = {k: v for k, v in pin.items() if v and k not in ("digests", "refused")}
            if told:
                digests = "".join(f"\n      {a} {d}" for a, d in pin["digests"].items())
                yield f"component {name}: {json.dumps(told)}{digests}"
    for name, entry in earlier["suite"].get("stand_ins", {}).items():
        yield f"perhaps, in place of {_printable(name)}: {json.dumps(entry['use'])}"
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


def require_consent(earlier: Mapping[str, Any], given: str | None) -> None:
    word = "run-" + hashlib.sha256(json.dumps(earlier, sort_keys=True).encode()).hexdigest()[:16]
    if given != word:
        lines = "".join(f"  - {line}\n" for line in dict.fromkeys(_effects(earlier)))
        raise Refusal(
            f"to reproduce {earlier['run']}, the testbed would download, install and run as root "
            f"what its stacks need of this:\n{lines}If you trust all of that, add "
            f"-e testbed_reproduce_consent={word}" + ", which is for it as it is now" * bool(given)
        )


def for_host(settings: Mapping[str, Any], name: str, arch: str) -> dict[str, Any]:
    """The settings that it takes from the earlier host of its name, or else of its architecture."""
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
