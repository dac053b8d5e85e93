"""The `testbed` command and its subcommands."""

from __future__ import annotations

import io
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from testbed.config import bounded_files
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
    "--cache-dir",
    type=Path,
    default="~/.cache/runtime-testbed",
    show_default=True,
    help="The cache of downloads and images, as in testbed_cache_dir.",
)
_baseline = click.option(
    "--baseline", metavar="STACK", help="Compare with this stack instead of the suite's baseline."
)
_cases = click.option("--cases", is_flag=True, help="Also print a table for each case.")


class _Commands(click.Group):
    """A command group that prints an expected error as a message, without a traceback."""

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (Refusal, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Commands)
@click.version_option(package_name="runtime-testbed")
def main() -> None:
    """Preview benchmark suites, analyse their results, and pin versions.

    Benchmarks are run with ansible-playbook; `testbed init` gets you started. A RUN is a run
    folder, such as results/latest.
    """
    # A suite's own text may have characters that the terminal's encoding lacks.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def _analysis(path: Path, baseline: str | None) -> Analysis:
    # SciPy and Matplotlib take a second to load, which --help and `parse` need not pay.
    from testbed.results import reading, summary

    return summary.Analysis(reading.load(path), baseline)


def _refuse_if_any(problems: Sequence[str], last_line: str = "") -> None:
    from testbed.reporting.words import printable

    if not problems:
        return
    lines = list(problems[:_MOST_PROBLEMS])
    if len(problems) > _MOST_PROBLEMS:
        lines.append(f"and {len(problems) - _MOST_PROBLEMS} more")
    if last_line:
        lines.append(last_line)
    raise Refusal("\n".join(map(printable, lines)))


def _fail_if_incomplete(*runs: Analysis) -> None:
    """Fail after the output is printed if a run is damaged or incomplete, so that it is noticed."""
    from testbed.results.summary import flaws

    found = [flaw for run in runs for flaw in flaws(run.summary)]
    _refuse_if_any(found, "The output covers only the intact samples.")


@main.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def init(folder: Path) -> None:
    """Write a starter inventory into the folder DIR."""
    from testbed import project

    inventory = project.start_inventory(folder)
    command = shlex.join(["ansible-playbook", "testbed.runtimes.site", "-i", str(inventory)])
    click.echo(f"Put your hosts and disks in {inventory}, and then run:\n  {command}")


@main.command()
@click.argument("suite", required=False)
@click.option(
    "--inventory",
    "-i",
    type=_EXISTING,
    help="Take the suite, variants and storage from this inventory.",
)
@click.option(
    "--scale", type=units.number, help="Shrink the workloads by this factor, like testbed_scale."
)
def plan(suite: str | None, inventory: Path | None, scale: float | None) -> None:
    """Show what a suite measures, and its estimated time.

    No host is contacted.
    """
    from testbed.planning import preview

    click.echo(preview.describe(suite, inventory, scale))


@main.command()
@click.argument("path", metavar="RUN_OR_SAMPLES_FILE", type=_EXISTING)
@_baseline
@click.option("--text", is_flag=True, help="Print the table that ends a run, instead of JSON.")
@_cases
def summarize(path: Path, baseline: str | None, text: bool, cases: bool) -> None:
    """Print the summary of a run or a samples file as JSON."""
    from testbed.store import schema

    if cases and not text:
        raise click.UsageError("--cases is for --text")
    analysis = _analysis(path, baseline)
    if text:
        from testbed.reporting import terminal

        click.echo(terminal.closing(analysis, None, cases=cases))
    else:
        click.echo(schema.dump(analysis.summary), nl=False)
    _fail_if_incomplete(analysis)


@main.command()
@_run
@_baseline
@_cases
@click.option(
    "--output",
    "-o",
    type=Path,
    help="Leave the run as it is, and write to this folder, or only the page to this .html file.",
)
def report(run: Path, baseline: str | None, cases: bool, output: Path | None) -> None:
    """Rebuild a run's report, and print its results.

    This writes summary.json and report.html in the run folder, unless --output is given.
    """
    from testbed.reporting import terminal
    from testbed.reporting.report import write, write_elsewhere

    if output:
        analysis, page = write_elsewhere(run, output, baseline)
        click.echo(f"{terminal.closing(analysis, None, cases=cases)}\n\nReport:  {page.resolve()}")
    else:
        analysis = write(run, baseline)
        click.echo(terminal.closing(analysis, run.resolve(), cases=cases))
    _fail_if_incomplete(analysis)


