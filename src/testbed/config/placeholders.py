"""Finds the mistakes in a command's `{name}` placeholders.

Braces also belong to awk, jq and other languages. So a name that is no parameter is left alone
where a shell would show it to be meant literally: in quotes, or after a backslash or a `$`.
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Collection, Iterator, Mapping

from testbed.host.common.names import nearest, unknown
from testbed.host.workloads.own import PLACEHOLDER

from .source import Node

# After these signs, braces are the syntax of a shell, of curl's -w, or of git.
_SIGNS = r"(?<![$%@^\\])"
_NAME = re.compile(_SIGNS + r"\{([a-z][\w-]*)\}", re.ASCII | re.IGNORECASE)
# Bash's `{fd}>file` is a redirection.
_BARE_NAME = re.compile(_SIGNS + PLACEHOLDER.pattern + r"(?![<>])", re.ASCII)
_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""", re.DOTALL)
_SHELL = re.compile(r"(.*/)?(ba|da|a|k|z)?sh")
_AWK_STATEMENTS = ("print", "printf", "next", "nextfile", "exit", "getline")


def _bare_names(command: str) -> Iterator[str]:
    """Yield each `{name}` that is outside quotes, also in the script of `sh -c`."""
    yield from _BARE_NAME.findall(_QUOTED.sub(" ", command))
    words, in_shell = shlex.split(command), False
    for word, following in zip(words, words[1:], strict=False):
        in_shell = in_shell or bool(_SHELL.fullmatch(word))
        if in_shell and re.fullmatch(r"-[a-z]*c", word):
            # What follows `<<` may be a document in any language.
            yield from _BARE_NAME.findall(_QUOTED.sub(" ", following.partition("<<")[0]))
            return


def check_known(command: Node, names: Collection[str]) -> None:
    """Refuse a valid command line if it has a placeholder that is not among `names`.

    A command from a stored run is not checked, since it has lost the quotes that it was typed with.
    """
    if not isinstance(command.typed, str):
        return
    for name in dict.fromkeys(_NAME.findall(command.typed)):
        if name not in names and name not in _AWK_STATEMENTS and nearest(name, names):
            raise command.error(
                f"{unknown('parameter', name, names)}; for the braces themselves, write "
                f"\\{{{name}\\}} outside any quotes"
            )
    for name in _bare_names(command.typed):
        if name not in names:
            valid = f" (valid: {', '.join(sorted(names))})" if names else ""
            raise command.error(
                f"unknown parameter {name!r}{valid}; add it under `params`, or for the braces "
                f"themselves, write \\{{{name}\\}}"
            )


def check_used(params: Mapping[str, Node], command: str) -> None:
    """Refuse a parameter that the command does not use, since its values would measure the same."""
    unused = params.keys() - set(PLACEHOLDER.findall(command))
    if unused:
        key = min(unused)
        raise params[key].error(f"the command has no {{{key}}}; add it, or remove this parameter")
