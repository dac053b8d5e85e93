"""The text of `testbed-run --list`: the host's stacks, and how to use them."""

from __future__ import annotations

import shlex
from typing import Mapping, Sequence

from ..model.by_hand import CatalogEntry
from ..runner import skipping
from . import smoke


def _row(entry: CatalogEntry) -> tuple[str, ...]:
    stack = entry["stack"]
    runtime = stack["components"].get("runtime")
    if not runtime:
        return stack["name"], "none", "-", "-"
    release = f"{runtime['name']} {runtime['version'] or ''}".strip()
    return stack["name"], stack["isolation"], release, entry["runtime_name"] or "-"


def _table(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _examples(usable: Sequence[CatalogEntry]) -> list[str]:
    """One command for `testbed-run`, and one for each engine, with its most isolated stack."""
    ranked = sorted(
        usable,
        key=lambda entry: (
            entry["stack"]["isolation"] != "shared-kernel",
            bool(entry["stack"]["variant"]),
        ),
    )
    lines = [
        "",
        "Run a command as a sample would be run:",
        f"  sudo testbed-run {ranked[-1]['stack']['name']} -- uname -a",
    ]
    named = {entry["stack"]["engine"]: entry for entry in ranked if entry["runtime_name"]}
    if named:
        lines.append("Or use an engine directly:")
    for engine in sorted(named):
        lines.append(f"  sudo {shlex.join(smoke.command_line(named[engine], '--rm'))}")
    return lines


def text(entries: Mapping[str, CatalogEntry], only_usable: bool) -> str:
    """A table of the stacks that run, why each other one does not, and example commands."""
    usable = [entries[name] for name in sorted(entries) if not entries[name]["problem"]]
    lines = _table([("STACK", "ISOLATION", "RUNTIME", "NAME FOR --runtime"), *map(_row, usable)])
    skips = [
        (name, skipping.Skip(entry["problem"]["reason"], entry["problem"]["broken"]))
        for name, entry in sorted(entries.items())
        if entry["problem"]
    ]
    if skips and not only_usable:
        lines += ["", *skipping.announce(skips)]
    if usable:
        lines += _examples(usable)
    return "\n".join(lines)
