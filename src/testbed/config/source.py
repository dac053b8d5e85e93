"""Reads YAML files, and checks their values with errors that give the file, line and key."""

from __future__ import annotations

import codecs
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from ruamel.yaml.error import MarkedYAMLError, YAMLError

from testbed.host.common.errors import Refusal
from testbed.host.common.names import unknown

from . import bounded_yaml

T = TypeVar("T")
Name = TypeVar("Name", bound=str)
SIZE_LIMIT = 1 << 20


def text(value: object) -> str:
    """Return a value that YAML read as a string, and raise ValueError for any other.

    Converting it back would be wrong: YAML reads `1.10` as 1.1, and `0x1f` as 31.
    """
    if not isinstance(value, str):
        raise ValueError(f"YAML read this as the {type(value).__name__} {value}; put it in quotes")
    return str(value)


def matching(pattern: str, wanted: str) -> Callable[[object], str]:
    """Make a reader that accepts only strings that match `pattern`.

    `wanted` describes such a string in the error message.
    """

    def read(value: object) -> str:
        if not re.fullmatch(pattern, text(value), re.ASCII):
            raise ValueError(f"{value!r} is not {wanted}")
        return str(value)

    return read


@dataclass(frozen=True)
class Node:
    """A value that is not yet checked, with the file, line and key that it came from."""

    value: Any
    file: str
    line: int | None = None
    key: str = ""
    # The value as it was typed, such as "1.10" for 1.1. None unless it came from a YAML file.
    typed: bounded_yaml.Typed | None = None

    def error(self, message: str) -> Refusal:
        """Make the exception for an error in this value, prefixed with its location."""
        location = f"{self.file}:{self.line}" if self.line else self.file
        return Refusal(": ".join(part for part in (location, self.key, message) if part))

    def _child(self, index: object, key: str) -> Node:
        # An entry that a YAML merge brought in has no line of its own.
        lines = getattr(getattr(self.value, "lc", None), "data", None) or {}
        line = lines[index][0] + 1 if index in lines else self.line
        typed = None
        if isinstance(self.typed, dict):
            typed = self.typed.get(str(index))
        elif isinstance(self.typed, list) and isinstance(index, int) and index < len(self.typed):
            typed = self.typed[index]
        return Node(self.value[index], self.file, line, key, typed)

    def _not_a_mapping(self) -> Refusal:
        # A list is not printed, since aliases can make it huge.
        found = "a list" if isinstance(self.value, list) else f"{self.value!r:.60}"
        if isinstance(self.value, str) and self.value.lstrip().startswith("{"):
            found = (
                f"the text {found}; `-e NAME=VALUE` and an INI file give only text, so set this "
                """in a YAML file, or with -e '{"NAME": {...}}'"""
            )
        elif isinstance(self.value, str) and "\xa0" in self.value:
            found += ", with a no-break space; retype its spaces"
        return self.error(f"expected `key: value` pairs, found {found}")

    def _check_comma(self, key: object) -> None:
        """Explain a wrong key that is the rest of the value before it, as in `{cpuset: 0,1}`."""
        keys = list(self.value)
        if self.value[key] is None and keys.index(key) and str(key)[:1].isdigit():
            before = keys[keys.index(key) - 1]
            raise self._child(key, f"{self.key}.{before}".lstrip(".")).error(
                f"between braces a comma ends the value, which leaves {key} as a key; put the "
                "whole value in quotes, or write a fraction with a point, as in 1.5"
            )

    def fields(self, known: Iterable[str], kind: str = "key") -> dict[str, Node]:
        """The entries of a mapping, by key. A key that is not in `known` is an error."""
        if self.value is None:
            return {}
        if not isinstance(self.value, Mapping):
            raise self._not_a_mapping()
        found = {key: self._child(key, f"{self.key}.{key}".lstrip(".")) for key in self.value}
        for key, node in found.items():
            if key not in known:
                self._check_comma(key)
                raise node.error(unknown(kind, key, known))
        return found

    def require(self, *keys: str) -> None:
        """Raise an error unless this mapping has all of `keys`."""
        for key in keys:
            if key not in (self.value or ()):
                raise self.error(f"the key {key!r} is missing")

    def named(self, reader: Callable[[object], str]) -> dict[str, Node]:
        """The entries of a mapping whose keys the user chooses. `reader` checks each key."""
        found = self.fields(self.value if isinstance(self.value, Mapping) else ())
        entries = {}
        for key, node in found.items():
            try:
                entries[replace(node, value=key, typed=None).read(reader)] = node
            except Refusal:
                self._check_comma(key)
                raise
        return entries

    def items(self) -> list[Node]:
        """The entries of a list. One value stands for a list of one."""
        if not isinstance(self.value, list):
            return [self]
        if not self.value:
            raise self.error("the list is empty; give at least one value")
        return [self._child(index, f"{self.key}[{index}]") for index in range(len(self.value))]

    def _is_braced_word(self) -> bool:
        return isinstance(self.value, Mapping) and list(self.value.values()) == [None]

    def read(self, reader: Callable[[object], T]) -> T:
        """Convert a single value with `reader`, and add the location to any ValueError from it."""
        if self.value is None:
            raise self.error("the value is missing")
        if isinstance(self.value, list | Mapping):
            hint = "; put text that begins with { in quotes" if self._is_braced_word() else ""
            raise self.error(f"expected a single value{hint}")
        try:
            return reader(self.value)
        except ValueError as error:
            raise self.error(str(error)) from error
        except RuntimeError as error:
            # That is how `Path.expanduser` reports a user who does not exist.
            if not str(self.value).startswith("~"):
                raise
            raise self.error(
                f"{self.value!r:.60} is in no user's home; give a full path"
            ) from error

    def name(self, kind: str, known: Iterable[Name]) -> Name:
        """Read a value that must be one of `known`. `kind` says in an error what those are."""
        name = self.read(str).strip()
        for candidate in known:
            if candidate == name:
                return candidate
        raise self.error(unknown(kind, name, known))

    def axis(self, reader: Callable[[Node], T]) -> list[T]:
        """Read one value or a list of distinct values, each with `reader`."""
        values: list[T] = []
        # Searching the list for each of thousands of plain values would take seconds.
        plain: set[object] = set()
        for item in self.items():
            value = reader(item)
            is_plain = isinstance(value, str | int | float)
            if value in (plain if is_plain else values):
                raise item.error(f"{value!r:.200} is listed twice; remove one")
            if is_plain:
                plain.add(value)
            values.append(value)
        return values


