"""Write the summary and the report, and fail if the run did."""

from __future__ import annotations

from pathlib import Path

from ansible import constants
from ansible.utils.display import Display

from testbed.host.errors import Refusal

from ..plugin_utils.adapter import Adapter, Values

_CALLBACK = "testbed.runtimes.concise"


class ActionModule(Adapter):
    def act(self, folder: str, earlier: Values | None, must_be_whole: bool) -> Values:
        # Here, in the worker, so that Ansible does not fork with SciPy's threads loaded.
        from testbed.reporting import report, terminal
        from testbed.results import changes, digests, reading, summary

        try:
            # Not while another playbook unpacks.
            with digests.locked(Path(folder, "hosts")):
                written = report.write(Path(folder))
        except OSError as error:
            raise Refusal(f"{error}; mend that, and run `testbed report {folder}`") from error
        closing = terminal.closing(written, Path(folder))
        if earlier:
            before = summary.Analysis(reading.load(Path(earlier["folder"])))
            closing = f"{terminal.reproduction(changes.reproduction(before, written))}\n\n{closing}"
        failure = summary.failure(written.summary)
        if failure and (written.summary["counts"]["ok"] or written.summary["incomplete"]):
            closing += f"\nWhat is missing is measured with -e testbed_resume={Path(folder).name}"
        result: Values = {"failed": True, "msg": failure} if failure and must_be_whole else {}
        # The project's own callback prints it last, after the recap.
        if constants.config.get_config_value("DEFAULT_STDOUT_CALLBACK") == _CALLBACK:
            result["testbed_closing"] = closing
        else:
            Display().display(closing)
        return {"changed": True, **result}
