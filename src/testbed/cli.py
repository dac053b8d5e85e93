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
    """Results and pins of Runtime Testbed. To measure, run `ansible-playbook site.yml`."""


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
@click.option("--cache-dir", type=Path, default="~/.cache/runtime-testbed", show_default=True)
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
    from testbed import pinning

    given = {key: value for key, value in source.items() if value}
    digests = pinning.pin(name, version, into, given, arch, cache_dir.expanduser(), mirror)
    for each, digest in digests.items():
        click.echo(f"{name} {version} {each} {digest}")
    click.echo(f"Written to {into}. Compare the digests with those that the makers publish.")
