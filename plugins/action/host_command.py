"""Send `testbed-run` to a host, and install it with the module `host_command_install`."""

from __future__ import annotations

import base64

from testbed.artifacts import runner_zip
from testbed.config.redact_urls import concealed
from testbed.host.model import Stack, Unavailability

from ..plugin_utils.adapter import Adapter, TaskResult


class ActionModule(Adapter):
    _requires_connection = True
    module = "testbed.runtimes.host_command_install"

    def act(
        self,
        stacks: list[Stack],
        unavailable: Unavailability,
        daemons: list[str],
        packages: str | None,
    ) -> TaskResult:
        # Every user of the host can read the stacks and the reasons.
        result: TaskResult = self.run_module(
            stacks=concealed(stacks),
            unavailable=concealed(unavailable),
            daemons=daemons,
            packages=packages,
            program=base64.b64encode(runner_zip.host_command()).decode(),
        )
        return result
