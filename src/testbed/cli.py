"""The `testbed` command."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from testbed.host.common import files, units
from testbed.host.common.errors import InvalidResult, Refusal
from testbed.host.common.names import ISOLATIONS
from testbed.host.parsers import PARSERS

if TYPE_CHECKING:
    from testbed.results.summary import Analysis

_EXISTING = click.Path(exists=True, path_type=Path)
_MOST_PROBLEMS = 50
_run = click.argument("run", type=_EXISTING)
_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
_cache_dir = click.option(
    "--cache-dir", type=Path, default="~/.cache/runtime-testbed", show_default=True
)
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
    """Plans, results and pins of Runtime Testbed. To measure, see `testbed init`."""


def _analysis(path: Path, baseline: str | None) -> Analysis:
    # SciPy and Matplotlib take a second to load, which --help and `parse` need not pay.
    from testbed.results import reading, summary

    return summary.Analysis(reading.load(path), baseline)


def _refuse_if_any(problems: Sequence[str], then: str = "") -> None:
    from testbed.reporting.words import printable

    if problems:
        more = [f"and {len(problems) - _MOST_PROBLEMS} more"] * (len(problems) > _MOST_PROBLEMS)
        lines = filter(None, (*problems[:_MOST_PROBLEMS], *more, then))
        raise Refusal("\n".join(map(printable, lines)))


def _end(*runs: Analysis) -> None:
    """What is whole has been printed. The rest must not go unnoticed."""
    from testbed.results.summary import flaws

    found = [flaw for run in runs for flaw in flaws(run.summary)]
    _refuse_if_any(found, "The output has only what is whole.")


@main.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def init(folder: Path) -> None:
    """Write a starter inventory."""
    from testbed import project

    inventory = project.start_inventory(folder)
    command = shlex.join(["ansible-playbook", "testbed.runtimes.site", "-i", str(inventory)])
    click.echo(f"Put your hosts and disks in {inventory}, and then run:\n  {command}")


@main.command()
@click.argument("suite", required=False)
@click.option("--inventory", "-i", type=_EXISTING, help="For its suite, variants and storage.")
@click.option("--scale", type=units.number, help="As testbed_scale.")
def plan(suite: str | None, inventory: Path | None, scale: float | None) -> None:
    """Print a suite's cells and its estimated time. No host is contacted."""
    from testbed.planning import preview

    click.echo(preview.describe(suite, inventory, scale))


@main.command()
@click.argument("path", metavar="RUN_OR_SAMPLES_FILE", type=_EXISTING)
@_baseline
def summarize(path: Path, baseline: str | None) -> None:
    """Print the summary of a run, or of a file of samples, as JSON."""
    from testbed.store import schema

    analysis = _analysis(path, baseline)
    click.echo(schema.dump(analysis.summary), nl=False)
    _end(analysis)


@main.command()
@_run
@_baseline
def report(run: Path, baseline: str | None) -> None:
    """Write a run's summary.json and report.html again, and print its table."""
    from testbed.reporting import terminal
    from testbed.reporting.report import write

    analysis = write(run, baseline)
    click.echo(terminal.closing(analysis, run.resolve()))
    _end(analysis)


@main.command()
@_run
@click.argument("expression")
@_baseline
def query(run: Path, expression: str, baseline: str | None) -> None:
    """Print what a JMESPath expression selects from a run's summary."""
    import jmespath

    analysis = _analysis(run, baseline)
    try:
        click.echo(files.to_json(jmespath.search(expression, analysis.summary)), nl=False)
    except (ValueError, TypeError) as error:
        raise Refusal(
            f"{error}\nA text goes in 'single quotes', and a number in `backticks`."
        ) from error
    _end(analysis)


@main.command()
@_run
@click.option(
    "--format",
    "kind",
    type=click.Choice(["csv", "markdown", "latex", "svg", "pdf", "touchstone"]),
    default="csv",
    show_default=True,
)
@click.option(
    "--table",
    type=click.Choice(["comparisons", "cells", "samples", "areas", "claims", "deviations"]),
    help="For csv. Default: comparisons.",
)
@click.option(
    "--output",
    "-o",
    type=Path,
    help="A file; for svg and pdf a folder. Default: standard output, or ./figures.",
)
@click.option("--host", help="For touchstone, and a run of several.")
@_baseline
def export(
    run: Path,
    kind: str,
    table: str | None,
    output: Path | None,
    host: str | None,
    baseline: str | None,
) -> None:
    """Write a run's tables or figures."""
    from testbed.reporting import export as forms
    from testbed.reporting import touchstone

    if table and kind != "csv":
        raise click.UsageError("--table is for --format csv")
    if host and kind != "touchstone":
        raise click.UsageError("--host is for --format touchstone")
    analysis = _analysis(run, baseline)
    if kind in ("svg", "pdf"):
        for path in forms.as_figures(analysis, kind, output or Path("figures")):
            click.echo(path)
    else:
        if kind == "csv":
            text = forms.as_csv(analysis, table or "comparisons")
        elif kind == "touchstone":
            text = files.to_json(touchstone.as_json(analysis, host))
        else:
            text = forms.as_text(analysis, kind)
        if output:
            output.write_text(text, encoding="utf-8")
        else:
            click.echo(text, nl=False)
    _end(analysis)


