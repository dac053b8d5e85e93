"""Formatting the output of `testbed recommend --metric` for the terminal."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence

from testbed.results.best_settings import BestSettings, Place, RankedCase
from testbed.results.engine_lines import Configuration
from testbed.results.metric_cases import Difference

from . import differences, screen, titles, words
from .differences import Direction

# The most cases that get a column of values.
_MOST_COLUMNS = 4
# With these flags, a service did not get or did not carry the load that the suite asked for.
_LOAD_FLAGS = ("overloaded", "generator-limit")
_NOT_KNOWN = "the testbed does not know this setting; see the runtime's manual"


def _wrapped(text: str, first: str = "", rest: str = "  ") -> str:
    return textwrap.fill(
        text, screen.WIDTH, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
    )


def _direction(found: BestSettings) -> Direction:
    kinds = {
        differences.direction(case["workload"], found["metric"], case["unit"], case["better"])
        for case in found["cases"]
    }
    return kinds.pop() if len(kinds) == 1 else differences.COST


def _difference(cost: Difference, direction: Direction) -> str:
    if cost["verdict"] == "equivalent":
        return "the same"
    if cost["verdict"] == "inconclusive":
        return f"no clear difference ({differences.known(cost, direction, 'x')})"
    span = differences.span(cost, direction, "x").rpartition(" ")[0]
    return f"{differences.phrase(cost['ratio'], direction, 'x')} ({span})"


def _headline(found: BestSettings, direction: Direction) -> str:
    best, *others = found["ranking"]
    lines = [f"Best for {found['metric']} on {found['host']}: {best['stack']}"]
    if best["stack"] != found["baseline"]:
        phrase = differences.phrase(best["cost"]["ratio"], direction)
        lines.append(f"Against {found['baseline']}: {phrase}.")
    sound = [p for p in others if not p["failed"] and "request-errors" not in p["flags"]]
    verdicts = [place["against_best"]["verdict"] for place in sound if place["against_best"]]
    if best["failed"]:
        lines.append("Every ranked stack has failed samples, so none is safe to choose.")
    elif "request-errors" in best["flags"]:
        lines.append("Every ranked stack failed requests, so none is safe to choose.")
    elif not others:
        lines.append("It is the only stack that qualifies.")
    elif found["clear"]:
        lines.append("It is clearly ahead of the other stacks.")
    elif "inconclusive" in verdicts:
        count = len(verdicts) - verdicts.count("worse")
        lines.append(f"It is not clearly ahead of {count} other(s); more repetitions may tell.")
    else:
        lines.append(f"{verdicts.count('equivalent')} other(s) are as good, within the margin.")
    for flag in _LOAD_FLAGS:
        if flag in best["flags"]:
            lines.append(f"Warning: it is flagged {flag}; lower the rate, or choose with --case.")
    if found["stricter"]:
        lines.append(
            f"{found['stricter']} isolates better, and is not shown to be worse; "
            f"--stack {found['stricter']} prints its lines."
        )
    return "\n".join([lines[0], *(_wrapped(line, "  ") for line in lines[1:])])


def _columns(cases: Sequence[RankedCase], metric: str) -> list[str]:
    """Name each case by the words that not all of them have."""
    labels = [titles.of_case(case).split() for case in cases]
    own = ([word for word in label if not all(word in each for each in labels)] for label in labels)
    return [" ".join(each) or (metric if len(cases) == 1 else "default") for each in own]


def _problems(place: Place) -> str:
    found = [flag for flag in place["flags"] if flag in ("request-errors", *_LOAD_FLAGS)]
    if place["failed"]:
        found.insert(0, f"{place['failed']} failed")
    return ", ".join(found)


def _ranking(found: BestSettings, direction: Direction) -> str:
    cases = found["cases"]
    columns = _columns(cases, found["metric"]) if len(cases) <= _MOST_COLUMNS else []

    def values(numbers: Sequence[float]) -> list[str]:
        return [words.quantity(n, case["unit"]) for n, case in zip(numbers, cases, strict=True)][
            : len(columns)
        ]

    body = []
    for place in found["ranking"]:
        behind = place["against_best"]
        against = differences.phrase(place["cost"]["ratio"], direction, "x")
        body.append(
            [
                place["stack"],
                *values(place["values"]),
                "baseline" if place["stack"] == found["baseline"] else against,
                _difference(behind, direction) if behind else "",
                _problems(place),
            ]
        )
    if found["baseline"] in found["left_out"]:
        body.append([found["baseline"], *values(found["baseline_values"]), "baseline", "", ""])
    title = f"{found['metric']} in {titles.of_case(cases[0])}"
    if len(cases) > 1:
        workloads = ", ".join(dict.fromkeys(case["workload"] for case in cases))
        title = f"{found['metric']} over {len(cases)} cases of {workloads}; --case chooses some"
    headers = ["stack", *columns, "against baseline", "against the best (95% interval)", ""]
    return screen.table(title, headers, body)


def _effects(found: BestSettings, direction: Direction) -> str:
    lines = []
    engines = [effect["stack_after"].partition("/")[0] for effect in found["effects"]]
    for engine, effect in zip(engines, found["effects"], strict=True):
        change = f"{effect['setting']}: {effect['before']} -> {effect['after']}"
        if len({*engines}) > 1:
            change += f", under {engine}"
        lines.append(f"  {change}: {_difference(effect['cost'], direction)}")
        meaning = f"{effect['isolation']} isolation: {effect['meaning'] or _NOT_KNOWN}"
        lines.append(_wrapped(meaning, "      ", "      "))
    return (
        "\n".join(["What each setting gains, with the others held equal", *lines]) if lines else ""
    )


def _given_up(found: BestSettings) -> str:
    if not found["settings"]:
        return ""
    weaker = [each["setting"] for each in found["settings"] if each["isolation"] == "weaker"]
    title = f"{found['shown']} gives up no isolation against its runtime's defaults"
    if weaker:
        title = f"{found['shown']} gives up isolation with {', '.join(weaker)}"
    elif any(each["isolation"] == "unknown" for each in found["settings"]):
        title = f"{found['shown']} may give up isolation"
    lines = (
        _wrapped(f"{e['setting']}={e['value']}: {e['meaning'] or _NOT_KNOWN}", "  ", "      ")
        for e in found["settings"]
    )
    return "\n".join([title, *lines])


def _configuration(configuration: Configuration | None, shown: str) -> str:
    if configuration is None:
        return f"{shown} runs without a container engine, so it has no configuration lines."
    program, engine = configuration["program"], configuration["engine"]
    lines = [f"To use it with {engine}, install version {configuration['version']} as {program}"]
    measured = shown.partition("/")[0]
    if not measured.startswith(engine):
        lines.append(f"  It was measured under {measured}.")
    for step in configuration["steps"]:
        lines.append(f"  Add to {step['file']}:" if step["file"] else "  Run:")
        lines.append(textwrap.indent(step["text"], "    "))
    return "\n".join(lines)


def _remarks(found: BestSettings) -> Iterator[str]:
    by_reason: dict[str, list[str]] = {}
    for stack, why in found["left_out"].items():
        if stack != found["baseline"]:
            by_reason.setdefault(why, []).append(stack)
    for why, stacks in by_reason.items():
        yield f"left out: {', '.join(stacks)}: {why}"
    for label in found["dropped"]:
        yield f"not counted, because nothing has a ratio to the baseline there: {label}"
    if any(place["failed"] for place in found["ranking"]):
        yield "A stack with failed samples ranks last, and its figures are only those of the rest."
    for flag in sorted({flag for place in found["ranking"] for flag in place["flags"]}):
        flagged = [place["stack"] for place in found["ranking"] if flag in place["flags"]]
        where = "every stack" if len(flagged) == len(found["ranking"]) else ", ".join(flagged)
        yield f"{flag} ({where}): {words.FLAGS.get(flag, '')}"


def text(found: BestSettings) -> str:
    """Format the recommendation: the answer first, and the lines to copy last."""
    direction = _direction(found)
    parts = (
        _headline(found, direction),
        _ranking(found, direction),
        "\n".join(map(_wrapped, _remarks(found))),
        _effects(found, direction),
        _given_up(found),
        _configuration(found["configuration"], found["shown"]),
    )
    return words.printable("\n\n".join(filter(None, parts)), "\n")
