"""Write the run's summary and report, and print the table of results."""

from __future__ import annotations

from pathlib import Path
from typing import NotRequired

from ansible import constants
from ansible.utils.display import Display

from testbed.config import redact_urls
from testbed.host.common.errors import Refusal
from testbed.host.model import Reproduction
from testbed.host.state import retention
from testbed.planning import outcome

from ..plugin_utils.adapter import Adapter, TaskResult

_CALLBACK = "testbed.runtimes.concise"


class Reported(TaskResult):
    """The result of this action."""

    # Whether the run has nothing left to resume.
    complete: bool
    # The file to create on each host, to mark the run as complete.
    mark: str
    # The text for the callback `concise` to print.
    testbed_closing: NotRequired[str]


class ActionModule(Adapter):
    _supports_check_mode = False

    def act(
        self,
        folder: str,
        earlier: Reproduction | None,
        must_be_whole: bool,
        strict: bool,
        failed_steps: list[str],
    ) -> Reported:
        # Imported in the worker process, so that Ansible does not fork with SciPy's threads.
        from testbed.reporting import report, terminal
        from testbed.results import changes, reading, summary
        from testbed.store import digests

        try:
            # The lock waits for any other playbook that is unpacking results.
            with digests.locked(Path(folder, "hosts")):
                written = report.write(Path(folder))
        except OSError as error:
            raise Refusal(f"{error}; fix that, and run `testbed report {folder}`") from error
        closing = terminal.closing(written, Path(folder), redact_urls.concealed(failed_steps))
        if earlier:
            before = summary.Analysis(reading.load(Path(earlier["folder"])))
            closing = f"{terminal.reproduction(changes.reproduction(before, written))}\n\n{closing}"
        run = Path(folder).name
        closing += "".join(f"\n{line}" for line in terminal.advice(written.summary, run))
        reasons = (
            summary.failure(written.summary, strict),
            outcome.failure((), failed_steps, strict),
        )
        failure = "; ".join(filter(None, reasons))
        result: Reported = {
            "changed": True,
            "complete": not summary.failure(written.summary, strict=True),
            "mark": str(retention.mark(run)),
        }
        if failure and must_be_whole:
            result["failed"] = True
            result["msg"] = failure
        # The project's own callback prints it last, after the recap.
        if constants.config.get_config_value("DEFAULT_STDOUT_CALLBACK") == _CALLBACK:
            result["testbed_closing"] = closing
        else:
            Display().display(closing)
        return result
