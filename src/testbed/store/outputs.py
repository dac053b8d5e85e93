"""Keeps the commands that write a file from writing over a run's own."""

from __future__ import annotations

import os
from pathlib import Path

from testbed.host.common.errors import Refusal

from . import digests

# The files and folders at the top of a run's folder.
_OWN = (
    *("run.json", "summary.json", "report.html", digests.FILE),
    *("appendix.md", "appendix.tex", "hosts", "images"),
)


def _is_run(folder: Path) -> bool:
    return (folder / "run.json").is_file() and any(
        (folder / name).exists() for name in ("hosts", digests.FILE)
    )


def check(output: Path, source: Path) -> None:
    """Raise Refusal if `output` is a part of any run, or of the run or samples file `source`."""
    # Unlike Path.resolve, this does not raise for a loop of links.
    path = Path(os.path.realpath(output))
    for inside in (path, *path.parents):
        if inside.name in _OWN and _is_run(inside.parent):
            raise Refusal(
                f"{output} belongs to the run in {inside.parent}, whose files have to stay as they "
                "are; give another --output"
            )
    if not path.is_file():
        return
    same = [source]
    if path.stat().st_nlink > 1 and source.is_dir():
        same = [*source.rglob("*")]
    if any(each.is_file() and path.samefile(each) for each in same):
        raise Refusal(f"{output} would overwrite the results in {source}; give another --output")
