"""Add runtimes to Docker's configuration, and reload it. Docker is never restarted."""

from __future__ import annotations

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import changed, serve
from ..module_utils.host.provision import docker_config


def act(module: AnsibleModule) -> dict[str, Any]:
    runtimes = module.params["runtimes"]
    diff = docker_config.merge(docker_config.location(), runtimes, module.check_mode)
    steps, problem = docker_config.activate(runtimes, module.check_mode)
    if problem:
        module.warn(problem)
    return {
        "changed": bool(diff or steps),
        "diff": [entry for entry in (diff, changed(steps)["diff"]) if entry],
        "unavailable": {"docker": problem} if problem else {},
    }


if __name__ == "__main__":
    serve({"runtimes": {"type": "dict"}}, act)
