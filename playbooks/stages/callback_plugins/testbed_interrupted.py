"""Beside the plays, Ansible loads this without an ansible.cfg."""

from __future__ import annotations

import atexit
import shlex
from typing import Any

from ansible import context
from ansible.plugins.callback import CallbackBase

DOCUMENTATION = """
name: testbed_interrupted
type: aggregate
short_description: After Ctrl-C, says what to do about the run that goes on
description:
  - It prints nothing unless the playbook ends between a run's start and its recap.
"""


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "testbed_interrupted"
    CALLBACK_NEEDS_ENABLED = False

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        started = task.action in ("testbed.runtimes.run_start", "testbed.runtimes.run_follow")
        if started and not context.CLIARGS["check"]:
            atexit.unregister(self._advise)
            atexit.register(self._advise)

    def v2_playbook_on_stats(self, stats: Any) -> None:
        atexit.unregister(self._advise)

    def _advise(self) -> None:
        """Not the whole command line, which may hold a password."""
        options = shlex.join(word for each in context.CLIARGS["inventory"] for word in ("-i", each))
        self._display.display(
            "\nThe run goes on. The same command picks it up again, or, with your other options:\n"
            f"  see its state:  ansible-playbook testbed.runtimes.status {options}\n"
            f"  stop it:        ansible-playbook testbed.runtimes.stop {options}"
        )
