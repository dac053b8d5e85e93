"""Lists the images that preflight has to get before it can read a suite."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from testbed import project
from testbed.artifacts.images import pulling
from testbed.config import image_references, source, suite
from testbed.config.origins import Origins
from testbed.config.source import Node
from testbed.host.model import Purpose
from testbed.host.model.task_results import PullRequest


def engine(setting: Node | None) -> str:
    """Check `testbed_image_engine`."""
    return setting.name("engine", ("auto", *pulling.ENGINES)) if setting else "auto"


def request(variables: Mapping[str, object], origins: Origins, purpose: Purpose) -> PullRequest:
    """The references in a host's suite. `settings.check` has checked these variables."""
    given = {name: origins.variable(name, value) for name, value in variables.items() if value}
    top = source.load(suite.find(given["testbed_suite"], project.SUITES))
    return {
        "references": image_references.of_suite(top),
        "cache_dir": str(Path(given["testbed_cache_dir"].read(str)).expanduser().absolute()),
        "engine": engine(given.get("testbed_image_engine")),
        "purpose": purpose,
    }
