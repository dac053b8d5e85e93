"""Finds the file and line that set an Ansible variable, for error messages.

Ansible does not report this, so the inventory's files are searched.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from .source import Node


@dataclass(frozen=True)
class Origins:
    """The places that may set one host's variables: inventory sources and `-e` arguments."""

    host: str
    inventories: Sequence[str] = ()
    extra_vars: Sequence[str] = ()

    def _inventory_files(self) -> list[Path]:
        """The inventory's files that apply to this host, with its own host_vars first."""
        found: list[Path] = []
        for source in map(Path, self.inventories):
            beside = [source.parent / "host_vars", source.parent / "group_vars"]
            for top in [source] if source.is_dir() else [*beside, source]:
                found += sorted(top.rglob("*")) if top.is_dir() else [top]

        def rank(path: Path) -> int:
            if "host_vars" not in path.parts:
                return 1
            return 0 if self.host in (path.name, path.stem, path.parent.name) else 2

        return sorted((path for path in found if path.is_file() and rank(path) < 2), key=rank)

    def _matches(self, pattern: str) -> Iterator[tuple[str, int | None]]:
        for argument in reversed(self.extra_vars):
            if argument.startswith("@"):
                yield from _lines(Path(argument[1:]), pattern)
            elif re.search(pattern, argument):
                yield "the command line (-e)", None
        for path in self._inventory_files():
            yield from _lines(path, pattern)

    def variable(self, name: str, value: object) -> Node:
        """Wrap a variable's value in a `Node` that has the file and line of its definition."""
        pattern = rf"""^[^#]*(?<!\w){re.escape(name)}["']?\s*[:=]"""
        file, line = next(self._matches(pattern), ("the variables", None))
        return Node(value, file, line, name)

    def file_with(self, text: str) -> str:
        """The first file that has `text` outside a comment, or else "the inventory"."""
        return next(self._matches(rf"^[^#]*{re.escape(text)}"), ("the inventory", None))[0]


def _lines(path: Path, pattern: str) -> Iterator[tuple[str, int | None]]:
    if path.is_file():
        for number, line in enumerate(path.read_text(errors="replace").splitlines(), 1):
            if re.search(pattern, line):
                yield str(path), number
