"""Give Docker the runtimes: the system's by a reload, or the testbed's own from a download."""

from __future__ import annotations

from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import changed, serve
from ..module_utils.host.engines.docker import docker_config, own_docker
from ..module_utils.host.model import ProvisionResult


def act(module: AnsibleModule) -> ProvisionResult:
    runtimes, own = module.params["runtimes"], module.params["own"]
    if own:
        changes, problem = own_docker.ensure(Path(own), runtimes, module.check_mode)
    else:
        changes, problem = docker_config.ensure(runtimes, module.check_mode)
    if problem:
        module.warn(problem)
    return {**changed(changes), "unavailable": {"docker": problem} if problem else {}}


if __name__ == "__main__":
    serve({"runtimes": {"type": "dict"}, "own": {"type": "str", "required": False}}, act)
