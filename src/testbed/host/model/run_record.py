"""The file run.json: what a run was asked to do."""

from __future__ import annotations

from typing import Literal, TypedDict

from .components import HostPins
from .images import ImageManifest
from .stacks import Variant
from .suites import Suite


class _RunRecordOptional(TypedDict, total=False):
    # These three are by host, and hold the plan's `inputs`, `variants` and `address`.
    inputs: dict[str, dict[str, str]]
    variants: dict[str, dict[str, Variant]]
    addresses: dict[str, str]
    # The name of the run that it reproduces.
    reproduces: str
    # The control node's cache, which has the images.
    cache_dir: str
    # testbed_labels.
    labels: dict[str, str]


class RunRecord(_RunRecordOptional):
    """The file run.json. `run_create` writes it; resuming, reproducing and the report read it."""

    format: Literal[1]
    run: str
    # UTC, as in RFC 3339.
    started_at: str
    # The testbed's version, and the digest of the runner's sources.
    version: str
    runner: str
    seed: int
    # Including those that dropped out before the start.
    hosts: list[str]
    suite: Suite
    # By host.
    pins: dict[str, HostPins]
    # The standard image of each architecture as ARCH, and any other as ARCH/NAME.
    images: dict[str, ImageManifest]