@main.command()
@_run
def verify(run: Path) -> None:
    """Check each file's digest, and derive every figure again from the raw output."""
    from testbed.results.verify import check
    from testbed.store import digests

    problems, checked = check(run)
    _refuse_if_any(problems)
    click.echo(f"{checked}.\nThe digest of {digests.FILE} is {digests.of(run / digests.FILE)}.")


@main.command()
@_run
@click.option("--output", "-o", type=Path, help="Default: ./RUN.tar.gz.")
@click.option("--with-image", is_flag=True, help="Add the workload images, from the cache.")
@click.option("--anonymous", is_flag=True, help="Leave out host names and addresses.")
@_cache_dir
def pack(
    run: Path, output: Path | None, with_image: bool, anonymous: bool, cache_dir: Path
) -> None:
    """Verify a run, and make one archive of it for an artifact review."""
    from testbed.reporting import archive

    target = archive.write(run, output, cache_dir.expanduser() if with_image else None, anonymous)
    click.echo(f"Wrote {target} ({files.file_digest(target)}).")


class _NoComparison(click.ClickException):
    """Exit status 1 is a regression's."""

    exit_code = 2


@main.command()
@click.argument("run_a", type=_EXISTING)
@click.argument("run_b", type=_EXISTING)
@click.option(
    "--relative",
    is_flag=True,
    help="Compare each stack's ratio to the baseline, in which a host's drift cancels.",
)
@click.option(
    "--margin",
    type=units.percent,
    metavar="N%",
    help="A smaller change is no regression. Default: that of RUN_B.",
)
@_baseline
@_json
def compare(
    run_a: Path,
    run_b: Path,
    relative: bool,
    margin: float | None,
    baseline: str | None,
    as_json: bool,
) -> None:
    """Say what changed from RUN_A to RUN_B. Exits with 1 on a regression, and 2 on an error."""
    from testbed.reporting import terminal
    from testbed.results import changes

    try:
        before, after = (_analysis(run, baseline) for run in (run_a, run_b))
        found = changes.between(before, after, relative, margin or after.margin)
        click.echo(files.to_json(found).rstrip() if as_json else terminal.changes(found))
        if found["regression"]:
            raise click.exceptions.Exit(1)
        _end(before, after)
        if found["untested"] or not found["cells"]:
            raise Refusal(
                "not every cell of RUN_A could be compared; run the same suite and tools on the "
                "same hosts, with 3 blocks or more"
            )
    except (Refusal, OSError) as error:
        raise _NoComparison(str(error)) from error


@main.command()
@_run
@click.option(
    "--weight",
    "-w",
    multiple=True,
    metavar="AREA=N",
    help="Areas that are not named count for nothing. Default: all alike.",
)
@click.option(
    "--isolation",
    type=click.Choice(ISOLATIONS),
    default="shared-kernel",
    show_default=True,
    help="The least class to accept.",
)
@click.option("--host", help="For a run of several.")
@_baseline
@_json
def recommend(
    run: Path,
    weight: tuple[str, ...],
    isolation: str,
    host: str | None,
    baseline: str | None,
    as_json: bool,
) -> None:
    """Rank the stacks for your weights, and show the arithmetic."""
    from testbed.reporting import terminal
    from testbed.results.recommend import rank

    analysis = _analysis(run, baseline)
    found = rank(analysis, host, weight, isolation)
    click.echo(files.to_json(found).rstrip() if as_json else terminal.ranking(found))
    _end(analysis)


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


@main.command()
@click.argument("name")
@click.argument("version")
@click.option("--into", type=Path, required=True, help="A YAML inventory or file of variables.")
@click.option(
    "--url", help="May hold {version}, {arch} and {machine}. Default: that of NAME's pin."
)
@click.option("--file", help="A local file, in place of a URL.")
@click.option("--program", help="The program's path inside an archive.")
@click.option("--arch", type=click.Choice(["amd64", "arm64"]), multiple=True, help="Default: both.")
@click.option("--mirror", help="As testbed_download_mirror.")
@_cache_dir
def pin(
    name: str,
    version: str,
    into: Path,
    arch: tuple[str, ...],
    mirror: str | None,
    cache_dir: Path,
    **source: str | None,
) -> None:
    """Download a version of a component, and write its entry under testbed_components."""
    from testbed.artifacts import pinning

    given = {key: value for key, value in source.items() if value}
    digests = pinning.pin(name, version, into, given, arch, cache_dir.expanduser(), mirror)
    for each, digest in digests.items():
        click.echo(f"{name} {version} {each} {digest}")
    click.echo(f"Written to {into}. Compare the digests with those that the makers publish.")
