"""Run a module that may take minutes, and show that it is still at work."""

from __future__ import annotations

import itertools
import threading

from ..plugin_utils.adapter import Adapter, Values

_INTERVAL = 10


class ActionModule(Adapter):
    _requires_connection = True

    def act(self, **arguments: object) -> Values:
        done = threading.Event()
        ticker = threading.Thread(target=self._tick, args=(done,))
        ticker.start()
        try:
            result: Values = self._execute_module(module_args=arguments, task_vars=self.variables)
        finally:
            done.set()
            ticker.join()
        return result

    def _tick(self, done: threading.Event) -> None:
        for seconds in itertools.count(_INTERVAL, _INTERVAL):
            if done.wait(_INTERVAL):
                return
            self.say(f"still at work after {seconds} s")
