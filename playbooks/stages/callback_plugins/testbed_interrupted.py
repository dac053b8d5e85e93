"""After Ctrl-C, prints how to follow or stop the run that continues on the hosts.

The file is next to the plays, because Ansible loads a callback from there without an ansible.cfg.
"""

from __future__ import annotations

import atexit
import shlex

from ansible import context
from ansible.executor.stats import AggregateStats
from ansible.playbook.task import Task
from ansible.plugins.callback import CallbackBase

DOCUMENTATION = """
name: testbed_interrupted
type: aggregate
short_description: After Ctrl-C, explains how to follow or stop the run
description:
  - It prints nothing unless the playbook ends between a run's start and its recap.
"""


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "testbed_interrupted"
    CALLBACK_NEEDS_ENABLED = False

    def v2_playbook_on_task_start(self, task: Task, is_conditional: bool) -> None:
        started = task.action in ("testbed.runtimes.run_start", "testbed.runtimes.run_follow")
        if started and not context.CLIARGS["check"]:
            atexit.unregister(self._print_commands)
            atexit.register(self._print_commands)

    def v2_playbook_on_stats(self, stats: AggregateStats) -> None:
        atexit.unregister(self._print_commands)

    def _print_commands(self) -> None:
        """Print the commands with only the -i options, since others may contain a password."""
        options = shlex.join(word for each in context.CLIARGS["inventory"] for word in ("-i", each))
        self._display.display(
            "\nThe run continues. The same command picks it up. Or, with your usual options:\n"
            f"  see its state:  ansible-playbook testbed.runtimes.status {options}\n"
            f"  stop it:        ansible-playbook testbed.runtimes.stop {options}"
        )
