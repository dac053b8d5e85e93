"""A history in words, for the terminal and for its page."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from testbed.results.history import LEAST_EARLIER
from testbed.results.history_records import Change, Finding, History, SeriesName
from testbed.results.setup_changes import SetupChange

from . import differences, screen, titles, words
from .differences import Direction

_MOST_EVENTS, _MOST_ROWS, _MOST_FACTS = 5, 12, 8
HEADERS = ("stack", "case", "metric", "before", "after", "change", "95% interval")
NO_FACTS = "No change of versions, hardware or labels is recorded there."
# What a new version brings with it.
_FOLLOWS_VERSION = re.compile(r"(.*)\.(digest|package|source|version)")


class Event(NamedTuple):
    """The changes that began on one host in one run."""

    title: str
    run: str
    changes: list[Change]
    # What changed in the setup there, with versions first.
    facts: list[str]


def date(started_at: str) -> str:
    """Shorten a time in UTC to the minute."""
    return started_at[:16].replace("T", " ")


def direction(name: SeriesName) -> Direction:
    return differences.direction(name["workload"], name["metric"], name["unit"], name["better"])


def cost(name: SeriesName, ratio: float) -> float:
    """Turn a series' ratio so that above 1 is worse."""
    return ratio if name["better"] == "lower" else 1 / ratio


def _value(value: object) -> str:
    if value is None:
        return "(absent)"
    text = value if isinstance(value, str) else json.dumps(value)
    return re.sub(r"(sha256:[0-9a-f]{12})[0-9a-f]+", r"\1", text)[:80]


def facts(changed: Iterable[SetupChange]) -> list[str]:
    """Describe what changed, each once, with versions first and labels next."""
    by_name = {each["what"]: each for each in changed}
    lines: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for what in sorted(
        by_name, key=lambda w: (not w.endswith("version"), not w.startswith("label"))
    ):
        follows = _FOLLOWS_VERSION.fullmatch(what)
        if follows and follows[2] != "version" and f"{follows[1]}.version" in by_name:
            continue
        # Stacks that share a runtime or an engine change together.
        stack, fact = re.split(r"\.(?=(?:runtime|engine)\.)|$", what, maxsplit=1)
        values = (_value(by_name[what]["before"]), _value(by_name[what]["after"]))
        lines[fact or what, *values].append(stack if fact else "")
    return [
        f"{fact.replace('.', ' ')} of {', '.join(stacks)}: {before} -> {after}"
        if any(stacks)
        else f"{fact}: {before} -> {after}"
        for (fact, before, after), stacks in lines.items()
    ]


def events(history: History) -> list[Event]:
    """Group the changes by run and host, the newest first."""
    groups: dict[tuple[str, str], list[Change]] = defaultdict(list)
    for change in history["changes"]:
        groups[change["run"], change["host"]].append(change)
    return [
        Event(
            f"{date(changes[0]['started_at'])} on {host}",
            run,
            sorted(changes, key=lambda each: -cost(each, each["ratio"])),
            facts(fact for each in changes for fact in each["changed"]),
        )
        for (run, host), changes in reversed(groups.items())
    ]


def row(change: Change) -> list[str]:
    """A change's entries under `HEADERS`."""
    wording, step = direction(change), differences.as_cost(change, change["better"])
    return [
        change["stack"],
        titles.of_case(change),
        change["metric"],
        differences.phrase(cost(change, change["before"]), wording, "x"),
        differences.phrase(cost(change, change["after"]), wording, "x"),
        f"{differences.factor(step['ratio'])}x {change['verdict']}",
        differences.span(step, Direction("worse", "better"), "x").rpartition(" ")[0],
    ]


def finding(each: Finding) -> str:
    return (
        f"{each['stack']} on {each['host']}, {each['metric']} in {titles.of_case(each)}: "
        f"{each['reason']}"
    )


def extent(history: History) -> str:
    """Say how much the history covers."""
    first, last = (date(history["runs"][n]["started_at"]) for n in (0, -1))
    baselines = ", ".join(dict.fromkeys(each["baseline"] for each in history["series"]))
    return (
        f"{len(history['runs'])} run(s) from {first} to {last} UTC, with "
        f"{len(history['series'])} series of ratios to {baselines or 'a baseline'}."
    )


def conclusion(history: History) -> str:
    """Say in one sentence what the check of the newest run found."""
    check = history["check"]
    newest = f"The newest run, {check['run']},"
    if check["regressions"]:
        return f"{newest} has regressed in {len(check['regressions'])} series."
    if check["problems"]:
        return f"{newest} cannot be fully checked: {'; '.join(check['problems'])}."
    if not check["tested"]:
        return f"{newest} cannot be checked yet, which takes {LEAST_EARLIER} earlier runs."
    return f"{newest} shows no regression in the {check['tested']} series that were checked."


def _listed(title: str, lines: Sequence[str], most: int) -> str:
    shown = [*lines[:most], f"and {len(lines) - most} more"] if len(lines) > most else lines
    return "\n  ".join([title, *shown]) if lines else ""


def _event(event: Event) -> str:
    body: list[list[str] | str] = []
    for change in event.changes[:_MOST_ROWS]:
        stack, case, metric, *figures = row(change)
        if f"{metric} in {case}" != next((b for b in reversed(body) if isinstance(b, str)), None):
            body.append(f"{metric} in {case}")
        body.append([stack, *figures])
    if len(event.changes) > _MOST_ROWS:
        body.append(f"and {len(event.changes) - _MOST_ROWS} more")
    table = screen.table(f"Changed at {event.title} ({event.run})", ["stack", *HEADERS[3:]], body)
    setup = _listed("What differs from the run before:", event.facts, _MOST_FACTS) or NO_FACTS
    return "\n  ".join([table, *setup.split("\n")])


def terminal(history: History, page: Path) -> str:
    """Format the output of `testbed history`. It ends with the newest change and the check."""
    every, check = events(history), history["check"]
    earlier = len(every) - _MOST_EVENTS
    parts = [
        extent(history),
        _listed("Left out", [each["reason"] for each in history["unread"]], _MOST_FACTS),
        f"The page has {earlier} earlier run(s) with changes." if earlier > 0 else "",
        *map(_event, reversed(every[:_MOST_EVENTS])),
        "" if every else f"No lasting change of more than {100 * history['margin']:g}% was found.",
        _listed("Not checked", [finding(each) for each in check["untested"]], _MOST_ROWS),
        _listed("REGRESSED", [finding(each) for each in check["regressions"]], _MOST_ROWS),
        f"{conclusion(history)}\nPage: {page}",
    ]
    return words.printable("\n\n".join(filter(None, parts)), "\n")
