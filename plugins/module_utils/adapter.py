"""What the modules share: a Refusal becomes a failed task."""

from __future__ import annotations

from typing import Any, Callable, Mapping, Sequence

from ansible.module_utils.basic import AnsibleModule

from .host.errors import Refusal


def serve(
    arguments: Mapping[str, Mapping[str, Any]], act: Callable[[AnsibleModule], Mapping[str, Any]]
) -> None:
    """An argument is required unless it says otherwise."""
    spec = {name: {"required": True, **options} for name, options in arguments.items()}
    module = AnsibleModule(argument_spec=spec, supports_check_mode=True)
    try:
        result = act(module)
    except (Refusal, OSError) as error:
        module.fail_json(msg=str(error))
    module.exit_json(**result)


def changed(changes: Sequence[str]) -> dict[str, Any]:
    """A result that lists its changes under --diff."""
    return {"changed": bool(changes), "diff": {"prepared": "\n".join(changes)} if changes else {}}
