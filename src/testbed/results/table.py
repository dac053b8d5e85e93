"""The table that ends a run."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tabulate import tabulate

from . import rows


def render(summary: Mapping[str, Any], folder: Path) -> str:
    parts = []
    for case in rows.cases(summary):
        headers = ["stack", case.headline, "n", f"x {summary['baseline']}", "95% interval"]
        body = [
            [row.stack, row.median, row.n, row.ratio, row.interval, row.verdict, row.flags]
            for row in case.metrics[case.headline]
        ]
        table = tabulate(body, [*headers, "verdict", "flags"], disable_numparse=True)
        parts.append(f"{case.host}: {case.label}\n{textwrap.indent(table, '  ')}")
    parts += ["\n".join(rows.legend(summary)), "\n".join(rows.problems(summary))]
    parts.append(f"Results: {folder}\nReport:  {folder / 'report.html'}")
    text = "\n\n".join(filter(None, parts))
    # Reasons quote tools and hosts, which must not steer the terminal.
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)
