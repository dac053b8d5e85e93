"""What the harness itself costs, as ratios within one run. docs/speed.md has the method."""

from __future__ import annotations

import tempfile
from pathlib import Path

import click
from tabulate import tabulate

from testbed.host.provision import debian

from . import by_hand, deciding, fleet, overhead
from .lab import Lab

ROWS = {
    "samples": overhead.samples,
    "deciding": deciding.rows,
    "by-hand": by_hand.rows,
    "idle": overhead.idle,
    "provision": fleet.provision,
    "fleet": fleet.twenty,
}


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(ROWS)))
@click.option("--mirror", default=debian.MIRROR, show_default=True)
def main(names: tuple[str, ...], mirror: str) -> None:
    with tempfile.TemporaryDirectory() as scratch, Lab(Path(scratch), mirror) as lab:
        rows = []
        for name in names or ROWS:
            click.echo(f"==> Measuring: {name}")
            rows += ROWS[name](lab)
    body = [(*row[:-1], {True: "met", False: "MISSED", None: ""}[row.met]) for row in rows]
    headers = ["what", "beside", "measured", "target", ""]
    click.echo(tabulate(body, headers, "github", disable_numparse=True))


if __name__ == "__main__":
    main()
