"""Checks of JSON data and of JSON schemas against the types of `testbed.host.model`."""

from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

JSON_TYPES = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    NoneType: "null",
    list: "array",
    dict: "object",
}
fields = cache(get_type_hints)


def members(hint):
    """The alternatives of a union, or else the type itself."""
    return get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)


def mismatches(value, hint, place="$"):
    """Each way in which JSON data departs from a type. An unknown key is one."""
    origin, arguments = get_origin(hint), get_args(hint)
    if len(members(hint)) > 1:
        return min((mismatches(value, member, place) for member in members(hint)), key=len)
    if is_typeddict(hint) and isinstance(value, dict):
        found = [f"{place}.{key} is missing" for key in sorted(hint.__required_keys__ - {*value})]
        for key, item in value.items():
            if key in fields(hint):
                found += mismatches(item, fields(hint)[key], f"{place}.{key}")
            else:
                found.append(f"{place}.{key} is unknown")
        return found
    if origin is dict and isinstance(value, dict):
        found = []
        for key, item in value.items():
            found += mismatches(key, arguments[0], f"a key of {place}")
            found += mismatches(item, arguments[1], f"{place}.{key}")
        return found
    if origin is list and isinstance(value, list):
        return [line for item in value for line in mismatches(item, arguments[0], f"{place}[]")]
    if origin is Literal:
        fits = any(type(value) is type(option) and value == option for option in arguments)
    elif hint is None:
        fits = value is None
    else:
        fits = (
            hint in (Any, object) or type(value) is hint or (hint is float and type(value) is int)
        )
    return [] if fits else [f"{place} cannot be {value!r:.80}"]


class SchemaComparison:
    """Compares a schema with a type: their keys, required keys, enums and JSON types."""

    def __init__(self, schema, hint):
        self._definitions = schema.get("$defs", {})
        self.differences = []
        # Where the type names keys or values, and the schema accepts any.
        self.left_open = set()
        self._compare(schema, members(hint), "$")

    def _alternatives(self, node):
        if "$ref" in node:
            return self._alternatives(self._definitions[node["$ref"].rpartition("/")[2]])
        if "anyOf" in node:
            return [each for option in node["anyOf"] for each in self._alternatives(option)]
        return [node]

    def _expect(self, place, what, in_schema, in_type):
        if in_schema != in_type:
            odd = sorted(in_schema ^ in_type, key=str)
            self.differences.append(f"{place}: only one side has the {what} {odd}")

    def _compare(self, node, hints, place):
        if Any in hints:
            return
        nodes = self._alternatives(node)
        literals = {v for hint in hints if get_origin(hint) is Literal for v in get_args(hint)}
        others = [hint for hint in hints if get_origin(hint) is not Literal]
        if "enum" in nodes[0] or "const" in nodes[0]:
            allowed = nodes[0]["enum"] if "enum" in nodes[0] else [nodes[0]["const"]]
            typed = literals | {None if hint is NoneType else hint for hint in others}
            self._expect(place, "values", {*allowed}, typed)
            return
        if literals:
            self.left_open.add(place)
        classes = [dict if is_typeddict(hint) else get_origin(hint) or hint for hint in others]
        typed = {JSON_TYPES[each] for each in (*classes, *map(type, literals))}
        if "number" in typed:
            typed.discard("integer")
        self._expect(place, "types", {name for each in nodes for name in _types(each)}, typed)
        for hint in others:
            if get_origin(hint) is list:
                self._compare(nodes[0]["items"], members(get_args(hint)[0]), f"{place}[]")
            elif get_origin(hint) is dict and get_args(hint)[1] is not Any:
                if "additionalProperties" in nodes[0]:
                    values = members(get_args(hint)[1])
                    self._compare(nodes[0]["additionalProperties"], values, f"{place}.*")
                else:
                    self.left_open.add(place)
        records = [hint for hint in others if is_typeddict(hint)]
        if records:
            self._compare_records(nodes[0], records, place)

    def _compare_records(self, node, records, place):
        """A union has the keys of any member, and requires those that all members require."""
        keys = {key for record in records for key in fields(record)}
        required = frozenset.intersection(*(record.__required_keys__ for record in records))
        if "properties" in node:
            described = node["properties"]
        elif "additionalProperties" in node:
            described = dict.fromkeys(keys, node["additionalProperties"])
        else:
            self.left_open.add(place)
            return
        self._expect(place, "keys", {*described}, keys)
        self._expect(place, "required keys", {*node.get("required", ())}, required)
        for key in sorted(keys & {*described}):
            hints = [fields(record)[key] for record in records if key in fields(record)]
            flat = [member for hint in hints for member in members(hint)]
            self._compare(described[key], flat, f"{place}.{key}")


def _types(node):
    return [node["type"]] if isinstance(node["type"], str) else node["type"]