@main.command()
@_run
@click.argument("expression")
@_baseline
def query(run: Path, expression: str, baseline: str | None) -> None:
    """Query a run's summary with a JMESPath expression."""
    import jmespath

    analysis = _analysis(run, baseline)
    try:
        click.echo(files.to_json(jmespath.search(expression, analysis.summary)), nl=False)
    except (ValueError, TypeError) as error:
        raise Refusal(
            f"{error}\nPut strings in 'single quotes', and numbers in `backticks`."
        ) from error
    _fail_if_incomplete(analysis)


@main.command()
@_run
@click.option(
    "--format",
    "kind",
    type=click.Choice(["csv", "markdown", "latex", "svg", "pdf", "touchstone"]),
    default="csv",
    show_default=True,
    help="svg and pdf give charts; the others give tables.",
)
@click.option(
    "--table",
    type=click.Choice(["comparisons", "cells", "samples", "areas", "claims", "deviations"]),
    help="The table to write as csv. Default: comparisons.",
)
@click.option(
    "--output",
    "-o",
    type=Path,
    help="The file to write (default: standard output), or for svg and pdf the folder "
    "(default: ./figures).",
)
@click.option("--host", help="The host to export as touchstone, if the run has several.")
@_baseline
def export(
    run: Path,
    kind: str,
    table: str | None,
    output: Path | None,
    host: str | None,
    baseline: str | None,
) -> None:
    """Export a run's tables or charts."""
    from testbed.reporting import export as forms
    from testbed.reporting import touchstone
    from testbed.store import outputs

    if table and kind != "csv":
        raise click.UsageError("--table is for --format csv")
    if host and kind != "touchstone":
        raise click.UsageError("--host is for --format touchstone")
    if output or kind in ("svg", "pdf"):
        outputs.check(output or Path("figures"), run)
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
    _fail_if_incomplete(analysis)


@main.command()
@_run
def verify(run: Path) -> None:
    """Check that a run's files and results are unchanged.

    Each file is checked against its digest, and every result is recomputed from the raw output.
    Every raw file must have its sample, and every planned block its outcome.
    """
    from testbed.results.verify import check
    from testbed.store import digests

    problems, checked = check(run)
    _refuse_if_any(problems)
    click.echo(f"{checked}.\nThe digest of {digests.FILE} is {digests.of(run / digests.FILE)}.")


@main.command()
@_run
@click.option("--output", "-o", type=Path, help="The archive to write. Default: ./RUN.tar.gz.")
@click.option(
    "--with-image",
    is_flag=True,
    help="Add the workload images, from the cache that the run used or else from --cache-dir.",
)
@click.option("--anonymous", is_flag=True, help="Leave out host names and addresses.")
@click.option(
    "--keep",
    multiple=True,
    metavar="NAME",
    help="Do not remove this item, as pack lists it. Repeat it for each item.",
)
@_cache_dir
def pack(
    run: Path,
    output: Path | None,
    with_image: bool,
    anonymous: bool,
    keep: tuple[str, ...],
    cache_dir: Path,
) -> None:
    """Verify a run, and pack it into one archive to share.

    Credentials are removed, and listed by name. A study gets an artifact appendix, as appendix.md
    and appendix.tex.
    """
    from testbed.reporting import archive
    from testbed.reporting.words import printable

    def tell(line: str) -> None:
        click.echo(printable(line), err=True)

    cache = cache_dir.expanduser() if with_image else None
    target = archive.write(run, output, cache, anonymous, keep, tell)
    click.echo(f"Wrote {target} ({files.file_digest(target)}).")


@main.command()
@_run
@click.option("--output", "-o", type=Path, help="The file to write. Default: ./RUN.lock.yml.")
def lock(run: Path, output: Path | None) -> None:
    """Write a lock file: exactly what each host of a run had installed.

    RUN may also be an archive of `testbed pack`. With -e testbed_lock=FILE, provision.yml rebuilds
    the hosts, and verify.yml checks them.
    """
    from testbed.reporting.lock import write

    target, written = write(run, output)
    for name, host in written["hosts"].items():
        stacks = ", ".join(host["stacks"]) or "no stack"
        click.echo(f"{name} ({host['system']} {host['arch']}): {stacks}")
    click.echo(f"Wrote {target}.")


