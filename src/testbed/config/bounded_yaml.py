"""Parses YAML within limits on its size, and keeps each value's text as it was typed.

The limits apply while the text is parsed, since a few lines can stand for billions of values.
"""

from __future__ import annotations

import warnings
from typing import NamedTuple, TypeAlias

from ruamel.yaml import YAML
from ruamel.yaml.composer import Composer
from ruamel.yaml.constructor import RoundTripConstructor
from ruamel.yaml.error import MarkedYAMLError, ReusedAnchorWarning, StreamMark
from ruamel.yaml.events import AliasEvent
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.scanner import RoundTripScanner

DEPTH_LIMIT = 50
# The entries of one list or mapping. A longer axis would have too many cells.
ENTRY_LIMIT = 10_000
# The entries of all lists together. The first of each is free, since it adds no case.
LISTED_LIMIT = 20_000
# The characters of the document with each alias written out. A value counts as at least ten.
EXPANDED_LIMIT = 16 << 20
_VALUE_SIZE = 10
# Python refuses to print an integer of some thousand digits, even in an error message.
_LONGEST_NUMBER = 100
_MERGE = "tag:yaml.org,2002:merge"

# A document in which each single value is its text: `1.10` is "1.10".
Typed: TypeAlias = "str | list[Typed] | dict[str, Typed]"


class Document(NamedTuple):
    """A parsed file: its values as YAML reads them, and the same tree as it was typed."""

    value: object
    typed: Typed | None


class Unusable(MarkedYAMLError):
    """Valid YAML that is refused. Its `problem` gives the cause and the remedy."""

    def __init__(self, problem: str, mark: StreamMark) -> None:
        super().__init__(problem=problem, problem_mark=mark)


def _too_deep(mark: StreamMark) -> Unusable:
    return Unusable(f"this is nested more than {DEPTH_LIMIT} deep; check the brackets", mark)


class _Scanner(RoundTripScanner):
    def fetch_flow_collection_start(self, TokenClass: type, to_push: str) -> None:
        # The scanner reads ahead of the composer, in a time that grows with the depth's square.
        if self.flow_level >= DEPTH_LIMIT:
            raise _too_deep(self.reader.get_mark())
        super().fetch_flow_collection_start(TokenClass, to_push)


class _Composer(Composer):
    """Builds the tree of nodes, and stops at the first one that is beyond a limit."""

    def __init__(self, loader: YAML | None = None) -> None:
        super().__init__(loader)
        self.typed: Typed | None = None
        self._nesting = self._listed = self._expanded = 0
        # The expanded size and the typed form of each finished node, by its id.
        self._finished: dict[int, tuple[int, Typed]] = {}

    def compose_node(self, parent: Node | None, index: object) -> Node:
        mark, is_alias = self.parser.peek_event().start_mark, self.parser.check_event(AliasEvent)
        self._count_entry(parent, mark)
        before = self._expanded
        self._nesting += 1
        if self._nesting > DEPTH_LIMIT:
            raise _too_deep(mark)
        node: Node = super().compose_node(parent, index)
        self._nesting -= 1
        if not is_alias:
            self._expanded += _VALUE_SIZE
            if isinstance(node, ScalarNode):
                node.value = _whole_characters(node.value, mark)
                self._expanded += len(node.value)
            self._finished[id(node)] = (self._expanded - before, self._typed(node))
        elif id(node) in self._finished:
            self._expanded += self._finished[id(node)][0]
        else:
            raise Unusable("this alias is inside its own anchor; write the value out", mark)
        if self._expanded > EXPANDED_LIMIT:
            raise Unusable(
                f"with its aliases written out, the file is larger than {EXPANDED_LIMIT >> 20} "
                "MiB; use fewer aliases inside anchors",
                mark,
            )
        if parent is None:
            self.typed = self._finished[id(node)][1]
        return node

    def _count_entry(self, parent: Node | None, mark: StreamMark) -> None:
        if parent is None or not parent.value:
            return
        if len(parent.value) >= ENTRY_LIMIT:
            raise Unusable(f"this has more than {ENTRY_LIMIT} entries; split it", parent.start_mark)
        if isinstance(parent, SequenceNode):
            self._listed += 1
        if self._listed > LISTED_LIMIT:
            raise Unusable(f"the file lists more than {LISTED_LIMIT} values; split it", mark)

    def _typed(self, node: Node) -> Typed:
        if isinstance(node, SequenceNode):
            return [self._finished[id(item)][1] for item in node.value]
        if not isinstance(node, MappingNode):
            return str(node.value)
        own: dict[str, Typed] = {}
        merged: dict[str, Typed] = {}
        for key, value in node.value:
            typed = self._finished[id(value)][1]
            if key.tag == _MERGE:
                # Of several merged mappings, the first wins.
                for each in typed if isinstance(typed, list) else [typed]:
                    if isinstance(each, dict):
                        merged = {**each, **merged}
            elif isinstance(key, ScalarNode):
                own[key.value] = typed
            else:
                raise Unusable(
                    "a key is in brackets or braces; if this is text, put all of it in quotes",
                    key.start_mark,
                )
        return {**merged, **own}


def _whole_characters(text: str, mark: StreamMark) -> str:
    """Join each pair of surrogates, which is how JSON spells an emoji, into its character."""
    try:
        return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le")
    except UnicodeDecodeError as error:
        half = int.from_bytes(error.object[error.start : error.start + 2], "little")
        raise Unusable(
            f"\\u{half:04x} is half of a character; type the character itself", mark
        ) from error


class _Constructor(RoundTripConstructor):
    """Leaves as text what only looks like a number or a date, such as `0x_` or `2024-13-45`."""

    def construct_non_recursive_object(self, node: Node, tag: str | None = None) -> object:
        if not isinstance(node, ScalarNode):
            return super().construct_non_recursive_object(node, tag)
        try:
            value = super().construct_non_recursive_object(node, tag)
        except (ValueError, LookupError, OverflowError, AttributeError):
            return node.value
        if isinstance(value, int) and len(node.value) > _LONGEST_NUMBER:
            return node.value
        return value


def parse(content: str) -> Document:
    """Parse YAML 1.2, in which `no` is no boolean and `010` is ten. Raises ruamel's errors."""
    yaml = YAML()
    yaml.preserve_quotes = True
    yaml.Scanner, yaml.Composer, yaml.Constructor = _Scanner, _Composer, _Constructor
    with warnings.catch_warnings():
        # YAML allows an anchor's name to be used again.
        warnings.simplefilter("ignore", ReusedAnchorWarning)
        value = yaml.load(content)
    return Document(value, yaml.composer.typed)
