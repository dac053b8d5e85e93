"""The `testbed` command."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from testbed.host import files
from testbed.host.errors import InvalidResult, Refusal
from testbed.host.parsers import PARSERS

_EXISTING = click.Path(exists=True, path_type=Path)
_baseline = click.option(
    "--baseline", metavar="STACK", help="The stack to compare with, in place of the suite's."
)


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (Refusal, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Commands)
@click.version_option(package_name="runtime-testbed")
def main() -> None:
    """Read the results of Runtime Testbed. To measure, run `ansible-playbook site.yml`."""


@main.command()
@click.argument("path", metavar="RUN_OR_SAMPLES_FILE", type=_EXISTING)
@_baseline
def summarize(path: Path, baseline: str | None) -> None:
    """Print the summary of a run, or of a file of samples, as JSON."""
    # SciPy and Matplotlib take a second to load, which --help and `parse` need not pay.
    from testbed.results import reading, summary

    click.echo(files.to_json(summary.summarize(reading.load(path), baseline)), nl=False)


@main.command()
@click.argument("run", type=_EXISTING)
@_baseline
def report(run: Path, baseline: str | None) -> None:
    """Write a run's summary.json and report.html again, and print its table."""
    from testbed.results import table
    from testbed.results.report import write

    click.echo(table.render(write(run, baseline), run.resolve()))


@main.command()
@click.argument("tool", type=click.Choice(sorted(PARSERS)))
@click.argument("file", type=_EXISTING)
def parse(tool: str, file: Path) -> None:
    """Print the metrics in a tool's saved output as JSON."""
    try:
        metrics = PARSERS[tool](file.read_text(encoding="utf-8-sig", errors="replace"))
    except InvalidResult as error:
        raise Refusal(f"{file}: {error}") from error
    click.echo(files.to_json(metrics), nl=False)
