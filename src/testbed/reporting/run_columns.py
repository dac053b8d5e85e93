"""The last columns of every CSV table, which tell the rows of several runs apart."""

from __future__ import annotations

from collections.abc import Mapping

from testbed.results.reading import Results

NAMES = (
    "run",
    "date",
    "testbed_version",
    "engine_version",
    "runtime_version",
    "kernel_version",
    "labels",
)


def of(results: Results, row: Mapping[str, object]) -> list[object]:
    """A row's values under `NAMES`. What its run, host or stack did not record is None."""
    found: dict[str, object] = {}
    if results.run:
        run = results.run
        found.update(run=run["run"], date=run["started_at"], testbed_version=run["version"])
        found["labels"] = run.get("labels")
    host = results.hosts.get(str(row.get("host")))
    if host:
        found["kernel_version"] = host["kernel"].get("release")
        stack = host["stacks"].get(str(row.get("stack")))
        for role in ("engine", "runtime"):
            if stack and role in stack:
                found[f"{role}_version"] = stack[role].get("version")
    return [found.get(name) for name in NAMES]
