"""Code that all modules share: argument parsing, the host's lock and error handling."""

from __future__ import annotations

from typing import Callable, Mapping, Sequence

from ansible.module_utils.basic import AnsibleModule, _load_params

from .argument import Argument, mistyped
from .host.common.errors import Refusal
from .host.model import ChangeResult
from .host.state import runs

_READ_ONLY = ("survey", "existing_paths", "locked_packages", "lock_drift")
# The others take the lock themselves, or have to work during a run.
_WITHOUT_LOCK = (*_READ_ONLY, "reset", "runner_start", "runner_stop", "runner_fetch")


def serve(
    arguments: Mapping[str, Argument], act: Callable[[AnsibleModule], Mapping[str, object]]
) -> None:
    """Run `act` as an Ansible module, and turn a Refusal or OSError into a failed task.

    An argument is required, unless it has a default or says otherwise. The host's lock is held,
    except in check mode and for the modules in `_WITHOUT_LOCK`.
    """
    spec: dict[str, Argument] = {
        name: {"required": "default" not in entry, **entry} for name, entry in arguments.items()
    }
    module = AnsibleModule(argument_spec=spec, supports_check_mode=True)
    problems = mistyped(spec, _load_params())
    if problems:
        module.fail_json(msg="\n".join(problems))
    try:
        if module.check_mode or module._name.rpartition(".")[2] in _WITHOUT_LOCK:
            result = act(module)
        else:
            with runs.maintenance():
                result = act(module)
    except (Refusal, OSError) as error:
        module.fail_json(msg=str(error))
    module.exit_json(**result)


def changed(changes: Sequence[str]) -> ChangeResult:
    """Return a module result that lists its changes under --diff."""
    return {"changed": bool(changes), "diff": {"prepared": "\n".join(changes)} if changes else {}}
