"""Ansible's default output, with each testbed error as one message and the results table last."""

from __future__ import annotations

DOCUMENTATION = """
name: concise
type: stdout
short_description: The default output, with plain errors and the table of results last
description:
  - A testbed error is printed as one message, without the task's source and result around it.
  - With -v, errors are shown as Ansible shows them.
author: The Runtime Testbed authors (!UNKNOWN)
extends_documentation_fragment:
  - ansible.builtin.default_callback
  - ansible.builtin.result_format_callback
"""

from ansible import constants
from ansible.executor.stats import AggregateStats
from ansible.executor.task_result import CallbackTaskResult
from ansible.plugins.callback.default import CallbackModule as Default


class CallbackModule(Default):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "testbed.runtimes.concise"

    _closing: str | None = None

    def v2_runner_on_ok(self, result: CallbackTaskResult) -> None:
        self._closing = result.result.pop("testbed_closing", self._closing)
        super().v2_runner_on_ok(result)

    def v2_runner_on_failed(self, result: CallbackTaskResult, ignore_errors: bool = False) -> None:
        self._closing = result.result.pop("testbed_closing", self._closing)
        ours = result.task.action.startswith(("testbed.runtimes.", "ansible.builtin.fail"))
        # Under no_log, the result has no message.
        plain = "msg" in result.result and "module_stderr" not in result.result
        if not ours or not plain or self._display.verbosity:
            super().v2_runner_on_failed(result, ignore_errors)
            return
        if self._last_task_banner != result.task._uuid:
            self._print_task_banner(result.task)
        where = "" if result.task.run_once else f" [{self.host_label(result)}]"
        message = f"error{where}: {result.result.get('msg')}"
        self._display.display(message, color=constants.config.get_config_value("COLOR_ERROR"))

    def v2_playbook_on_stats(self, stats: AggregateStats) -> None:
        super().v2_playbook_on_stats(stats)
        if self._closing:
            self._display.display(self._closing)