@main.command()
@_run
@click.argument("sample", required=False)
def replay(run: Path, sample: str | None) -> None:
    """Print a shell script that repeats one sample on a host.

    SAMPLE is the number of its file in raw/, or HOST/NUMBER. Without it, the samples are listed.
    """
    from testbed.reporting import replay as scripts

    click.echo(scripts.listing(run) if sample is None else scripts.script(run, sample))


class _NoComparison(click.ClickException):
    """An error of `testbed compare` or `history`. It exits with 2, since 1 means a regression."""

    exit_code = 2


@main.command()
@click.argument("run_a", type=_EXISTING)
@click.argument("run_b", type=_EXISTING)
@click.option(
    "--relative",
    is_flag=True,
    help="Compare each stack's ratio to the baseline instead of its values. This cancels "
    "out a change in the host's speed.",
)
@click.option(
    "--margin",
    type=units.percent,
    metavar="N%",
    help="A change smaller than this is not a regression. Default: the margin of RUN_B.",
)
@click.option(
    "--fail-on",
    type=click.Choice(["regression", "inconclusive"]),
    default="regression",
    show_default=True,
    help="With inconclusive, also exit with 1 if a regression cannot be ruled out.",
)
@_baseline
@_json
def compare(
    run_a: Path,
    run_b: Path,
    relative: bool,
    margin: float | None,
    fail_on: str,
    baseline: str | None,
    as_json: bool,
) -> None:
    """Show what changed from RUN_A to RUN_B.

    The exit status is 1 for a regression, and 2 for an error.
    """
    from testbed.reporting import terminal
    from testbed.results import changes

    try:
        before, after = (_analysis(run, baseline) for run in (run_a, run_b))
        found = changes.between(before, after, relative, margin or after.margin)
        click.echo(files.to_json(found).rstrip() if as_json else terminal.changes(found))
        if found["regression"]:
            raise click.exceptions.Exit(1)
        _fail_if_incomplete(before, after)
        if found["untested"] or not found["cells"]:
            raise Refusal(
                "not every cell of RUN_A could be compared; run the same suite and tools on the "
                "same hosts, with 3 blocks or more"
            )
        if found["inconclusive"] and fail_on == "inconclusive":
            raise click.exceptions.Exit(1)
    except (Refusal, OSError) as error:
        raise _NoComparison(str(error)) from error


@main.command()
@click.argument("results_dir", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--label",
    multiple=True,
    metavar="NAME=VALUE",
    help="Use only the runs with this label of testbed_labels. It can be repeated.",
)
@click.option(
    "--metric",
    multiple=True,
    help="Follow this metric instead of each case's headline metric. It can be repeated.",
)
@click.option(
    "--margin",
    type=units.percent,
    metavar="N%",
    help="A step smaller than this is not a change. Default: the margin of the newest run.",
)
@click.option(
    "--output", "-o", type=Path, help="The page to write. Default: RESULTS_DIR/history.html."
)
@click.option("--check", is_flag=True, help="Exit with 1 if the newest run has regressed.")
@_baseline
@_json
def history(
    results_dir: Path,
    label: tuple[str, ...],
    metric: tuple[str, ...],
    margin: float | None,
    output: Path | None,
    check: bool,
    baseline: str | None,
    as_json: bool,
) -> None:
    """Show how each stack's cost has changed over the runs in RESULTS_DIR.

    This writes one page with a chart of each ratio to the baseline, and lists the changes. The
    exit status is 2 for an error, and with --check also if the newest run cannot be checked.
    """
    from testbed.config import labels
    from testbed.config.source import Node
    from testbed.reporting import history_page, history_text
    from testbed.results.history import of
    from testbed.store import schema

    page = output or results_dir / "history.html"
    try:
        wanted = labels.from_pairs(label, Node(None, "--label"))
        found = of(results_dir, wanted, metric, baseline, margin)
        history_page.write(found, results_dir, page)
    except (Refusal, OSError) as error:
        raise _NoComparison(str(error)) from error
    if as_json:
        click.echo(schema.dump(found), nl=False)
    else:
        click.echo(history_text.terminal(found, page))
    if check and found["regression"]:
        raise click.exceptions.Exit(1)
    if check and found["check"]["problems"]:
        raise _NoComparison("the newest run cannot be fully checked")


