"""What Ansible tasks return to the actions and playbooks that read their results."""

from __future__ import annotations

from typing import TypedDict, final

from .images import ImageManifest, ImageReference
from .plan import Unavailability
from .settings import Purpose, Settings
from .survey import ShortSurvey, Survey, SurveyRequest


class PullRequest(TypedDict):
    """The images that a suite names by reference, for the action `image_pull`."""

    references: list[ImageReference]
    cache_dir: str
    engine: str
    # That of `read_input`, which has to run again.
    purpose: Purpose


class _InputOptional(TypedDict, total=False):
    pull: PullRequest


@final
class CheckedInput(SurveyRequest, _InputOptional):
    """The result of `read_input` for a host whose variables and suite are valid."""

    settings: Settings
    # As in `Plan`.
    inputs: dict[str, str]
    # The device files that the suite's stacks need.
    nodes: list[str]


@final
class InputProblem(_InputOptional):
    """The result of `read_input` for invalid input. `validate_inputs` reports each problem once."""

    problem: str


class _ChangeResultOptional(TypedDict, total=False):
    # What --diff shows, as the text under `prepared`. Empty if nothing changed.
    diff: dict[str, str]


class ChangeResult(_ChangeResultOptional):
    """The result of any module that may change a host."""

    changed: bool


class ProvisionResult(ChangeResult):
    """The result of the modules `daemons_started`, `docker_runtimes` and `image_load`."""

    unavailable: Unavailability


class ComponentsResult(ProvisionResult):
    """The result of the module `components`."""

    # The reasons in `unavailable` that make the playbook fail.
    failed_steps: list[str]


class RebootResult(ChangeResult):
    """The result of the module `reset`, and a part of that of `machine`."""

    # What takes effect only after a reboot, in words.
    waiting: list[str]


class ImageBuildResult(ChangeResult, total=False):
    """The result of the module `image_build`. In check mode it has neither of these keys."""

    manifest: ImageManifest
    # The image's path on the host.
    archive: str


class PackagesPackResult(ChangeResult, total=False):
    """The result of the module `packages_pack`. In check mode it has no archive."""

    # The archive's path on the host.
    archive: str


class RunFetchResult(ChangeResult, total=False):
    """The result of the module `runner_fetch`. In check mode it has neither of these keys."""

    # Messages from closing a run whose runner was killed.
    log_lines: list[str]
    # The results as a .tar.gz file, in base64.
    archive: str


class SurveyResult(TypedDict):
    """The result of the module `survey`."""

    survey: Survey | ShortSurvey


class HostRoomResult(TypedDict):
    """The result of the module `existing_paths`."""

    # Those of the given paths that exist on the host.
    existing: list[str]