def _hint(problem: str, content: str, line: int) -> str:
    """Name the likely cause of a syntax error at a line, if it is one of copying and pasting."""
    if "\\t" in problem:
        return "; indent with spaces"
    if content.lstrip().startswith("```"):
        return "; remove the ``` lines around the text"
    # The parser notices a wrong line only on one of the next.
    for number, each in enumerate(content.split("\n")[:line], 1):
        if number >= line - 2 and "\xa0" in each:
            return f"; line {number} has a no-break space, so retype its spaces"
    return ""


def load(path: Path) -> Node:
    """Parse a YAML file in UTF-8 or UTF-16, with any line endings, and return its top node."""
    top = Node(None, str(path))
    try:
        with path.open("rb") as stream:
            data = stream.read(SIZE_LIMIT + 1)
    except OSError as error:
        raise top.error(f"cannot be read: {error.strerror}") from error
    if len(data) > SIZE_LIMIT:
        raise top.error(f"is larger than {SIZE_LIMIT >> 20} MiB; split it")
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        content = data.decode("utf-16" if wide else "utf-8-sig").replace("\r\n", "\n")
        document = bounded_yaml.parse(content)
        return replace(top, value=document.value, typed=document.typed)
    except UnicodeDecodeError as error:
        raise top.error(f"byte {error.start} is not UTF-8; save the file as UTF-8") from error
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        if isinstance(error, bounded_yaml.Unusable):
            raise replace(top, line=line).error(str(error.problem)) from error
        hint = _hint(str(error.problem), content, line or 1)
        raise replace(top, line=line).error(f"not valid YAML: {error.problem}{hint}") from error
    except (
        YAMLError,
        ValueError,
        TypeError,
        OverflowError,
        AssertionError,
        RecursionError,
    ) as error:
        raise top.error(f"not valid YAML: {error}") from error
