"""Validates an action's arguments against the options in its documentation."""

from __future__ import annotations

import importlib
from collections.abc import Mapping
from typing import cast

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.module_utils.common.yaml import yaml_load
from ansible.module_utils.errors import UnsupportedError

from testbed.host.common.errors import Refusal

from ..module_utils.argument import Argument, mistyped

_Options = Mapping[str, Mapping[str, object]]
_CHECKED = ("type", "elements", "required", "default", "choices")


def argument_spec(options: _Options) -> dict[str, Argument]:
    """Convert the `options` of a DOCUMENTATION to an argument spec."""
    spec: dict[str, Argument] = {}
    for name, option in options.items():
        entry = {key: option[key] for key in _CHECKED if key in option}
        if "suboptions" in option:
            entry["options"] = argument_spec(cast(_Options, option["suboptions"]))
        spec[name] = cast(Argument, entry)
    return spec


def validated(action: str, given: Mapping[str, object]) -> dict[str, object]:
    """Return every documented option of an action: its value, its default, or else None.

    Ansible looks for the documentation of an action in the module of the same name.
    """
    documentation = importlib.import_module(f"..modules.{action}", __package__).DOCUMENTATION
    spec = argument_spec(yaml_load(documentation).get("options", {}))
    result = ArgumentSpecValidator(spec).validate(given)
    problems = mistyped(spec, given) or [
        f"unsupported arguments: {error.msg}" if isinstance(error, UnsupportedError) else error.msg
        for error in result.errors
    ]
    if problems:
        raise Refusal("\n".join([*problems, f"See `ansible-doc testbed.runtimes.{action}`."]))
    return dict(result.validated_parameters)
