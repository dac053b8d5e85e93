"""Formatting results for the terminal: a run's closing summary, `compare` and `recommend`."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from tabulate import tabulate

from testbed.host.common.names import case_label
from testbed.results.changes import CellName, Changes, ReproductionChanges
from testbed.results.recommend import Recommendation
from testbed.results.records import Summary
from testbed.results.study_records import ClaimRecord
from testbed.results.summary import Analysis, failure

from . import machines, missing, rewording, study, words
from .rows import Rows
from .words import figure, interval

_MOST_CASES = 200
_MOST_FINDINGS = 40


def _table(title: str, headers: Sequence[str], body: Sequence[Sequence[object]]) -> str:
    if not body:
        return ""
    return f"{title}\n{textwrap.indent(tabulate(body, headers, disable_numparse=True), '  ')}"


def _joined(parts: Iterable[str]) -> str:
    return words.printable("\n\n".join(filter(None, parts)), "\n")


def closing(analysis: Analysis, folder: Path, failed_steps: Sequence[str] = ()) -> str:
    """Format the summary that ends a run: a table for each case, and then what is missing.

    `failed_steps` are the errors of the provisioning steps that failed.
    """
    parts, rows = [], Rows(analysis)
    # Stacks that a host cannot run get no rows. They are named once, below the tables.
    left_out = missing.stacks_left_out(analysis.summary)
    measured = [(case, case.headline) for case in analysis.cases if case.headline]
    for case, headline in measured[:_MOST_CASES]:
        headers = ["stack", headline, "n", f"x {analysis.baseline}", "95% interval"]
        body = [
            [row.stack, row.median, row.n, row.ratio, row.interval, row.verdict, row.flags]
            for row in rows.of(case, headline)
            if row.stack not in left_out.get(case.host, ())
        ]
        table = _table(f"{case.host}: {case.label}", [*headers, "verdict", "flags"], body)
        guests = machines.guests(analysis, case)
        parts.append(f"{table}\n  {guests}" if guests else table)
    if len(measured) > _MOST_CASES:
        parts.append(f"{len(measured) - _MOST_CASES} more cases are in summary.json.")
    summary = analysis.summary
    parts += ["\n".join(lines(summary)) for lines in (words.legend, missing.others)]
    parts += _claims(summary.get("claims", ()))
    broken = missing.broken(summary)
    parts.append(_findings("Skipped, since the host cannot run them", missing.cannot_run(summary)))
    parts.append(_findings("BROKEN: these should have run", broken))
    unreported = (step for step in failed_steps if all(step not in each.reason for each in broken))
    parts += [f"Provisioning failed: {step}" for step in dict.fromkeys(unreported)]
    return _joined([*parts, f"Results: {folder}\nReport:  {folder / 'report.html'}"])


def _findings(title: str, found: Sequence[missing.Finding]) -> str:
    lines = [f"  {each.hosts}: {each.what}\n    {each.reason}" for each in found[:_MOST_FINDINGS]]
    if len(found) > _MOST_FINDINGS:
        lines.append(f"  {len(found) - _MOST_FINDINGS} more are in summary.json.")
    return "\n".join([title, *lines]) if found else ""


def advice(summary: Summary, run: str) -> list[str]:
    """Return the lines that explain how to measure what a run is missing."""
    if summary["broken"]:
        return [
            f"After a fix to the host or the network, -e testbed_resume={run} measures what is "
            "missing.",
            "A fix to the suite, a pin or a variant needs a new run.",
        ]
    if failure(summary) and (summary["counts"]["ok"] or summary["incomplete"]):
        return [f"To measure what is missing, run again with -e testbed_resume={run}"]
    return []


def _claims(claims: Sequence[ClaimRecord]) -> list[str]:
    body = [
        [c["id"], c["host"], c["verdict"], c["direction"], c["size"], ", ".join(c["rests_on"])]
        for c in claims
        if c["verdict"] != "not-run"
    ]
    headers = ["claim", "host", "verdict", "direction", "size", "depends on"]
    causes = Counter(
        rewording.reason(c["reason"] or "") for c in claims if c["verdict"] == "not-run"
    )
    lines = [f"not-run, {count} claim(s): {reason}" for reason, count in causes.items()]
    total = f"Claims: {study.tally(claims)}." if claims else ""
    return [_table("The study's claims", headers, body), "\n".join(lines), total]


def reproduction(found: ReproductionChanges) -> str:
    """Format how a run differs from the earlier one that it reproduces."""
    body = [[each["id"], each["before"], each["after"]] for each in found["claims"]]
    title = f"Against {found['run']}, by each stack's ratio to the baseline"
    claims = _table("Claims whose verdict changed", ["claim", "before", "now"], body)
    return _joined([title, claims, changes(found)])


def changes(found: Changes) -> str:
    """Format the output of `testbed compare`."""

    def cell(entry: CellName) -> list[str]:
        return [entry["host"], entry["stack"], case_label(entry)]

    changed = [
        [e["host"], e["what"], f"{e['before']!s:.50}", f"{e['after']!s:.50}"]
        for e in found["changed"]
    ]
    moved = [
        [e["verdict"], figure(e["ratio"]), interval(e), e["metric"], *cell(e), " ".join(e["flags"])]
        for e in found["cells"]
        if e["verdict"] in ("better", "worse")
    ]
    lost = [[*cell(e), e["reason"]] for e in found["lost"]]
    untested = [[*cell(e), e["reason"]] for e in found["untested"]]
    tally = Counter(entry["verdict"] for entry in found["cells"])
    lines = [f"{count} metric(s): {verdict}" for verdict, count in tally.items()]
    names = ["host", "stack", "case"]
    return _joined(
        [
            _table("What changed in the setup", ["host", "what", "before", "after"], changed)
            or "No change of versions or hardware is recorded.",
            _table(
                "What got better or worse",
                ["", "B/A", "95% interval", "metric", *names, "flags"],
                moved,
            ),
            _table("What failed or is no longer measured", [*names, "reason"], lost),
            _table("What could not be compared", [*names, "reason"], untested),
            "\n".join(lines),
            "There is a regression." if found["regression"] else "No regression was found.",
        ]
    )


def ranking(found: Recommendation) -> str:
    """Format the output of `testbed recommend`, with the arithmetic behind each rank."""
    weights, entries = found["weights"], found["ranking"]
    ranks = [
        [n, e["stack"], e["isolation"], f"{e['desirability']:.3f}", figure(e["cost"]), interval(e)]
        for n, e in enumerate(entries, 1)
    ]
    scores = [
        [area, e["stack"], figure(e["areas"][area]["cost"]), f"{e['areas'][area]['score']:.3f}"]
        for area in weights
        for e in entries
    ]
    products = [
        " x ".join(f"{e['areas'][area]['score']:.3f}^{w:.3g}" for area, w in weights.items())
        + f" = {e['desirability']:.3f}  {e['stack']}"
        for e in entries
    ]
    headers = ["", "stack", "isolation", "desirability", "cost", "95% interval"]
    remarks = []
    if not found["clear"]:
        remarks.append(
            "The first place is not clear: its interval overlaps another, or it lacks a case."
        )
    remarks += [f"left out: {stack}: {why}" for stack, why in found["left_out"].items()]
    remarks += [
        f"not counted, because {e['stack']} lacks it: {e['case']}" for e in found["dropped"]
    ]
    remarks += [f"{flag}: {words.FLAGS.get(flag, '')}" for flag in found["flags"]]
    return _joined(
        [
            _table(f"On {found['host']}, with costs against {found['baseline']}", headers, ranks),
            _table(
                "Scores: the lowest cost in an area, divided by the stack's cost",
                ["area", "stack", "cost", "score"],
                scores,
            ),
            "Desirability: the product of the scores, each to the power of its weight "
            f"({', '.join(weights)})\n  " + "\n  ".join(products),
            "\n".join(remarks),
        ]
    )
