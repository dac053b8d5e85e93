"""Print docs/variables.md, from the argument specs."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import NotRequired, TypedDict

from ruamel.yaml import YAML

from testbed.planning.settings import RUN_WIDE

from .hosts import CHECKOUT

_SPECS = "roles/testbed/meta/argument_specs.yml"
_PAGE = """<!-- `make variables` writes this from {specs}. -->
# Variables

Set them in the inventory or with `-e`. Any other name that begins with `testbed_` is an error.
[Trust](operating.md#trust) says which of them may hold a secret.

{of_a_run}

A run has one of each of those, so they are the same for all its hosts. These may differ by host:

{of_a_host}
"""


class Option(TypedDict):
    """A variable's entry in the argument specs, as far as the page shows it."""

    description: str
    default: NotRequired[object]


def _table(options: Mapping[str, Option]) -> str:
    lines = ["| variable | default | meaning |", "|---|---|---|"]
    for name, option in options.items():
        default = option.get("default")
        shown = "none" if default in (None, {}, []) else f"`{json.dumps(default).strip(chr(34))}`"
        lines.append(f"| `{name}` | {shown} | {option['description']} |")
    return "\n".join(lines)


def page() -> str:
    of_a_run = {"testbed_hosts", *RUN_WIDE.values()}
    options = YAML(typ="safe").load(CHECKOUT / _SPECS)["argument_specs"]["main"]["options"]
    return _PAGE.format(
        specs=_SPECS,
        of_a_run=_table({k: v for k, v in options.items() if k in of_a_run}),
        of_a_host=_table({k: v for k, v in options.items() if k not in of_a_run}),
    )


if __name__ == "__main__":
    print(page(), end="")
