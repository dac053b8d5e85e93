"""List what the hosts can no longer get of a lock, and fail if it has to be met exactly."""

from __future__ import annotations

from ansible.utils.display import Display

from testbed.host.common.errors import Refusal
from testbed.host.model import Obstacle
from testbed.planning import lock_obstacles

from ..plugin_utils.adapter import Adapter, TaskResult


class ActionModule(Adapter):
    def act(self, obstacles: dict[str, list[Obstacle]], exact: bool) -> TaskResult:
        if any(obstacles.values()):
            if exact:
                raise Refusal(lock_obstacles.refusal(obstacles))
            Display().display(lock_obstacles.warning(obstacles))
        return {}
