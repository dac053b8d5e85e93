"""Write the summary and the report, and fail if the run did."""

from __future__ import annotations

from pathlib import Path

from ansible import constants
from ansible.utils.display import Display

from ..plugin_utils.adapter import Adapter, Values

_CALLBACK = "testbed.runtimes.concise"


class ActionModule(Adapter):
    def act(self, folder: str, earlier: Values | None) -> Values:
        # Here, in the worker, so that Ansible does not fork with SciPy's threads loaded.
        from testbed.reporting import report, terminal
        from testbed.results import changes, reading, summary

        written = report.write(Path(folder))
        closing = terminal.closing(written, Path(folder))
        if earlier:
            before = summary.Analysis(reading.load(Path(earlier["folder"])))
            closing = f"{terminal.reproduction(changes.reproduction(before, written))}\n\n{closing}"
        # The project's own callback prints it last, after the recap.
        if constants.config.get_config_value("DEFAULT_STDOUT_CALLBACK") != _CALLBACK:
            Display().display(closing)
        failure = summary.failure(written.summary)
        verdict = {"failed": True, "msg": failure} if failure else {}
        return {"changed": True, "testbed_closing": closing, **verdict}
