"""Write the summary and the report, and fail if the run did."""

from __future__ import annotations

from pathlib import Path

from ansible import constants
from ansible.utils.display import Display

from testbed.config import redact_urls
from testbed.host.common.errors import Refusal
from testbed.host.state import retention
from testbed.planning import outcome

from ..plugin_utils.adapter import Adapter, Values

_CALLBACK = "testbed.runtimes.concise"


class ActionModule(Adapter):
    def act(
        self,
        folder: str,
        earlier: Values | None,
        must_be_whole: bool,
        strict: bool,
        failed_steps: list[str],
    ) -> Values:
        # Here, in the worker, so that Ansible does not fork with SciPy's threads loaded.
        from testbed.reporting import report, terminal
        from testbed.results import changes, reading, summary
        from testbed.store import digests

        try:
            # Not while another playbook unpacks.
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
        result: Values = {"failed": True, "msg": failure} if failure and must_be_whole else {}
        # The project's own callback prints it last, after the recap.
        if constants.config.get_config_value("DEFAULT_STDOUT_CALLBACK") == _CALLBACK:
            result["testbed_closing"] = closing
        else:
            Display().display(closing)
        complete = not summary.failure(written.summary, strict=True)
        mark = str(retention.mark(run))
        return {"changed": True, "complete": complete, "mark": mark, **result}
