"""Write each role's README.md, and each public role's defaults, from the files in its meta/."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import NotRequired, TypedDict

from ruamel.yaml import YAML

from .hosts import CHECKOUT

_INTERNAL = "Internal. "
_PUBLIC_PAGE = """<!-- `make variables` writes this from meta/argument_specs.yml. -->
# testbed.runtimes.{name}

{summary}.

{description}

```yaml
{examples}```

Its tag is `{name}`, and it supports `--check --diff`.
[Roles](../../docs/roles.md) has the rules that all public roles share.

## Variables

| variable | type | default | meaning |
|---|---|---|---|
{rows}
"""
_INTERNAL_PAGE = """<!-- `make variables` writes this from meta/main.yml. -->
# testbed.runtimes.{name}

{summary}.

This role is internal. In a playbook of your own, use the
[public roles](../../docs/roles.md), which call it.
"""


class Option(TypedDict):
    """A variable's entry in a role's argument spec."""

    type: str
    description: str | list[str]
    default: NotRequired[object]
    elements: NotRequired[str]
    choices: NotRequired[list[str]]


class Spec(TypedDict):
    """The argument spec of a public role's entry point."""

    short_description: str
    description: list[str]
    options: dict[str, Option]
    examples: str


def _summary(role: Path) -> str:
    return str(YAML(typ="safe").load(role / "meta/main.yml")["galaxy_info"]["description"])


def public_specs() -> dict[str, Spec]:
    """The argument spec of each role that does not call itself internal, by the role's name."""
    return {
        role.name: YAML(typ="safe").load(role / "meta/argument_specs.yml")["argument_specs"]["main"]
        for role in sorted(CHECKOUT.glob("roles/*"))
        if not _summary(role).startswith(_INTERNAL)
    }


def _markdown(text: str) -> str:
    """Turn ansible-doc's markup into code spans, and the manual's file names into links."""
    text = re.sub(r"\b[COV]\((.*?)\)", r"`\1`", text)
    return re.sub(r"docs/\w+\.md", r"[\g<0>](../../\g<0>)", text)


def _default(option: Option) -> str:
    value = option.get("default")
    return value if isinstance(value, str) else json.dumps(value)


def _row(name: str, option: Option) -> str:
    kind = option["type"]
    if "elements" in option:
        kind += f" of {option['elements']}"
    if "choices" in option:
        kind = ", ".join(f"`{choice}`" for choice in option["choices"])
    text = option["description"]
    meaning = _markdown(text if isinstance(text, str) else " ".join(text))
    return f"| `{name}` | {kind} | `{_default(option)}` | {meaning} |"


def _readme(name: str, spec: Spec) -> str:
    return _PUBLIC_PAGE.format(
        name=name,
        summary=spec["short_description"],
        description="\n\n".join(map(_markdown, spec["description"])),
        examples=spec["examples"],
        rows="\n".join(_row(*each) for each in spec["options"].items()),
    )


def _defaults(spec: Spec) -> str:
    lines = ["---", "# `make variables` writes this from meta/argument_specs.yml."]
    lines += [f"{name}: {_default(option)}" for name, option in spec["options"].items()]
    return "\n".join(lines) + "\n"


def files() -> dict[Path, str]:
    """The text of each generated file."""
    public, found = public_specs(), {}
    for role in sorted(CHECKOUT.glob("roles/*")):
        if role.name in public:
            found[role / "README.md"] = _readme(role.name, public[role.name])
            found[role / "defaults/main.yml"] = _defaults(public[role.name])
        else:
            summary = _summary(role).removeprefix(_INTERNAL)
            found[role / "README.md"] = _INTERNAL_PAGE.format(name=role.name, summary=summary)
    return found


if __name__ == "__main__":
    for path, text in files().items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
