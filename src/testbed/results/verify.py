"""`testbed verify`: checking each file's digest, and each result against the raw output."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

from testbed.host.common.errors import Refusal
from testbed.store import digests

from . import journal_check, plan_check, reading
from .json_differences import differences
from .reading import Results
from .records import Summary
from .summary import METHOD, Analysis, flaws

# The keys of the summary that are derived again and compared, text and all.
_CHECKED = (
    "run",
    "margin",
    "stacks",
    "counts",
    "repeated",
    "failed_warmups",
    "incomplete",
    "areas",
    "cells",
    "comparisons",
    "profiles",
    "reference",
    "claims",
    "statements",
    "conclusions",
    "figures",
    "deviations",
)
# A summary of method 1 may lack these.
_CHECKED_SINCE_METHOD_2 = ("broken", "cannot_run")


def check(folder: Path, whole: bool = True) -> tuple[list[str], str]:
    """Verify a run folder. Return the problems, and a sentence that says what was checked.

    With `whole`, a host that did not finish is a problem too.
    """
    if not folder.is_dir():
        raise Refusal(f"{folder} is not a run folder; give one such as results/latest")
    results = reading.load(folder)
    problems: list[str] = []
    listed: dict[str, str] = {}
    with results.noting_damage():
        listed = digests.read(folder)
        problems += _files(folder, listed)
    problems += _hosts(folder, results)
    stored: Summary | None = None
    with results.noting_damage():
        stored = reading.read_summary(folder)
    method = stored.get("method", 1) if stored else METHOD
    derived = Analysis(results, stored["baseline"] if stored else None, method).summary
    if stored:
        problems += (f"{folder / 'summary.json'}: {each}" for each in _summary(stored, derived))
    missing = flaws(derived) if whole else derived["damage"]
    return [*missing, *problems], _what_was_checked(results, len(listed), method)


def _what_was_checked(results: Results, files: int, method: int) -> str:
    measured = sum(sample.status != "skipped" for sample in results.samples)
    sentences = [
        f"{files} files have their digests, and {measured} samples and the summary follow from "
        "the raw output"
    ]
    if cut_off := journal_check.unrecorded(results):
        sentences.append(
            f"The run was interrupted, and has raw output without a sample: {', '.join(cut_off)}"
        )
    if unsealed := _lacking_a_seal(results):
        sentences.append(
            f"There is no seal for {', '.join(unsealed)}, as in runs of earlier releases, so "
            "samples beyond the planned ones could be missing"
        )
    if method != METHOD:
        sentences.append(
            "The summary was made with earlier statistics, which overlooked failed samples and "
            "rounding; `testbed summarize` gives today's verdicts"
        )
    return ".\n".join(sentences)


def _lacking_a_seal(results: Results) -> list[str]:
    """List the hosts that have no seal, although the suite does not tell all that they measured."""
    is_open_ended = any(c.get("auto") or c.get("precision") for c in results.suite.get("cases", ()))
    return [
        name
        for name, host in results.hosts.items()
        if "seal" not in host and (is_open_ended or "resumed_at" in host)
    ]


def _files(folder: Path, listed: Mapping[str, str]) -> Iterator[str]:
    for name, digest in listed.items():
        if not (folder / name).is_file():
            yield f"{folder / name}: is missing"
        elif digests.of(folder / name) != digest:
            yield f"{folder / name}: was changed, and no longer has its digest"
    tops = (folder / name for name in ("run.json", "summary.json", "report.html"))
    for path in filter(Path.is_file, (*tops, *folder.glob("hosts/[!.]*/**/[!.]*"))):
        if str(path.relative_to(folder)) not in listed:
            yield f"{path}: is not in {digests.FILE}"


def _hosts(folder: Path, results: Results) -> Iterator[str]:
    stored = [path.name for path in sorted(folder.glob("hosts/[!.]*/"))]
    if results.run:
        for name in dict.fromkeys([*stored, *results.run["pins"]]):
            if name not in results.run["hosts"]:
                yield f"{folder / 'run.json'}: {name} took part, but is not among its `hosts`"
    for name in stored:
        yield from plan_check.of_host(results, name)
        yield from journal_check.of_host(results, name)


def _summary(stored: Summary, derived: Summary) -> Iterator[str]:
    later = (key for key in _CHECKED_SINCE_METHOD_2 if key in stored or "method" in stored)
    for key in (*_CHECKED, *later):
        yield from differences(stored.get(key), derived.get(key), key)
    # Their order has changed between releases.
    kept, due = Counter(stored["notes"]), Counter(derived["notes"])
    yield from (f"notes lacks {note!r:.200}" for note in due - kept)
    yield from (f"notes has {note!r:.200}, which is not derived" for note in kept - due)