@main.command()
@_run
@click.option(
    "--weight",
    "-w",
    multiple=True,
    metavar="AREA=N",
    help="How much an area matters, such as cpu=2. Repeat it for each area; the others are "
    "ignored. Default: equal weights.",
)
@click.option(
    "--isolation",
    type=click.Choice(ISOLATIONS),
    help="The weakest isolation class to accept. Default: shared-kernel, or with --metric the "
    "weakest that a stack other than the baseline and native has.",
)
@click.option(
    "--metric",
    help="Rank by this metric, such as latency_p99, and show what each setting gains and gives "
    "up, with the lines that configure the best stack.",
)
@click.option(
    "--case",
    multiple=True,
    metavar="WORD",
    help="With --metric, use only the cases with this word in their label, such as rate=200. It "
    "can be repeated.",
)
@click.option("--stack", help="With --metric, print the lines of this stack instead of the best.")
@click.option(
    "--engine",
    type=click.Choice(["docker", "podman", "containerd"]),
    help="With --metric, the engine to print the lines for. Default: the stack's own.",
)
@click.option("--host", help="The host to rank on, if the run has several.")
@_baseline
@_json
def recommend(
    run: Path,
    weight: tuple[str, ...],
    isolation: str | None,
    metric: str | None,
    case: tuple[str, ...],
    stack: str | None,
    engine: str | None,
    host: str | None,
    baseline: str | None,
    as_json: bool,
) -> None:
    """Rank a run's stacks by the areas that matter to you, or by one metric.

    For areas, the output shows the arithmetic behind each rank.
    """
    from testbed.reporting import best_settings, overview, terminal
    from testbed.results.best_settings import choose
    from testbed.results.recommend import rank

    if metric is not None and weight:
        raise click.UsageError("give --metric or --weight, and not both")
    if metric is None and (case or stack or engine):
        raise click.UsageError("--case, --stack and --engine are for --metric")
    analysis = _analysis(run, baseline)
    if metric is not None:
        best = choose(
            analysis, metric, host=host, words=case, least=isolation, shown=stack, engine=engine
        )
        click.echo(files.to_json(best).rstrip() if as_json else best_settings.text(best))
    else:
        found = rank(analysis, host, weight, isolation or "shared-kernel")
        if as_json:
            click.echo(files.to_json(found).rstrip())
        else:
            click.echo(terminal.ranking(found, overview.topics(analysis)))
    _fail_if_incomplete(analysis)


@main.command()
@click.argument("tool", type=click.Choice(sorted(PARSERS)))
@click.argument("file", type=_EXISTING)
def parse(tool: str, file: Path) -> None:
    """Print the metrics in a tool's saved output as JSON."""
    data = bounded_files.contents(file, f"give one report of {tool}")
    text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig", errors="replace").read()
    try:
        metrics = PARSERS[tool](text)
    except InvalidResult as error:
        raise Refusal(f"{file}: {error}") from error
    click.echo(files.to_json(metrics), nl=False)


@main.command()
@click.argument("name")
@click.argument("version")
@click.option(
    "--into", type=Path, required=True, help="The YAML inventory or variables file to write to."
)
@click.option(
    "--url",
    help="The download URL, which may contain {version}, {arch} and {machine}. Default: the "
    "URL of NAME's current pin.",
)
@click.option("--file", help="A local file to use instead of a URL.")
@click.option("--program", help="The program's path inside an archive.")
@click.option(
    "--arch",
    type=click.Choice(["amd64", "arm64"]),
    multiple=True,
    help="An architecture to pin. Default: both.",
)
@click.option("--mirror", help="Download from this mirror, like testbed_download_mirror.")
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
    """Pin a version of a component, such as a runtime.

    This downloads it, and writes its digests under testbed_components.
    """
    from testbed.artifacts import pinning

    given = {key: value for key, value in source.items() if value}
    digests = pinning.pin(name, version, into, given, arch, cache_dir.expanduser(), mirror)
    for each, digest in digests.items():
        click.echo(f"{name} {version} {each} {digest}")
    click.echo(f"Written to {into}. Compare the digests with those published upstream.")
